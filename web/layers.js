// A memory snapshot, stored as layers. Each holds the runs of bytes in which it differs from the
// one below, and the lowest differs from the interpreter's static data followed by zeros. So the
// libraries' layer skips a third of the heap, and Keepsake's own is small, quick to build, and all
// that an update has to download.
//
// A layer is 32-bit words: the heap's length, the header's length, Pyodide's header, and then for
// each run its start, its length and its words.

const WORD_BYTES = 4;
// Pyodide's snapshot begins with a magic number, and then the length of its header in bytes.
const HEADER_LENGTH_WORD = 1;
// Smaller blocks would make more runs than they save bytes.
const BLOCK_WORDS = 16;

/**
 * @param {Uint8Array} snapshot What Pyodide's `makeMemorySnapshot` gave.
 * @param {Uint32Array} staticData
 * @param {Uint8Array[]} below
 * @returns {Uint32Array[]} The new layer, in pieces.
 */
export function makeLayer(snapshot, staticData, below) {
  const words = wordsOf(snapshot);
  const header = words.subarray(0, words[HEADER_LENGTH_WORD] / WORD_BYTES);
  const heap = words.subarray(header.length);
  const before = new Uint32Array(heap.length);
  before.set(staticData);
  for (const layer of below) applyLayer(layer, before);

  /** @param {number} start */
  const differs = (start) =>
    heap.subarray(start, start + BLOCK_WORDS).some((word, at) => word !== before[start + at]);

  const pieces = [Uint32Array.of(heap.length, header.length), header];
  for (let start = 0, end = 0; end < heap.length; start = end += BLOCK_WORDS) {
    while (differs(end)) end += BLOCK_WORDS;
    if (end > start) pieces.push(Uint32Array.of(start, end - start), heap.subarray(start, end));
  }
  return pieces;
}

/** @param {Uint8Array} layer */
export function heapBytes(layer) {
  return wordsOf(layer)[0] * WORD_BYTES;
}

/**
 * @param {Uint8Array} layer
 * @param {Uint32Array} heap
 * @returns {Uint8Array} Pyodide's header, which is a snapshot with an empty heap.
 */
export function applyLayer(layer, heap) {
  const words = wordsOf(layer);
  const runsStart = 2 + words[1];
  for (let at = runsStart; at < words.length; at += 2 + words[at + 1]) {
    heap.set(words.subarray(at + 2, at + 2 + words[at + 1]), words[at]);
  }
  return layer.slice(2 * WORD_BYTES, runsStart * WORD_BYTES);
}

/** @param {Uint8Array} bytes */
function wordsOf(bytes) {
  return new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / WORD_BYTES);
}
