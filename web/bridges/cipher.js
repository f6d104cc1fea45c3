// AES-256-GCM, HKDF and X25519 from WebCrypto, and Argon2id from hash-wasm.

import { borrow } from "./bytes.js";

const NONCE_BYTES = 12;
const KEY_BYTES = 32;
// WebCrypto takes a private key only inside PKCS #8, whose header RFC 8410 fixes.
const X25519_HEADER = [48, 46, 2, 1, 0, 48, 5, 6, 3, 43, 101, 110, 4, 34, 4, 32];

/** @typedef {import("./bytes.js").Bytes} Bytes */
/** @typedef {import("./bytes.js").PythonBytes} PythonBytes */

/** Keys derived from one secret, none of which script can read back. */
export class Keys {
  #secret;

  /** @param {CryptoKey} secret */
  constructor(secret) {
    this.#secret = secret;
  }

  /**
   * @param {PythonBytes} plain
   * @param {Bytes} salt
   * @param {string} purpose
   * @param {Bytes} additionalData
   */
  async seal(plain, salt, purpose, additionalData) {
    const key = await this.#derive(salt, purpose, "encrypt");
    const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
    const ciphertext = await borrow(plain, (bytes) =>
      crypto.subtle.encrypt({ name: "AES-GCM", iv, additionalData }, key, bytes),
    );
    const sealed = new Uint8Array(NONCE_BYTES + ciphertext.byteLength);
    sealed.set(iv);
    sealed.set(new Uint8Array(ciphertext), NONCE_BYTES);
    return sealed;
  }

  /**
   * @param {PythonBytes | Bytes} sealed
   * @param {Bytes} salt
   * @param {string} purpose
   * @param {Bytes} additionalData
   * @returns {Promise<ArrayBuffer | undefined>} Nothing if the bytes do not authenticate.
   */
  async open(sealed, salt, purpose, additionalData) {
    const key = await this.#derive(salt, purpose, "decrypt");
    try {
      return await borrow(sealed, (bytes) => {
        const parameters = { name: "AES-GCM", iv: bytes.slice(0, NONCE_BYTES), additionalData };
        return crypto.subtle.decrypt(parameters, key, bytes.subarray(NONCE_BYTES));
      });
    } catch (error) {
      if (error instanceof DOMException && error.name === "OperationError") return undefined;
      throw error;
    }
  }

  /**
   * @param {[Bytes, Bytes, Bytes][]} envelopes Each has its bytes, salt and associated data.
   * @param {string} purpose
   */
  openAll(envelopes, purpose) {
    return Promise.all(
      envelopes.map(([sealed, salt, bound]) => this.open(sealed, salt, purpose, bound)),
    );
  }

  /**
   * @param {Bytes} salt
   * @param {string} purpose
   * @param {KeyUsage} usage
   */
  #derive(salt, purpose, usage) {
    const hkdf = { name: "HKDF", hash: "SHA-256", salt, info: new TextEncoder().encode(purpose) };
    const aes = { name: "AES-GCM", length: KEY_BYTES * 8 };
    return crypto.subtle.deriveKey(hkdf, this.#secret, aes, false, [usage]);
  }
}

/** @param {Bytes} secret Wiped once WebCrypto holds it. */
async function importSecret(secret) {
  try {
    return await crypto.subtle.importKey("raw", secret, "HKDF", false, ["deriveKey"]);
  } finally {
    secret.fill(0);
  }
}

export function randomSecret() {
  return importSecret(crypto.getRandomValues(new Uint8Array(KEY_BYTES)));
}

/** @param {Bytes} secret */
export async function importKeys(secret) {
  return new Keys(await importSecret(secret));
}

/**
 * @param {Bytes} privateKey
 * @param {Bytes} publicKey
 * @returns {Promise<ArrayBuffer>} Empty if the public key is not a usable one.
 */
export async function agree(privateKey, publicKey) {
  const name = "X25519";
  const encoded = new Uint8Array([...X25519_HEADER, ...privateKey]);
  const own = await crypto.subtle.importKey("pkcs8", encoded, name, false, ["deriveBits"]);
  try {
    const other = await crypto.subtle.importKey("raw", publicKey, name, false, []);
    return await crypto.subtle.deriveBits({ name, public: other }, own, KEY_BYTES * 8);
  } catch (error) {
    if (error instanceof DOMException) return new ArrayBuffer(0);
    throw error;
  }
}

/**
 * @param {Bytes} password
 * @param {Bytes} salt
 * @param {number} memorySize In KiB.
 * @param {number} iterations
 * @param {number} parallelism
 */
export async function stretch(password, salt, memorySize, iterations, parallelism) {
  const { argon2id } = await import("../vendor/hash-wasm.js");
  const cost = { memorySize, iterations, parallelism };
  try {
    return await argon2id({ password, salt, ...cost, hashLength: KEY_BYTES, outputType: "binary" });
  } finally {
    password.fill(0);
  }
}
