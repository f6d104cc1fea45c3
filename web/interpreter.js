// Starts Pyodide, either to take the memory snapshot (at build time) or from it (in the browser).
//
// A snapshot is a copy of the heap, which holds no extension module's code. It can still hold numpy
// and msgspec ready imported if both sides link their code at the same addresses, so both link it
// here, in the same order, before anything else has allocated. This uses Pyodide's private API:
// its version is pinned, and the browser tests run on the result.

import { unpack } from "./tar.js";

const EXTENSION_SUFFIX = ".so";
// Only some engines have a trampoline (see below) in the table. Rounding up hides the difference.
const TABLE_ALIGNMENT = 1024;
const WORD_BYTES = 4;

/**
 * @param {string} folder The URL or path of the runtime's folder, with a closing slash.
 * @param {Promise<Uint8Array>} packages A tar archive of the installed packages.
 * @param {import("pyodide").PyodideConfig & Record<string, unknown>} options
 * @returns {Promise<import("pyodide").PyodideAPI>}
 */
export async function startInterpreter(folder, packages, options) {
  const [{ loadPyodide }, { default: createModule }] = await Promise.all([
    import(`${folder}pyodide.mjs`),
    import(`${folder}pyodide.asm.mjs`),
  ]);

  /** @param {any} settings Emscripten's settings. */
  async function createPyodideModule(settings) {
    const linked = new Promise((resolve) => {
      settings.preRun.push((/** @type {any} */ module) => resolve(link(module, packages)));
    });
    const [module] = await Promise.all([createModule(settings), linked]);
    if (options._loadSnapshot) prepareForSnapshot(module, settings.INITIAL_MEMORY);
    return module;
  }

  return loadPyodide({ ...options, createPyodideModule });
}

/**
 * @param {any} module Emscripten's module, which waits for this before it initialises.
 * @param {Promise<Uint8Array>} packages
 */
async function link(module, packages) {
  module.addRunDependency("extensions");
  const paths = unpack(module.FS, await packages);
  module.wasmTable.grow(TABLE_ALIGNMENT - (module.wasmTable.length % TABLE_ALIGNMENT));
  for (const path of paths.filter((name) => name.endsWith(EXTENSION_SUFFIX))) {
    // Python's import later finds it here, through `dlopen`.
    module.preloadedWasm[path] = await module.loadWebAssemblyModule(
      module.FS.readFile(path),
      { loadAsync: true, nodelete: true },
      path,
      {},
    );
  }
  module.removeRunDependency("extensions");
}

/**
 * @param {any} module
 * @param {number} heapBytes
 */
function prepareForSnapshot(module, heapBytes) {
  // Pyodide restores into the initial heap, which numpy outgrows.
  module.growMemory(heapBytes);
  // CPython calls C through a trampoline that it picks for the JavaScript engine it starts on.
  // The snapshot holds the build machine's pick, which is slower here or does not exist.
  const offset = module.HEAP32[module.__PyEM_EMSCRIPTEN_TRAMPOLINE_OFFSET / WORD_BYTES];
  const word = (module.__PyRuntime + offset) / WORD_BYTES;
  const trampoline = module.HEAP32[word];
  const { restoreSnapshot } = module.API;
  module.API.restoreSnapshot = (/** @type {Uint8Array} */ snapshot) => {
    const restored = restoreSnapshot(snapshot);
    module.HEAP32[word] = trampoline;
    return restored;
  };
}
