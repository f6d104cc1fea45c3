// Shortcuts, Enter in a text area, and the arrow keys in a list of commands.

import { request } from "./actions.js";
import { closest } from "./dom.js";
import { rescueFocus } from "./focus.js";
import { askBeforeDiscarding } from "./leaving.js";
import { isSignedIn } from "./signin.js";
import { keepEarlyKey } from "./type-ahead.js";

/** With Ctrl, or with Command on a Mac. */
const SHORTCUTS = new Map([
  ["k", "palette.open"],
  ["Shift+o", "chat.new"],
]);
// Safari ends a composition before the key that confirms it, which has only this code to show.
const COMPOSITION_KEY_CODE = 229;
const ARROW_STEPS = new Map([
  ["ArrowDown", 1],
  ["ArrowUp", -1],
]);

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const keys = `${event.shiftKey ? "Shift+" : ""}${event.key?.toLowerCase()}`;
  const action = (event.ctrlKey || event.metaKey) && isSignedIn() && SHORTCUTS.get(keys);
  if (action && !event.repeat) request(action);
  return Boolean(action);
}

/** @param {KeyboardEvent} event */
function submit(event) {
  const submits = event.key === "Enter" && !event.shiftKey;
  const form = submits ? closest(event, "[data-enter-submits]")?.closest("form") : null;
  form?.requestSubmit();
  return Boolean(form);
}

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  const step = ARROW_STEPS.get(event.key);
  const list = step && closest(event, "[data-arrows]");
  if (!list) return false;
  const stops = /** @type {HTMLElement[]} */ ([...list.querySelectorAll("input, button")]);
  const next = stops.indexOf(/** @type {HTMLElement} */ (event.target)) + step;
  stops.at(next % stops.length)?.focus();
  return true;
}

export function closeMenu() {
  document.body.classList.remove("sidebar-open");
  rescueFocus();
}

/** @param {KeyboardEvent} event */
function repeatsPress(event) {
  return event.repeat && event.key === "Enter" && Boolean(closest(event, "button"));
}

/** @param {KeyboardEvent} event */
export function onKeyDown(event) {
  if (event.isComposing || event.keyCode === COMPOSITION_KEY_CODE) return;
  const handlers = [shortcut, submit, moveFocus, repeatsPress, keepEarlyKey];
  if (handlers.some((handle) => handle(event))) event.preventDefault();
  if (event.key !== "Escape") return;
  // A browser lets the dialog's own `cancel` event be refused only once.
  if (askBeforeDiscarding()) event.preventDefault();
  closeMenu();
}
