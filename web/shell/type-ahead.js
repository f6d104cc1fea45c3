// Keys that are pressed after New chat or a link to a chat, before the composer has the focus.

import { closest, isTextField } from "./dom.js";
import { setText } from "./drafts.js";

let awaited = 0;
/** @type {string[]} */
let keys = [];

/** @param {Promise<unknown>} answer */
export async function expectComposer(answer) {
  awaited++;
  await answer;
  if (--awaited === 0) keys = [];
}

/** @param {KeyboardEvent} event */
export function keepEarlyKey(event) {
  const isShortcut = (event.ctrlKey && !event.altKey) || event.metaKey;
  if (!awaited || isShortcut || closest(event, "input, textarea, select, dialog")) return false;
  if (event.key === "Backspace") return keys.pop() !== undefined;
  // Before any text, a space presses the focused button.
  const isText = [...event.key].length === 1 && (event.key !== " " || keys.length > 0);
  if (isText) keys.push(event.key);
  return isText;
}

/** @param {Element | null} field */
export function deliverEarlyKeys(field) {
  if (keys.length > 0 && isTextField(field)) setText(field, field.value + keys.join(""));
  keys = [];
}
