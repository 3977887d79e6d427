// All text goes in as text nodes, so nothing that a user has written can become markup.
// @ts-nocheck

export const $ = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// say shows an element only while it has something to say. Text that stays is left alone, and so stays selected.
export function say(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
  $(id).hidden = !text;
}

// replace does the same for children.
export function replace(id, children) {
  const old = $(id).childNodes;
  if (old.length !== children.length || children.some((child, i) => !child.isEqualNode(old[i]))) $(id).replaceChildren(...children);
}

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 });
export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const idOf = (service) => `${service.namespace}/${service.name}`;
