// Sends prompts through the real page's composer, and times each until its reply is whole.

function takeTurn(prompt) {
  const transcript = document.getElementById("transcript");
  const composer = document.getElementById("message");
  const earlier = transcript.lastElementChild?.id;
  const started = performance.now();
  // Without a key press now and then, the vault would lock itself.
  composer.dispatchEvent(new KeyboardEvent("keydown", { key: "Shift", bubbles: true }));
  composer.value = prompt;
  composer.form.requestSubmit();
  return new Promise((resolve, reject) => {
    const observer = new MutationObserver(() => {
      const last = transcript.lastElementChild;
      if (transcript.ariaBusy === "true" || last.id === earlier) return;
      observer.disconnect();
      if (last.querySelector(".prose")) resolve(performance.now() - started);
      else reject(new Error(`No reply came: ${last.textContent}`));
    });
    observer.observe(transcript, { attributes: true, childList: true });
  });
}

/** After each batch, posts its times to `reportTo`; or why it stopped. */
globalThis.takeTurns = async (batches, reportTo, pauseMs) => {
  const report = (body) => fetch(reportTo, { method: "POST", body: JSON.stringify(body) });
  try {
    for (const prompts of batches) {
      const times = [];
      for (const prompt of prompts) times.push(await takeTurn(prompt));
      // This collects the garbage of the page and its workers.
      await performance.measureUserAgentSpecificMemory();
      await new Promise((resume) => setTimeout(resume, pauseMs));
      await report({ times });
    }
  } catch (error) {
    await report({ failure: String(error) });
  }
};
