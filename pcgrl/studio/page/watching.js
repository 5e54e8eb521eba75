// Taking up the game's file when it is edited, and saying what is wrong with it.

import { $, setText, update } from "./dom.js";
import { tell } from "./notice.js";
import { openGame } from "./opening.js";
import { ask, Offline } from "./socket.js";
import { on, set, state, whole } from "./state.js";

const WATCH_MILLISECONDS = 700;

async function look() {
  const old = state.game;
  if (!old?.stamp || document.hidden || state.isOffline) return;
  const { stamp } = await ask("watch", { generator: old.key });
  if (stamp === old.stamp || state.game !== old) return;
  const game = await openGame(old.key).catch((error) => {
    if (error instanceof Offline) throw error;
    return { ...old, stamp, fileError: error.message };
  });
  if (state.game !== old) return;
  if (!game.fileError) tell("The game's file was edited. The level is as it was, measured by the new rules.");
  set({ game, frame: null, scene: null, draft: whole(state.draft), resting: true });
}

async function watch() {
  // If the server is gone, the page has said so.
  await look().catch(() => {});
  setTimeout(watch, WATCH_MILLISECONDS);
}

watch();
on("game", () => {
  const { fileError, note } = state.game;
  setText($("banner"), fileError ? `The game's file has an error. ${fileError}` : (note ?? ""));
  update($("banner"), { hidden: !fileError && !note, className: fileError ? "bad" : "" });
});
