// Calls into the recognition workers. A worker's end gives back its memory and the picture.

import { newWorker } from "../workers.js";

const IDLE_MILLISECONDS = 20_000;

/**
 * The workers that have no job, each with the timer that ends it.
 * @type {Map<Worker, ReturnType<typeof setTimeout>>}
 */
const idle = new Map();

/**
 * @param {Uint8Array} bytes An image file.
 * @param {number} most How many pixels it may have.
 * @param {number} wanted How many it is scaled to.
 * @param {number} enlargement The greatest scale.
 */
export function decodePicture(bytes, most, wanted, enlargement) {
  return start({ operation: "decode", bytes, most, wanted, enlargement });
}

/**
 * @param {Uint8Array} bytes Grey pixels.
 * @param {number} width
 * @param {string} language
 * @param {number} layout
 */
export function recogniseText(bytes, width, language, layout) {
  return start({ operation: "recognise", bytes, width, language, layout });
}

/** @param {{ bytes: Uint8Array } & Record<string, unknown>} request */
function start(request) {
  const [free] = idle.keys();
  const worker = free ?? newWorker("recognise-worker.js");
  clearTimeout(idle.get(worker));
  idle.delete(worker);
  const stop = () => {
    idle.delete(worker);
    worker.terminate();
  };
  const outcome = new Promise((resolve, reject) => {
    /** @param {string} name */
    const fail = (name) => {
      stop();
      reject(Object.assign(new Error("Recognition failed."), { name }));
    };
    worker.onmessage = ({ data: { progress, output, failure } }) => {
      if (failure) return fail(failure);
      if (!output) return Object.assign(job, { progress });
      idle.set(worker, setTimeout(stop, IDLE_MILLISECONDS));
      job.abort = () => {};
      resolve(output);
    };
    worker.onerror = (event) => {
      event.preventDefault();
      fail("NotLoaded");
    };
  });
  const job = { progress: 0, outcome, abort: stop };
  worker.postMessage(request, [request.bytes.buffer]);
  return job;
}
