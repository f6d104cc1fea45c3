// Starts Pyodide, to take a memory snapshot (at build time) or from one (in the browser).
//
// A snapshot is a copy of the heap, which holds no extension module's code. It can still hold numpy
// and msgspec ready imported if both sides link their code at the same addresses, so both link it
// here, in the same order, before anything else has allocated. This uses Pyodide's private API:
// its version is pinned, and the browser tests run on the result.

import { applyLayer, heapBytes } from "./layers.js";
import { unpack } from "./tar.js";

const EXTENSION_SUFFIX = ".so";
// Only some engines have a trampoline (see below) in the table. Rounding up hides the difference.
const TABLE_ALIGNMENT = 1024;
const WORD_BYTES = 4;

/**
 * @param {string} folder The URL of the runtime's folder, with a closing slash.
 * @param {Promise<Uint8Array>} packages A tar archive of the installed packages.
 * @param {Promise<Uint8Array>[]} layers The snapshot, lowest layer first. None starts afresh.
 *   The list is emptied, because Pyodide keeps alive all that its options can reach.
 * @param {import("pyodide").PyodideConfig & Record<string, unknown>} options
 * @returns {Promise<import("pyodide").PyodideAPI>}
 */
export async function startInterpreter(folder, packages, layers, options) {
  const loader = import(`${folder}pyodide.mjs`);
  const emscripten = import(`${folder}pyodide.asm.mjs`);
  const restoring = layers.length > 0;

  /** @param {any} settings Emscripten's settings. */
  async function createPyodideModule(settings) {
    settings.preRun.unshift(keepStaticData);
    const linked = new Promise((resolve) => {
      settings.preRun.push((/** @type {any} */ module) => resolve(link(module, packages)));
    });
    const { instantiateWasm } = settings;
    settings.instantiateWasm = (/** @type {any} */ imports, /** @type {Function} */ done) =>
      instantiateWasm(
        withoutGraphics(imports),
        (/** @type {any} */ instance, /** @type {unknown} */ code) => {
          putExportsInTable(instance.exports);
          done(instance, code);
        },
      );
    const created = (await emscripten).default(settings);
    const [module] = await Promise.all([created, linked, Promise.all(layers)]);
    if (restoring) {
      const header = restoreHeap(module, await Promise.all(layers.splice(0)));
      if (!options._makeSnapshot) module.staticData = undefined;
      const { restoreSnapshot } = module.API;
      module.API.restoreSnapshot = () => restoreSnapshot(header);
    }
    return module;
  }

  // Pyodide would wait for a snapshot before it compiled anything, so it is given an empty one.
  const _loadSnapshot = restoring ? new Uint8Array() : undefined;
  return (await loader).loadPyodide({ ...options, createPyodideModule, _loadSnapshot });
}

/**
 * Emscripten would compile a module for each of some 270 OpenGL functions, to give it an address.
 * @param {Record<string, any>} imports
 */
function withoutGraphics(imports) {
  const nowhere = new WebAssembly.Global({ value: "i32", mutable: true }, 0);
  const addresses = new Proxy(imports["GOT.func"], {
    get: (all, name) => (String(name).startsWith("emscripten_gl") ? nowhere : all[name]),
  });
  return { ...imports, "GOT.func": addresses };
}

/**
 * Emscripten gives a new address to each export that it does not find in the table. WebKit has one
 * object for a function's export and another for its table entry, so its addresses would differ
 * from those in the snapshot. A function's name is its index, in every engine.
 * @param {Record<string, any>} exports
 */
function putExportsInTable(exports) {
  const table = exports.__indirect_function_table;
  const byName = new Map(Object.values(exports).map((each) => [each.name, each]));
  for (let address = 1; address < table.length; address++) {
    const entry = table.get(address);
    const exported = entry && byName.get(entry.name);
    if (exported && exported !== entry) table.set(address, exported);
  }
}

/**
 * The data that the WebAssembly file itself brings, before any code has changed it. It is the same
 * on every engine, so no layer need hold it.
 * @param {any} module
 */
function keepStaticData(module) {
  module.staticData = module.HEAPU32.slice(0, module.___stack_low / WORD_BYTES);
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
    const code = module.FS.readFile(path);
    const flags = { loadAsync: true, nodelete: true };
    // Python's import later finds it here, through `dlopen`.
    module.preloadedWasm[path] = await module.loadWebAssemblyModule(code, flags, path, {});
    // `dlopen` would also keep a copy of the file in the heap.
    module.FS.truncate(path, 0);
  }
  module.removeRunDependency("extensions");
}

/**
 * @param {any} module
 * @param {Uint8Array[]} layers
 * @returns {Uint8Array | undefined} The top layer's header.
 */
function restoreHeap(module, layers) {
  // CPython calls C through a trampoline that it picks for the JavaScript engine it starts on.
  // The snapshot holds the build machine's pick, which is slower here or does not exist.
  const offset = module.HEAPU32[module.__PyEM_EMSCRIPTEN_TRAMPOLINE_OFFSET / WORD_BYTES];
  const trampolineWord = (module.__PyRuntime + offset) / WORD_BYTES;
  const trampoline = module.HEAPU32[trampolineWord];

  // The stack lies between these two. Nothing reads what it held before.
  module.HEAPU8.fill(0, module.___stack_high, module._sbrk(0));
  module.HEAPU32.set(module.staticData);
  module.growMemory(Math.max(...layers.map(heapBytes)));
  const headers = layers.map((layer) => applyLayer(layer, module.HEAPU32));
  module.HEAPU32[trampolineWord] = trampoline;
  return headers.at(-1);
}
