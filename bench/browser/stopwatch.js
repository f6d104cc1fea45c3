// Times each action of the real page, from its event until the answer is patched in and laid out.

window.timedActions = [];
window.Worker = class extends Worker {
  postMessage(message) {
    const { id, action } = JSON.parse(message.event);
    const started = performance.now();
    const sentAt = Date.now();
    // It is added after the page's own listener, and so runs after the patches.
    const listener = ({ data }) => {
      if (JSON.parse(data).done !== id) return;
      this.removeEventListener("message", listener);
      document.body.getBoundingClientRect();
      window.timedActions.push({ action, sentAt, ms: performance.now() - started });
    };
    this.addEventListener("message", listener);
    super.postMessage(message);
  }
};
