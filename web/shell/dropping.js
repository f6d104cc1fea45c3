// Lists the files in what was picked or dropped, each with its path.

/** @typedef {{ file: File, path: string }} Placed */

// Python refuses a folder that is deeper or larger. This only ends the walk, should links loop.
const MAX_DEPTH = 65;
const MAX_FILES = 200_001;

/**
 * @param {HTMLInputElement} input
 * @returns {Placed[]}
 */
export function picked(input) {
  return [...(input.files ?? [])].map((file) => ({ file, path: file.webkitRelativePath }));
}

/**
 * Call it during the drop event, after which the browser withholds the items.
 * @param {DataTransfer} transfer
 * @returns {Promise<Placed[]>}
 */
export async function dropped(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const roots = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  /** @type {Placed[]} */
  const found = [];
  for (const { entry, file } of roots) {
    if (entry?.isDirectory) await walk(entry, found, 0);
    else if (file) found.push({ file, path: "" });
  }
  return found;
}

/**
 * @param {FileSystemEntry} entry
 * @param {Placed[]} found
 * @param {number} depth
 */
async function walk(entry, found, depth) {
  const path = entry.fullPath.slice(1);
  if (found.length >= MAX_FILES) return;
  // An empty file stands in for what cannot be read, or need not be, so that the result names it.
  const standIn = new File([], entry.name);
  if (entry.isFile) {
    const file = await new Promise((resolve) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, () => resolve(standIn)),
    );
    found.push({ file, path });
  } else if (depth >= MAX_DEPTH || (depth > 0 && entry.name.startsWith("."))) {
    found.push({ file: standIn, path: `${path}/${entry.name}` });
  } else {
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    for (let page = await nextPage(reader); page.length; page = await nextPage(reader)) {
      await Promise.all(page.map((each) => walk(each, found, depth + 1)));
    }
  }
}

/**
 * @param {FileSystemDirectoryReader} reader
 * @returns {Promise<FileSystemEntry[]>}
 */
function nextPage(reader) {
  return new Promise((resolve) => reader.readEntries(resolve, () => resolve([])));
}
