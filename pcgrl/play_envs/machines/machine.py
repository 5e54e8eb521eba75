"""What the playing envs need of a machine."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.games.game import Game
from pcgrl.levels.cells import Cell
from pcgrl.runtime.jit import Bound

START = -1
"""In place of a move: begin the level in the env's grid."""
# A grid's cell is a tile id, plus a mark where the game has no tile for the start or for the goal.
TILE_BITS, START_MARK, GOAL_MARK = 63, 64, 128


class Board(NamedTuple):
    """A machine's memory for levels of one size."""

    play: Bound
    """`play(env, move)` makes the move, writes the env's observation, and returns the status.

    It is bound to env 0 and START.
    """
    states: np.ndarray
    """A row for each env, which is all that lasts from one move to the next."""


class Machine(ABC):
    action_names: list[str]
    plane_names: list[str]
    highest: list[int]
    """The greatest value in each plane."""
    player_plane: int | None = None
    """Where the player is no part of the map, but stands on it."""
    goal_planes: Sequence[int] = ()
    """Those that mark a place to reach which no tile shows."""
    margin = (0, 0)
    """The rows and the columns that an observation has beyond the level's."""
    needs_path = False
    """Whether a level is played between the ends of its solution, which `marked` then marks."""

    def __init__(self, game: Game) -> None:
        self.game = game

    @abstractmethod
    def board(self, width: int, height: int, grids: np.ndarray, planes: np.ndarray) -> Board:
        """`grids` is (envs, rows, columns) and `planes` (envs, rows, columns, planes). A level is at their top left."""

    def planes_of_tiles(self) -> Sequence[Collection[str]]:
        """For each tile and stack, the planes that show it."""
        stacks = self.game.stacks
        return [[name] for name in self.game.tile_names] + [[stack.top, stack.bottom] for stack in stacks]

    def looks_in(self, planes: np.ndarray) -> np.ndarray | None:
        """(rows, columns): each cell's look, in a game whose play makes cells that no tile shows."""
        return None


def marked(grid: np.ndarray, path: Sequence[Cell]) -> np.ndarray:
    grid = grid.copy()
    if len(path) > 1:
        grid[path[0][::-1]] |= START_MARK
        grid[path[-1][::-1]] |= GOAL_MARK
    return grid
