"""The editor of a level in a style."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.generation.attempt import Attempt
from pcgrl.generation.sketch import Sketch
from pcgrl.generators.rollout import level_seeds, start_batch
from pcgrl.runs.run import Run
from pcgrl.studio.editor import Editor
from pcgrl.studio.styles import styled_request, targets_of_style

# Short searches from the level in hand, before it is given up for a new one.
IMPROVEMENTS = 6


class StyleEditor(Editor):
    """Blanks are drawn as `generate --like` draws a level. After that, the level is only improved while that helps."""

    def __init__(self, run: Run, drawing: Sketch, seed: int, like: list[list[str]] | None) -> None:
        """Without `like`, the style is the run's own."""
        super().__init__(run, drawing, seed)
        stacked = replace(run, task=Task(run.task.settings, drawing.game))
        request = styled_request(stacked, self.task.width, self.task.height, like)
        self.usual_targets, self.notes = targets_of_style(request), request.notes
        self._agent, self._stylist = None if drawing.has_stacks else request.agent, request.new_search()
        self._stylist.prepare(mending=drawing.is_complete)
        task = request.rollout_task if self._agent else request.search_task
        self._engine, self._streams = start_batch(task, [(seed, 0)])
        self.grid = drawing.over(self._engine.grids[0])
        self._undrawn = None if drawing.is_complete else (self.grid, drawing.drawn)
        """Until the designer changes it: the start map, and the cells of it that were given."""
        self._is_policy_at_work = self._has_searched = False

    @property
    def needed_search(self) -> bool:
        return self._agent is not None and self._has_searched

    @property
    def _is_rolling_out(self) -> bool:
        return self._is_policy_at_work

    def _begin(self) -> bool:
        if self._undrawn and not np.array_equal(self._undrawn[0], self.grid):
            self._undrawn = None
        self._is_policy_at_work, self._has_searched = self._agent is not None, False
        return not self._undrawn and self._is_met()

    def _is_met(self) -> bool:
        """A level can meet a goal that leaves its solution's length open, and yet have no solution."""
        return self._distance(self.grid) == (False, 0)

    def _attempts(self) -> Iterator[Iterator[np.ndarray]]:
        stylist, (first, *seeds, last) = self._stylist, level_seeds(self.seed, IMPROVEMENTS + 2)
        pins = self._pins | self._undrawn[1] if self._undrawn else self._pins
        if self._agent:
            yield self._rollout(pins)
        if self._undrawn:
            yield self._search(stylist.repair(self.grid, pins, self._goal, first))
        for seed in seeds:
            yield self._search(stylist.improve(self.grid, self._pins, self._goal, seed))
        self.retries += 1
        yield self._search(stylist.repair(self.grid, self._pins, self._goal, last))

    def _rollout(self, pins: np.ndarray) -> Iterator[np.ndarray]:
        engine = self._engine
        engine.retarget(targets=self._goal.ranges, grids=self.grid, pinned=pins)
        for _ in Attempt(self._agent, None, engine, self._streams, [self.seed], lambda _: self._goal).steps():
            yield engine.grids[0]
        # A level of the designer's may be out of style, and need only meet its targets.
        if self._is_met() and (not self._undrawn or self._stylist.accepts(engine, 0, self._goal)):
            self._outcome, self._undrawn = "met", None

    def _search(self, work: Iterable[object]) -> Iterator[np.ndarray]:
        self._is_policy_at_work, self._has_searched = False, True
        for _ in work:
            yield self._stylist.engine.grids[0]
        self.grid, self._undrawn = self._stylist.engine.grids[0].copy(), None
        if self._stylist.has_met(self._goal) and self._is_met():
            self._outcome, self.fallbacks = "met", self._stylist.fallbacks
