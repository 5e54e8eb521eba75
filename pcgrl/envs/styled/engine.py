"""The engine of the `blocks` representation."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from pcgrl.envs.calls import Calls, Stepper
from pcgrl.envs.engine import Engine
from pcgrl.envs.styled.appraisal import appraise_levels
from pcgrl.envs.styled.blocks import settle_terrain
from pcgrl.envs.styled.easel import make_easel
from pcgrl.envs.styled.steps import draw_terrain, furnish_level, step_in_style
from pcgrl.envs.styled.tables import FOREIGN, FOREIGN_AT_EDGE, FOREIGN_AT_PIN, MISPLACED, Prices
from pcgrl.envs.task import Task
from pcgrl.grid.arguments import LaidOut

# In the units of the log loss.
GUARD_PRICES = Prices(mismatch=0.002, foreign=0.5, island=0.3, stray_cell=0.002, misplaced=1.0, gaps=1.0)
# A start map's foreign windows are redrawn for up to this many draws a cell.
HEALING_DRAWS = 0.5
HEALING_PRICES = Prices(foreign=1.0)


class StyledEngine(Engine):
    """Its start maps are drawn in the task's style, and so is every edit."""

    def __init__(self, task: Task, size: int, seed: int | None = None) -> None:
        super().__init__(task, size, seed)
        assert task.style
        self.easel = make_easel(task, task.style, size)

    @cached_property
    def laid_easel(self) -> LaidOut:
        """For `run_kernel`."""
        return LaidOut(self.easel)

    def foreign_windows(self, level: int) -> tuple[int, int, int]:
        """How many no example has: inside the map, over its edge, and over pinned cells."""
        tallies = self.easel.tallies[level]
        return int(tallies[FOREIGN]), int(tallies[FOREIGN_AT_EDGE]), int(tallies[FOREIGN_AT_PIN])

    def misplaced_things(self, level: int) -> int:
        return int(self.easel.flaws[level, MISPLACED])

    def reset(
        self,
        which: np.ndarray | None = None,
        *,
        grids: np.ndarray | None = None,
        pinned: np.ndarray | None = None,
        targets: Mapping[str, Any] | None = None,
    ) -> None:
        if grids is not None or self.task.start_maps is not None:
            return super().reset(which, grids=grids, pinned=pinned, targets=targets)
        calls, state = self._calls(which), self._state
        calls.draw_maps()
        # Random pins fall on the map that is drawn here, and not on the noise before it.
        pins, state.pinned[calls.which] = state.pinned[calls.which], False
        state.targets[calls.which] = self._draws.fixed_targets[0]
        draws = int(HEALING_DRAWS * self.task.area)
        for level in calls.which.tolist():
            self.run_kernel(draw_terrain, level, self.laid_easel)
            if sum(self.foreign_windows(level)[:2]):
                self.run_kernel(settle_terrain, level, self.laid_easel, HEALING_PRICES, 0.3, draws, True)
            self.run_kernel(furnish_level, level, self.laid_easel)
        return self.retarget(which, targets, pinned=pins if pinned is None else pinned)

    def retarget(
        self,
        which: np.ndarray | None = None,
        targets: Mapping[str, Any] | None = None,
        *,
        grids: np.ndarray | None = None,
        pinned: np.ndarray | None = None,
    ) -> None:
        super().retarget(which, targets, grids=grids, pinned=pinned)
        self._appraise(which)

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        super().restore(saved)
        self._appraise(None)

    def bind(self, which: np.ndarray) -> Calls:
        calls, laid = super().bind(which), self._laid
        actions, step = calls.step_arrays()
        terms = self.laid_easel, GUARD_PRICES, np.array(self.task.editing.redrawn_sides)
        call = step_in_style.bind(*laid.usual, laid.hints, *terms, calls.which, actions, *step)
        calls.stepper = Stepper(actions, step, call)
        return calls

    def action_masks(self, which: np.ndarray | None = None) -> np.ndarray:
        """A redraw is random, so only a tile on itself is sure to be wasted."""
        which = self._levels(which)
        masks = np.ones((len(which), self.task.action_count), bool)
        masks[np.arange(len(which)), 1 + self.grids[which, self.cursors[which, 1], self.cursors[which, 0]]] = False
        return masks

    def _appraise(self, which: np.ndarray | None) -> None:
        appraise_levels(self._laid.meter, self._laid.state, self.laid_easel, self._levels(which))
