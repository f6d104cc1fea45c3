// Unsent text, by its field's `data-draft`. With `data-stored-as`, Python seals it under that key.

import { isTextField } from "./dom.js";
import { send } from "./engine.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */

// The first change is stored at once, and later ones no more often than this.
const SAVE_EVERY_MS = 400;
// A browser takes seconds to lay out megabytes in a field, and does it again at every key.
const MOST_SHOWN_CHARACTERS = 50_000;

/** @type {Map<string, string>} */
const drafts = new Map();
/** @type {WeakMap<Element, { draft?: string, storedAs?: string }>} What each field stands for. */
const shown = new WeakMap();
/** @type {Set<string>} The keys whose text has changed since it was sent to be stored. */
const unsaved = new Set();
/** @type {Set<Promise<unknown>>} Nothing is stored while there are any. */
const holds = new Set();
let savesUnderWay = 0;
/** @type {string | undefined} What the composer held when the user asked for something. */
let beforeRequest;
let rescued = "";
let owner = "";

/** @param {{ draft?: string, storedAs?: string }} names */
function keyOf({ draft, storedAs }) {
  return storedAs ?? draft ?? "";
}

function composer() {
  return /** @type {HTMLTextAreaElement | null} */ (document.getElementById("message"));
}

/** An Incognito chat ends with the worker, so its text is carried to the next composer. */
export function rescueComposer() {
  const field = composer();
  if (field && !field.dataset.storedAs) rescued = field.value;
}

/**
 * Drafts outlive a worker that crashes, but only for the account that typed them.
 * @param {string} account
 */
export function handDraftsTo(account) {
  if (account !== owner) {
    drafts.clear();
    unsaved.clear();
    rescued = "";
  }
  owner = account;
}

/** @param {Record<string, string>} stored */
export function takeStoredDrafts(stored) {
  for (const [key, text] of Object.entries(stored)) if (!drafts.has(key)) drafts.set(key, text);
  for (const field of document.querySelectorAll("[data-stored-as]")) {
    if (isTextField(field) && !field.value) show(field, drafts.get(keyOf(field.dataset)) ?? "");
  }
}

/** Returns whether anything is still on its way to the disk. */
export function saveDrafts() {
  if (unsaved.size > 0) {
    const keys = [...unsaved];
    unsaved.clear();
    savesUnderWay++;
    const saving = send("drafts.save", {
      key: keys,
      text: keys.map((key) => drafts.get(key) ?? ""),
    });
    holdSaving(saving.then(() => savesUnderWay--));
    holdSaving(new Promise((resolve) => setTimeout(resolve, SAVE_EVERY_MS)));
  }
  return savesUnderWay > 0;
}

function saveUnlessHeld() {
  if (holds.size === 0) saveDrafts();
}

/** @param {Promise<unknown>} until */
export async function holdSaving(until) {
  holds.add(until);
  await until;
  holds.delete(until);
  // After whoever else waited, such as a form that takes its text back.
  setTimeout(saveUnlessHeld);
}

/**
 * What is typed before a request is answered belongs to the chat that the answer shows. That may
 * be an Incognito one, so it is not stored meanwhile.
 * @param {Promise<unknown>} answer
 */
export async function awaitRedraw(answer) {
  beforeRequest ??= composer()?.value;
  await holdSaving(answer);
  beforeRequest = undefined;
}

/**
 * @param {{ draft?: string, storedAs?: string }} names
 * @param {string} text
 */
function keep(names, text) {
  const key = keyOf(names);
  if (!key || text === (drafts.get(key) ?? (names.storedAs && ""))) return;
  drafts.set(key, text);
  if (names.storedAs) unsaved.add(key);
  queueMicrotask(saveUnlessHeld);
}

/** @param {Field} field */
export function keepDraft(field) {
  keep(field.dataset, field.value);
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

/** Whether something was typed and not sent or saved, on this screen or another. */
export function hasDrafts() {
  const isEdited = [...document.querySelectorAll("textarea")].some(
    (each) => each.value !== (each.dataset.initial ?? each.defaultValue),
  );
  return isEdited || [...drafts.values()].some((text) => text.trim());
}

/**
 * What was put into `before` to make `after`: all of `after`, if it took its place.
 * @param {string} before
 * @param {string} after
 */
function inserted(before, after) {
  let start = 0;
  while (start < before.length && before[start] === after[start]) start++;
  const rest = before.slice(start);
  const isWhole = after.length >= before.length && after.endsWith(rest);
  return isWhole ? after.slice(start, after.length - rest.length) : after;
}

/**
 * Takes out of a field's earlier draft the text that goes with the field to its next one.
 * @param {Field} field
 * @param {{ draft?: string, storedAs?: string }} earlier
 */
function takeAlong(field, earlier) {
  const text = drafts.get(keyOf(earlier)) ?? "";
  const isSameChat = earlier.draft === field.dataset.draft;
  const left = isSameChat ? "" : field === composer() ? (beforeRequest ?? text) : text;
  keep(earlier, left);
  return inserted(left, text);
}

/**
 * Fill the fields that have just appeared, or that now stand for another draft.
 * @param {HTMLElement} region
 */
export function restoreDrafts(region) {
  for (const field of region.querySelectorAll("[data-draft], [data-initial]")) {
    if (!isTextField(field)) continue;
    const earlier = shown.get(field);
    const key = keyOf(field.dataset);
    shown.set(field, { ...field.dataset });
    if (earlier && keyOf(earlier) === key) continue;
    const carried = earlier && "clear" in field.dataset ? takeAlong(field, earlier) : "";
    const text = drafts.get(key) ?? field.dataset.initial ?? field.defaultValue;
    if (carried) setText(field, text + carried);
    else show(field, text);
    if (field !== composer()) continue;
    if (beforeRequest !== undefined) beforeRequest = text;
    if (rescued) show(field, rescued);
    rescued = "";
  }
}
