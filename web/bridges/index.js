// Everything that Python may ask of the browser. keepsake/hosts/browser/bridge.py mirrors it.

import { download, downloadNow } from "../download.js";
import { PACKAGE, RUNTIME } from "../folders.js";
import { unpack } from "../tar.js";
import { borrow } from "./bytes.js";

export { addAccount, createDeviceKeys, deviceKeys, listAccounts } from "./accounts.js";
export { ageDecrypt, ageEncrypt } from "./age.js";
export { agree, importKeys, stretch } from "./cipher.js";
export { runModel, tokenize } from "./embedder.js";
export { startRequest } from "./http.js";
export { hasModelFile, startModelDownload } from "./model-files.js";
export { decodePicture, recogniseText } from "./recogniser.js";
export { openStore } from "./store.js";

/** The key file needs handles that only a worker in a secure context has. */
export function canStore() {
  return "FileSystemSyncAccessHandle" in globalThis;
}

export function downloadReaders() {
  return download(new URL("readers.zip", PACKAGE));
}

/**
 * @param {unknown} fileSystem Emscripten's `FS`.
 * @param {string} name
 */
export function installDeferred(fileSystem, name) {
  unpack(fileSystem, downloadNow(new URL(`deferred/${name}.tar`, RUNTIME)));
}

export function timeZone() {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

export function utcOffsetMinutes() {
  return -new Date().getTimezoneOffset();
}

/**
 * @param {Blob} file
 * @param {number} start
 * @param {number} end
 */
export function readSlice(file, start, end) {
  return new FileReaderSync().readAsArrayBuffer(file.slice(start, end));
}

/**
 * The page, which shares this worker's origin, downloads from the link and then revokes it.
 * @param {import("pyodide/ffi").PyBuffer} data
 */
export function linkTo(data) {
  return URL.createObjectURL(borrow(data, (bytes) => new Blob([bytes])));
}
