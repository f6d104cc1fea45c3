// What tabs tell each other, and how long all of one account's have been idle.

import { send } from "./engine.js";
import { ownAccount } from "./signin.js";

const REPORT_EVERY_MS = 10_000;

const tabs = new BroadcastChannel("keepsake");
let lastActive = Date.now();
let lastShared = 0;
let reporting = 0;

tabs.onmessage = ({ data }) => {
  if (data.action === "tabs.locked") {
    send(data.action, { account: [data.account ?? ""], everyone: [String(data.everyone)] });
  } else if (data.from === ownAccount()) {
    if (data.active) lastActive = Math.max(lastActive, data.active);
    else send(data.action);
  }
};

/** @param {{ action?: string, account?: string, everyone?: boolean, active?: number }} message */
export function tellTabs(message) {
  tabs.postMessage({ ...message, from: ownAccount() });
}

function reportIdleness() {
  send("session.idle", { seconds: [String(Math.round((Date.now() - lastActive) / 1000))] });
}

function noteActivity() {
  // Timers stop while a laptop sleeps, so the first touch afterwards must not hide the gap.
  if (Date.now() - lastActive > REPORT_EVERY_MS) reportIdleness();
  lastActive = Date.now();
  if (lastActive - lastShared > REPORT_EVERY_MS / 2) {
    lastShared = lastActive;
    tellTabs({ active: lastActive });
  }
}

export function watchIdleness() {
  lastActive = Date.now();
  for (const type of ["pointerdown", "keydown", "wheel", "input"]) {
    addEventListener(type, noteActivity, { capture: true, passive: true });
  }
  clearInterval(reporting);
  reporting = setInterval(reportIdleness, REPORT_EVERY_MS);
}
