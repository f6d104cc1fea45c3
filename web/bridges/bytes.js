// Python's bytes, without a copy.

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */
/** @typedef {import("pyodide/ffi").PyBuffer} PythonBytes */

/**
 * Lend Python's own memory to a call that takes its copy before it returns.
 * @template Result
 * @param {PythonBytes | Bytes} bytes
 * @param {(bytes: Bytes) => Result} use
 */
export function borrow(bytes, use) {
  if (ArrayBuffer.isView(bytes)) return use(bytes);
  const view = bytes.getBuffer("u8");
  try {
    return use(/** @type {Bytes} */ (view.data));
  } finally {
    view.release();
  }
}

const decoder = new TextDecoder();

/**
 * Post UTF-8 as text. Pyodide itself would build a string one character at a time.
 * @param {import("pyodide/ffi").PyBuffer} data
 */
export function postText(data) {
  postMessage(borrow(data, (bytes) => decoder.decode(bytes)));
}
