// The shell: it sends the page's events to Python, and shows the HTML that comes back.

import { handDraftsTo, rescueComposer } from "./drafts.js";
import { perform } from "./effects.js";
import { connect, send } from "./engine.js";
import { listen } from "./events.js";
import { patch } from "./patching.js";
import { conceal, lastAccount, ownAccount, showError, showFatal, showSignIn } from "./signin.js";

// For a benchmark that drives the page.
export { send };

const REQUIREMENTS = {
  "a secure address (HTTPS, or 127.0.0.1)": () => isSecureContext,
  WebAssembly: () => "WebAssembly" in globalThis,
  IndexedDB: () => "indexedDB" in globalThis,
  "Web Locks": () => !isSecureContext || "locks" in navigator,
  "the origin-private file system": () =>
    !isSecureContext || "getDirectory" in (navigator.storage ?? {}),
};

const missing = Object.entries(REQUIREMENTS)
  .filter(([, isMet]) => !isMet())
  .map(([name]) => name);

// A worker that keeps dying is reported instead of being started for ever.
const MOST_RESTARTS = 3;

async function startEngine(restarts = 0) {
  let hasAnswered = false;
  connect({
    open: handDraftsTo,
    patch,
    perform,
    fail(cause) {
      if (!hasAnswered || restarts === MOST_RESTARTS) return showFatal(cause);
      rescueComposer();
      conceal();
      startEngine(restarts + 1);
      showError("Keepsake had to restart. What you saved and what you were typing are both kept.");
    },
  });
  // Sent first, since showing the form takes a pairing code out of the address.
  const starting = send("start", { own: [ownAccount()], last: [lastAccount()] });
  showSignIn();
  const error = await starting;
  hasAnswered = !error;
  if (error) showError(error);
}

listen();
if (missing.length > 0) {
  showFatal(`It needs ${missing.join(" and ")}. Use a current browser, outside private browsing.`);
} else {
  startEngine();
}
