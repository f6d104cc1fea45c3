// Calls into the embedding worker, which starts on first use and again after a failure.

import { newWorker } from "../workers.js";

/** @type {Worker | undefined} */
let worker;
/** @type {Map<number, {resolve: (output: any) => void, reject: (error: Error) => void}>} */
const waiting = new Map();
let lastId = 0;

/**
 * @param {string} files
 * @param {string[]} texts
 * @returns {Promise<number[][]>}
 */
export function tokenize(files, texts) {
  return call("tokenize", files, texts);
}

/**
 * @param {string} files
 * @param {number[]} ids
 * @returns {Promise<Float32Array>} The last hidden state, token after token.
 */
export function runModel(files, ids) {
  return call("run", files, ids);
}

/**
 * @param {string} operation
 * @param {string} files The stored files of a downloaded model. Empty for the site's own model.
 * @param {unknown} input
 */
function call(operation, files, input) {
  const id = ++lastId;
  worker ??= startWorker();
  worker.postMessage({ id, operation, files, input });
  return new Promise((resolve, reject) => waiting.set(id, { resolve, reject }));
}

function startWorker() {
  const started = newWorker("embed-worker.js");
  started.onmessage = ({ data: { id, output, failure } }) => {
    if (failure !== undefined) return stopWorker(failure);
    waiting.get(id)?.resolve(output);
    waiting.delete(id);
  };
  started.onerror = (event) => {
    event.preventDefault();
    stopWorker(event.message ?? "its worker could not be downloaded");
  };
  return started;
}

/** @param {string} cause */
function stopWorker(cause) {
  worker?.terminate();
  worker = undefined;
  for (const { reject } of waiting.values()) reject(new Error(cause));
  waiting.clear();
}
