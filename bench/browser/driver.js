// The benchmark's page: it starts workers by name, and times each call to one.

const workers = new Map();

window.startWorker = (name, script) => {
  window.stopWorker(name);
  workers.set(name, new Worker(script, { type: "module" }));
  return window.call(name, "ready", {});
};

window.stopWorker = (name) => workers.get(name)?.terminate();

window.call = (name, command, values) =>
  new Promise((resolve, reject) => {
    const worker = workers.get(name);
    const started = performance.now();
    worker.onerror = (event) => reject(new Error(event.message));
    worker.onmessage = ({ data }) => {
      const { value, failure, ownMs } = JSON.parse(data);
      if (failure) reject(new Error(failure));
      // A peer times itself, so it is not charged for the round trip.
      else resolve({ value, ms: ownMs ?? performance.now() - started });
    };
    worker.postMessage(JSON.stringify({ command, values }));
  });

window.callEach = async (name, command, manyValues) => {
  const answers = [];
  for (const values of manyValues) answers.push(await window.call(name, command, values));
  return answers;
};
