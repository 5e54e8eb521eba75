"""Placing pieces, enemies and loot on a finished plan."""

from collections.abc import Iterator

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.styled.steps import furnish_level
from pcgrl.games.game import Game
from pcgrl.generation.goal import Goal
from pcgrl.generation.stylist import MISPLACED_THINGS, Stylist
from pcgrl.styles.style import SMALLEST_EXAMPLE


class Furnisher(Stylist):
    """A `Search` that leaves the terrain of a plan as it is, and places things on its floor."""

    largest_block = 0

    def accepts(self, engine: Engine, level: int, goal: Goal) -> bool:
        return False

    def repair(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> Iterator[object]:
        """The plan's own things stay, unless the targets cannot be met so, or nothing is left to add."""
        terrain = self._style.terrain
        own = terrain.is_thing[grid]
        for moves_own in (False, True)[: 1 + own.any()]:
            start = np.where(own & moves_own, terrain.floor, grid)
            self.engine = engine = self._begin(self._side, start, start != terrain.floor, goal, (0, seed))
            engine.run_kernel(furnish_level, 0, engine.laid_easel)
            engine.retarget(targets=goal.ranges)
            if own.any() and not moves_own and np.array_equal(engine.grids[0], grid):
                continue
            self._is_met = yield from self._aim(engine)
            if self._is_met:
                moved = ["new places for the things that the plan had"][:moves_own]
                self.fallbacks = (*moved, *[MISPLACED_THINGS][: engine.misplaced_things(0)])
                return

    def improve(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> Iterator[object]:
        return super().improve(grid, self.engine.pinned[0].copy(), goal, seed)


def bare_floor(game: Game) -> list[list[str]]:
    """Examples for a `Furnisher` that has none. They say nothing of where things stand."""
    return [[game.legend.floor * SMALLEST_EXAMPLE] * SMALLEST_EXAMPLE]
