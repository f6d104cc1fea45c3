// Gives the focus a new home when the control that had it is removed, hidden or disabled.

import { closest } from "./dom.js";

const CONTROLS = "a[href], button:enabled, input:enabled, select:enabled, textarea, summary";

/** @type {HTMLElement | null} The control outside any dialog that last had the focus. */
let last = null;
/** @type {(Element | null | undefined)[]} The rows around it. Once it is gone, it cannot say. */
let neighbours = [];

/** @param {Element} element */
function isShown(element) {
  return element.getClientRects().length > 0;
}

/** @param {Element | null | undefined} container */
export function focusWithin(container) {
  const controls = [...(container?.querySelectorAll(CONTROLS) ?? [])];
  const first = /** @type {HTMLElement | undefined} */ (controls.find(isShown));
  first?.focus();
  return Boolean(first);
}

export function focusContent() {
  // On a phone, focus in the composer would bring up the keyboard unasked.
  const composer = matchMedia("(hover: hover)").matches && document.getElementById("message");
  const heading = /** @type {HTMLElement | null} */ (document.querySelector("#main h1"));
  (composer || heading)?.focus({ preventScroll: true });
}

export function rescueFocus() {
  if (!last || document.querySelector("dialog[open]")) return;
  if (isShown(last) && !last.matches(":disabled")) return;
  last = null;
  if (!neighbours.some(focusWithin)) focusContent();
}

/** @param {Event} event */
function track(event) {
  if (closest(event, "dialog")) return;
  // A press on plain text gives the focus up, and moving it later would end the selection.
  last = closest(event, CONTROLS);
  const row = last?.closest("li");
  neighbours = [row?.nextElementSibling, row?.previousElementSibling];
}

export function trackFocus() {
  addEventListener("focusin", track);
  addEventListener("pointerdown", track);
}
