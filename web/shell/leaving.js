// Asks before closing a dialog or the page would lose typed text.

import { byId } from "./dom.js";
import { saveDrafts } from "./drafts.js";
import { isSignedIn } from "./signin.js";

let isReloading = false;

/**
 * @param {string} selector Of text areas.
 * @returns {HTMLTextAreaElement | undefined}
 */
function firstEdited(selector) {
  const fields = /** @type {HTMLTextAreaElement[]} */ ([...document.querySelectorAll(selector)]);
  return fields.find((field) => field.value.trim() && field.value !== field.defaultValue);
}

/** Returns whether the open dialog must stay. */
export function askBeforeDiscarding() {
  if (!firstEdited("dialog[open] textarea")) return false;
  byId("discard").hidden = false;
  byId("discard").querySelector("button")?.focus();
  return true;
}

export function keepEditing() {
  byId("discard").hidden = true;
  firstEdited("dialog[open] textarea")?.focus();
}

/** A reload that Keepsake itself needs, as for locking, asks nothing. */
export function reload() {
  isReloading = true;
  location.reload();
}

export function guardLeaving() {
  addEventListener("beforeunload", (event) => {
    if (isReloading || !isSignedIn()) return;
    if (saveDrafts() || firstEdited("textarea:not([data-clear])")) event.preventDefault();
  });
  document.addEventListener("visibilitychange", () => document.hidden && saveDrafts());
}
