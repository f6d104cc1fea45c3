// Sends what the user asks for with a click, a shortcut or a link.

import { awaitRedraw, saveDrafts } from "./drafts.js";
import { send } from "./engine.js";
import { expectComposer } from "./type-ahead.js";

/** @type {Map<string, Promise<string>>} The requests that are unanswered, by all that they say. */
const unanswered = new Map();

/**
 * Asking again for what is still being done adds nothing.
 * @param {string} action
 * @param {import("./engine.js").Values} values
 * @param {File[]} files
 */
export function request(action, values = {}, files = [], { mayRepeat = false } = {}) {
  const key = JSON.stringify([action, values]);
  const earlier = unanswered.get(key);
  if (earlier && !mayRepeat) return earlier;
  // The request may be Lock.
  saveDrafts();
  const answer = send(action, values, files);
  unanswered.set(key, answer);
  answer.then(() => unanswered.delete(key));
  awaitRedraw(answer);
  expectComposer(answer);
  return answer;
}
