// One message at a time, above the page. Errors stay until they are dismissed or replaced.

import { $ } from "./dom.js";

const NEWS_MILLISECONDS = 6000;
let timer;

export function dismiss() {
  $("notice").hidden = true;
}

export function tell(text, { isBad = false, stays = isBad } = {}) {
  clearTimeout(timer);
  $("notice").hidden = false;
  $("notice").classList.toggle("bad", isBad);
  $("notice").querySelector("p").textContent = text;
  if (!stays) timer = setTimeout(dismiss, NEWS_MILLISECONDS);
}

export function complain(error, { stays = true } = {}) {
  // The page's own bugs belong in the console too.
  if (error instanceof TypeError) reportError(error);
  tell(error.message, { isBad: true, stays });
}

$("notice").querySelector("button").addEventListener("click", dismiss);
