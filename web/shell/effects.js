// What Python can ask of the page, beyond showing HTML.

import { byId } from "./dom.js";
import { takeStoredDrafts } from "./drafts.js";
import { send } from "./engine.js";
import { closeMenu } from "./keyboard.js";
import { offerToLead } from "./leading.js";
import { reload } from "./leaving.js";
import { prepareOffline, update } from "./offline.js";
import { tellTabs, watchIdleness } from "./presence.js";
import { downloadFrom, saveAs } from "./saving.js";
import {
  belongTo,
  conceal,
  noteStaying,
  remember,
  showFatal,
  signedIn,
  signedOut,
} from "./signin.js";
import { deliverEarlyKeys } from "./type-ahead.js";

async function persist() {
  /** @param {boolean} persistent */
  const report = (persistent) => send("session.storage", { persistent: [String(persistent)] });
  // Firefox asks the user, who may never answer. Until then, the vault can be evicted.
  report(await navigator.storage.persisted());
  // Only a page may ask for this, not a worker.
  report(await navigator.storage.persist());
}

let shownAddress = "";

/** @type {Record<string, (effect: any) => unknown>} */
const EFFECTS = {
  address({ hash, replace, title }) {
    document.title = `${title} · Keepsake`;
    closeMenu();
    if (hash !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", hash);
    if (hash !== shownAddress)
      document.querySelector(".scroller:not([data-follow])")?.scrollTo(0, 0);
    shownAddress = hash;
  },
  belongTo,
  conceal,
  copy({ text, copied }) {
    // A browser may refuse this so long after the click. The dialog has a button for that.
    navigator.clipboard.writeText(text).then(
      () => send("toast.show", { text: [copied] }),
      () => {},
    );
  },
  download: ({ name, url }) => downloadFrom(name, url),
  drafts: ({ stored }) => takeStoredDrafts(stored),
  fatal: ({ cause }) => showFatal(cause),
  focus({ id }) {
    // On a phone, focus would bring up the keyboard unasked.
    if (matchMedia("(hover: hover)").matches) byId(id)?.focus();
    deliverEarlyKeys(byId(id));
  },
  offerToLead,
  persist,
  remember: ({ kind: _, ...changes }) => remember(changes),
  restart({ hash }) {
    noteStaying(false);
    if (hash !== undefined) history.replaceState(null, "", location.pathname + hash);
    reload();
  },
  reveal: ({ id, block = "center" }) => byId(id)?.scrollIntoView({ block }),
  async save({ name, text, saved }) {
    if (await saveAs(name, [text])) send("toast.show", { text: [saved] });
  },
  scrollToEnd() {
    const scroller = document.querySelector("[data-follow]");
    scroller?.scrollTo(0, scroller.scrollHeight);
  },
  signedIn({ stays }) {
    noteStaying(stays);
    signedIn();
    EFFECTS.scrollToEnd({});
    watchIdleness();
    persist();
    prepareOffline();
  },
  signedOut: ({ accounts }) => signedOut(accounts),
  tellTabs,
  update,
};

/** @param {import("./engine.js").Effect} effect */
export function perform(effect) {
  EFFECTS[effect.kind](effect);
}
