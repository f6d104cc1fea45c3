/**
 * Start one of the workers that lie beside this file. It is bundled into worker.js, which does too.
 * @param {string} name
 */
export function newWorker(name) {
  return new Worker(new URL(name, import.meta.url), { type: "module" });
}
