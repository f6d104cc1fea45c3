// Boots the built site's runtime as its own worker does, and hands messages to speed_engine.py.

async function start() {
  const folders = await (await fetch("/folders.json")).json();
  const { boot } = await import(`/${folders.app}/boot.js`);
  const { postText } = await import(`/${folders.app}/bridges/bytes.js`);
  const pyodide = await boot();
  pyodide.FS.writeFile("speed_engine.py", await (await fetch("speed_engine.py")).text());
  return pyodide.pyimport("speed_engine").start(postText);
}

const started = start();
started.catch(reportError);

addEventListener("message", async ({ data }) => (await started)(data));
