"""The kernel that takes every env one step on. Each makes its move by the call of its level's board."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.grid.rng import between
from pcgrl.play.status import PLAYING, WON
from pcgrl.play_envs.machines.machine import START
from pcgrl.runtime.bound_calls import call_for_int
from pcgrl.runtime.jit import entry_point, kernel

# More than moves and START: begin a level that is drawn from the pool; leave the env as it is.
DRAW, LEAVE = START - 1, START - 2
# Unless it is given, the limit on steps leaves room for some mistakes in any level.
STEPS_PER_MOVE, LEAST_LIMIT, LIMIT_IF_UNKNOWN = 4, 100, 1000
NOT_SOLVED_YET, UNKNOWN_MOVES = -2, -1


class LevelPool(NamedTuple):
    """The levels that episodes are drawn from. It is empty where they are generated."""

    grids: np.ndarray
    """(levels, rows, columns), with each level at the top left."""
    sizes: np.ndarray
    """(levels, 2): the width and the height."""
    fewest_moves: np.ndarray
    """NOT_SOLVED_YET until a level is first played, since a collection may be large."""

    @classmethod
    def of(cls, grids: Sequence[np.ndarray], width: int, height: int) -> "LevelPool":
        padded = np.zeros((len(grids), height, width), np.uint8)
        for number, grid in enumerate(grids):
            padded[number, : grid.shape[0], : grid.shape[1]] = grid
        sizes = np.array([grid.shape[::-1] for grid in grids], np.int64).reshape(-1, 2)
        return cls(padded, sizes, np.full(len(grids), NOT_SOLVED_YET, np.int64))

    def __deepcopy__(self, _memo: object) -> "LevelPool":
        """Copies of an env share it, since all that they write is what the solver would give each."""
        return self


class PlayTable(NamedTuple):
    """Each array has a row for each env."""

    moves: np.ndarray
    streams: np.ndarray
    grids: np.ndarray
    """The level as it started, at the top left."""
    sizes: np.ndarray
    level_ids: np.ndarray
    fewest_moves: np.ndarray
    steps: np.ndarray
    statuses: np.ndarray
    rewards: np.ndarray
    truncated: np.ndarray
    planes: np.ndarray
    """The observations."""
    max_steps: int
    """0 for a limit that follows the level."""
    step_cap: int
    """No limit is above this."""


@kernel
def _draw_level(table: PlayTable, pool: LevelPool, env: int) -> None:
    number = table.level_ids[env] = between(table.streams, env, 0, len(pool.grids) - 1)
    table.sizes[env, 0], table.sizes[env, 1] = pool.sizes[number, 0], pool.sizes[number, 1]
    table.fewest_moves[env] = pool.fewest_moves[number]
    for y in range(pool.grids.shape[1]):
        for x in range(pool.grids.shape[2]):
            table.grids[env, y, x] = pool.grids[number, y, x]


@entry_point
def advance(table: PlayTable, pool: LevelPool, calls: np.ndarray) -> None:
    """`calls[width, height]` is the address of that board's `play`. A move after the end of a game does nothing."""
    for env in range(len(table.moves)):
        move, table.rewards[env] = table.moves[env], 0
        if move == LEAVE or (move >= 0 and table.statuses[env] != PLAYING):
            continue
        if move == DRAW:
            _draw_level(table, pool, env)
        status = call_for_int(calls[table.sizes[env, 0], table.sizes[env, 1]], (env, max(move, START)))
        table.statuses[env], table.rewards[env] = status, status == WON
        table.steps[env], fewest = 0 if move < 0 else table.steps[env] + 1, table.fewest_moves[env]
        limit = table.max_steps or (LIMIT_IF_UNKNOWN if fewest < 0 else max(LEAST_LIMIT, STEPS_PER_MOVE * fewest))
        table.truncated[env] = status == PLAYING and table.steps[env] >= min(limit, table.step_cap)
