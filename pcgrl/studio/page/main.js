// Starting the page. Each panel's module wires itself to the state.

import "./files.js";
import "./keys.js";
import "./status.js";
import "./transport.js";
import { setIcon } from "./dom.js";
import { complain, dismiss } from "./notice.js";
import { choose, refreshList } from "./picker.js";
import { setConnected } from "./pump.js";
import { connect } from "./socket.js";
import { set, state } from "./state.js";

let wasLost = false;

async function start() {
  await refreshList();
  if (wasLost) dismiss();
  wasLost = false;
  if (state.draft) set({ draft: state.draft });
  else await choose(state.listing.first).catch(complain);
  setConnected(true);
}

function lose(error) {
  setConnected(false);
  if (!wasLost) complain(error);
  wasLost = true;
}

for (const element of document.querySelectorAll("[data-icon]")) setIcon(element, element.dataset.icon);
connect(() => start().catch(complain), lose);
