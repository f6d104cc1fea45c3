import { readdir, readFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { startInterpreter } from "../../web/interpreter.js";
import { unpack } from "../../web/tar.js";

export const ENVIRONMENT = {
  LANG: "C.UTF-8",
  PYTHONPATH: "/lib/python3.14",
  PYTHONTZPATH: "/usr/share/zoneinfo",
  // Bytecode keeps its line numbers but not its columns, which compress badly.
  PYTHONNODEBUGRANGES: "1",
};

export async function readBytes(path) {
  return new Uint8Array(await readFile(path));
}

/** Start the runtime that is in a folder on disk, as the browser does, but with nothing deferred. */
export async function startFrom(folder, layers, options) {
  const url = pathToFileURL(`${folder}/`).href;
  const packages = readBytes(`${folder}/packages.tar`);
  const settings = { indexURL: folder, ...options };
  // It empties the list that it is given, and a new layer is still to be made against these.
  const pyodide = await startInterpreter(url, packages, [...layers], settings);
  for (const name of await readdir(folder, { recursive: true })) {
    if (/^deferred.+\.tar$/.test(name)) unpack(pyodide.FS, await readBytes(`${folder}/${name}`));
  }
  return pyodide;
}
