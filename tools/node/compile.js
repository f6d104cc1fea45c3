// Compiles Python to bytecode inside Pyodide, whose version no build machine need have.
// Usage: node compile.js FOLDER [RUNTIME] < jobs.json. Starting from a RUNTIME's snapshot is quicker.

import { readFileSync } from "node:fs";
import { loadPyodide } from "../../web/node_modules/pyodide/pyodide.mjs";
import { ENVIRONMENT, readBytes, startFrom } from "./start.js";

const [folder, runtime] = process.argv.slice(2);
const pyodide = runtime
  ? await startFrom(runtime, [readBytes(`${runtime}/libraries.layer`)])
  : await loadPyodide({ env: ENVIRONMENT });
pyodide.mountNodeFS("/bytecode", folder);

pyodide.runPython(readFileSync(new URL("../preload/compiler.py", import.meta.url), "utf8"));
const compileFile = pyodide.globals.get("compile_file");
try {
  for (const { key, name } of JSON.parse(readFileSync(0, "utf8"))) {
    compileFile(`/bytecode/${key}.py`, name);
  }
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
