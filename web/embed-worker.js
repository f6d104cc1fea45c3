// Runs the embedding models, so that a long import never stalls the worker that draws the page.

import { storedModelFile } from "./bridges/model-files.js";
import { describe, download } from "./download.js";
import { EMBEDDER } from "./folders.js";

/** @param {Promise<Uint8Array>} file */
async function loadTokenizer(file) {
  /** @type {[typeof import("@huggingface/tokenizers"), Uint8Array]} */
  const [{ Tokenizer }, definition] = await Promise.all([
    import(new URL("tokenizers.js", EMBEDDER).href),
    file,
  ]);
  return new Tokenizer(JSON.parse(new TextDecoder().decode(definition)), {});
}

/**
 * Undo two differences from the native WordPiece tokenizer. This one lowers a word's last Σ to ς,
 * and does not set apart the Han characters beyond 16 bits.
 * @param {string} text
 */
function asNative(text) {
  return text.replaceAll("Σ", "σ").replace(/[\u{20000}-\u{2ceaf}\u{2f800}-\u{2fa1f}]/gu, " $& ");
}

async function loadOnnx() {
  /** @type {[typeof import("onnxruntime-web"), Uint8Array]} */
  const [onnx, binary] = await Promise.all([
    import(new URL("onnxruntime.js", EMBEDDER).href),
    download(new URL("onnxruntime.wasm", EMBEDDER)),
  ]);
  onnx.env.wasm.wasmBinary = binary;
  // More threads need cross-origin isolation, which a static host may not be able to give.
  onnx.env.wasm.numThreads = 1;
  return onnx;
}

const runtime = loadOnnx();

/** @param {Promise<Uint8Array>} file */
async function loadSession(file) {
  const [onnx, weights] = await Promise.all([runtime, file]);
  return onnx.InferenceSession.create(weights);
}

/** @param {string[]} paths */
async function joinStored(paths) {
  const parts = [];
  for (const path of paths) {
    const stored = await storedModelFile(path);
    if (!stored) throw new Error(`${path} is no longer stored`);
    parts.push(await stored.blob());
  }
  return new Uint8Array(await new Blob(parts).arrayBuffer());
}

/** @param {string} files */
async function loadModel(files) {
  const [definition, ...parts] = files.split(" ");
  const [tokenizer, session] = await Promise.all([
    loadTokenizer(files ? joinStored([definition]) : download(new URL("tokenizer.json", EMBEDDER))),
    loadSession(files ? joinStored(parts) : download(new URL("model.onnx", EMBEDDER))),
  ]);
  return { tokenizer, session, isWordPiece: !files };
}

/** @typedef {Awaited<ReturnType<typeof loadModel>>} Model */

/** @type {Map<string, Model>} */
const models = new Map();

const operations = {
  /**
   * @param {Model} model
   * @param {string[]} texts
   */
  async tokenize({ tokenizer, isWordPiece }, texts) {
    return (isWordPiece ? texts.map(asNative) : texts).map(
      (text) => tokenizer.encode(text, { add_special_tokens: false }).ids,
    );
  },

  /**
   * @param {Model} model
   * @param {number[]} ids
   */
  async run({ session }, ids) {
    const { Tensor } = await runtime;
    /** @param {BigInt64Array} values */
    const row = (values) => new Tensor("int64", values, [1, ids.length]);
    const inputs = Object.entries({
      input_ids: row(BigInt64Array.from(ids, BigInt)),
      attention_mask: row(new BigInt64Array(ids.length).fill(1n)),
      token_type_ids: row(new BigInt64Array(ids.length)),
    });
    const taken = inputs.filter(([name]) => session.inputNames.includes(name));
    return (await session.run(Object.fromEntries(taken))).last_hidden_state.data;
  },
};

/**
 * @param {MessageEvent<{
 *   id: number, operation: keyof typeof operations, files: string, input: any
 * }>} event
 */
async function answer({ data: { id, operation, files, input } }) {
  try {
    const model = models.get(files) ?? (await loadModel(files));
    models.set(files, model);
    postMessage({ id, output: await operations[operation](model, input) });
  } catch (error) {
    postMessage({ id, failure: describe(error) });
  }
}

// A session runs one input at a time.
let queue = Promise.resolve();
addEventListener("message", (event) => {
  queue = queue.then(() => answer(event));
});
