// Orama with transformers.js, MiniSearch and FlexSearch. Each search gives its ten best texts.

import { create, insertMultiple, load, save, search } from "@orama/orama";
import { pluginQPS } from "@orama/plugin-qps";
import { stopwords } from "@orama/stopwords/english";
import { Encoder, Index } from "flexsearch";
import MiniSearch from "minisearch";

const LIMIT = 10;
// Orama's default of 0.8 suits other models: with MiniLM it leaves 98% of these queries no vector
// match at all. At 0.3, 95% of them have ten.
const SIMILARITY = 0.3;
const SAVED_FILE = "orama.json";
const STOP_WORDS = new Set(stopwords);

let chunks, queries, orama, miniSearch, flexSearch, embedder;

async function download(name) {
  const texts = await (await fetch(`corpus/${name}.json`)).json();
  const vectors = new Float32Array(await (await fetch(`corpus/${name}.f32`)).arrayBuffer());
  const width = vectors.length / texts.length;
  return texts.map((text, row) => ({
    id: String(row),
    text,
    embedding: Array.from(vectors.subarray(row * width, (row + 1) * width)),
  }));
}

function emptyOrama() {
  const empty = create({
    schema: { text: "string", embedding: `vector[${queries[0].embedding.length}]` },
    components: { tokenizer: { stopWords: stopwords } },
    // Nothing is sorted by a property, so it is spared that index.
    sort: { enabled: false },
    // On these queries it is quicker than the default BM25, and better. Stemming is neither.
    plugins: [pluginQPS()],
  });
  // Keepsake matches no prefixes, so Orama is spared those too. Its option `exact` would also
  // demand every word, in the same case, so only its index is told.
  const searchIndex = empty.index.search;
  empty.index.search = (...given) => searchIndex(...given.with(5, true));
  return empty;
}

async function savedFile() {
  return (await navigator.storage.getDirectory()).getFileHandle(SAVED_FILE, { create: true });
}

async function hybrid({ text, embedding }) {
  const vector = { value: embedding, property: "embedding" };
  const options = { mode: "hybrid", term: text, vector, similarity: SIMILARITY, limit: LIMIT };
  const { hits } = await search(orama, options);
  return hits.map((hit) => hit.document.text);
}

/** With the model file that Keepsake runs. */
async function loadEmbedder() {
  const { env, pipeline } = await import(new URL("transformers/transformers.js", location).href);
  Object.assign(env, { allowLocalModels: true, allowRemoteModels: false, useWasmCache: false });
  env.localModelPath = "/bench/models/";
  const runtime = new URL("onnxruntime/ort-wasm-simd-threaded", location).href;
  env.backends.onnx.wasm.wasmPaths = { mjs: `${runtime}.mjs`, wasm: `${runtime}.wasm` };
  return pipeline("feature-extraction", "minilm", { dtype: "q8", device: "wasm" });
}

const COMMANDS = {
  async ready() {
    queries = await download("queries");
  },
  async download_chunks() {
    chunks = await download("chunks");
  },
  /** Gives the milliseconds of the insertion alone. */
  async index() {
    const started = performance.now();
    orama = emptyOrama();
    await insertMultiple(orama, chunks);
    const inserted = performance.now();
    const file = await (await savedFile()).createWritable();
    await file.write(JSON.stringify(save(orama)));
    await file.close();
    return inserted - started;
  },
  // What the persistence plugin's `restore("json", saved)` does.
  async open({ query }) {
    const saved = await (await (await savedFile()).getFile()).text();
    orama = emptyOrama();
    load(orama, JSON.parse(saved));
    return hybrid(queries[query]);
  },
  hybrid: ({ query }) => hybrid(queries[query]),
  async typed({ query }) {
    embedder ??= await loadEmbedder();
    const { text } = queries[query];
    const { data } = await embedder(text, { pooling: "mean", normalize: true });
    return hybrid({ text, embedding: data });
  },
  index_words() {
    const processTerm = (term) => (STOP_WORDS.has(term.toLowerCase()) ? null : term.toLowerCase());
    miniSearch = new MiniSearch({ fields: ["text"], storeFields: ["text"], processTerm });
    miniSearch.addAll(chunks);
    flexSearch = new Index({ encoder: new Encoder({ filter: STOP_WORDS }) });
    for (const [row, { text }] of chunks.entries()) flexSearch.add(row, text);
  },
  minisearch({ query }) {
    const hits = miniSearch.search(queries[query].text);
    return hits.slice(0, LIMIT).map((hit) => hit.text);
  },
  // Without `suggest` it finds only what holds every word, where the others rank partial matches.
  flexsearch({ query }) {
    const rows = flexSearch.search(queries[query].text, { limit: LIMIT, suggest: true });
    return rows.map((row) => chunks[row].text);
  },
};

addEventListener("message", async ({ data }) => {
  const { command, values } = JSON.parse(data);
  const started = performance.now();
  try {
    const value = await COMMANDS[command](values);
    postMessage(JSON.stringify({ value, ownMs: performance.now() - started }));
  } catch (error) {
    postMessage(JSON.stringify({ failure: String(error) }));
  }
});
