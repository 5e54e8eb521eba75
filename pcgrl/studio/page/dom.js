// Making elements. Strings become text nodes, never markup.

export const $ = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name, classes = "") =>
  svg("svg", { class: `icon ${classes}`, "aria-hidden": true }, svg("use", { href: `icons.svg#${name}` }));

/** Leaves equal text alone, so that a screen reader does not say it again on every frame. */
export function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

/** Setting even an equal value can cost a layout, which counts at sixty frames a second. */
export function update(element, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (String(element[name]) !== String(value)) element[name] = value;
  }
}

export function setIcon(element, name) {
  if (element.dataset.shownIcon === name) return;
  element.dataset.shownIcon = name;
  element.querySelector(".icon")?.remove();
  element.prepend(icon(name));
}

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
