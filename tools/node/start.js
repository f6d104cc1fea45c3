import { readFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { startInterpreter } from "../../web/interpreter.js";

export async function readBytes(path) {
  return new Uint8Array(await readFile(path));
}

/** Start the runtime that is in a folder on disk, the way the browser starts it. */
export function startFrom(folder, layers, options) {
  const url = pathToFileURL(`${folder}/`).href;
  const packages = readBytes(`${folder}/packages.tar`);
  // It empties the list that it is given, and a new layer is still to be made against these.
  return startInterpreter(url, packages, [...layers], { indexURL: folder, ...options });
}
