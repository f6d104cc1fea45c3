// Decodes pictures and runs Tesseract, so that a scan never stalls the worker that draws the page.

import { RECOGNISER } from "./folders.js";

const LANGUAGE = "eng";
const AUTOMATIC_LAYOUT = 3;
// The engine and its data, which take this share of the first page's progress.
const ENGINE_BYTES = 8_000_000;
const LOADING_SHARE = 0.3;

let received = 0;
let loadingShare = LOADING_SHARE;

/** @param {string} name */
async function download(name) {
  const response = await fetch(new URL(name, RECOGNISER));
  if (!response.ok) throw new Error(`${name} answered with status ${response.status}.`);
  const counter = new TransformStream({
    transform(chunk, stream) {
      received += chunk.length;
      postMessage({ progress: LOADING_SHARE * Math.min(1, received / ENGINE_BYTES) });
      stream.enqueue(chunk);
    },
  });
  return new Uint8Array(await new Response(response.body?.pipeThrough(counter)).arrayBuffer());
}

async function load() {
  const [{ default: start }, wasmBinary, language] = await Promise.all([
    import(new URL("tesseract.js", RECOGNISER).href),
    download("tesseract.wasm"),
    download(`${LANGUAGE}.traineddata`),
  ]);
  const core = await start({
    wasmBinary,
    print() {},
    printErr() {},
    /** @param {number} percent */
    TesseractProgress(percent) {
      postMessage({ progress: loadingShare + ((1 - loadingShare) * percent) / 100 });
    },
  });
  core.FS.writeFile(`/${LANGUAGE}.traineddata`, language);
  const api = new core.TessBaseAPI();
  if (api.Init("/", LANGUAGE)) throw new Error("Tesseract did not start.");
  api.SetPageSegMode(AUTOMATIC_LAYOUT);
  return { core, api };
}

const engine = load();

/** @typedef {Awaited<ReturnType<typeof load>>} Engine */

/**
 * The number of pixels that a file's header gives, which is known before memory is spent on them.
 * @param {Engine} engine
 * @param {Uint8Array} bytes
 */
function declaredPixels({ core }, bytes) {
  const [file, width, height] = [core._malloc(bytes.length), core._malloc(4), core._malloc(4)];
  for (const [index, byte] of bytes.entries()) core.setValue(file + index, byte, "i8");
  core._pixReadHeaderMem(file, bytes.length, 0, width, height, 0, 0, 0);
  const pixels = core.getValue(width, "i32") * core.getValue(height, "i32");
  for (const address of [file, width, height]) core._free(address);
  return pixels;
}

/**
 * Browsers do not read TIFF, but Tesseract does.
 * @param {Engine} engine
 * @param {Uint8Array} bytes
 * @returns {Uint8Array<ArrayBuffer>}
 */
function tiffAsPng({ core, api }, bytes) {
  core.FS.writeFile("/input", bytes);
  if (api.SetImageFile()) throw new Error("It is no picture.");
  api.WriteImage(0);
  return core.FS.readFile("/image.png");
}

const operations = {
  /**
   * @param {Engine} engine
   * @param {{
   *   bytes: Uint8Array<ArrayBuffer>, most: number, wanted: number, enlargement: number
   * }} request
   */
  async decode(engine, { bytes, most, wanted, enlargement }) {
    if (declaredPixels(engine, bytes) > most) return { failure: "TooLarge" };
    const isTiff = ["II", "MM"].includes(String.fromCharCode(bytes[0], bytes[1]));
    const picture = await createImageBitmap(new Blob([isTiff ? tiffAsPng(engine, bytes) : bytes]));
    const scale = Math.min(enlargement, Math.sqrt(wanted / (picture.width * picture.height)));
    const [width, height] = [picture.width, picture.height].map((side) => Math.ceil(side * scale));
    const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })
    );
    canvas.fillStyle = "white";
    canvas.fillRect(0, 0, width, height);
    canvas.imageSmoothingQuality = "high";
    canvas.drawImage(picture, 0, 0, width, height);
    picture.close();
    const { data } = canvas.getImageData(0, 0, width, height);
    const pixels = new Uint8Array(width * height);
    for (let at = 0; at < pixels.length; at++) {
      pixels[at] = (77 * data[4 * at] + 150 * data[4 * at + 1] + 29 * data[4 * at + 2]) >> 8;
    }
    return { output: { pixels, width } };
  },

  /**
   * @param {Engine} engine
   * @param {{ bytes: Uint8Array, width: number }} request
   */
  async recognise({ core, api }, { bytes, width }) {
    // This build takes its pictures as files. The header makes the pixels a PGM.
    const header = new TextEncoder().encode(`P5 ${width} ${bytes.length / width} 255\n`);
    core.FS.writeFile("/input", header);
    core.FS.writeFile("/input", bytes, { flags: "a" });
    const failed = api.SetImageFile() || api.Recognize(null);
    loadingShare = 0;
    return { output: { table: failed ? "" : api.GetTSVText(0) } };
  },
};

addEventListener("message", async ({ data }) => {
  const loaded = await engine.catch(() => postMessage({ failure: "NotLoaded" }));
  if (!loaded) return;
  const operation = operations[/** @type {keyof typeof operations} */ (data.operation)];
  postMessage(await operation(loaded, data).catch(() => ({ failure: "Unreadable" })));
});
