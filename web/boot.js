// Brings up Python with Keepsake's package, its bridges and the user's time zone in place.

import * as bridge from "./bridges/index.js";
import { download, downloadNow } from "./download.js";
import { PACKAGE, RUNTIME } from "./folders.js";
import { startInterpreter } from "./interpreter.js";
import { storedFile } from "./stored.js";
import { unpack } from "./tar.js";

const ZONE_FOLDER = "/usr/share/zoneinfo";
// The archive holds these files empty.
const DEFERRED_SUFFIX = "-multilingual.head";
// ENETDOWN, as Emscripten numbers it.
const NETWORK_IS_DOWN = 38;

export async function boot() {
  const packages = storedFile("packages.tar", RUNTIME);
  const layers = [storedFile("libraries.layer", RUNTIME), storedFile("keepsake.layer", PACKAGE)];
  const started = startInterpreter(RUNTIME.href, packages, layers, {
    indexURL: RUNTIME.href,
    // The snapshot was taken with a placeholder where Python holds the bridge.
    _snapshotDeserializer: () => ({ ...bridge }),
  });
  const [pyodide, application, zone] = await Promise.all([
    Promise.race([started, instantiationFailure()]),
    storedFile("keepsake.tar", PACKAGE),
    downloadZone(),
  ]);
  for (const path of unpack(pyodide.FS, application)) {
    if (path.endsWith(DEFERRED_SUFFIX)) downloadWhenOpened(pyodide.FS, path);
  }
  if (zone) {
    const path = `${ZONE_FOLDER}/${bridge.timeZone()}`;
    pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    pyodide.FS.writeFile(path, zone);
  }
  // Every visitor starts from the same snapshot, and so from the same generator state.
  pyodide.pyimport("random").seed();
  return pyodide;
}

/**
 * @param {any} fileSystem Emscripten's `FS`.
 * @param {string} path
 */
function downloadWhenOpened(fileSystem, path) {
  const { node } = fileSystem.lookupPath(path);
  const usual = node.stream_ops;
  const open = () => {
    try {
      node.contents = downloadNow(new URL(`deferred/${node.name}`, PACKAGE));
    } catch {
      throw new fileSystem.ErrnoError(NETWORK_IS_DOWN);
    }
    node.usedBytes = node.contents.length;
    node.stream_ops = usual;
  };
  node.stream_ops = { ...usual, open };
}

/** The rules of one zone. For a zone that the build does not know, the clock uses its offset. */
function downloadZone() {
  return download(new URL(`zoneinfo/${bridge.timeZone()}`, RUNTIME)).catch(() => undefined);
}

/**
 * Pyodide only logs a failure to load its WebAssembly, and then waits for ever.
 * @returns {Promise<never>}
 */
function instantiationFailure() {
  const instantiate = WebAssembly.instantiateStreaming;
  return new Promise((_, reject) => {
    WebAssembly.instantiateStreaming = (source, imports) => {
      WebAssembly.instantiateStreaming = instantiate;
      const instance = instantiate(source, imports);
      instance.catch(reject);
      return instance;
    };
  });
}
