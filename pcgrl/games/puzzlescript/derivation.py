"""The game file that follows from a PuzzleScript file. Its levels give the style, the size and the targets."""

import codecs
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pcgrl.errors import InputError
from pcgrl.games.game_file import MAX_EXAMPLES, MAX_TILES
from pcgrl.games.puzzlescript.tileset import Tileset, plain_name, symbols_in
from pcgrl.levels.cells import cells_of, reached
from pcgrl.levels.formats.puzzlescript.source import Drawn
from pcgrl.levels.level import SavedText, rows_from_grid
from pcgrl.play.puzzlescript.script import Script
from pcgrl.play.puzzlescript.script_solver import ScriptSolver

Table = dict[str, Any]
LENGTH, WALKING = "sol-length", "won-by-walking"
MOST_COUNTS = 12
# A level with no player is quick to solve, so it must not cost less than one that is past the solver's budget.
PLAYER_WEIGHT = 12
# Reading a game solves up to this many of its levels, within this many states each.
MOST_SOLVED, STATES = 24, 50_000
# Setting up for a level takes time for each plain rule, so a game with many solves fewer levels.
RULES_TIMES_LEVELS = 20_000
USUAL_LENGTHS, SMALL_AREA = (5, 20), 100
SOLVER_BUDGET, WINDOW, TEMPERATURE = 10_000, 3, 0.06
SMALLEST_SIDE, MOST_EXAMPLE_CELLS = 3, 100_000


class Solved(NamedTuple):
    grid: np.ndarray
    moves: int
    is_won_by_walking: bool


def fitting_levels(script: Script, levels: Sequence[Drawn]) -> list[Drawn]:
    """As many of them, in order, as have at most MAX_TILES tiles between them."""
    tiles: set[object] = set()
    fitting = []
    for level in levels:
        if len(together := tiles | symbols_in(script, [level]).keys()) <= MAX_TILES:
            tiles = together
            fitting.append(level)
    return fitting


def game_table(script: Script, saved: SavedText, levels: Sequence[Drawn], learns: bool = True) -> Table:
    """All but its name. `levels` must be `fitting_levels`. Unless it `learns` from them, it can only measure."""
    if not script.levels:
        raise InputError("the game has no levels. Draw one at least, to show which tiles a level has.")
    if not levels:
        raise InputError(f"each of its levels has more than {MAX_TILES} different tiles, which is the limit.")
    tiles = Tileset(script, levels)
    if len(tiles.contents) < 2:
        raise InputError("a level needs two different tiles at least, and LEGEND has a symbol for only one.")
    solved = _solve_some(tiles) if learns and script.can_be_won else []
    usual = [level.grid for level in solved] or tiles.grids
    height, width = _usual_shape(usual)
    lengths = [level.moves for level in solved] or USUAL_LENGTHS
    walking: Table = {"name": WALKING, "kind": WALKING}
    if not (solved and all(level.is_won_by_walking for level in solved)):
        walking["target"] = 0
    length: Table = {"name": LENGTH, "kind": "fewest-moves", "playable": "solved"}
    length |= {"target": [max(2, min(lengths)), "unlimited"], "control_range": [max(2, min(lengths)), max(3, *lengths)]}
    key = {"text": saved.text, "encoding": codecs.lookup(saved.encoding).name}

    return {
        "description": script.options.get("title", "A PuzzleScript game"),
        "width": width,
        "height": height,
        "solver_budget": SOLVER_BUDGET,
        "search_temperature": TEMPERATURE,
        "window": WINDOW,
        "controls": [LENGTH],
        "tiles": tiles.tables(),
        "blank": tiles.blank,
        "examples": _examples(tiles) if learns else [],
        "puzzlescript": key | {"symbols": dict(zip(tiles.names, tiles.symbols, strict=True))},
        "metrics": [*_counts(tiles, usual, width * height, are_solved=bool(solved)), walking, length],
    }


def _usual_shape(grids: Sequence[np.ndarray]) -> tuple[int, ...]:
    """That of the middle one by area. Small levels have no room for long solutions, so then a larger one's."""
    grids = sorted(grids, key=np.size)
    return grids[max(len(grids) // 2, sum(grid.size <= SMALL_AREA for grid in grids) - 1)].shape


def _solve_some(tiles: Tileset) -> list[Solved]:
    count = min(MOST_SOLVED, max(3, RULES_TIMES_LEVELS // max(1, len(tiles.script.rules))))
    solved = []
    for grid in tiles.grids[:count]:
        size = grid.shape[1], grid.shape[0]
        solver, walker = (
            ScriptSolver(tiles.script, tiles.contents, size, mode, STATES) for mode in ("shortest", "walking")
        )
        solver.solve(grid)
        if solver.solution:
            walker.solve(grid)
            solved.append(Solved(grid, len(solver.solution), walker.is_won))
    return solved


def _examples(tiles: Tileset) -> list[list[str]]:
    grids = [grid for grid in tiles.grids if min(grid.shape) >= SMALLEST_SIDE][:MAX_EXAMPLES]
    count = max(1, int(np.searchsorted(np.cumsum([grid.size for grid in grids]), MOST_EXAMPLE_CELLS)))
    return [rows_from_grid(_walled_up(tiles, grid), tiles.characters) for grid in grids[:count]]


def _walled_up(tiles: Tileset, grid: np.ndarray) -> np.ndarray:
    """With wall in place of each bare area that no walk leads to from an entity.

    Authors often draw the outside with the floor's symbol. A style could not tell them apart, so its rooms would leak.
    """
    is_wall = np.isin(grid, tiles.walls)
    in_play = reached(~is_wall, cells_of(~np.array(tiles.is_terrain)[grid]))
    if not (is_wall.any() and in_play.any()):
        return grid
    backgrounds = set(tiles.script.cast.meanings["background"].objects)
    is_bare = np.array([held <= backgrounds for held in tiles.contents])[grid]
    return np.where(is_bare & ~in_play, np.bincount(grid[is_wall]).argmax(), grid)


def _counts(tiles: Tileset, usual: Sequence[np.ndarray], area: int, are_solved: bool) -> list[Table]:
    """How many of each entity the levels have, or fewer if those are too hard to solve.

    What a win condition names must be there, if any level has it.
    """
    needed = _needed_objects(tiles.script)
    others = {name: objects for name, objects in _entity_objects(tiles).items() if name not in needed}
    metrics: list[Table] = []
    counts_by_tiles: dict[tuple[int, ...], list[int]] = {}
    for name, objects in (needed | others).items():
        holding = tuple(tiles.holding(objects))
        if not holding or holding in counts_by_tiles or len(metrics) == MOST_COUNTS:
            continue
        counts_by_tiles[holding] = counts = [int(np.isin(grid, holding).sum()) for grid in usual]
        least, most = min(counts) if are_solved else 0, max(counts)
        if name in needed and most:
            least = max(least, 1)
        metric: Table = {
            "name": plain_name([name], [LENGTH, WALKING, *(metric["name"] for metric in metrics)], "count"),
            "kind": "count",
            "tiles": [tiles.names[tile] for tile in holding],
            "target": least if least == most else [least, f"max({most}, {most} * area / {area})"],
        }
        metrics.append(metric | {"weight": PLAYER_WEIGHT} if name == "player" else metric)
    for pair in _matched_pairs(tiles, counts_by_tiles):
        subjects, places = ([tiles.names[tile] for tile in side] for side in pair)
        name = plain_name(["unmatched"], [metric["name"] for metric in metrics], "")
        metrics.append({"name": name, "kind": "difference", "tiles": subjects, "versus": places, "target": 0})
    return metrics


def _needed_objects(script: Script) -> dict[str, tuple[int, ...]]:
    """The player and what the win conditions name, by those names."""
    needed = {"player": script.cast.meanings["player"].objects}
    for win in script.wins:
        # As in `all A on B`.
        names = win.line.text.lower().split()[1::2]
        needed |= {name: side.objects for name, side in zip(names, (win.subject, win.on), strict=False) if side}
    return needed


def _entity_objects(tiles: Tileset) -> dict[str, tuple[int, ...]]:
    """Each object of a tile that is no terrain, by its name. Backgrounds are left out."""
    cast = tiles.script.cast
    objects = [one for tile, held in enumerate(tiles.contents) if not tiles.is_terrain[tile] for one in sorted(held)]
    return {cast.objects[one].name: (one,) for one in objects if one not in cast.meanings["background"].objects}


def _matched_pairs(
    tiles: Tileset, counts_by_tiles: Mapping[tuple[int, ...], list[int]]
) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    """The tiles of A and of B for each `all A on B` whose two counts agree in every level, but vary between levels."""
    for win in tiles.script.wins:
        if win.quantifier == "all" and win.on:
            subjects, places = tuple(tiles.holding(win.subject.objects)), tuple(tiles.holding(win.on.objects))
            counts = counts_by_tiles.get(subjects, [])
            if subjects != places and len(set(counts)) > 1 and counts == counts_by_tiles.get(places):
                yield subjects, places
