// Building the page. Text only ever enters it as text nodes.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {(Node | string)[]} children
 */
export function button(className, action, ...children) {
  const element = make("button", className, ...children);
  element.onclick = action;
  return element;
}

/**
 * A line of a list from which one is chosen.
 * @param {boolean} chosen
 * @param {() => void} action
 * @param {(Node | string)[]} children
 */
export function choice(chosen, action, ...children) {
  const element = button("choice", action, ...children);
  element.setAttribute("aria-pressed", String(chosen));
  return element;
}

/**
 * Replaces only the children that look different: a button that is replaced while it is pressed
 * loses the click.
 * @param {string} id
 * @param {HTMLElement[]} children
 */
export function fill(id, children) {
  const parent = byId(id);
  const before = /** @type {HTMLElement[]} */ ([...parent.children]);
  children.forEach((child, i) => {
    if (!before[i]) parent.append(child);
    else if (before[i].isEqualNode(child)) before[i].onclick = child.onclick;
    else before[i].replaceWith(child);
  });
  for (const extra of before.slice(children.length)) extra.remove();
}

/** @param {string} state */
export function stateDot(state) {
  const dot = make("span", "dot");
  dot.dataset.state = state;
  return dot;
}

/** @param {number} number */
export const counted = (number) => number.toLocaleString("en");

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  const element = byId("toast");
  element.textContent = text;
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), 2000 + 50 * text.length);
}
