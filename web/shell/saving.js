// Hands a file to the user.

// No person dismisses a dialog this fast: the browser gave up on showing one.
const QUICKEST_CANCEL_MS = 250;

/**
 * @param {string} name
 * @param {BlobPart[]} parts
 */
export function download(name, parts) {
  downloadFrom(name, URL.createObjectURL(new Blob(parts)));
}

/**
 * @param {string} name
 * @param {string} url Of a blob.
 */
export function downloadFrom(name, url) {
  const link = document.createElement("a");
  link.href = url;
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * Saves where the user chooses or, if the browser cannot ask, as a download.
 * @param {string} name
 * @param {BlobPart[]} parts
 * @returns {Promise<boolean>} False if the user cancelled.
 */
export async function saveAs(name, parts) {
  const askedAt = performance.now();
  try {
    /** @type {FileSystemFileHandle} */
    const handle = await /** @type {any} */ (window).showSaveFilePicker({ suggestedName: name });
    await new Blob(parts).stream().pipeTo(await handle.createWritable());
  } catch (error) {
    const aborted = error instanceof DOMException && error.name === "AbortError";
    if (aborted && performance.now() - askedAt > QUICKEST_CANCEL_MS) return false;
    download(name, parts);
  }
  return true;
}
