"""Keeping the levels of one request apart."""

import hashlib
import math
from collections.abc import Sequence
from numbers import Real

import numpy as np

from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.levels.cells import Cell
from pcgrl.levels.large_tiles import spread_large_tiles
from pcgrl.levels.level import Legend
from pcgrl.styles.terrain import turns_and_mirrors


class Variety:
    """Raises InputError if `count` levels cannot be this far apart with so few cells free to differ.

    With `outlines`, no level is a turn or mirror image of another, and nor is its solution. That set holds the shapes
    so far, and levels of several sizes may share it.
    """

    def __init__(
        self, min_distance: float, count: int, area: int, fixed_cells: int, game: Game, outlines: set[bytes] | None
    ) -> None:
        tiles, self._legend, free_cells = len(game.tiles), game.legend, area - fixed_cells
        is_number = isinstance(min_distance, Real) and 0 <= min_distance < math.inf
        if not (is_number and (min_distance < 1 or min_distance % 1 == 0)):
            raise InputError(f"--min-distance is a whole number of cells, or a share below 1, not {min_distance!r}.")
        self.distance = max(1, math.ceil(min_distance * area - 1e-9) if min_distance < 1 else int(min_distance))
        # Singleton's bound on the size of a code.
        most = tiles ** min(64, max(0, free_cells - self.distance + 1))
        # Plotkin's: over all pairs, a cell differs most often when its tiles are equally common.
        if (excess := tiles * self.distance - (tiles - 1) * free_cells) > 0:
            most = min(most, tiles * self.distance // excess)
        if count > most:
            raise InputError(
                f"Of levels with {free_cells} cells to fill, at most {most:,} can differ from each other in "
                f"{self.distance} or more, and {count:,} were asked for."
            )
        self._digests, self.compares_shapes = set[bytes](), outlines is not None
        self._outlines = set[bytes]() if outlines is None else outlines
        self._grids = np.zeros((count if self.distance > 1 else 0, area), np.uint8)

    def admits(self, grid: np.ndarray) -> bool:
        if self.distance == 1:
            return _digest(grid) not in self._digests
        return bool(((self._grids[: len(self._digests)] != grid.ravel()).sum(axis=1) >= self.distance).all())

    def is_distinct(self, grid: np.ndarray, path: Sequence[Cell]) -> bool:
        """`path` is that of its solution."""
        return not self.compares_shapes or self._outlines.isdisjoint(self._outlines_of(grid, path))

    def add(self, grid: np.ndarray, path: Sequence[Cell]) -> None:
        if self.compares_shapes:
            self._outlines.update(self._outlines_of(grid, path))
        if self.distance > 1:
            self._grids[len(self._digests)] = grid.ravel()
        self._digests.add(_digest(grid))

    def _outlines_of(self, grid: np.ndarray, path: Sequence[Cell]) -> list[bytes]:
        return _outlines(grid, self._legend, path)


def outline_of(grid: np.ndarray, legend: Legend) -> bytes:
    """A digest of a level, which no turn or mirror image changes."""
    images = turns_and_mirrors(spread_large_tiles(grid, legend))
    return min(_digest(image) + image.shape[0].to_bytes(2) for image in images)


def _outlines(grid: np.ndarray, legend: Legend, path: Sequence[Cell]) -> list[bytes]:
    """Digests of the level and of its solution's steps, which no turn or mirror image changes."""
    outlines = [outline_of(grid, legend)]
    if len(path) > 1:
        steps = np.diff(path, axis=0)
        signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
        outlines.append(min(_digest(each * sign) for each in (steps, steps[:, ::-1]) for sign in signs))
    return outlines


def _digest(grid: np.ndarray) -> bytes:
    return hashlib.blake2b(grid.tobytes(), digest_size=16).digest()
