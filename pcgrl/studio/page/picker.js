// Choosing a game or a run.

import { onChosen } from "./choosing.js";
import { compact } from "./curve.js";
import { $, html, setText } from "./dom.js";
import { change, newDraft } from "./draft.js";
import { complain, dismiss } from "./notice.js";
import { openGame } from "./opening.js";
import { ask } from "./socket.js";
import { on, set, state, whole } from "./state.js";
import { showTab } from "./training.js";

const picker = $("generator");
let listed = "";

const tilesOf = (game) => JSON.stringify([game.game, game.tiles.map(({ char }) => char), game.metrics]);

/** A game's file may have been named by another path last time, which gave it another key. */
function leftWith({ key, game }) {
  const isGone = (other) => !state.listing.generators.some((listed) => listed.key === other);
  const renamed = Object.entries(state.left).findLast(([other, left]) => left.game === game && isGone(other));
  const steps = [...state.past, state.draft].filter((draft) => draft?.generator === key);
  return state.draft?.generator === key ? state.draft : (state.left[key]?.draft ?? steps.at(-1) ?? renamed?.[1].draft);
}

/** Another generator of the same game, at the same size, takes over the level. Any other has its own last level. */
export async function choose(key) {
  const game = await openGame(key);
  const old = state.game;
  const isAlike = old && tilesOf(old) === tilesOf(game) && old.width === game.width && old.height === game.height;
  set({ game, frame: null, cell: null });
  const left = !isAlike && leftWith(game);
  change(isAlike ? { generator: key } : left ? { card: null, ...left, generator: key } : newDraft(game));
  // It may have been off target, or paused half done.
  if (left) set({ resting: true });
  else if (!isAlike) set({ paused: false });
  if (game.isRun) showTab("training");
}

export async function refreshList() {
  set({ listing: await ask("list") });
}

function show() {
  const { listing, game } = state;
  if (listed !== JSON.stringify(listing.generators)) {
    listed = JSON.stringify(listing.generators);
    const groups = [
      ["Shipped generators", ({ isRun, isTrained }) => !isRun && isTrained],
      ["Runs", ({ isRun }) => isRun],
      ["Games made by search", ({ isTrained }) => !isTrained],
    ].map(([label, belongs]) =>
      html(
        "optgroup",
        { label },
        ...listing.generators.filter(belongs).map(({ key, label }) => html("option", { value: key }, label)),
      ),
    );
    picker.replaceChildren(...groups.filter((group) => group.children.length));
  }
  if (!game) return;
  picker.value = game.key;
  picker.title = picker.selectedOptions[0]?.label ?? "";
  const policy = `${game.game}, ${game.representation}, ${game.checkpoint} checkpoint at ${compact(game.frames)} frames.`;
  setText($("about"), ($("about").title = game.isRun ? policy : game.description));
  document.title = `${game.game} · pcgrl studio`;
}

function take() {
  dismiss();
  choose(picker.value).catch(complain).finally(show);
}

onChosen(picker, take, show);
// Runs may have been trained since. If the server is gone, the page has said so.
for (const target of [picker, window]) target.addEventListener("focus", () => refreshList().catch(() => {}));
on("listing game", show);
on("draft frame", () => {
  const { draft, game, left } = state;
  // It is saved along with the draft.
  if (game && game.key === draft?.generator) left[game.key] = { draft: whole(draft), game: game.game };
});
