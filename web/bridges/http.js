// One streamed request that carries no cookie or referrer, and leaves nothing in a cache.

/**
 * @param {string} method
 * @param {string} url
 * @param {[string, string][]} headers
 * @param {Uint8Array<ArrayBuffer> | undefined} body
 */
export function startRequest(method, url, headers, body) {
  const controller = new AbortController();
  const response = fetch(url, {
    method,
    headers,
    body,
    cache: "no-store",
    credentials: "omit",
    redirect: "manual",
    referrerPolicy: "no-referrer",
    signal: controller.signal,
  });
  return { reply: response.then(readable), abort: () => controller.abort() };
}

/** @param {Response} response */
function readable(response) {
  const reader = response.body?.getReader();
  return {
    status: response.status,
    redirected: response.type === "opaqueredirect",
    header: (/** @type {string} */ name) => response.headers.get(name) ?? undefined,
    read: async () => (await reader?.read())?.value,
  };
}
