// Sends a prompt through the real page's composer, and times it until its reply is whole.

globalThis.takeTurn = (prompt) => {
  const transcript = document.getElementById("transcript");
  const composer = document.getElementById("message");
  const earlier = transcript.lastElementChild?.id;
  const started = performance.now();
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
};
