// A file in the origin-private file system that is kept twice, and replaced atomically.
//
// No browser promises an atomic, flushed rename there. A write fills and flushes one slot, and only
// then the other, so one is always whole. A slot holds the SHA-256 of the rest, a big-endian 64-bit
// generation and the data. The newest whole slot wins, and a read copies it over the other.

const SLOT_NAMES = ["keys.0", "keys.1"];
const DIGEST_BYTES = 32;
const HEADER_BYTES = DIGEST_BYTES + 8;
// A tab that closes can give up its Web Lock a moment before its file handles.
const BUSY_RETRIES = 100;
const BUSY_PAUSE_MS = 20;

/**
 * @typedef {object} Slot
 * @property {FileSystemSyncAccessHandle} handle
 * @property {bigint} generation 0 if the slot is empty or torn.
 * @property {Uint8Array} data
 */

export class KeyFile {
  #vaultId;
  /** @type {FileSystemFileHandle[] | undefined} Each look-up is a round trip to the browser. */
  #files;
  #generation = 0n;

  /** @param {string} vaultId */
  constructor(vaultId) {
    this.#vaultId = vaultId;
  }

  async read() {
    this.#files = undefined;
    this.#generation = 0n;
    const files = await unlessMissing(this.#find(false));
    if (!files) return undefined;
    return withSlots(files, async (current, spare) => {
      this.#generation = current.generation;
      if (current.generation > 0n) {
        if (spare.generation !== current.generation) {
          // After a crash the newer slot may not have been flushed.
          current.handle.flush();
          copyInto(spare, await frame(current.generation, current.data));
        }
        return current.data;
      }
      if (current.handle.getSize() + spare.handle.getSize() === 0) return undefined;
      throw new DOMException("The key file fails its checksum.", "DataError");
    });
  }

  /**
   * Replaces only what was last read or written here, so no unseen write is ever lost.
   * @param {Uint8Array} data
   */
  async write(data) {
    await withSlots(await this.#find(true), async (current, spare) => {
      if (this.#generation > 0n && current.generation !== this.#generation) {
        throw new DOMException("The key file has changed.", "InvalidStateError");
      }
      const framed = await frame(current.generation + 1n, data);
      fill(spare, framed);
      this.#generation = current.generation + 1n;
      copyInto(current, framed);
    });
  }

  async remove() {
    this.#files = undefined;
    this.#generation = 0n;
    const root = await navigator.storage.getDirectory();
    const name = folderName(this.#vaultId);
    await unlessMissing(whenFree(() => root.removeEntry(name, { recursive: true })));
  }

  /** @param {boolean} create */
  async #find(create) {
    if (!this.#files) {
      const folder = await openFolder(this.#vaultId, create);
      const found = SLOT_NAMES.map((name) => folder.getFileHandle(name, { create: true }));
      this.#files = await Promise.all(found);
    }
    return this.#files;
  }
}

/** @param {string} vaultId */
function folderName(vaultId) {
  return `keepsake-${vaultId}`;
}

/**
 * @param {string} vaultId
 * @param {boolean} create
 */
export async function openFolder(vaultId, create) {
  const root = await navigator.storage.getDirectory();
  return root.getDirectoryHandle(folderName(vaultId), { create });
}

/**
 * @param {Slot} slot Left empty if this fails.
 * @param {Uint8Array} framed
 */
function fill({ handle }, framed) {
  handle.truncate(0);
  try {
    if (handle.write(framed, { at: 0 }) !== framed.length) {
      throw new DOMException("The key file was not written whole.", "QuotaExceededError");
    }
  } catch (error) {
    handle.truncate(0);
    throw error;
  } finally {
    handle.flush();
  }
}

/**
 * The other slot is whole, so on a full disk the second copy waits for a later read.
 * @param {Slot} slot
 * @param {Uint8Array} framed
 */
function copyInto(slot, framed) {
  try {
    fill(slot, framed);
  } catch (error) {
    if (!isNamed(error, "QuotaExceededError")) throw error;
  }
}

/**
 * @template Result
 * @param {FileSystemFileHandle[]} files
 * @param {(current: Slot, spare: Slot) => Promise<Result>} use
 */
async function withSlots(files, use) {
  const opening = files.map((file) => whenFree(() => file.createSyncAccessHandle()));
  try {
    const [first, second] = await Promise.all((await Promise.all(opening)).map(readSlot));
    return await (first.generation > second.generation ? use(first, second) : use(second, first));
  } finally {
    await Promise.allSettled(opening.map(async (handle) => (await handle).close()));
  }
}

/**
 * @param {FileSystemSyncAccessHandle} handle
 * @returns {Promise<Slot>}
 */
async function readSlot(handle) {
  const framed = new Uint8Array(handle.getSize());
  handle.read(framed, { at: 0 });
  const digest = await digestOfRest(framed);
  const isWhole = framed.length >= HEADER_BYTES && digest.every((byte, at) => byte === framed[at]);
  const generation = isWhole ? new DataView(framed.buffer).getBigUint64(DIGEST_BYTES) : 0n;
  return { handle, generation, data: framed.subarray(HEADER_BYTES) };
}

/**
 * @param {bigint} generation
 * @param {Uint8Array} data
 */
async function frame(generation, data) {
  const framed = new Uint8Array(HEADER_BYTES + data.length);
  new DataView(framed.buffer).setBigUint64(DIGEST_BYTES, generation);
  framed.set(data, HEADER_BYTES);
  framed.set(await digestOfRest(framed));
  return framed;
}

/** @param {Uint8Array<ArrayBuffer>} framed */
async function digestOfRest(framed) {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", framed.subarray(DIGEST_BYTES)));
}

/**
 * @template Result
 * @param {() => Promise<Result>} attempt
 */
export async function whenFree(attempt) {
  for (let retries = 0; ; retries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!isNamed(error, "NoModificationAllowedError") || retries === BUSY_RETRIES) throw error;
      await new Promise((resume) => setTimeout(resume, BUSY_PAUSE_MS));
    }
  }
}

/**
 * @template Result
 * @param {Promise<Result>} attempt
 */
async function unlessMissing(attempt) {
  try {
    return await attempt;
  } catch (error) {
    if (isNamed(error, "NotFoundError")) return undefined;
    throw error;
  }
}

/**
 * @param {unknown} error
 * @param {string} name
 */
function isNamed(error, name) {
  return error instanceof DOMException && error.name === name;
}
