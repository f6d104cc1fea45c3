// A file of zeros beside the key file, which holds space back for deleting on a full disk.

import { openFolder, whenFree } from "./key-file.js";

/**
 * @param {string} vaultId
 * @param {number} size
 */
export async function resizeReserve(vaultId, size) {
  const folder = await openFolder(vaultId, false);
  const file = await folder.getFileHandle("reserve", { create: true });
  const handle = await whenFree(() => file.createSyncAccessHandle());
  try {
    const held = handle.getSize();
    // Growing it by `truncate` would count against the quota, but take no blocks of the disk.
    if (held < size) handle.write(new Uint8Array(size - held), { at: held });
    if (held > size) handle.truncate(size);
  } finally {
    handle.close();
  }
}
