// Downloads a model's files from this site into Cache Storage, where the embedding worker reads them.

import { SITE } from "../folders.js";

// Not one of the service worker's names, which it deletes when the site is updated.
const CACHE = `models of ${SITE}`;
const BROKEN_OFF = 0;
const WRONG_CONTENT = 422;

/** @param {string} path */
export function storedModelFile(path) {
  return caches.match(new URL(path, SITE), { cacheName: CACHE });
}

/** @param {string} path */
export async function hasModelFile(path) {
  return Boolean(await storedModelFile(path).catch(() => undefined));
}

/**
 * @param {string} path
 * @param {number} size
 * @param {string} sha256
 */
export function startModelDownload(path, size, sha256) {
  const controller = new AbortController();
  const url = new URL(path, SITE);

  async function store() {
    const response = await fetch(url, { cache: "no-store", signal: controller.signal });
    if (response.status !== 200 || !response.body) {
      return { status: response.status, text: await response.text() };
    }
    const bytes = new Uint8Array(size);
    const reader = response.body.getReader();
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      if (download.received + read.value.length > size) return { status: WRONG_CONTENT };
      bytes.set(read.value, download.received);
      download.received += read.value.length;
    }
    if ((await hashOf(bytes)) !== sha256) return { status: WRONG_CONTENT };
    await (await caches.open(CACHE)).put(url, new Response(bytes));
    return { status: response.status };
  }

  const download = {
    received: 0,
    outcome: store().catch(() => ({ status: BROKEN_OFF })),
    abort: () => controller.abort(),
  };
  return download;
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
async function hashOf(bytes) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
