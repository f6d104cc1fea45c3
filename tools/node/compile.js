// Compiles Python to bytecode inside Pyodide, whose version no build machine need have.
// Usage: node compile.js FOLDER [RUNTIME] < jobs.json. Starting from a RUNTIME's snapshot is quicker.

import { readFileSync } from "node:fs";
import { loadPyodide } from "../../web/node_modules/pyodide/pyodide.mjs";
import { readBytes, startFrom } from "./start.js";

const [folder, runtime] = process.argv.slice(2);
const pyodide = runtime
  ? await startFrom(runtime, [readBytes(`${runtime}/libraries.layer`)])
  : await loadPyodide();
pyodide.mountNodeFS("/bytecode", folder);

const { compile } = pyodide.pyimport("py_compile");
for (const { key, name, optimize } of JSON.parse(readFileSync(0, "utf8"))) {
  const options = { cfile: `/bytecode/${key}.pyc`, dfile: name, optimize };
  // On a syntax error it prints the place and returns nothing.
  if (!compile.callKwargs(`/bytecode/${key}.py`, options)) process.exitCode = 1;
}
