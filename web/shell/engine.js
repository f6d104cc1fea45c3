// The line to the worker in which Python runs.

import { byId } from "./dom.js";

/** @typedef {Record<string, string[]>} Values */
/** @typedef {{ kind: string } & Record<string, any>} Effect */

/** @type {Worker} */
let worker;
let lastId = 0;
/** @type {Map<number, (error: string) => void>} */
const waiting = new Map();

/** Tells whatever drives the page whether it shows the outcome of everything done so far. */
function countUnanswered() {
  byId("app").dataset.unanswered = String(waiting.size);
}

/**
 * @param {object} page
 * @param {(account: string) => void} page.open Told whose vault the HTML that follows shows.
 * @param {(region: string, html: string) => void} page.patch
 * @param {(effect: Effect) => void} page.perform
 * @param {(cause: string) => void} page.fail Called once, when the worker has stopped for good.
 */
export function connect({ open, patch, perform, fail }) {
  const name = `keepsake-engine-${crypto.randomUUID()}`;
  const own = new Worker(new URL("../worker.js", import.meta.url), { type: "module", name });
  worker = own;

  /** @param {string} cause */
  function stop(cause) {
    if (!own.onmessage) return;
    own.onmessage = null;
    own.terminate();
    for (const answer of waiting.values()) answer(cause);
    waiting.clear();
    // Forms take their unsent text back first.
    setTimeout(fail, 0, cause);
  }

  own.onerror = () => stop("Its engine stopped, or did not load. Check your connection.");
  // No event tells of a worker that was killed, but the lock that it holds comes free.
  const watch = () => navigator.locks.request(name, () => stop("Its engine stopped."));
  own.addEventListener("message", watch, { once: true });
  own.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.fatal) return stop(message.fatal);
    if (message.account) open(message.account);
    for (const [region, html] of Object.entries(message.patches)) patch(region, html);
    for (const effect of message.effects) perform(effect);
    waiting.get(message.done)?.(message.error);
    waiting.delete(message.done);
    countUnanswered();
  };
}

/**
 * @param {string} action
 * @param {Values} values
 * @param {File[]} files
 * @returns {Promise<string>} The error to show, or "" once the action has succeeded.
 */
export function send(action, values = {}, files = []) {
  const id = ++lastId;
  const event = JSON.stringify(
    { id, action, values: { address: [location.hash], ...values } },
    // Half of a surrogate pair is not valid JSON text to Python.
    (_, value) => (typeof value === "string" ? value.replace(/\p{Cs}/gu, "\ufffd") : value),
  );
  worker.postMessage({ event, files });
  return new Promise((resolve) => {
    waiting.set(id, resolve);
    countUnanswered();
  });
}
