// Sets off the real page's actions through its own shell, and times each until its outcome shows.

const app = () => document.getElementById("app");

/** Resolves once the condition holds, which is checked after each change to the page. */
function shown(condition) {
  return new Promise((resolve) => {
    const check = () => {
      if (!condition()) return;
      observer.disconnect();
      resolve();
    };
    const observer = new MutationObserver(check);
    observer.observe(document.body, { subtree: true, childList: true, attributes: true });
    check();
  });
}

const shell = fetch("/folders.json")
  .then((response) => response.json())
  .then((folders) => import(`/${folders.app}/shell/main.js`));

/** The data attributes of the last control for an action. */
window.dataOfControl = (action) => {
  const controls = ["click", "change", "submit"].map((event) => `[data-${event}="${action}"]`);
  return { ...[...document.querySelectorAll(controls.join())].at(-1)?.dataset };
};

/** A question is answered with yes at once, a reply is awaited, and so is the text `until`. */
window.timeAction = async ({ action, values, until, withFile }) => {
  const { send } = await shell;
  const files = withFile ? [...document.getElementById("bench-file").files] : [];
  const started = performance.now();
  let isAnswered = false;
  const isAsking = () => document.getElementById("dialog-confirm");
  shown(() => isAnswered || isAsking()).then(() => {
    if (!isAnswered) send("dialog.close", { confirmed: ["true"] });
  });
  const error = await send(action, values, files);
  isAnswered = true;
  const isReplying = () => document.querySelector("[role=log][aria-busy=true]");
  if (!error) await shown(() => !isReplying() && (!until || app().textContent.includes(until)));
  document.body.getBoundingClientRect();
  return { ms: performance.now() - started, error };
};

addEventListener("DOMContentLoaded", () => {
  const picker = { type: "file", id: "bench-file", hidden: true };
  document.body.append(Object.assign(document.createElement("input"), picker));
});
