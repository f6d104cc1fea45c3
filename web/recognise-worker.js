// Decodes pictures and runs Tesseract, so that a scan never stalls the worker that draws the page.

import { RECOGNISER } from "./folders.js";

// The engine and the English data, which take this share of the first page's progress.
const ENGINE_BYTES = 8_000_000;
let loadingShare = 0.3;
let received = 0;

/** @param {string} name */
async function download(name) {
  const response = await fetch(new URL(name, RECOGNISER));
  if (!response.ok) throw new Error(`${name} answered with status ${response.status}.`);
  const counter = new TransformStream({
    transform(chunk, stream) {
      received += chunk.length;
      postMessage({ progress: loadingShare * Math.min(1, received / ENGINE_BYTES) });
      stream.enqueue(chunk);
    },
  });
  return new Uint8Array(await new Response(response.body?.pipeThrough(counter)).arrayBuffer());
}

async function load() {
  const [{ start, tiff }, wasmBinary] = await Promise.all([
    import(new URL("tesseract.js", RECOGNISER).href),
    download("tesseract.wasm"),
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
  return { core, tiff, api: new core.TessBaseAPI(), language: "" };
}

const loading = load();

/** @typedef {Awaited<ReturnType<typeof load>>} Engine */

/**
 * @param {Engine} engine
 * @param {string} language
 */
async function useLanguage(engine, language) {
  if (!language || engine.language === language) return engine;
  const name = `${language}.traineddata`;
  engine.core.FS.writeFile(name, await download(name));
  if (engine.api.Init("/", language)) throw new Error("Tesseract did not start.");
  return Object.assign(engine, { language });
}

/**
 * Nothing if it has more than `most` pixels, which its header tells before memory is spent on them.
 * @param {Engine} engine
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @param {number} most
 */
function open({ core, tiff }, bytes, most) {
  // Browsers do not read TIFF, and Tesseract's own decoder lacks two of its usual compressions.
  if (["II", "MM"].includes(String.fromCharCode(bytes[0], bytes[1]))) {
    const [page] = tiff.decode(bytes.buffer);
    if (page.t256[0] * page.t257[0] > most) return undefined;
    tiff.decodeImage(bytes.buffer, page);
    const colours = new Uint8ClampedArray(tiff.toRGBA8(page).buffer);
    return createImageBitmap(new ImageData(colours, page.width, page.height));
  }
  const [file, width, height] = [core._malloc(bytes.length), core._malloc(4), core._malloc(4)];
  for (let at = 0; at < bytes.length; at++) core.setValue(file + at, bytes[at], "i8");
  core._pixReadHeaderMem(file, bytes.length, 0, width, height, 0, 0, 0);
  const pixels = core.getValue(width, "i32") * core.getValue(height, "i32");
  for (const address of [file, width, height]) core._free(address);
  return pixels > most ? undefined : createImageBitmap(new Blob([bytes]));
}

const operations = {
  /**
   * @param {Engine} engine
   * @param {{
   *   bytes: Uint8Array<ArrayBuffer>, most: number, wanted: number, enlargement: number
   * }} request
   */
  async decode(engine, { bytes, most, wanted, enlargement }) {
    const picture = await open(engine, bytes, most);
    if (!picture) return { failure: "TooLarge" };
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
   * @param {{ bytes: Uint8Array, width: number, layout: number }} request
   */
  async recognise({ core, api }, { bytes, width, layout }) {
    api.SetPageSegMode(layout);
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
  const loaded = await loading
    .then((engine) => useLanguage(engine, data.language))
    .catch(() => postMessage({ failure: "NotLoaded" }));
  if (!loaded) return;
  const operation = operations[/** @type {keyof typeof operations} */ (data.operation)];
  postMessage(await operation(loaded, data).catch(() => ({ failure: "Unreadable" })));
});
