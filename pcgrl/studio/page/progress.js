// A bar for work on many levels, such as a long download.

import { $, counted, setText, update } from "./dom.js";

let running = 0;

/** `work` is given a function to call with {done}. */
export async function withProgress(doing, total, work) {
  function show({ done }) {
    update($("progress").querySelector("progress"), { max: total, value: done });
    setText($("progress").firstElementChild, `${doing}: ${done.toLocaleString("en")} of ${counted(total, "level")}`);
  }
  running++;
  show({ done: 0 });
  $("progress").hidden = false;
  try {
    return await work(show);
  } finally {
    $("progress").hidden = !--running;
  }
}
