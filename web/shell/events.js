// Turns clicks, typing, submits and drops into actions, as the elements' `data-` attributes say.

import { request } from "./actions.js";
import { byId, closest, isTextField } from "./dom.js";
import { divertLongPaste, holdSaving, keepDraft, setText } from "./drafts.js";
import { dropped, picked } from "./dropping.js";
import { send } from "./engine.js";
import { focusContent, focusWithin, rescueFocus, trackFocus } from "./focus.js";
import { onKeyDown } from "./keyboard.js";
import { askBeforeDiscarding, guardLeaving, keepEditing } from "./leaving.js";
import { download } from "./saving.js";
import { isSignedIn, showSignIn } from "./signin.js";

/**
 * The data attributes of an element and of its form, with the form's fields or its own value.
 * @param {HTMLElement} element
 * @param {HTMLFormElement | null} form
 */
function valuesOf(element, form) {
  /** @type {import("./engine.js").Values} */
  const values = {};
  for (const [name, value] of Object.entries({ ...form?.dataset, ...element.dataset })) {
    values[name] = [value ?? ""];
  }
  const fields = new FormData(form ?? undefined);
  if (!form && (element instanceof HTMLInputElement || element instanceof HTMLSelectElement)) {
    const isUnticked = element.matches("[type=checkbox]:not(:checked)");
    if (!isUnticked) fields.append(element.name, element.value);
  }
  for (const name of fields.keys()) {
    values[name] = fields.getAll(name).filter((value) => typeof value === "string");
  }
  return values;
}

/**
 * @param {string} action
 * @param {HTMLElement} element
 * @param {HTMLFormElement | null} form
 * @param {import("./dropping.js").Placed[]} placed
 * @param {typeof send} deliver
 */
async function act(action, element, form, placed = [], deliver = send) {
  const errorLine = form?.querySelector(".form-error");
  const values = { ...valuesOf(element, form), showsErrors: [String(Boolean(errorLine))] };
  if (errorLine) errorLine.textContent = "";
  const files = placed.map(({ file }) => file);
  const paths = placed.map(({ path }) => path);
  const error = await deliver(action, files.length ? { ...values, paths } : values, files);
  if (errorLine) errorLine.textContent = error;
  if (error) errorLine?.scrollIntoView({ block: "nearest" });
  return error;
}

/** @param {SubmitEvent} event */
async function onSubmit(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  event.preventDefault();
  if ("reload" in form.dataset) return location.reload();
  const fields = [...form.querySelectorAll("[data-clear]")].filter(isTextField);
  const typed = new Map(fields.map((field) => [field, field.value]));
  const clears = fields.length > 0;
  const isReady = clears ? fields.some((field) => field.value.trim()) : !("busy" in form.dataset);
  if (!form.dataset.submit || !isReady) return;
  const files = [...form.querySelectorAll("input")].flatMap(picked);
  const acting = act(form.dataset.submit, form, form, files);
  // The stored draft goes only once what was submitted is stored.
  if (clears) holdSaving(acting);
  // A field empties at once, so that typing can go on, and gets its text back on failure.
  for (const field of fields) setText(field, "");
  if (!clears) form.dataset.busy = "";
  const error = await acting;
  delete form.dataset.busy;
  if (error) for (const [field, text] of typed) setText(field, text + field.value);
}

/** @param {Event} event */
async function onChange(event) {
  const control = /** @type {HTMLInputElement | null} */ (closest(event, "[data-change]"));
  if (!control?.dataset.change) return;
  const acting = act(control.dataset.change, control, control.form, picked(control));
  if (control.type === "file") control.value = "";
  if (!(await acting)) return;
  // Refused: show what is really in force.
  control.checked = control.defaultChecked;
  for (const option of control.querySelectorAll("option")) option.selected = option.defaultSelected;
}

/** @param {Event} event */
function onInput(event) {
  const field = event.target;
  if (!isTextField(field)) return;
  keepDraft(field);
  if (field.dataset.input) act(field.dataset.input, field, field.form);
}

/** @param {HTMLElement} button */
async function copy(button) {
  await navigator.clipboard.writeText(button.dataset.copy ?? "");
  button.classList.add("copied");
  setTimeout(() => button.classList.remove("copied"), 1500);
}

/** @param {string} text */
function fillComposer(text) {
  const field = /** @type {HTMLTextAreaElement} */ (byId("message"));
  setText(field, text);
  field.focus();
}

/** @param {string} id */
function empty(id) {
  setText(/** @type {HTMLTextAreaElement} */ (byId(id)), "");
  rescueFocus();
}

/** @param {string} state */
function toggle(state) {
  document.body.classList.toggle(state);
  // The menu covers the button that opens it, and comes before it in the tab order.
  if (state === "sidebar-open") focusWithin(byId("sidebar"));
  rescueFocus();
}

/**
 * The second click of a double click lands on whatever the first one put there, such as Stop.
 * @param {MouseEvent} event
 */
function isRepeated(event) {
  return event.detail > 1 && !closest(event, "[data-page]");
}

/**
 * @param {string} action
 * @param {HTMLElement} element
 */
async function press(action, element) {
  if (element.matches(".dialog-close") && askBeforeDiscarding()) return;
  const list = "page" in element.dataset ? element.closest("section") : null;
  await act(
    action,
    element,
    "withForm" in element.dataset ? element.closest("form") : null,
    [],
    request,
  );
  list?.scrollIntoView({ block: "start" });
}

/** @param {MouseEvent} event */
function onClick(event) {
  const element = closest(event, "button, a, [data-untoggle]");
  if (!element) return;
  if (isRepeated(event)) return event.preventDefault();
  const data = element.dataset;
  if (data.click) press(data.click, element);
  if ("keepEditing" in data) keepEditing();
  if (data.copy) copy(element);
  if (data.download) download(data.download, [data.text ?? ""]);
  if (data.fill) fillComposer(data.fill);
  if (data.empty) empty(data.empty);
  if (data.toggle) toggle(data.toggle);
  if ("skip" in data) focusContent();
  if ("untoggle" in data) document.body.classList.remove("sidebar-open", "panel-toggled");
  if ("print" in data) print();
  // A link to the present address raises no hashchange, yet should still close menus and dialogs.
  if (element.getAttribute("href") === location.hash) onNavigate();
}

/** @param {DragEvent} event */
async function onDrag(event) {
  if (!event.dataTransfer?.types.includes("Files")) return;
  // Without this, a file dropped beside the target would replace the page.
  event.preventDefault();
  const picker = /** @type {HTMLInputElement | null} */ (document.querySelector("[data-drop]"));
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type === "drop" && picker?.dataset.change) {
    act(picker.dataset.change, picker, picker.form, await dropped(event.dataTransfer));
  }
}

function onNavigate() {
  // Python hears of it even before a vault is open, since one may be opening.
  request("navigate", { address: [location.hash] }, [], { mayRepeat: true });
  if (!isSignedIn() && !byId("recovery")) showSignIn();
}

export function listen() {
  trackFocus();
  guardLeaving();
  addEventListener("submit", onSubmit);
  addEventListener("change", onChange);
  addEventListener("beforeinput", divertLongPaste);
  addEventListener("input", onInput);
  addEventListener("click", onClick);
  addEventListener("keydown", onKeyDown);
  addEventListener("hashchange", onNavigate);
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(type, onDrag);
  }
  addEventListener(
    "cancel",
    (event) => event.target instanceof HTMLDialogElement && send("dialog.close"),
    { capture: true },
  );
}
