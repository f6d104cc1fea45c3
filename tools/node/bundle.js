// Prints one of web/'s scripts or style sheets with all that it imports, to be served in its place.
// Usage: node bundle.js ENTRY

import { dirname, posix, relative, resolve, sep } from "node:path";
import { build } from "../../web/node_modules/esbuild/lib/main.js";

// The build, or `keepsake site`, supplies these.
const SUPPLIED = /\/(folders\.js|services\.js|vendor\/.+)$/;

const entry = resolve(process.argv[2]);

function keepSupplied({ onResolve }) {
  onResolve({ filter: SUPPLIED }, ({ path, resolveDir }) => {
    const fromEntry = relative(dirname(entry), resolve(resolveDir, path));
    return { path: `./${fromEntry.replaceAll(sep, posix.sep)}`, external: true };
  });
}

const plugins = [{ name: "supplied", setup: keepSupplied }];
const options = { entryPoints: [entry], bundle: true, format: "esm", plugins, write: false };
process.stdout.write((await build(options)).outputFiles[0].text);
