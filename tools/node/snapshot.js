// Runs a Python script, saves the heap as a snapshot layer, and prints the files that were imported.
// Usage: node snapshot.js RUNTIME SCRIPT LAYER [PACKAGE]
// Given a PACKAGE archive, the new layer goes on top of the runtime's own.

import { readFile, writeFile } from "node:fs/promises";
import { heapOf, makeLayer } from "../../web/layers.js";
import { unpack } from "../../web/tar.js";
import { ENVIRONMENT, readBytes, startFrom } from "./start.js";

const FINISH = `
import gc, importlib, json, sys, typing

print(json.dumps([getattr(module, "__file__", None) for module in list(sys.modules.values())]))
# The browser's archives will lack what is loaded here, so Python must forget what they hold.
importlib.invalidate_caches()
typing.clear_overloads()
# The collector would otherwise walk all of this again and again.
gc.collect()
gc.freeze()
`;

const SMALLEST_GAP_BYTES = 16;
const NO_LIMIT = -1;

/**
 * Freed memory is a quarter of the heap, and still holds what was in it. Claim all of it, and make
 * it equal to the heap below, so that the layer leaves it out.
 */
function resetFreeMemory(module, before) {
  const gaps = [];
  module._malloc_set_footprint_limit(module._malloc_footprint());
  for (let size = 1 << 24; size >= SMALLEST_GAP_BYTES; size = Math.floor(size * 0.8)) {
    for (let start = module._malloc(size); start; start = module._malloc(size)) {
      module.HEAPU8.set(before.subarray(start, start + module._malloc_usable_size(start)), start);
      gaps.push(start);
    }
  }
  module._malloc_set_footprint_limit(NO_LIMIT);
  for (const start of gaps) module._free(start);
}

const [runtime, script, layer, archive] = process.argv.slice(2);
const below = archive ? [await readBytes(`${runtime}/libraries.layer`)] : [];
const pyodide = await startFrom(runtime, below, {
  _makeSnapshot: true,
  // The heap keeps these, and the defaults would describe the build machine.
  _sysExecutable: "/bin/python",
  env: ENVIRONMENT,
});

// This is the one JavaScript object in the snapshot. web/boot.js puts the real bridge in its place.
const bridge = {};
if (archive) {
  unpack(pyodide.FS, await readBytes(archive));
  pyodide.registerJsModule("keepsake_bridge", bridge);
}

try {
  pyodide.runPython(await readFile(script, "utf8"));
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
pyodide.runPython(FINISH);

const module = pyodide._module;
const before = heapOf(module.staticData, below, module.HEAPU32.length);
resetFreeMemory(module, new Uint8Array(before.buffer));

const snapshot = pyodide.makeMemorySnapshot({
  serializer(object) {
    if (object !== bridge) throw new Error("A module holds a JavaScript object at import.");
    return "bridge";
  },
});
const pieces = makeLayer(snapshot, before);
const bytes = pieces.map((words) => Buffer.from(words.buffer, words.byteOffset, words.byteLength));
await writeFile(layer, Buffer.concat(bytes));
