"""What is wrong with a set of levels: those that are broken, already won, repeats, or out of order."""

from collections.abc import Sequence

import numpy as np

from pcgrl.games.game import Game
from pcgrl.generation.faults import OUT_OF_BUDGET
from pcgrl.generation.variety import outline_of
from pcgrl.levels.cells import cells_of, reached
from pcgrl.levels.level import Legend, Level, grid_from_rows, rows_from_grid

FINDINGS = BROKEN, ALREADY_WON, REPEATS, OUT_OF_ORDER = "broken", "already won", "repeats", "out of order"
UNKNOWN = "unknown"
"""In place of BROKEN, for a level that the solver could neither solve nor prove unsolvable."""


class Audit:
    """Compares each level with the earlier ones of its game. The order is by a metric, or else the game's main one."""

    def __init__(self, order: str | None) -> None:
        self._order = order
        self._firsts: dict[tuple[str, bytes], tuple[str, list[str], list[str]]] = {}
        """By game and outline: the first such level's place, and its rows with and without their padding."""
        self._latest: dict[str, tuple[str, int]] = {}
        """By game: the place and the value of the last level that counts for the order."""

    def findings(self, game: Game, level: Level, place: str, faults: Sequence[str]) -> dict[str, str]:
        """In words, by their kind. `place` names the level, and `faults` are why it is not playable."""
        found = {UNKNOWN if list(faults) == [OUT_OF_BUDGET] else BROKEN: "; ".join(faults)}
        found[ALREADY_WON] = "it starts solved" if level.moves == "" else ""
        found[REPEATS] = self._repeat(game, level.rows, place)
        # The 0 moves of a broken level say nothing of its place in the order.
        if level.playable and not found[ALREADY_WON]:
            found[OUT_OF_ORDER] = self._fall(game, level, place)
        return {kind: words for kind, words in found.items() if words}

    def _repeat(self, game: Game, rows: list[str], place: str) -> str:
        legend = game.legend
        core = _without_padding(grid_from_rows(rows, legend.characters), legend)
        core_rows = rows_from_grid(core, legend.characters)
        key = f"{game.name} {legend.tile_names}", outline_of(core, legend)
        if key not in self._firsts:
            self._firsts[key] = place, rows, core_rows
            return ""
        first_place, first_rows, first_core = self._firsts[key]
        if core_rows != first_core:
            return f"it is {first_place}, turned or mirrored"
        return f"it is the same as {first_place}" + ("" if rows == first_rows else ", but for its padding")

    def _fall(self, game: Game, level: Level, place: str) -> str:
        name = self._order or game.headline
        if (value := level.metrics[name]) is None:
            return f"{name} is unknown, and so is its place in the order" if self._order else ""
        before, self._latest[game.name] = self._latest.get(game.name), (place, value)
        return f"{name} falls to {value}, from {before[1]} in {before[0]}" if before and value < before[1] else ""


def _without_padding(grid: np.ndarray, legend: Legend) -> np.ndarray:
    """Without the wall round a level and the bare floor beyond it. A side-on level loses its empty sky."""
    floor = legend.characters.index(legend.floor)
    if legend.wall is None:
        return grid[int((grid != floor).any(axis=1).argmax()) :]
    wall = legend.characters.index(legend.wall)
    # In a game of only wall and floor, floor that is walled off is part of the level.
    if contents := cells_of((grid != wall) & (grid != floor)):
        grid = np.where(reached(grid != wall, contents), grid, wall).astype(np.uint8)
    ys, xs = np.nonzero(grid != wall)
    return grid[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1] if len(ys) else grid[:1, :1]
