// Encrypts or decrypts one age file, so that scrypt never stalls the worker that draws the page.

import { describe } from "./download.js";
import { chacha20poly1305, Decrypter, Encrypter } from "./vendor/age.js";
import { scrypt } from "./vendor/hash-wasm.js";

// age-encryption has one type of error, and words it so when the passphrase unwraps no key.
const WRONG_PASSPHRASE = "no identity matched";
// From the format's specification, c2sp.org/age.
const SCRYPT_LABEL = "age-encryption.org/v1/scrypt";
const SCRYPT_ARGUMENTS = /^scrypt ([A-Za-z0-9+/]{21}[AQgw]) ([1-9][0-9]?)$/;
const WRAPPED_KEY_BYTES = 32;
const NONCE_BYTES = 12;

const operations = {
  /**
   * @param {Uint8Array} plain
   * @param {string} passphrase
   */
  encrypt(plain, passphrase) {
    const encrypter = new Encrypter();
    encrypter.setPassphrase(passphrase);
    return encrypter.encrypt(plain);
  },

  /**
   * @param {Uint8Array | Blob} sealed
   * @param {string} passphrase
   */
  async decrypt(sealed, passphrase) {
    const bytes = sealed instanceof Blob ? new Uint8Array(await sealed.arrayBuffer()) : sealed;
    const decrypter = new Decrypter();
    decrypter.addIdentity({ unwrapFileKey: (stanzas) => unwrapFileKey(stanzas, passphrase) });
    // Read as a stream: a `Response`, which the library would use, hides why reading failed.
    const pieces = [];
    try {
      const reader = (await decrypter.decrypt(streamOf(bytes))).getReader();
      for (let read = await reader.read(); !read.done; read = await reader.read()) {
        pieces.push(read.value);
      }
    } catch (error) {
      if (describe(error).startsWith(WRONG_PASSPHRASE)) return undefined;
      throw error instanceof RangeError ? error : new DOMException("Damaged.", "DataError");
    }
    return joined(pieces);
  },
};

/**
 * What the library's `addPassphrase` does, but with scrypt in WebAssembly, which is nearly twice
 * as fast. The caller has bounded the work factor.
 * @param {import("./vendor/age.js").Stanza[]} stanzas
 * @param {string} password
 */
async function unwrapFileKey([stanza, ...others], password) {
  const [, salt, workFactor] = SCRYPT_ARGUMENTS.exec(stanza.args.join(" ")) ?? [];
  if (!salt || others.length || stanza.body.length !== WRAPPED_KEY_BYTES) {
    throw new Error("The header is not that of a passphrase file.");
  }
  const key = await scrypt({
    password,
    salt: Uint8Array.from(SCRYPT_LABEL + atob(salt), (byte) => byte.charCodeAt(0)),
    costFactor: 2 ** Number(workFactor),
    blockSize: 8,
    parallelism: 1,
    hashLength: 32,
    outputType: "binary",
  });
  try {
    return chacha20poly1305(key, new Uint8Array(NONCE_BYTES)).decrypt(stanza.body);
  } catch {
    return null;
  }
}

/** @param {Uint8Array} bytes */
function streamOf(bytes) {
  return new ReadableStream({
    start(controller) {
      controller.enqueue(bytes);
      controller.close();
    },
  });
}

/**
 * A `Blob` could join them, but the browser may write a large one to disk.
 * @param {Uint8Array[]} pieces
 */
function joined(pieces) {
  const whole = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/** @param {MessageEvent<{operation: keyof typeof operations, input: Uint8Array, passphrase: string}>} event */
async function answer({ data: { operation, input, passphrase } }) {
  try {
    const output = await operations[operation](input, passphrase);
    postMessage({ output }, output ? [output.buffer] : []);
  } catch (error) {
    postMessage({ failure: error instanceof Error ? error.name : "Error" });
  }
}

addEventListener("message", answer);
