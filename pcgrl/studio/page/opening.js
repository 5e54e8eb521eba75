// Having the server open a generator.

import { ask } from "./socket.js";
import { state } from "./state.js";

/** Resolves with the game, which has the metrics that the designer added to it, or else those of `names`. */
export function openGame(generator, names = null) {
  const measures = names ? { [state.game.game]: names } : state.measures;
  // A level that comes back by undo, or from a card, may have a target for one that is no longer added.
  const asked = !names && state.draft?.generator === generator ? Object.keys(state.draft.targets) : [];
  return ask("open", { generator, measures, asked });
}
