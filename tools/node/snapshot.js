// Runs a Python script, saves the heap as a snapshot layer, and prints the files that were imported.
// Usage: node snapshot.js RUNTIME SCRIPT LAYER [PACKAGE]
// Given a PACKAGE archive, the new layer goes on top of the runtime's own.

import { readFile, writeFile } from "node:fs/promises";
import { makeLayer } from "../../web/layers.js";
import { unpack } from "../../web/tar.js";
import { readBytes, startFrom } from "./start.js";

const FINISH = `
import gc, importlib, json, sys

print(json.dumps([getattr(module, "__file__", None) for module in list(sys.modules.values())]))
# The browser's archives will lack what is loaded here, so Python must forget what they hold.
importlib.invalidate_caches()
# The collector would otherwise walk all of this again and again.
gc.collect()
gc.freeze()
`;

const [runtime, script, layer, archive] = process.argv.slice(2);
const below = archive ? [await readBytes(`${runtime}/libraries.layer`)] : [];
const pyodide = await startFrom(runtime, below, {
  _makeSnapshot: true,
  // The heap keeps these, and the defaults would describe the build machine.
  _sysExecutable: "/bin/python",
  env: { LANG: "C.UTF-8", PYTHONTZPATH: "/usr/share/zoneinfo" },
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

const snapshot = pyodide.makeMemorySnapshot({
  serializer(object) {
    if (object !== bridge) throw new Error("A module holds a JavaScript object at import.");
    return "bridge";
  },
});
const pieces = makeLayer(snapshot, pyodide._module.staticData, below);
const bytes = pieces.map((words) => Buffer.from(words.buffer, words.byteOffset, words.byteLength));
await writeFile(layer, Buffer.concat(bytes));
