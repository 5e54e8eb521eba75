"""Placing pieces, enemies and loot on a finished plan."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.styled.engine import StyledEngine
from pcgrl.games.game import Game
from pcgrl.generation.goal import Goal
from pcgrl.generation.stylist import MISPLACED_THINGS, Stylist
from pcgrl.styles.style import SMALLEST_EXAMPLE
from pcgrl.styles.terrain import Terrain

# The things are placed afresh this many times before any may stand where the examples have none.
PLACINGS = 3
MOVED_THINGS = "new places for the things that the plan had"


class EntityPlacer(Stylist):
    """A `Search` that leaves the terrain of a plan as it is, and places things on its ground."""

    largest_block = 0

    def accepts(self, engine: Engine, level: int, goal: Goal) -> bool:
        return False

    def repair(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> Iterator[object]:
        """The plan's own things stay, unless the targets cannot be met so, or nothing is left to add."""
        terrain = self._style.terrain
        kinds = terrain.of(grid)
        # Without examples to show how, the search could not put the plan's art or rows together again.
        as_drawn = Terrain(self._task.game, [grid])
        movable = (
            terrain.is_entity[grid] & as_drawn.is_entity[grid] & (terrain.in_formation | ~as_drawn.in_formation)[grid]
        )
        starts = [grid, np.where(movable, terrain.tiles[kinds], grid)] if movable.any() else [grid]
        for start, attempt in product(starts, range(PLACINGS)):
            is_last, fixed = start is starts[-1], terrain.is_entity[start] | ~terrain.is_ground[kinds]
            self.engine = engine = self._begin(self._side, start, fixed, goal, (attempt, seed))
            self._choose_grounds(engine, grid, kinds)
            engine.furnish(goal.ranges)
            if not is_last and np.array_equal(engine.grids[0], grid):
                continue
            self._is_met = yield from self._aim(engine, goal, may_misplace=attempt == PLACINGS - 1)
            if self._is_met:
                self.fallbacks = () if start is grid else (MOVED_THINGS,)
                self.fallbacks += (MISPLACED_THINGS,) if engine.misplaced_things(0) else ()
                return

    def _choose_grounds(self, engine: StyledEngine, plan: np.ndarray, kinds: np.ndarray) -> None:
        """A thing stands on what it does in the examples, or else in the plan. Failing both, any ground will do."""
        style, grounds = self._style, engine.style_state.styling.grounds
        in_plan = np.bitwise_or.reduce(1 << kinds[style.terrain.is_ground[kinds]])
        for tile in range(len(grounds)):
            drawn_on = np.bitwise_or.reduce(1 << kinds[plan == tile])
            as_examples = style.grounds[tile] & in_plan
            grounds[tile] = (as_examples or drawn_on if style.tile_counts[tile] else drawn_on or as_examples) or in_plan

    def improve(self, grid: np.ndarray, pinned: np.ndarray, goal: Goal, seed: int) -> Iterator[object]:
        return super().improve(grid, self.engine.pinned[0].copy(), goal, seed)


def bare_floor(game: Game) -> list[list[str]]:
    """Examples for a `EntityPlacer` that has none. They say nothing of where things stand."""
    return [[game.legend.floor * SMALLEST_EXAMPLE] * SMALLEST_EXAMPLE]
