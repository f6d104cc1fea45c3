// Unsent text, by the `data-draft` key of its field. It is held in memory only, and goes at locking.

import { isTextField } from "./dom.js";

// A browser takes seconds to lay out megabytes in a field, and does it again at every key.
const MOST_SHOWN_CHARACTERS = 50_000;

/** @type {Map<string, string>} */
const drafts = new Map();
/** @type {WeakMap<Element, string>} */
const shownKeys = new WeakMap();
/** @type {Map<string, string>} By the id of the field. */
const rescued = new Map();
let owner = "";

/** A chat that was never stored comes back under a new key, so its text is carried over. */
export function rescueComposer() {
  for (const field of document.querySelectorAll("#composer textarea")) {
    if (isTextField(field) && field.value) rescued.set(field.id, field.value);
  }
}

/**
 * Drafts outlive a worker that crashes, but only for the account that typed them.
 * @param {string} account
 */
export function handDraftsTo(account) {
  if (account !== owner) {
    drafts.clear();
    rescued.clear();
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
function show(field, text) {
  field.value = text;
  const length = document.getElementById(`${field.id}-length`);
  if (length) length.textContent = text ? text.length.toLocaleString("en") : "";
}

/**
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} text
 */
export function setText(field, text) {
  show(field, text);
  keepDraft(field);
}

/**
 * Put a long paste into the hidden field that `data-overflow` names.
 * @param {InputEvent} event
 */
export function divertLongPaste(event) {
  const { target: field, data } = event;
  if (!data || data.length <= MOST_SHOWN_CHARACTERS || !isTextField(field)) return;
  const overflow = document.getElementById(field.dataset.overflow ?? "");
  if (!isTextField(overflow)) return;
  event.preventDefault();
  setText(overflow, overflow.value ? `${overflow.value}\n\n${data}` : data);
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
    show(field, drafts.get(key) ?? field.dataset.initial ?? field.defaultValue);
    const carried = rescued.get(field.id);
    if (carried) setText(field, carried);
    rescued.delete(field.id);
  }
}
