// Starting the page. Each panel's module wires itself to the state.

import "./files.js";
import "./keys.js";
import "./status.js";
import "./transport.js";
import { setIcon } from "./dom.js";
import { complain, dismiss } from "./notice.js";
import { choose, refreshList } from "./picker.js";
import { setConnected } from "./pump.js";
import { connect, Offline } from "./socket.js";
import { set, state } from "./state.js";

async function start() {
  await refreshList();
  if (state.isOffline) dismiss();
  set({ isOffline: false });
  if (state.draft) set({ draft: state.draft });
  else await choose(state.listing.first).catch(complain);
  setConnected(true);
}

function lose(error) {
  setConnected(false);
  if (!state.isOffline) complain(error);
  set({ isOffline: true });
}

for (const element of document.querySelectorAll("[data-icon]")) setIcon(element, element.dataset.icon);
// If the socket closes meanwhile, `lose` says so.
connect(() => start().catch((error) => error instanceof Offline || complain(error)), lose);
