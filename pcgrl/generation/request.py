"""What was asked for, worked out against a generator: the targets to meet, and the tasks that pursue them."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pcgrl.envs.engine import refuse_simulator
from pcgrl.envs.measurement import describe_level
from pcgrl.envs.task import MAX_WIDE_LOOKAHEAD_CELLS, Task
from pcgrl.errors import InputError
from pcgrl.generation.enlargement import LARGEST_WHOLE_MAP, window_for
from pcgrl.generation.faults import faults_of
from pcgrl.generation.feasibility import refuse_impossible_sketch, refuse_impossible_targets
from pcgrl.generation.generator_choice import game_for, is_for_setter
from pcgrl.generation.goal import Goal
from pcgrl.generation.repair import repair_task
from pcgrl.generation.sketch import Sketch
from pcgrl.generators.protocol import Generator
from pcgrl.metrics.limits import Impossible
from pcgrl.metrics.targets import Target, parse_targets
from pcgrl.runs.run import Run

log = logging.getLogger("pcgrl")


class Request:
    """The checked terms of one `generate`. Raises InputError if no level can meet them."""

    def __init__(
        self,
        run: Run,
        targets: Mapping[str, Any] | Sequence[str] | None,
        width: int | None,
        height: int | None,
        sketch: Sketch | None,
        may_change_sketch: bool,
    ) -> None:
        refuse_simulator(run.task.game)
        self.sketch, self.may_change_sketch = sketch, may_change_sketch
        given: dict[str, Any] = {}
        if sketch:
            rows, columns = sketch.tiles.shape
            if (width or columns, height or rows) != (columns, rows):
                raise InputError(f"The sketch is {columns}x{rows}, and sets the size. Leave out --width and --height.")
            width, height, given = columns, rows, {"start_maps": None, "pinned": None}
        size = {name: side for name, side in (("width", width), ("height", height)) if side is not None}
        overrides = parse_targets(targets or {})
        asked = run.settings.targets | overrides
        self.game = game = game_for(run, asked, sketch)
        plain = {"rules": "exact", "controls": [], "range_share": 0, "fixed_share": 0, "pin_share": 0}
        plain |= {"vary_shape": False, "observation": "tiles"}
        # A drawing is judged as `check` judges it.
        task = Task(run.task.changed(targets=asked, **plain, **size, **given).settings, game, is_judge=bool(sketch))
        if held := [name for name in run.settings.targets if name not in overrides]:
            log.info("The run's own target holds for %s, unless --target gives another.", " and ".join(held))

        self.asked, self.area = set(asked), task.area
        self.required: dict[str, Target] = {}
        """The targets that every level must meet. Those that count from a level's start map are in `from_start`."""
        self.from_start = [metric.name for metric in game.metrics if metric.from_start and metric.name not in asked]
        for metric, target, weight in zip(game.metrics, task.fixed_targets, task.weights, strict=True):
            # "As long as possible" is a direction, which no level need meet.
            has_fixed = metric.target not in (None, "top") and weight > 0 and not metric.from_start
            if metric.name in asked or (has_fixed and metric.name not in task.lifted):
                self.required[metric.name] = target

        refuse_impossible_targets(task, self.required, self.asked)
        self.sketch_must_change = False
        """True if that is proved. If False, it may still turn out so."""
        if sketch:
            try:
                refuse_impossible_sketch(task, self.required, self.asked, sketch)
            except Impossible as error:
                reason = _unplayable(sketch) + str(error)
                if not may_change_sketch:
                    blank = f" It has no open cell, which {game.blank} marks." * sketch.is_complete
                    raise InputError(f"{reason}{blank} --repair lets drawn cells change.") from None
                log.info("The sketch has to change. %s", reason)
                self.sketch_must_change = True

        whole = sketch or task.start_maps is not None or task.pinned is not None
        width, height = (task.width, task.height) if whole else window_for(task, run.task.area, self.required)
        self.rollout_task = self._aiming(task.changed(width=width, height=height), run.task.controls)
        self.agent: Generator | None = None
        """None where the search works alone."""
        if can_roll_out(run, width * height, sketch) and not is_for_setter(run, game, asked):
            self.agent = run.agent
            self.rollout_task = self.rollout_task.changed(observation=run.task.settings.observation)
        self.search_task = repair_task(task, game)
        self._shared_goal = Goal(self.search_task, self.required)

    def _aiming(self, task: Task, controls: Sequence[str]) -> Task:
        """The task that the policy rolls out, with its headline target drawn as a point within the range asked for.

        Given the range itself, a policy would stop at its nearer end, and the levels would not spread over it.
        """
        held = {name: self.required[name] for name in self.required if name in self.asked or task.area < self.area}
        name = self.game.controls[-1] if self.game.controls else ""
        if name not in controls:
            return task.changed(targets=held)
        least, most = task.control_ranges[task.names.index(name)]
        low, high = self.required.get(name, (least, most))
        if max(low, least) >= min(high, most) and name in self.required:
            return task.changed(targets=held)
        held.pop(name, None)
        return task.changed(targets=held, controls=[name], control_ranges={name: (max(low, least), min(high, most))})

    def goal(self, episode_targets: np.ndarray) -> Goal:
        """Of one level. Its episode's (metrics, 2) targets supply those that count from its start map."""
        if not self.from_start:
            return self._shared_goal
        task, targets = self.search_task, {}
        for name, ceiling, (low, high) in zip(task.names, task.ceilings, episode_targets.tolist(), strict=True):
            if name in self.required or name in self.from_start:
                targets[name] = self.required.get(name, (low, max(low, min(high, ceiling))))
        return Goal(task, targets)


def _unplayable(sketch: Sketch) -> str:
    """Why a sketch with no blanks is not playable, or "". That is said before the first target that it misses."""
    faults = (
        faults_of(sketch.game, describe_level(sketch.game, sketch.over(sketch.tiles))) if sketch.is_complete else []
    )
    return f"As drawn, {' and '.join(faults)}. " if faults else ""


def can_roll_out(run: Run, area: int, sketch: Sketch | None) -> bool:
    """Whether the run's agent has a part in making such a level. Otherwise the search works alone."""
    trained = run.task
    if not run.agent.takes_actions:
        return False
    if sketch and (sketch.has_stacks or sketch.is_complete or area > LARGEST_WHOLE_MAP * trained.area):
        return False
    return trained.has_cursor or trained.settings.observation != "lookahead" or area <= MAX_WIDE_LOOKAHEAD_CELLS
