// The sign-in forms, which come from index.html so that they show before Python has started.

import { byId } from "./dom.js";

// Account names are the one thing that is stored readable. This copy only picks the first form.
const HINT = "keepsake.accounts";
// The account that this tab belongs to. It outlasts a reload, and only signing in changes it.
const OWN = "keepsake.own-account";
const FORMS = ["create", "unlock", "recover", "restore", "join", "remove"];

/** Whether Python has yet to say if this tab resumes an account. */
let isStarting = true;

/** @returns {{ accounts: string[], last: string, staying: string[] }} */
function hint() {
  return { accounts: [], last: "", staying: [], ...JSON.parse(localStorage.getItem(HINT) ?? "{}") };
}

/** @param {Partial<ReturnType<typeof hint>>} changes */
export function remember(changes) {
  localStorage.setItem(HINT, JSON.stringify({ ...hint(), ...changes }));
}

export function lastAccount() {
  return hint().last;
}

export function ownAccount() {
  return sessionStorage.getItem(OWN) ?? "";
}

/** @param {{ account: string, accounts: string[] }} effect */
export function belongTo({ account, accounts }) {
  sessionStorage.setItem(OWN, account);
  remember({ accounts, last: account });
}

/** @param {boolean} stays Whether this tab's account stays signed in. */
export function noteStaying(stays) {
  const others = hint().staying.filter((account) => account !== ownAccount());
  remember({ staying: stays ? [...others, ownAccount()] : others });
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
  const { accounts, last, staying } = hint();
  const own = ownAccount();
  const resumes = isStarting && (own ? staying.includes(own) : staying.length > 0);
  const [asked, ...rest] = location.hash.slice(2).split("/");
  const usual = accounts.length > 0 ? "unlock" : "create";
  const form = FORMS.includes(asked) ? asked : usual;
  const name = resumes ? "opening" : form;
  const code = name === "join" ? rest.join("/") : "";
  if (byId("signin").dataset.card === name && !code) return;
  showCard(name);
  byId("accounts")?.replaceChildren(...accounts.map((account) => new Option(account)));
  const fields = [...byId("signin").querySelectorAll("input")];
  const likeliest = [own, last, ...accounts].find((account) => accounts.includes(account));
  if (byId("accounts")) fields[0].value = likeliest ?? "";
  if (code) {
    fields[0].value = code;
    history.replaceState(null, "", "#/join");
  }
  fields.find((field) => !field.value)?.focus();
}

/** @param {string[]} accounts */
export function signedOut(accounts) {
  isStarting = false;
  remember(ownAccount() ? { accounts } : { accounts, staying: [] });
  noteStaying(false);
  // A form that the user has begun to fill stays, even if the hint chose the wrong one.
  const typed = [...byId("signin").querySelectorAll("input")].some(
    (field) => field.type !== "checkbox" && field.value,
  );
  if (!typed && !byId("recovery")) showSignIn();
}

export function signedIn() {
  isStarting = false;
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
