// One vault's bytes: its lock, its key file and its rows.

import { ACCOUNTS, DEVICE_KEYS, ROWS, transact } from "./database.js";
import { plainError } from "./errors.js";
import { KeyFile } from "./key-file.js";
import { Lease } from "./lease.js";
import { resizeReserve } from "./reserve.js";

// Chromium keeps a large value in a file of its own. These say that the file is lost or changed.
const UNREADABLE = ["NotReadableError", "NotFoundError", "DataError"];

/** @param {string} vaultId */
export function openStore(vaultId) {
  return new Store(vaultId);
}

class Store {
  #vaultId;
  #lease;
  #keyFile;
  /** @type {Set<Promise<unknown>>} */
  #running = new Set();

  /** @param {string} vaultId */
  constructor(vaultId) {
    this.#vaultId = vaultId;
    this.#lease = new Lease(`keepsake-${vaultId}-unchanged`);
    this.#keyFile = new KeyFile(vaultId);
  }

  /** Ask for the lock. `release` gives it up, or withdraws the request if it is still waiting. */
  lock() {
    const holder = new AbortController();
    const { signal } = holder;
    const released = new Promise((resolve) => signal.addEventListener("abort", resolve));
    const granted = new Promise((grant, refuse) => {
      const hold = async () => {
        grant(undefined);
        await released;
        // A cancelled task lets go at once, while the write that it started runs on.
        await Promise.allSettled(this.#running);
      };
      navigator.locks.request(`keepsake-${this.#vaultId}`, { signal }, hold).catch(refuse);
    });
    return { granted, release: () => holder.abort() };
  }

  get keyFileIsUnchanged() {
    return this.#lease.isHeld;
  }

  async readKeyFile() {
    const [data] = await this.#track(Promise.all([this.#keyFile.read(), this.#lease.take()]));
    return data;
  }

  /** @param {Uint8Array} data */
  writeKeyFile(data) {
    const write = async () => {
      await this.#lease.revokeAll();
      await this.#keyFile.write(data);
      await this.#lease.take();
    };
    return this.#track(write());
  }

  /** @returns {Promise<string[]>} */
  async rowIds() {
    const [keys] = await transact("readonly", [ROWS], (rows) => [rows.getAllKeys(this.#allRows())]);
    return keys.map((/** @type {[string, string]} */ [, id]) => id);
  }

  /**
   * @param {string[]} ids
   * @returns {Promise<(Uint8Array | undefined)[]>}
   */
  async readRows(ids) {
    try {
      const found = await transact("readonly", [ROWS], (rows) =>
        ids.map((id) => rows.get([this.#vaultId, id])),
      );
      return found.map((row) => (row instanceof Uint8Array ? row : undefined));
    } catch (error) {
      if (!(error instanceof Error && UNREADABLE.includes(error.name))) throw error;
      // One unreadable row aborts the transaction, so each gets one of its own.
      if (ids.length === 1) return [undefined];
      return (await Promise.all(ids.map((id) => this.readRows([id])))).flat();
    }
  }

  /**
   * @param {[string, Uint8Array][]} written
   * @param {string[]} removed
   */
  async writeRows(written, removed) {
    /** @param {IDBObjectStore} rows */
    const change = (rows) => [
      ...removed.map((id) => rows.delete([this.#vaultId, id])),
      ...written.map(([id, bytes]) => rows.put(bytes, [this.#vaultId, id])),
    ];
    // Rows that a power cut brings back are orphans, which the next unlock removes.
    const durability = written.length ? "strict" : "relaxed";
    await this.#track(transact("readwrite", [ROWS], change, durability));
  }

  /**
   * The lock is held until it ends. The next unlock removes the rows if this could not.
   * @param {string[]} ids
   */
  discardRows(ids) {
    this.writeRows([], ids).catch(() => {});
  }

  /** @param {number} size */
  reserve(size) {
    return this.#track(resizeReserve(this.#vaultId, size));
  }

  async destroy() {
    const removeRest = () =>
      transact("readwrite", [ROWS, DEVICE_KEYS, ACCOUNTS], (rows, deviceKeys, accounts) => [
        rows.delete(this.#allRows()),
        deviceKeys.delete(this.#vaultId),
        accounts.delete(this.#vaultId),
      ]);
    await this.#lease.revokeAll();
    await this.#track(this.#keyFile.remove().then(removeRest));
  }

  #allRows() {
    // An array sorts after every string.
    return IDBKeyRange.bound([this.#vaultId], [this.#vaultId, []]);
  }

  /**
   * @template Result
   * @param {Promise<Result>} work
   */
  async #track(work) {
    this.#running.add(work);
    try {
      return await work;
    } catch (error) {
      throw plainError(error);
    } finally {
      this.#running.delete(work);
    }
  }
}
