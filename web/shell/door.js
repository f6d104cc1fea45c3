// The sign-in forms, which come from index.html so that they show before Python has started.

import { byId } from "./dom.js";

// Account names are the one thing that is stored readable. This copy only picks the first form.
const HINT = "keepsake.accounts";
const FORMS = ["create", "unlock", "recover", "restore", "join", "remove"];

/** @returns {{ accounts: string[], last: string, resumes?: boolean }} */
function hint() {
  return JSON.parse(localStorage.getItem(HINT) ?? '{"accounts": [], "last": ""}');
}

/** @param {Partial<ReturnType<typeof hint>>} changes */
export function remember(changes) {
  localStorage.setItem(HINT, JSON.stringify({ ...hint(), ...changes }));
}

export function lastAccount() {
  return hint().last;
}

export function isSignedIn() {
  return byId("door").hidden;
}

/** @param {string} name */
function showCard(name) {
  const template = /** @type {HTMLTemplateElement} */ (byId(`door-${name}`));
  byId("signin").replaceChildren(template.content.cloneNode(true));
  byId("signin").dataset.card = name;
}

export function showSignIn() {
  const { accounts, last, resumes } = hint();
  const [asked, ...rest] = location.hash.slice(2).split("/");
  const usual = accounts.length > 0 ? "unlock" : "create";
  const form = FORMS.includes(asked) ? asked : usual;
  const name = resumes ? "opening" : form;
  const code = name === "join" ? rest.join("/") : "";
  if (byId("signin").dataset.card === name && !code) return;
  showCard(name);
  byId("accounts")?.replaceChildren(...accounts.map((account) => new Option(account)));
  const fields = [...byId("signin").querySelectorAll("input")];
  if (byId("accounts")) fields[0].value = last || (accounts[0] ?? "");
  if (code) {
    fields[0].value = code;
    history.replaceState(null, "", "#/join");
  }
  fields.find((field) => !field.value)?.focus();
}

/** @param {string[]} accounts */
export function signedOut(accounts) {
  remember({ accounts, resumes: false });
  // A form that the user has begun to fill stays, even if the hint chose the wrong one.
  const typed = [...byId("signin").querySelectorAll("input")].some(
    (field) => field.type !== "checkbox" && field.value,
  );
  if (!typed && !byId("recovery")) showSignIn();
}

export function signedIn() {
  byId("signin").replaceChildren();
  delete byId("signin").dataset.card;
  byId("door").hidden = true;
  byId("app").hidden = false;
}

/** Take everything readable off the screen at once. */
export function conceal() {
  document.querySelector("dialog")?.close();
  for (const region of byId("app").children) region.replaceChildren();
  byId("app").hidden = true;
  byId("door").hidden = false;
}

/** @param {string} cause */
export function showFatal(cause) {
  conceal();
  showCard("fatal");
  showError(cause);
}

/** @param {string} text */
export function showError(text) {
  byId("signin").querySelector(".form-error")?.replaceChildren(text);
}
