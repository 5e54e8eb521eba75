"""A level as a value, and its rows as an array of tile ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcgrl.errors import InputError

MAX_SIDE = 256

Cell = tuple[int, int]
"""(x, y), from the top left."""


@dataclass(frozen=True)
class Level:
    game: str
    rows: list[str]
    metrics: dict[str, int | None]
    """None where the solver ran out of budget."""
    playable: bool
    targets: dict[str, tuple[int, int]]
    seed: int | None
    path: list[Cell]
    """The cells that the solution passes through; empty without one."""
    moves: str | None = None
    """A push puzzle's solution in LURD notation, where capitals push."""

    def to_json(self) -> dict[str, Any]:
        return {
            "game": self.game,
            "level": self.rows,
            "metrics": self.metrics,
            "playable": self.playable,
            "targets": {name: list(target) for name, target in self.targets.items()},
            "seed": self.seed,
            "solution": self.moves or [list(cell) for cell in self.path] or None,
        }


def grid_from_rows(rows: Sequence[str], characters: str) -> np.ndarray:
    """Tile ids of shape (height, width). A tile's id is its place in `characters`."""
    if not isinstance(rows, list | tuple | np.ndarray) or not all(isinstance(row, str) for row in rows):
        raise InputError("A level is a list of strings, one for each row.")
    height, width = len(rows), len(rows[0]) if len(rows) else 0
    if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE):
        raise InputError(f"A level's width and height must be from 1 to {MAX_SIDE}, not {width}x{height}.")
    ids = {character: index for index, character in enumerate(characters)}
    for y, row in enumerate(rows):
        if len(row) != width:
            raise InputError(f"Row {y + 1} of the level has {len(row)} tiles, but row 1 has {width}.")
        for x, character in enumerate(row):
            if character not in ids:
                raise InputError(
                    f"Unknown tile {character!r} in row {y + 1}, column {x + 1}. The tiles are: {' '.join(characters)}"
                )
    return np.array([[ids[character] for character in row] for row in rows], dtype=np.uint8)


def rows_from_grid(grid: np.ndarray, characters: str) -> list[str]:
    return ["".join(characters[tile] for tile in row) for row in grid.tolist()]
