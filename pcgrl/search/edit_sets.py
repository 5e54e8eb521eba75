"""Listing a game's swaps and stamps as an `EditSet`."""

from collections.abc import Sequence

import numpy as np

from pcgrl.games.game_file import Stamp
from pcgrl.metrics.formula import place_range
from pcgrl.search.edits import BRUSH_CELLS, EditSet
from pcgrl.search.problem import Problem


def edit_set(problem: Problem, swapped_tiles: Sequence[int], stamps: Sequence[Stamp], casts: bool = False) -> EditSet:
    """With `casts`, each tile can also be painted as a 3x3 block."""
    game, brushes = problem.game, []
    for stamp in stamps:
        cells = [
            (x, y, game.characters.index(character))
            for y, row in enumerate(stamp.rows)
            for x, character in enumerate(row)
            if character != game.blank
        ]
        rows = place_range(stamp.y, problem.width, problem.height, problem.height - 1)
        brushes.append([len(cells), *rows, True, *np.ravel(cells)])
    if casts:
        for tile in range(len(game.tiles)):
            cells = [(x, y, tile) for y in (-1, 0, 1) for x in (-1, 0, 1)]
            brushes.append([len(cells), 0, problem.height - 1, False, *np.ravel(cells)])
    table = np.zeros((len(brushes), max(map(len, brushes), default=BRUSH_CELLS)), np.int64)
    for row, brush in zip(table, brushes, strict=True):
        row[: len(brush)] = brush
    return EditSet(np.array(swapped_tiles, np.int64), table)
