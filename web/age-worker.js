// Encrypts or decrypts one age file, so that scrypt never stalls the worker that draws the page.

import { describe } from "./download.js";
import { Decrypter, Encrypter } from "./vendor/age.js";

// age-encryption has one type of error, and words it so when the passphrase unwraps no key.
const WRONG_PASSPHRASE = "no identity matched";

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
   * @param {Uint8Array} sealed
   * @param {string} passphrase
   */
  async decrypt(sealed, passphrase) {
    const decrypter = new Decrypter();
    decrypter.addPassphrase(passphrase);
    // Read as a stream: a `Response`, which the library would use, hides why reading failed.
    const pieces = [];
    try {
      const reader = (await decrypter.decrypt(streamOf(sealed))).getReader();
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
