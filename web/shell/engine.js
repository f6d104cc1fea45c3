// The line to the worker in which Python runs.

/** @typedef {Record<string, string[]>} Values */
/** @typedef {{ kind: string } & Record<string, any>} Effect */

/** @type {Worker} */
let worker;
let lastId = 0;
/** @type {Map<number, (error: string) => void>} */
const waiting = new Map();

/**
 * @param {object} page
 * @param {(region: string, html: string) => void} page.patch
 * @param {(effect: Effect) => void} page.perform
 * @param {(cause: string) => void} page.fail
 */
export function connect({ patch, perform, fail }) {
  worker = new Worker(new URL("../worker.js", import.meta.url), { type: "module" });
  worker.onerror = () => fail("Its engine did not load. Check your connection.");
  worker.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.fatal) return fail(message.fatal);
    for (const [region, html] of Object.entries(message.patches)) patch(region, html);
    for (const effect of message.effects) perform(effect);
    waiting.get(message.done)?.(message.error);
    waiting.delete(message.done);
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
  return new Promise((resolve) => waiting.set(id, resolve));
}
