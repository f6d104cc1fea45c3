// Runs the embedding model, so that a long import never stalls the worker that draws the page.

import { describe, download } from "./download.js";
import { EMBEDDER } from "./folders.js";

async function loadTokenizer() {
  /** @type {[typeof import("@huggingface/tokenizers"), Uint8Array]} */
  const [{ Tokenizer }, definition] = await Promise.all([
    import(new URL("tokenizers.js", EMBEDDER).href),
    download(new URL("tokenizer.json", EMBEDDER)),
  ]);
  return new Tokenizer(JSON.parse(new TextDecoder().decode(definition)), {});
}

/**
 * Undo two differences from the native tokenizer. This one lowers a word's last Σ to ς, and does
 * not set apart the Han characters beyond 16 bits.
 * @param {string} text
 */
function asNative(text) {
  return text.replaceAll("Σ", "σ").replace(/[\u{20000}-\u{2ceaf}\u{2f800}-\u{2fa1f}]/gu, " $& ");
}

async function loadModel() {
  /** @type {[typeof import("onnxruntime-web"), Uint8Array, Uint8Array]} */
  const [onnx, binary, weights] = await Promise.all([
    import(new URL("onnxruntime.js", EMBEDDER).href),
    download(new URL("onnxruntime.wasm", EMBEDDER)),
    download(new URL("model.onnx", EMBEDDER)),
  ]);
  onnx.env.wasm.wasmBinary = binary;
  // More threads need cross-origin isolation, which a static host may not be able to give.
  onnx.env.wasm.numThreads = 1;
  return { Tensor: onnx.Tensor, session: await onnx.InferenceSession.create(weights) };
}

const loaded = Promise.all([loadTokenizer(), loadModel()]);

const operations = {
  /** @param {string[]} texts */
  async tokenize(texts) {
    const [tokenizer] = await loaded;
    return texts
      .map(asNative)
      .map((text) => tokenizer.encode(text, { add_special_tokens: false }).ids);
  },

  /** @param {number[]} ids */
  async run(ids) {
    const [, { Tensor, session }] = await loaded;
    /** @param {BigInt64Array} values */
    const row = (values) => new Tensor("int64", values, [1, ids.length]);
    const output = await session.run({
      input_ids: row(BigInt64Array.from(ids, BigInt)),
      attention_mask: row(new BigInt64Array(ids.length).fill(1n)),
      token_type_ids: row(new BigInt64Array(ids.length)),
    });
    return output.last_hidden_state.data;
  },
};

/** @param {MessageEvent<{id: number, operation: keyof typeof operations, input: any}>} event */
async function answer({ data: { id, operation, input } }) {
  try {
    postMessage({ id, output: await operations[operation](input) });
  } catch (error) {
    postMessage({ id, failure: describe(error) });
  }
}

// A session runs one input at a time.
let queue = Promise.resolve();
addEventListener("message", (event) => {
  queue = queue.then(() => answer(event));
});
