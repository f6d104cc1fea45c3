// A memory snapshot, stored as layers. Each holds the runs of bytes in which it differs from the
// one below, and the lowest differs from the interpreter's static data followed by zeros. So the
// libraries' layer skips a third of the heap, and Keepsake's own is small, quick to build, and all
// that an update has to download.
//
// A layer is 32-bit words: the heap's length, the header's length, Pyodide's header, and then for
// each run the number of words that it skips, its length and its words.

const WORD_BYTES = 4;
// Pyodide's snapshot begins with a magic number, and then the length of its header in bytes.
const HEADER_LENGTH_WORD = 1;
// A run ends before this many unchanged words. Fewer would make more runs than they save bytes.
const GAP_WORDS = 8;

/**
 * @param {Uint32Array} staticData
 * @param {Uint8Array[]} layers
 * @param {number} length In words.
 */
export function heapOf(staticData, layers, length) {
  const heap = new Uint32Array(length);
  heap.set(staticData);
  for (const layer of layers) applyLayer(layer, heap);
  return heap;
}

/**
 * @param {Uint8Array} snapshot What Pyodide's `makeMemorySnapshot` gave.
 * @param {Uint32Array} before The heap that the layers below it make.
 * @returns {Uint32Array[]} The new layer, in pieces.
 */
export function makeLayer(snapshot, before) {
  const words = wordsOf(snapshot);
  const header = words.subarray(0, words[HEADER_LENGTH_WORD] / WORD_BYTES);
  const heap = words.subarray(header.length);
  const pieces = [Uint32Array.of(heap.length, header.length), header];
  for (let start = 0, covered = 0; start < heap.length; start++) {
    if (heap[start] === before[start]) continue;
    let end = start + 1;
    for (let at = end; at < Math.min(end + GAP_WORDS, heap.length); at++) {
      if (heap[at] !== before[at]) end = at + 1;
    }
    pieces.push(Uint32Array.of(start - covered, end - start), heap.subarray(start, end));
    start = covered = end;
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
  for (let from = runsStart, to = 0; from < words.length; ) {
    to += words[from++];
    const length = words[from++];
    heap.set(words.subarray(from, from + length), to);
    from += length;
    to += length;
  }
  return layer.slice(2 * WORD_BYTES, runsStart * WORD_BYTES);
}

/** @param {Uint8Array} bytes */
function wordsOf(bytes) {
  return new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / WORD_BYTES);
}
