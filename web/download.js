/**
 * Fetch one of the site's own files.
 * @param {URL} url
 * @param {(copy: Response) => void} [onResponse]
 */
export async function download(url, onResponse) {
  const name = url.pathname.split("/").at(-1);
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`status ${response.status}`);
    onResponse?.(response.clone());
    return new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    throw new Error(`${name} could not be downloaded (${describe(cause)})`, { cause });
  }
}

/**
 * The same, for a caller that cannot await. The worker does nothing else meanwhile.
 * @param {URL} url
 */
export function downloadNow(url) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.responseType = "arraybuffer";
  request.send();
  if (request.status !== 200) throw new Error(`status ${request.status}`);
  return new Uint8Array(request.response);
}

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Error ? error.message : String(error);
}
