// The large files of a start, kept in Cache Storage. The browser's own cache keeps them compressed,
// and unpacking them would be a quarter of every start. These caches are the service worker's
// (root/service-worker.js), which then has no need to fetch the files again.

import { download } from "./download.js";
import { PACKAGE, RUNTIME, SITE } from "./folders.js";

const ASSET_CACHES = `${SITE} assets/`;

/** @param {URL} folder */
function cacheName(folder) {
  return `${SITE} ${folder.href.slice(SITE.href.length, -1)}`;
}

/**
 * A browser that refuses storage, or has no room, downloads the file each time.
 * @param {string} name
 * @param {URL} folder
 */
export async function storedFile(name, folder) {
  const url = new URL(name, folder);
  const stored = await read(url, folder).catch(() => undefined);
  return stored ?? download(url, (copy) => store(url, folder, copy).catch(() => {}));
}

/**
 * @param {URL} url
 * @param {URL} folder
 */
async function read(url, folder) {
  const response = await caches.match(url, { cacheName: cacheName(folder), ignoreVary: true });
  return response && new Uint8Array(await response.arrayBuffer());
}

/**
 * @param {URL} url
 * @param {URL} folder
 * @param {Response} response
 */
async function store(url, folder, response) {
  // Some hosts answer with their front page for a file that they do not have yet.
  if (response.headers.get("Content-Type")?.startsWith("text/html")) return;
  await removeOtherVersions();
  await (await caches.open(cacheName(folder))).put(url, response);
}

/** A service worker, which stores the app's folder first, knows better which are still in use. */
async function removeOtherVersions() {
  const names = (await caches.keys()).filter((name) => name.startsWith(ASSET_CACHES));
  if (names.some((name) => name.startsWith(`${ASSET_CACHES}app-`))) return;
  const own = [PACKAGE, RUNTIME].map(cacheName);
  for (const name of names) if (!own.includes(name)) await caches.delete(name);
}
