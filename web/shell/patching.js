// Morphs a region into new HTML, and keeps what the user has typed, opened and scrolled to.

import { Idiomorph } from "../vendor/idiomorph.js";
import { byId, isTextField } from "./dom.js";
import { restoreDrafts } from "./drafts.js";
import { rescueFocus } from "./focus.js";

const NEAR_END_PX = 80;
const ROOM_FOR_PROMPT_PX = 80;

/** @type {WeakSet<Node>} */
const keepsItsText = new WeakSet();

const callbacks = {
  /**
   * @param {Node} shown
   * @param {Node} next
   */
  beforeNodeMorphed(shown, next) {
    // Typing changes no attribute, so an equal node is one that Python has not changed.
    if (shown.isEqualNode(next)) return false;
    if (shown instanceof Text && next instanceof Text && next.data.startsWith(shown.data)) {
      // Replacing the text of a reply as it streams would drop what the user has selected in it.
      shown.appendData(next.data.slice(shown.length));
      return false;
    }
    if (shown instanceof HTMLElement && "keep" in shown.dataset) return false;
    if (isTextField(shown) && isTextField(next) && shown.defaultValue === next.defaultValue) {
      keepsItsText.add(shown);
    } else {
      keepsItsText.delete(shown);
    }
    return true;
  },
  /**
   * @param {string} name
   * @param {Node} node
   */
  beforeAttributeUpdated(name, node) {
    const isTheUsers = name === "open" || name === "data-busy";
    return !isTheUsers && !(name === "value" && keepsItsText.has(node));
  },
};

/** @param {Element} region */
function newestReply(region) {
  return /** @type {HTMLElement | null} */ (region.querySelector("article.reply:last-of-type"));
}

/**
 * @param {string} id
 * @param {string} html
 */
export function patch(id, html) {
  const region = byId(id);
  const before = region.querySelector("[data-follow]");
  const wasAtEnd =
    before && before.scrollHeight - before.scrollTop - before.clientHeight < NEAR_END_PX;
  const earlierReply = newestReply(region);
  const dialog = region.querySelector("dialog");
  // Closing it properly gives the focus back to whatever opened it.
  if (dialog && !html.includes(`id="${dialog.id}"`)) dialog.close();

  Idiomorph.morph(region, html, { morphStyle: "innerHTML", callbacks });

  restoreDrafts(region);
  const after = region.querySelector("[data-follow]");
  if (after && (wasAtEnd || after !== before)) {
    // A long reply that arrives all at once is read from its start, where the best match is.
    const reply = newestReply(region);
    const hasArrived = reply && reply !== earlierReply && after === before;
    after.scrollTop = hasArrived ? reply.offsetTop - ROOM_FOR_PROMPT_PX : after.scrollHeight;
  }
  /** @type {HTMLDialogElement | null} */ (region.querySelector("dialog:not([open])"))?.showModal();
  // Other regions of the same update may still bring back, or remove, the focused control.
  queueMicrotask(rescueFocus);
}
