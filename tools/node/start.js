import { readFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { startInterpreter } from "../../web/interpreter.js";

/** Start the runtime that is in a folder on disk, the way the browser starts it. */
export function startFrom(folder, options) {
  const packages = readFile(`${folder}/packages.tar`).then((bytes) => new Uint8Array(bytes));
  return startInterpreter(pathToFileURL(`${folder}/`).href, packages, {
    indexURL: folder,
    ...options,
  });
}
