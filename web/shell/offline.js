// Installs the service worker once someone has signed in, and switches to an update when asked.

import { SITE } from "../folders.js";
import { hasDrafts } from "./drafts.js";
import { send } from "./engine.js";

// Lets the vault finish opening before the download of the model begins.
const INSTALL_DELAY_MS = 3000;
const CHECK_EVERY_MS = 60 * 60 * 1000;

/** @type {ServiceWorkerRegistration | undefined} */
let registration;

export function prepareOffline() {
  setTimeout(register, INSTALL_DELAY_MS);
  setInterval(register, CHECK_EVERY_MS);
}

async function register() {
  try {
    registration = await navigator.serviceWorker.register(new URL("service-worker.js", SITE));
    registration.onupdatefound = watch;
    watch();
    await registration.update();
  } catch {
    // With no network, or in a browser that has no service workers, the page goes on as it is.
    report();
  }
}

function watch() {
  const { installing, waiting, active } = /** @type {ServiceWorkerRegistration} */ (registration);
  for (const each of [installing, waiting, active]) if (each) each.onstatechange = report;
  report();
}

function report() {
  const { installing, waiting, active } = registration ?? {};
  const inUse = waiting ? "outdated" : "ready";
  const absent = installing || waiting ? "installing" : "unavailable";
  send("offline.state", { state: [active ? inUse : absent] });
}

/** @param {{ discardDrafts: boolean }} options */
export function update({ discardDrafts }) {
  const next = registration?.waiting;
  if (!next) return report();
  if (hasDrafts() && !discardDrafts) return send("offline.unsent");
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data: isTakingOver }) => {
    if (!isTakingOver) return send("offline.other_tabs");
    next.onstatechange = () => next.state === "activated" && send("offline.updated");
  };
  next.postMessage("take over", [port2]);
}
