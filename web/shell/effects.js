// What Python can ask of the page, beyond showing HTML.

import { byId } from "./dom.js";
import { conceal, remember, showFatal, signedIn, signedOut } from "./door.js";
import { send } from "./engine.js";
import { closeMenu } from "./keyboard.js";
import { offerToLead } from "./leading.js";
import { prepareOffline, update } from "./offline.js";
import { tellTabs, watchIdleness } from "./presence.js";
import { downloadFrom, saveAs } from "./saving.js";

async function persist() {
  /** @param {boolean} persistent */
  const report = (persistent) => send("session.storage", { persistent: [String(persistent)] });
  // Firefox asks the user, who may never answer. Until then, the vault can be evicted.
  report(await navigator.storage.persisted());
  // Only a page may ask for this, not a worker.
  report(await navigator.storage.persist());
}

/** @type {Record<string, (effect: any) => unknown>} */
const EFFECTS = {
  address({ hash, replace, title }) {
    document.title = `${title} · Keepsake`;
    closeMenu();
    if (hash !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", hash);
  },
  conceal,
  copy({ text, copied }) {
    // A browser may refuse this so long after the click. The dialog has a button for that.
    navigator.clipboard.writeText(text).then(
      () => send("toast.show", { text: [copied] }),
      () => {},
    );
  },
  download: ({ name, url }) => downloadFrom(name, url),
  fatal: ({ cause }) => showFatal(cause),
  focus({ id }) {
    // On a phone, focus would bring up the keyboard unasked.
    if (matchMedia("(hover: hover)").matches) byId(id)?.focus();
  },
  offerToLead,
  persist,
  remember: ({ kind: _, ...changes }) => remember(changes),
  restart({ hash }) {
    remember({ resumes: false });
    if (hash !== undefined) history.replaceState(null, "", location.pathname + hash);
    location.reload();
  },
  reveal: ({ id }) => byId(id)?.scrollIntoView({ block: "center" }),
  async save({ name, text, saved }) {
    if (await saveAs(name, [text])) send("toast.show", { text: [saved] });
  },
  scrollToEnd() {
    const scroller = document.querySelector("[data-follow]");
    scroller?.scrollTo(0, scroller.scrollHeight);
  },
  signedIn() {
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
