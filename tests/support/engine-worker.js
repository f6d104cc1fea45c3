// Boots the runtime as the shipped worker does, then runs the snippets that engine.py sends.

const RUNNER = `
import json
from pyodide.code import eval_code_async

scope = {"__name__": "__main__"}

async def run(code, variables):
    scope.update(json.loads(variables))
    return json.dumps(await eval_code_async(code, scope))

run
`;

async function start() {
  const folders = await (await fetch("folders.json")).json();
  const { boot } = await import(`./${folders.app}/boot.js`);
  return (await boot()).runPython(RUNNER);
}

const started = start();

addEventListener("message", async ({ data: { code, variables }, ports: [port] }) => {
  try {
    port.postMessage({ value: await (await started)(code, variables) });
  } catch (error) {
    port.postMessage({ failure: String(error) });
  }
});
