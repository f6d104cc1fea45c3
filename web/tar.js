// Unpacks the build's archives. Python's tarfile is not running yet when the first one is needed.

const BLOCK_BYTES = 512;
const FIELDS = { name: [0, 100], size: [124, 136], prefix: [345, 500] };

/**
 * Write every file of a ustar archive below the root of Pyodide's file system.
 * @param {any} fileSystem Emscripten's `FS`.
 * @param {Uint8Array} archive
 * @returns {string[]} The files' paths, in order.
 */
export function unpack(fileSystem, archive) {
  const paths = [];
  let lastFolder = "";
  for (let offset = 0; archive[offset]; ) {
    const header = archive.subarray(offset, offset + BLOCK_BYTES);
    const size = Number.parseInt(field(header, FIELDS.size), 8);
    const prefix = field(header, FIELDS.prefix);
    const path = `${prefix && `/${prefix}`}/${field(header, FIELDS.name)}`;
    const start = offset + BLOCK_BYTES;
    const folder = path.slice(0, path.lastIndexOf("/"));
    if (folder !== lastFolder) fileSystem.mkdirTree(folder);
    lastFolder = folder;
    fileSystem.writeFile(path, archive.subarray(start, start + size), { canOwn: true });
    paths.push(path);
    offset = start + Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
  }
  return paths;
}

const decoder = new TextDecoder();

/**
 * @param {Uint8Array} header
 * @param {number[]} range
 */
function field(header, [start, end]) {
  return decoder.decode(header.subarray(start, end)).split("\0", 1)[0];
}
