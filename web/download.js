/**
 * Fetch one of the site's own files.
 * @param {URL} url
 */
export async function download(url) {
  const name = url.pathname.split("/").at(-1);
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`status ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (cause) {
    throw new Error(`${name} could not be downloaded (${describe(cause)})`, { cause });
  }
}

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Error ? error.message : String(error);
}
