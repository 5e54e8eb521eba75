// Text fields that show a part of the state, and change it once an entry is finished.

import { complain, dismiss } from "./notice.js";

/** Leaves what the user is typing until that state changes. */
export function setField(input, value) {
  if (input.dataset.shown === String(value)) return;
  input.value = input.dataset.shown = value;
}

export const isEdited = (input) => input.value !== input.dataset.shown;

export function revert(input) {
  input.value = input.dataset.shown;
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

/** `take` may throw its complaint. Either way, the fields then show the real state. */
export function commit(inputs, take) {
  if (!inputs.some(isEdited)) return;
  try {
    take();
    dismiss();
  } catch (error) {
    complain(error);
  }
  inputs.forEach(revert);
}

export function wholeNumber(input, name, least, most) {
  const value = input.valueAsNumber;
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new Error(`The ${name} is a whole number from ${least} to ${most.toLocaleString("en")}.`);
}

// The browser's own undo, as from its menu, would bring back text that is no longer true.
addEventListener("beforeinput", (event) => {
  if (event.inputType.startsWith("history") && event.target.dataset.shown) event.preventDefault();
});
