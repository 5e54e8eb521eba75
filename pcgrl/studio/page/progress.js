// A bar for work on many levels, such as a long download.

import { $, counted, setText } from "./dom.js";

let running = 0;

/** `work` is given a function to call with {done}, the number of levels so far. `total` is null if it has none. */
export async function withProgress(doing, total, work) {
  const [words, bar] = $("progress").children;
  function show({ done }) {
    setText(words, total ? `${doing}: ${done.toLocaleString("en")} of ${counted(total, "level")}` : `${doing}.`);
    if (total) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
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
