/**
 * Copy an error's name and message to an ordinary Error. Pyodide does not know that a
 * QuotaExceededError is one, and would leave the task that awaits it waiting for ever.
 * @param {any} error
 */
export function plainError(error) {
  return Object.assign(new Error(error?.message), { name: error?.name ?? "AbortError" });
}
