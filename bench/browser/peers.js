// Orama and MiniSearch, with the stop words that their docs offer.

import { create, insertMultiple, load, save, search } from "@orama/orama";
import { stopwords } from "@orama/stopwords/english";
import MiniSearch from "minisearch";

const LIMIT = 10;
// Orama's default of 0.8 suits other models: with MiniLM it leaves 98% of these queries no vector
// match at all. At 0.3, 95% of them have ten.
const SIMILARITY = 0.3;
const SAVED_FILE = "orama.json";
const STOP_WORDS = new Set(stopwords);

let chunks, queries, saved, orama, miniSearch;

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
  return create({
    schema: { text: "string", embedding: `vector[${queries[0].embedding.length}]` },
    components: { tokenizer: { stopWords: stopwords } },
    // Nothing is sorted by a property, so it is spared that index.
    sort: { enabled: false },
  });
}

async function savedFile() {
  return (await navigator.storage.getDirectory()).getFileHandle(SAVED_FILE, { create: true });
}

async function hybrid({ query }) {
  const { text, embedding } = queries[query];
  const vector = { value: embedding, property: "embedding" };
  const options = { mode: "hybrid", term: text, vector, similarity: SIMILARITY, limit: LIMIT };
  const { hits } = await search(orama, options);
  return hits.length;
}

const COMMANDS = {
  async ready() {
    queries = await download("queries");
  },
  async download_chunks() {
    chunks = await download("chunks");
  },
  async index() {
    orama = emptyOrama();
    await insertMultiple(orama, chunks);
  },
  async save() {
    const file = await (await savedFile()).createWritable();
    await file.write(JSON.stringify(save(orama)));
    await file.close();
  },
  async read_saved() {
    saved = await (await (await savedFile()).getFile()).text();
  },
  // What the persistence plugin's `restore("json", saved)` does.
  open(values) {
    orama = emptyOrama();
    load(orama, JSON.parse(saved));
    return hybrid(values);
  },
  hybrid,
  index_words() {
    const processTerm = (term) => (STOP_WORDS.has(term.toLowerCase()) ? null : term.toLowerCase());
    miniSearch = new MiniSearch({ fields: ["text"], storeFields: ["text"], processTerm });
    miniSearch.addAll(chunks);
  },
  keyword({ query }) {
    return miniSearch.search(queries[query].text).slice(0, LIMIT).length;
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
