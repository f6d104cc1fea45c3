// Keeps one whole version of the site's own files, so that Keepsake starts with no network.
//
// A new version installs beside the one in use, all or nothing, and takes over only when no page
// runs the old one. Nothing but the files and folders that the build lists is ever stored.

/**
 * The build puts this in front: each content-hashed folder with the files to keep of it.
 * A file of the folders in `onUse` is kept once it has been asked for.
 * @type {{ app: string, zones: string, onUse: string[], files: Record<string, string[]> }}
 */
const build = /** @type {any} */ (self).BUILD;
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const site = worker.registration.scope;

/**
 * One cache for each folder, so that an update downloads only the folders that changed.
 * The name begins with the site's address, because other sites may share its origin.
 * @param {string} folder
 */
function cacheName(folder) {
  return `${site} ${folder}`;
}

/**
 * @param {string} folder
 * @param {string} url
 */
async function keep(folder, url) {
  const cache = await caches.open(cacheName(folder));
  if (await cache.match(url, { ignoreVary: true })) return;
  const isHashed = url.startsWith(site + folder);
  const response = await fetch(url, { cache: isHashed ? "default" : "no-cache", priority: "low" });
  if (!response.ok) throw new Error(`${url} answered with status ${response.status}.`);
  if (url === site && !(await response.clone().text()).includes(build.app)) {
    throw new Error("The page is of another version than this worker.");
  }
  await cache.put(url, response);
}

/** @param {string} url */
function keepZone(url) {
  // The page starts without its zone's rules, too.
  return keep(build.zones, url).catch(() => {});
}

async function install() {
  // One at a time, which leaves the connection free for the user.
  for (const [folder, paths] of Object.entries(build.files)) {
    for (const path of paths) await keep(folder, site + path);
  }
  await keepZone(`${site}${build.zones}/${Intl.DateTimeFormat().resolvedOptions().timeZone}`);
}

async function activate() {
  const own = [...Object.keys(build.files), ...build.onUse].map(cacheName);
  // A later version may be on its way in, and its caches cannot be told from an earlier one's.
  if (!worker.registration.installing && !worker.registration.waiting) {
    for (const name of await caches.keys()) {
      if (name.startsWith(cacheName("")) && !own.includes(name)) await caches.delete(name);
    }
  }
  await worker.clients.claim();
}

/** @param {string} url */
function isPage(url) {
  return [site, `${site}index.html`].includes(url.replace(/[?#].*/, ""));
}

/**
 * The address under which a request's answer is kept, and its folder. Any other request, such as
 * one to a gateway, a relay or a provider, is left to the browser.
 * @param {Request} request
 */
function locate({ method, url }) {
  if (method !== "GET" || !url.startsWith(site)) return undefined;
  const path = isPage(url) ? "" : url.slice(site.length);
  const listed = Object.keys(build.files).find((folder) => build.files[folder].includes(path));
  const folder = build.onUse.find((each) => path.startsWith(`${each}/`)) ?? listed;
  return folder && { folder, url: site + path };
}

/**
 * @param {FetchEvent} event
 * @param {{ folder: string, url: string }} file
 */
async function answer(event, { folder, url }) {
  const kept = await caches.match(url, { cacheName: cacheName(folder), ignoreVary: true });
  if (kept) return kept;
  const response = await fetch(event.request);
  if (response.ok && build.onUse.includes(folder)) {
    const copy = response.clone();
    event.waitUntil(caches.open(cacheName(folder)).then((cache) => cache.put(url, copy)));
  }
  return response;
}

/**
 * Take over now, unless that would pull the old version from under another tab.
 * @param {ExtendableMessageEvent} event
 */
async function takeOverIfAlone({ ports: [reply] }) {
  const windows = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const isAlone = windows.filter((each) => isPage(each.url)).length <= 1;
  reply.postMessage(isAlone);
  if (isAlone) await worker.skipWaiting();
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("message", (event) => event.waitUntil(takeOverIfAlone(event)));
worker.addEventListener("fetch", (event) => {
  const file = locate(event.request);
  if (file) event.respondWith(answer(event, file));
});
