// Starting the page. Each panel's module wires itself to the state.

import "./audit.js";
import "./downloading.js";
import "./exporting.js";
import "./files.js";
import "./gallery.js";
import "./keys.js";
import "./measures.js";
import "./orders.js";
import "./status.js";
import "./styles.js";
import "./transport.js";
import "./watching.js";
import { setIcon } from "./dom.js";
import { complain, dismiss } from "./notice.js";
import { choose, refreshList } from "./picker.js";
import { setConnected } from "./pump.js";
import { load } from "./saving.js";
import { connect, limitMessages, Offline } from "./socket.js";
import { set, state } from "./state.js";

async function start() {
  await refreshList();
  limitMessages(state.listing.limits.messageBytes);
  const isOwnDesk = await load();
  if (state.isOffline) dismiss();
  set({ isOffline: false, tab: state.tab });
  const { first, isFirstNamed, generators } = state.listing;
  const key = state.draft?.generator;
  // A new tab goes on where a closed one stopped, unless the command line asks for another game.
  const goesOn = isOwnDesk || key === first || (!isFirstNamed && generators.some((listed) => listed.key === key));
  if (state.draft) set({ draft: state.draft });
  if (!state.draft || !goesOn) await choose(first).catch(complain);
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
