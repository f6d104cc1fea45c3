// Runs a Python script in a runtime and saves the heap as that runtime's snapshot.
// Usage: node snapshot.js RUNTIME SCRIPT

import { readFileSync, writeFileSync } from "node:fs";
import { startFrom } from "./start.js";

const [runtime, script] = process.argv.slice(2);
const pyodide = await startFrom(runtime, {
  _makeSnapshot: true,
  // The heap keeps these, and the defaults would describe the build machine.
  _sysExecutable: "/bin/python",
  env: { LANG: "C.UTF-8", PYTHONTZPATH: "/usr/share/zoneinfo" },
});
pyodide.runPython(readFileSync(script, "utf8"));
writeFileSync(`${runtime}/snapshot.bin`, pyodide.makeMemorySnapshot());
