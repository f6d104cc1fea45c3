// Brings up Python with Keepsake's package, its bridges and the user's time zone in place.

import * as bridge from "./bridges/index.js";
import { download } from "./download.js";
import { PACKAGE, RUNTIME } from "./folders.js";
import { startInterpreter } from "./interpreter.js";
import { unpack } from "./tar.js";

const ZONE_FOLDER = "/usr/share/zoneinfo";

export async function boot() {
  const packages = download(new URL("packages.tar", RUNTIME));
  const layers = [new URL("libraries.layer", RUNTIME), new URL("keepsake.layer", PACKAGE)];
  const started = startInterpreter(RUNTIME.href, packages, layers.map(download), {
    indexURL: RUNTIME.href,
    // The snapshot was taken with a placeholder where Python holds the bridge.
    _snapshotDeserializer: () => ({ ...bridge }),
  });
  const [pyodide, application, zone] = await Promise.all([
    Promise.race([started, instantiationFailure()]),
    download(new URL("keepsake.tar", PACKAGE)),
    downloadZone(),
  ]);
  unpack(pyodide.FS, application);
  if (zone) {
    const path = `${ZONE_FOLDER}/${bridge.timeZone()}`;
    pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    pyodide.FS.writeFile(path, zone);
  }
  // Every visitor starts from the same snapshot, and so from the same generator state.
  pyodide.runPython("import random; random.seed()");
  return pyodide;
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
