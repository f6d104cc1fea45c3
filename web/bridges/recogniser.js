// Calls into the recognition worker, one at a time. Its end gives back its memory and the picture.

const IDLE_MILLISECONDS = 20_000;

/** @type {Worker | undefined} */
let worker;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let idleTimer;

/**
 * @param {Uint8Array} bytes An image file.
 * @param {number} most How many pixels it may have.
 * @param {number} wanted How many it is scaled to.
 * @param {number} enlargement The greatest scale.
 */
export function decodePicture(bytes, most, wanted, enlargement) {
  return start({ operation: "decode", bytes, most, wanted, enlargement });
}

/**
 * @param {Uint8Array} bytes Grey pixels.
 * @param {number} width
 * @param {string} language
 * @param {number} layout
 */
export function recogniseText(bytes, width, language, layout) {
  return start({ operation: "recognise", bytes, width, language, layout });
}

/** @param {{ bytes: Uint8Array } & Record<string, unknown>} request */
function start(request) {
  clearTimeout(idleTimer);
  worker ??= new Worker(new URL("../recognise-worker.js", import.meta.url), { type: "module" });
  const running = worker;
  const outcome = new Promise((resolve, reject) => {
    /** @param {string} name */
    const fail = (name) => {
      stopWorker();
      reject(Object.assign(new Error("Recognition failed."), { name }));
    };
    running.onmessage = ({ data: { progress, output, failure } }) => {
      if (failure) return fail(failure);
      job.progress = progress;
      if (!output) return;
      idleTimer = setTimeout(stopWorker, IDLE_MILLISECONDS);
      resolve(output);
    };
    running.onerror = (event) => {
      event.preventDefault();
      fail("NotLoaded");
    };
  });
  const job = { progress: 0, outcome, abort: stopWorker };
  running.postMessage(request, [request.bytes.buffer]);
  return job;
}

function stopWorker() {
  worker?.terminate();
  worker = undefined;
}
