// Starting the page. Each panel's module wires itself to the state.

import "./files.js";
import "./gallery.js";
import "./keys.js";
import "./orders.js";
import "./status.js";
import "./styles.js";
import "./transport.js";
import "./watching.js";
import { setIcon } from "./dom.js";
import { complain, dismiss } from "./notice.js";
import { choose, refreshList } from "./picker.js";
import { setConnected } from "./pump.js";
import { connect, limitMessages, Offline } from "./socket.js";
import { on, set, state } from "./state.js";

async function start() {
  await refreshList();
  limitMessages(state.listing.limits.messageBytes);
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

on("unsaved", () =>
  complain(new Error(`The browser has no room to keep ${state.unsaved} through a reload. Download what you need.`)),
);
for (const element of document.querySelectorAll("[data-icon]")) setIcon(element, element.dataset.icon);
// If the socket closes meanwhile, `lose` says so.
connect(() => start().catch((error) => error instanceof Offline || complain(error)), lose);
