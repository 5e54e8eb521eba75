// Choosing a style: one of ours by its name, or one that is made from levels.

import { onChosen } from "./choosing.js";
import { $, counted, html, setText } from "./dom.js";
import { afresh, change, hasBlanks, ifImpossible, keptCells, newDraft, PINNED, sizeOf } from "./draft.js";
import { chooseFiles } from "./files.js";
import { complain, tell } from "./notice.js";
import { chosenCards, shownShelf } from "./shelves.js";
import { on, set, state } from "./state.js";
import { levelInHand } from "./targets.js";

const picker = $("style");
let listed = "";

const hasPins = () => keptCells(state.draft).some((row) => row.includes(PINNED));

function styleOf(name, levels) {
  const examples = levels.map(({ rows }) => rows).filter((rows) => !hasBlanks(rows, state.game));
  const [cells, most] = [examples.flat().join("").length, state.listing.limits.styleCells];
  if (!cells) throw new Error("A style is made of finished levels, and these are sketches.");
  if (cells > most) {
    throw new Error(`A style may have ${counted(most, "cell")}, and these have more. Select fewer in the gallery.`);
  }
  return { name, examples };
}

/** As `generate --like` does, it takes the size of the example in the middle, unless pins hold the level to its own. */
function drawIn(style) {
  const sizes = (style?.examples ?? []).map(sizeOf).sort((a, b) => a[0] * a[1] - b[0] * b[1]);
  const { rows, pins } = newDraft(state.game, sizes[sizes.length >> 1]);
  const blank = afresh();
  ifImpossible.set(rows, ifImpossible.get(blank.rows));
  change({ style, ...blank, ...(sizes.length && !hasPins() ? { rows, pins, area: null, card: null } : {}) });
  set({ paused: false });
}

const SOURCES = {
  level() {
    change({ style: styleOf("Like my level", [levelInHand()]), isHeld: true });
    const pins = hasPins() ? " Each will keep your pinned cells, unless you unpin them." : "";
    tell(`This level is now the style. More like this makes others like it.${pins}`);
  },
  gallery() {
    const cards = chosenCards();
    drawIn(styleOf(`Like ${cards.length === 1 ? cards[0].title : counted(cards.length, "level")}`, cards));
  },
  files: () => chooseFiles((name, levels) => drawIn(styleOf(`Like ${name}`, levels))),
};

function show() {
  const { game, draft, selection } = state;
  if (!game || !draft) return;
  if (draft.style?.examples && game.key === draft.generator) state.ownStyles[game.game] = draft.style;
  const own = state.ownStyles[game.game]?.name;
  const shelf = shownShelf() && (selection.size ? "The selected levels" : "The levels shown in the gallery");
  const wanted = JSON.stringify([game.key, game.styles, game.hasStyle, own, shelf, draft.style?.name]);
  if (listed === wanted) return;
  listed = wanted;
  const option = (value, label) => html("option", { value }, label);
  picker.replaceChildren(
    option("none", game.hasStyle ? `The ${game.isRun ? "run" : "game"}'s own` : "None"),
    ...game.styles.map((name) => option(`named:${name}`, name)),
    ...(own ? [option("own", own)] : []),
    html(
      "optgroup",
      { label: "Make one from" },
      option("level", "This level"),
      ...(shelf ? [option("gallery", shelf)] : []),
      option("files", "Files…"),
    ),
  );
  picker.value = draft.style?.examples ? "own" : draft.style ? `named:${draft.style.name}` : "none";
}

function restore() {
  listed = "";
  show();
}

function choose() {
  const [choice, name] = picker.value.split(":");
  try {
    if (choice === "none" && state.game.hasStyle) drawIn(null);
    else if (choice === "none") change({ style: null });
    else if (choice === "named") drawIn({ name });
    else if (choice === "own") drawIn(state.ownStyles[state.game.game]);
    else if (state.frame) SOURCES[choice]?.();
  } catch (error) {
    complain(error);
  }
  restore();
}

onChosen(picker, choose, restore);

on("game draft shelves shown selection", show);
on("frame", () => {
  if (!state.frame) return;
  const { notes, fallbacks } = state.frame;
  setText($("notes"), [...fallbacks.map((words) => `This level has ${words}.`), ...notes].join(" "));
});
