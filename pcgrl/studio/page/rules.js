// Playing a level by the rules that the server read off its game. A position is never altered, so moves can be taken back.

import { counted } from "./dom.js";
import { mapCells, withCell } from "./draft.js";

const cellsOf = (rows, chars) =>
  rows.flatMap((row, y) => [...row].flatMap((char, x) => (chars.includes(char) ? [[x, y]] : [])));
const isSame = (a, b) => a[0] === b[0] && a[1] === b[1];
const plus = ([x, y], [dx, dy]) => [x + dx, y + dy];
const charAt = (rows, [x, y]) => rows[y]?.[x];
const isOpen = (rows, cell, walls) => charAt(rows, cell) !== undefined && !walls.includes(charAt(rows, cell));

// Each kind takes the game and the measured level. It gives the start, and a move that is null where it is blocked.
const KINDS = {
  /** Through the stops in order. Each leg has its own walls, and may end on one. */
  route({ rules, floor }, { rows }) {
    const [at] = cellsOf(rows, rules.player);
    const stops = rules.legs.map(({ stop }) => cellsOf(rows, stop)[0]);
    const quest = (leg) => (leg < stops.length ? `Reach the ${rules.legs[leg].name}` : null);
    return {
      start: { at, rows: withCell(rows, at, floor), leg: 0, quest: quest(0) },
      move(now, step) {
        const to = plus(now.at, step);
        if (!isSame(to, stops[now.leg])) return isOpen(rows, to, rules.legs[now.leg].walls) ? { ...now, at: to } : null;
        const leg = now.leg + 1;
        // A stop that will bar the way, or must be come back to, stays in sight.
        const stays =
          leg === stops.length ||
          rules.legs.slice(leg).some(({ walls, stop }) => (walls + stop).includes(charAt(rows, to)));
        return { at: to, rows: stays ? now.rows : withCell(now.rows, to, floor), leg, quest: quest(leg) };
      },
    };
  },

  push({ rules, floor }, { rows }) {
    const goals = cellsOf(rows, rules.goals);
    const only = (chars, isGoal) => [...chars].find((char) => rules.goals.includes(char) === isGoal);
    const goal = [...rules.goals].find((char) => !(rules.crates + rules.player).includes(char)) ?? floor;
    const bare = mapCells(rows, (char) =>
      !(rules.crates + rules.player).includes(char) ? char : rules.goals.includes(char) ? goal : floor,
    );
    function position(at, crates) {
      const isHome = (crate) => goals.some((cell) => isSame(cell, crate));
      const left = crates.filter((crate) => !isHome(crate)).length;
      const drawn = crates.reduce(
        (all, crate) => withCell(all, crate, only(rules.crates, isHome(crate)) ?? rules.crates[0]),
        bare,
      );
      return {
        at,
        crates,
        rows: drawn,
        quest: left ? `Push ${counted(left, rules.crateName)} onto a ${rules.goalName}` : null,
      };
    }
    return {
      start: position(cellsOf(rows, rules.player)[0], cellsOf(rows, rules.crates)),
      move({ at, crates }, step) {
        const [to, beyond] = [plus(at, step), plus(plus(at, step), step)];
        const pushed = crates.findIndex((crate) => isSame(crate, to));
        if (!isOpen(rows, to, rules.walls)) return null;
        if (pushed < 0) return position(to, crates);
        const isFree = isOpen(rows, beyond, rules.walls) && !crates.some((crate) => isSame(crate, beyond));
        return isFree ? position(to, crates.with(pushed, beyond)) : null;
      },
    };
  },

  /** A maze that has no player is walked between the ends of its longest path. */
  walk({ rules }, { rows, path }) {
    const goal = path.at(-1);
    const position = (at) => ({ at, rows, goal, quest: isSame(at, goal) ? null : "Reach the green square" });
    return {
      start: position(path[0]),
      move: ({ at }, step) => (isOpen(rows, plus(at, step), rules.walls) ? position(plus(at, step)) : null),
    };
  },

  /** Only the solution's own steps are ever taken. */
  watch(_, { rows, path }) {
    return {
      start: { at: path[0], rows, left: path.length - 1, quest: "Watching" },
      move: (now, step) => ({
        ...now,
        at: plus(now.at, step),
        left: now.left - 1,
        quest: now.left > 1 ? now.quest : null,
      }),
    };
  },
};

/** A position has `at`, `rows`, and `quest`: what is left to do, or null once it is won. */
export const begin = (game, level) => KINDS[game.rules.kind](game, level);
