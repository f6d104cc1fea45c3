// Calls into the age worker. Each call has its own, whose end gives scrypt's memory back.

import { newWorker } from "../workers.js";

/**
 * @param {Uint8Array} plain
 * @param {string} passphrase
 */
export function ageEncrypt(plain, passphrase) {
  return call("encrypt", plain, passphrase);
}

/**
 * @param {Uint8Array | Blob} sealed
 * @param {string} passphrase
 */
export function ageDecrypt(sealed, passphrase) {
  return call("decrypt", sealed, passphrase);
}

/**
 * @param {"encrypt" | "decrypt"} operation
 * @param {Uint8Array | Blob} input Handed over, not copied.
 * @param {string} passphrase
 * @returns {Promise<Uint8Array | undefined>} Nothing if the passphrase is wrong.
 */
async function call(operation, input, passphrase) {
  const worker = newWorker("age-worker.js");
  try {
    return await new Promise((resolve, reject) => {
      worker.onmessage = ({ data: { output, failure } }) => {
        if (failure) reject(Object.assign(new Error("age failed"), { name: failure }));
        else resolve(output);
      };
      worker.onerror = (event) => {
        event.preventDefault();
        reject(new Error("The age worker did not load."));
      };
      worker.postMessage(
        { operation, input, passphrase },
        input instanceof Blob ? [] : [input.buffer],
      );
    });
  } finally {
    worker.terminate();
  }
}
