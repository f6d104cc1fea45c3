// Tells a tab, at no cost, that no other has written to a vault since it last looked.
//
// Every tab that has read the vault holds one shared Web Lock. A writer steals that lock before it
// writes, and the browser tells each holder. Stealing waits for nobody, not even a frozen tab.

export class Lease {
  #name;
  /** @type {symbol | undefined} */
  #holding;

  /** @param {string} name */
  constructor(name) {
    this.#name = name;
  }

  get isHeld() {
    return this.#holding !== undefined;
  }

  /** Call it only while writers are kept out. */
  async take() {
    if (this.isHeld) return;
    const holding = Symbol();
    await new Promise((taken) => {
      const hold = () => {
        this.#holding = holding;
        taken(undefined);
        return new Promise(() => {});
      };
      navigator.locks.request(this.#name, { mode: "shared" }, hold).catch(() => {
        if (this.#holding === holding) this.#holding = undefined;
        taken(undefined);
      });
    });
  }

  async revokeAll() {
    this.#holding = undefined;
    await navigator.locks.request(this.#name, { steal: true }, () => {});
  }
}
