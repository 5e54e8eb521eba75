"""A partly drawn level."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcgrl.games.game import Game
from pcgrl.levels.cells import cells_of
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.tables import BLANK


class Change(NamedTuple):
    x: int
    y: int
    old: str
    new: str


class Sketch:
    def __init__(
        self, rows: Sequence[str], game: Game, file: Path | None = None, border: int = 0, keeps_cells: bool = False
    ) -> None:
        """`border` is 1 if the file has an outer wall, which `rows` lacks. `keeps_cells` is as in `Format`."""
        self.file, self.border, self.keeps_cells = file, border, keeps_cells
        stacked = game.with_stacks()
        tiles = grid_from_rows(rows, stacked.characters + game.legend.blank).astype(np.int64)
        self.tiles = np.where(tiles == len(stacked.tiles), BLANK, tiles)
        self.drawn = self.tiles != BLANK
        self.is_complete = bool(self.drawn.all())
        self.has_stacks = bool(self.tiles.max() >= len(game.tiles))
        self.game, self._tile_names = stacked if self.has_stacks else game, stacked.tile_names

    def only(self, kept: np.ndarray) -> "Sketch":
        """With blanks for all but these cells."""
        other = copy(self)
        other.drawn = self.drawn & kept
        other.tiles, other.is_complete = np.where(other.drawn, self.tiles, BLANK), bool(other.drawn.all())
        return other

    def over(self, grids: np.ndarray) -> np.ndarray:
        return np.where(self.drawn, self.tiles, grids).astype(np.uint8)

    def holding(self, names: Sequence[str]) -> np.ndarray:
        """A mask of the cells drawn with these tiles. Stacks may be named even if none is drawn."""
        return np.isin(self.tiles, [self._tile_names.index(name) for name in names])

    def differs_from(self, grid: np.ndarray) -> np.ndarray:
        return self.drawn & (grid != self.tiles)

    def changes_in(self, grid: np.ndarray) -> list[Change]:
        characters, cells = self.game.characters, cells_of(self.differs_from(grid))
        return [Change(x, y, characters[self.tiles[y, x]], characters[grid[y, x]]) for x, y in cells]
