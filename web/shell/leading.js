// Picks the one tab of an account that waits on the relay: the one that was looked at last.

import { SITE } from "../folders.js";
import { RELAY } from "../services.js";
import { send } from "./engine.js";

/** @param {{ account: string }} effect */
export function offerToLead({ account }) {
  let turn = new AbortController();
  /** @param {boolean} leads */
  const report = (leads) =>
    send("sync.lead", { leads: [String(leads)], site: [SITE.href], relay: [RELAY] });

  /** @param {boolean} steal */
  async function ask(steal) {
    turn.abort();
    turn = new AbortController();
    const { signal } = turn;
    const lead = () => {
      report(true);
      return new Promise(() => {});
    };
    // The request fails when another tab takes the lead, or when this one asks anew.
    const name = `keepsake-lead-${account}`;
    await navigator.locks.request(name, steal ? { steal } : { signal }, lead).catch(() => {});
    if (signal.aborted) return;
    report(false);
    ask(false);
  }

  // A phone freezes hidden tabs, so one of those must not keep the lead.
  document.addEventListener("visibilitychange", () => document.hidden || ask(true));
  addEventListener("online", () => ask(true));
  ask(true);
}
