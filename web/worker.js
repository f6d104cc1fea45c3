// The worker that runs Keepsake: the page's events go in, and JSON text comes out.

import { boot } from "./boot.js";
import { listAccounts } from "./bridges/accounts.js";
import { postText } from "./bridges/bytes.js";
import { describe } from "./download.js";
import { GATEWAY } from "./services.js";

/** @param {unknown} error */
function reportFatal(error) {
  // The last line of a Python traceback names the error.
  const cause = describe(error).trim().split("\n").at(-1);
  postMessage(JSON.stringify({ fatal: cause }));
}

/** @returns {Promise<(event: string, files: File[]) => void>} */
async function start() {
  // Opens the database meanwhile. Python meets any failure again, and explains it.
  listAccounts().catch(() => {});
  const pyodide = await boot();
  /** @type {any} */ (pyodide)._api.on_fatal = reportFatal;
  const entry = pyodide.pyimport("keepsake.hosts.browser.entry");
  return entry.start(postText, GATEWAY);
}

// Held for life. The page waits for this lock to learn that the worker has died.
navigator.locks.request(self.name, () => new Promise(() => {}));

const started = start().catch((error) => {
  console.error(error);
  reportFatal(error);
});

// Waiters on one promise resume in order, so early events queue here until Python is up.
addEventListener("message", async ({ data }) => {
  const receive = await started;
  receive?.(data.event, data.files);
});
