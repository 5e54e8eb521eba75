"""The engine of the `blocks` representation."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from pcgrl.envs.calls import Calls, Stepper
from pcgrl.envs.engine import Engine
from pcgrl.envs.styled.blocks import settle_terrain
from pcgrl.envs.styled.steps import draw_terrain, furnish_level, step_in_style, take_up_terrain
from pcgrl.envs.styled.style_cost import measure_styles
from pcgrl.envs.styled.style_state import make_style_state
from pcgrl.envs.styled.tables import FOREIGN, FOREIGN_AT_EDGE, FOREIGN_AT_PIN, ISLANDS, MISPLACED, NO_METRIC, Prices
from pcgrl.envs.task import Task
from pcgrl.levels.cells import beside
from pcgrl.runtime.arguments import LaidOut

# In the units of the log loss.
GUARD_PRICES = Prices(mismatch=0.002, foreign=0.5, island=0.3, stray_cell=0.002, misplaced=1.0, gaps=1.0)
# Blocks heal most foreign windows, in this many draws each. A lattice that does not fit the map must be drawn again.
HEALING_DRAWS, FIRST_DRAWINGS, REDRAWINGS = 25, 16, 12
# If this many drawings each leave this share of foreign windows, more will not help.
FEWEST_DRAWINGS, HOPELESS_SHARE = 3, 0.03
HEALING_PRICES, HEALING_TEMPERATURE = Prices(foreign=1.0), 0.3


class _StyledCalls(Calls):
    style_terms: tuple[LaidOut, Prices, np.ndarray]

    @cached_property
    def stepper(self) -> Stepper:
        laid, (actions, step) = self._laid, self._step_arrays()
        arguments = (*laid.usual, laid.hints, *self.style_terms, self._levels, actions, *step)
        return Stepper(actions, step, step_in_style.bind(*arguments))


class StyledEngine(Engine):
    """Its start maps are drawn in the task's style, and so is every edit."""

    def __init__(self, task: Task, size: int, seed: int | None = None, places_formations: bool = False) -> None:
        """An agent edits one thing at a time, so only the search of `generate` `places_formations`."""
        super().__init__(task, size, seed)
        assert task.style
        self.style_state, self._terrain = (
            make_style_state(task, task.style, size, places_formations),
            task.style.terrain,
        )
        self.guard_prices = GUARD_PRICES if task.style.is_joined else GUARD_PRICES._replace(island=0.0, stray_cell=0.0)
        """An episode pays for islands only where the examples have none."""

    @cached_property
    def laid_style_state(self) -> LaidOut:
        """For `run_kernel`."""
        return LaidOut(self.style_state)

    def foreign_windows(self, level: int) -> tuple[int, int, int]:
        """How many no example has: inside the map, over its edge, and over pinned cells."""
        tallies = self.style_state.tallies[level]
        return int(tallies[FOREIGN]), int(tallies[FOREIGN_AT_EDGE]), int(tallies[FOREIGN_AT_PIN])

    def misplaced_things(self, level: int) -> int:
        return int(self.style_state.flaws[level, MISPLACED])

    def spare_islands(self, level: int) -> int:
        if not self.style_state.styling.open_kinds:
            return 0
        metric, allowed = self.style_state.styling.regions_metric, 1 + self.style_state.styling.pockets
        if metric != NO_METRIC:
            low, high = self.targets[level, metric].tolist()
            allowed = max(1, low, min(allowed, high))
        return max(0, int(self.style_state.flaws[level, ISLANDS]) - allowed)

    def draw_terrain(self, level: int, tolerated: float = 0, is_wanting: Callable[[], object] | None = None) -> None:
        """Draw all that is not pinned, with the fewest foreign windows of several tries. It measures nothing.

        A drawing that `is_wanting` is made again a few times, which costs far less than healing it.
        """
        style_state, best = self.laid_style_state, None
        self._ground_pinned_things(level)
        for drawn in range(1, FIRST_DRAWINGS + 1):
            for _ in range(REDRAWINGS):
                self.run_kernel(draw_terrain, level, style_state)
                if is_wanting is None or not is_wanting():
                    break
            if foreign := sum(self.foreign_windows(level)):
                draws = min(self.task.area, HEALING_DRAWS * foreign)
                self.run_kernel(settle_terrain, level, style_state, HEALING_PRICES, HEALING_TEMPERATURE, draws, True)
            inside, at_edge, at_pins = self.foreign_windows(level)
            if inside + at_edge <= tolerated:
                return
            if best is None or (inside, at_edge + at_pins) < best[0]:
                best = (inside, at_edge + at_pins), self.grids[level].copy()
            if drawn >= FEWEST_DRAWINGS and best[0][0] > HOPELESS_SHARE * self.task.area:
                break
        assert best
        self._state.grids[level] = best[1]
        self.run_kernel(take_up_terrain, level, style_state)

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
        for level in calls.which.tolist():
            self.draw_terrain(level)
            self.run_kernel(furnish_level, level, self.laid_style_state)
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
        self._infer_ground(which)
        self.measure_style(which)

    def furnish(self, targets: Mapping[str, Any]) -> None:
        """Add things to every level, and measure it. Unlike `retarget`, this knows the ground under each."""
        for level in range(self.size):
            self.run_kernel(furnish_level, level, self.laid_style_state)
        super().retarget(targets=targets)

    def terrain_of(self, level: int) -> np.ndarray:
        """The kind of each cell, with the ground that each thing was put on."""
        return np.log2(self.style_state.choices[level, 1:-1, 1:-1]).astype(int)

    def _infer_ground(self, which: np.ndarray | None) -> None:
        for level in self._levels(which).tolist():
            self.style_state.choices[level, 1:-1, 1:-1] = 1 << self._terrain.of(self.grids[level])

    def _ground_pinned_things(self, level: int) -> None:
        """Each stands on the ground that is pinned beside it, or else on some that it has in the examples."""
        terrain, grid, pinned = self._terrain, self.grids[level], self.pinned[level]
        things = terrain.is_entity[grid]
        if (things & pinned).any():
            shown = 1 << terrain.of(np.where(pinned, grid, terrain.floor))
            grounds = self.style_state.styling.grounds[grid]
            is_shown = beside(pinned & ~things & terrain.is_ground[terrain.kinds[grid]]) | (grounds & shown > 0)
            lowest_ground = grounds & -grounds
            np.copyto(
                self.style_state.choices[level, 1:-1, 1:-1], np.where(is_shown, shown, lowest_ground), where=things
            )

    def restore(self, saved: Mapping[str, np.ndarray]) -> None:
        super().restore(saved)
        self._infer_ground(None)
        self.measure_style(None)

    def bind(self, which: np.ndarray) -> Calls:
        calls = _StyledCalls(self._laid, self._levels(which), self.observation_space, self._action_shape)
        calls.style_terms = self.laid_style_state, self.guard_prices, np.array(self.task.editing.redrawn_sides)
        return calls

    def action_masks(self, which: np.ndarray | None = None) -> np.ndarray:
        """A redraw is random, so only a tile on itself is sure to be wasted."""
        which = self._levels(which)
        masks = np.ones((len(which), self.task.action_count), bool)
        masks[np.arange(len(which)), 1 + self.grids[which, self.cursors[which, 1], self.cursors[which, 0]]] = False
        return masks

    def measure_style(self, which: np.ndarray | None) -> None:
        """Work out the flaws of style afresh."""
        measure_styles(self._laid.meter, self._laid.state, self.laid_style_state, self._levels(which))
