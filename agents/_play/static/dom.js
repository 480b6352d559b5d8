// Small helpers for making elements. Text goes in as text nodes only, never as markup.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(attributes, act, ...children) {
  const element = html("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", () => act());
  return element;
}

/** Grey a button out while leaving it focusable, so that the keyboard keeps its place. */
export function setEnabled(control, enabled) {
  control.setAttribute("aria-disabled", String(!enabled));
}

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
