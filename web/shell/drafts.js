// Unsent text, by the `data-draft` key of its field. It is held in memory only, and goes at locking.

import { isTextField } from "./dom.js";

/** @type {Map<string, string>} */
const drafts = new Map();
/** @type {WeakMap<Element, string>} */
const shownKeys = new WeakMap();
let owner = "";
let rescued = "";

/** A chat that was never stored comes back under a new key, so its text is carried over. */
export function rescueComposer() {
  const composer = document.getElementById("message");
  if (isTextField(composer)) rescued = composer.value;
}

/**
 * Drafts outlive a worker that crashes, but only for the account that typed them.
 * @param {string} account
 */
export function handDraftsTo(account) {
  if (account !== owner) {
    drafts.clear();
    rescued = "";
  }
  owner = account;
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
export function keepDraft(field) {
  if (field.dataset.draft) drafts.set(field.dataset.draft, field.value);
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} text
 */
export function setText(field, text) {
  field.value = text;
  keepDraft(field);
}

/** Whether a reload would lose something that was typed, on this screen or another. */
export function hasDrafts() {
  const shown = [...document.querySelectorAll("textarea")];
  const edited = shown.some((each) => each.value !== (each.dataset.initial ?? each.defaultValue));
  return edited || [...drafts.values()].some((text) => text.trim());
}

/**
 * Fill the fields that have just appeared, or that now stand for another draft.
 * @param {HTMLElement} region
 */
export function restoreDrafts(region) {
  for (const field of region.querySelectorAll("[data-draft], [data-initial]")) {
    if (!isTextField(field)) continue;
    const key = field.dataset.draft ?? "";
    if (shownKeys.get(field) === key) continue;
    shownKeys.set(field, key);
    field.value = drafts.get(key) ?? field.dataset.initial ?? field.defaultValue;
    if (field.id === "message" && rescued) {
      setText(field, rescued);
      rescued = "";
    }
  }
}
