// An edit belongs to its card. While the level in hand is a card's, that card follows it, through undo and redo too.

import { $, setText, update } from "./dom.js";
import { change, hasBlanks, sameRows, takenUp } from "./draft.js";
import { records, write } from "./records.js";
import { regroup, showCard } from "./shelves.js";
import { on, state, whole } from "./state.js";

const SHOW_MILLISECONDS = 200;
/** The level in hand as it was when it last agreed with its card. */
let agreed = null;
let timer = null;

/** The card of the level in hand. There is none once it is deleted, or if another tab has changed it. */
export function cardInHand() {
  const card = agreed && agreed.card === state.draft?.card && records.get(agreed.card);
  return card && !card.deleted && sameRows(card.rows, agreed.rows) ? card : null;
}

/** The changes that put a card's level in hand. */
export function takenFrom(card, game, base) {
  const { rows, targets, madeFor, original } = card;
  const level = { ...takenUp(rows, game), card: card.id };
  const pins = card.pins ?? madeFor?.pins ?? level.pins;
  if (!madeFor) return { ...level, pins, targets: { ...base.targets, ...targets } };
  // A kept or edited level, or one of another style, may be off target, and should not be rewritten on sight.
  const isHeld = Boolean(madeFor.isKept || original) || madeFor.style !== base.style?.name;
  return { ...level, pins, targets: madeFor.targets, isHeld };
}

/** With the targets that the designer has set or cleared between two drafts. */
function retargeted(targets, before, after) {
  const changed = Object.keys({ ...before, ...after }).filter((name) => String(before[name]) !== String(after[name]));
  const entries = Object.entries({ ...targets, ...Object.fromEntries(changed.map((name) => [name, after[name]])) });
  return changed.length ? Object.fromEntries(entries.filter(([, target]) => target)) : targets;
}

function follow() {
  const draft = whole(state.draft);
  const card = records.get(draft.card);
  if (!card) return (agreed = null);
  // Blanks are filled within a frame.
  const isFinished = state.game && !hasBlanks(draft.rows, state.game);
  if (agreed?.card !== card.id) agreed = { ...draft, rows: isFinished || !state.game ? draft.rows : card.rows };
  if (sameRows(card.rows, draft.rows)) agreed = { ...agreed, rows: card.rows };
  const isSame = ["rows", "pins", "targets"].every((key) => agreed[key] === draft[key]);
  if (!cardInHand() || !isFinished || isSame) return;
  // The blanks of a sketch that cannot be finished hold only noise.
  if (state.frame?.phase === "impossible" && agreed.pins === draft.pins && hasBlanks(card.rows, state.game)) return;
  const original = card.original ?? card.rows;
  const { madeFor } = card;
  write(card, {
    rows: draft.rows,
    pins: draft.pins,
    original: sameRows(original, draft.rows) ? undefined : original,
    targets: retargeted(card.targets, agreed.targets, draft.targets),
    madeFor: madeFor && { ...madeFor, targets: retargeted(madeFor.targets, agreed.targets, draft.targets) },
  });
  agreed = draft;
  // The generator may edit sixty times a second, and each new picture is drawn by the server.
  timer ??= setTimeout(() => {
    timer = null;
    regroup();
  }, SHOW_MILLISECONDS);
}

function show() {
  const [card, wanted] = [cardInHand(), records.get(state.draft?.card)];
  const isApart = !card && wanted && !wanted.deleted;
  update($("in-hand"), { hidden: !card && !isApart });
  update($("revert"), { hidden: !card?.original });
  if (card) setText($("in-hand-title"), `Editing ${card.title}`);
  else if (isApart) setText($("in-hand-title"), `A copy: ${wanted.title} was changed elsewhere`);
}

$("revert").addEventListener("click", () => {
  const card = cardInHand();
  if (!hasBlanks(card.original, state.game)) return change({ ...takenUp(card.original, state.game), card: card.id });
  // A sketch in hand would be filled again at once, so the filled level stays in hand as a copy.
  change({ card: null });
  write(card, { rows: card.original, pins: undefined, original: undefined });
  regroup();
});
$("let-go").addEventListener("click", () => change({ card: null }));
$("in-hand-title").addEventListener("click", () => showCard(records.get(state.draft.card)));

on("draft", follow);
on("draft shelves", show);
