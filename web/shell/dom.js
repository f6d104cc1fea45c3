// Typed look-ups.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function closest(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * @param {unknown} node
 * @returns {node is HTMLInputElement | HTMLTextAreaElement}
 */
export function isTextField(node) {
  if (node instanceof HTMLInputElement) return !["checkbox", "radio"].includes(node.type);
  return node instanceof HTMLTextAreaElement;
}
