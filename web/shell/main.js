// The shell: it sends the page's events to Python, and shows the HTML that comes back.

import { lastAccount, showFatal, showSignIn } from "./door.js";
import { perform } from "./effects.js";
import { connect, send } from "./engine.js";
import { listen } from "./events.js";
import { patch } from "./patching.js";

const REQUIREMENTS = {
  "a secure address (HTTPS, or 127.0.0.1)": () => isSecureContext,
  WebAssembly: () => "WebAssembly" in globalThis,
  IndexedDB: () => "indexedDB" in globalThis,
  "Web Locks": () => !isSecureContext || "locks" in navigator,
  "the origin-private file system": () => !isSecureContext || "getDirectory" in navigator.storage,
};

const missing = Object.entries(REQUIREMENTS)
  .filter(([, isMet]) => !isMet())
  .map(([name]) => name);

listen();
if (missing.length > 0) {
  showFatal(`It needs ${missing.join(" and ")}. Use a current browser, outside private browsing.`);
} else {
  connect({ patch, perform, fail: showFatal });
  showSignIn();
  const error = await send("start", { last: [lastAccount()] });
  if (error) showFatal(error);
}
