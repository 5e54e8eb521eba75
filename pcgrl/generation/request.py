"""What was asked for, worked out against a generator: the targets to meet, and the tasks that pursue them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pcgrl.envs.engine import refuse_simulator
from pcgrl.envs.measurement import describe_level
from pcgrl.envs.styled.example_targets import (
    ExampleTargets,
    refuse_missing_terrain,
    refuse_unformable_counts,
    refuse_unfurnishable,
)
from pcgrl.envs.task import MAX_WIDE_LOOKAHEAD_CELLS, Task
from pcgrl.errors import InputError
from pcgrl.generation.enlargement import LARGEST_WHOLE_MAP, window_for
from pcgrl.generation.entity_placer import EntityPlacer, bare_floor
from pcgrl.generation.faults import faults_of
from pcgrl.generation.feasibility import refuse_impossible_sketch, refuse_impossible_targets
from pcgrl.generation.generator_choice import game_for, is_for_setter
from pcgrl.generation.goal import Goal
from pcgrl.generation.preferences import Preference
from pcgrl.generation.repair import Repairer, Search, repair_task
from pcgrl.generation.sketch import Sketch
from pcgrl.generation.stylist import Stylist
from pcgrl.generators.protocol import Generator
from pcgrl.metrics.limits import Impossible
from pcgrl.metrics.targets import UNLIMITED, Target, parse_targets
from pcgrl.runs.run import Run
from pcgrl.styles.style import style_of
from pcgrl.styles.terrain import Terrain


class GenerateOptions(NamedTuple):
    """What a request asks beside its targets."""

    width: int | None = None
    height: int | None = None
    sketch: Sketch | None = None
    may_change_sketch: bool = False
    furnishes: bool = False
    """The sketch is a finished plan, of which only the things may change."""
    like: list[list[str]] | None = None
    """The examples of a style, in place of any that the run has."""
    preferences: Sequence[Preference] = ()
    banned: str = ""
    """The characters of the tiles that the destination cannot write, which no level may have."""


class Request:
    """The checked terms of one `generate`, or of one step of its ramp. Raises InputError if no level can meet them."""

    def __init__(self, run: Run, targets: Mapping[str, Any] | Sequence[str] | None, options: GenerateOptions) -> None:
        refuse_simulator(run.task.game)
        self.sketch = sketch = options.sketch
        self.may_change_sketch, self.furnishes = options.may_change_sketch, options.furnishes
        self.preferences, self.notes = list(options.preferences), list[str]()
        """`notes` is what the user should be told before any work."""
        overrides = parse_targets(targets or {})
        asked = run.settings.targets | overrides
        if held := [name for name in run.settings.targets if name not in overrides]:
            self.notes.append(f"The run's own target holds for {' and '.join(held)}, unless --target gives another.")
        self.game = game_for(run, {*asked, *(wish.name for wish in options.preferences)}, sketch)
        like = options.like or run.task.settings.like
        self.style = style_of(self.game, like) if like else None
        task = self._judged_task(run, asked, options)
        if opened := _opened_for(self.preferences, task, asked):
            task = self._judged_task(run, asked := asked | opened, options)

        self.asked, self.area = set(asked), task.area
        self.required = _required(task, self.asked)
        """The targets that every level must meet. Those that count from a level's start map are in `from_start`."""
        self.from_start = [one.name for one in self.game.metrics if one.from_start and one.name not in asked]
        self._follow_examples(task)
        refuse_impossible_targets(task, self.required, self.asked)
        self.sketch_must_change = False
        """True if that is proved. If False, it may still turn out so."""
        self.free_cells = task.area
        if sketch:
            self._check_sketch(task, sketch)

        whole = sketch or self.style or task.start_maps is not None or task.pinned is not None
        width, height = (task.width, task.height) if whole else window_for(task, run.task.area, self.required)
        self.rollout_task = self._aiming(task.changed(width=width, height=height), run.task.controls)
        self.agent: Generator | None = None
        """None where the search works alone."""
        fits_style = not sketch and run.task.style if self.style else not self.furnishes
        if fits_style and can_roll_out(run, width * height, sketch) and not is_for_setter(run, self.game, asked):
            style = {"like": self.style.rows, "window": run.task.settings.window} if self.style else {}
            self.agent = run.agent
            self.rollout_task = self.rollout_task.changed(observation=run.task.settings.observation, **style)
        self.plain_task = repair_task(task, self.game)
        """Without the style: for measuring."""
        examples = self.style.rows if self.style else bare_floor(self.game) if self.furnishes else None
        # Other examples than the run's have their own windows, unless its policy edits them.
        window = run.task.settings.window if self.agent or not options.like else None
        self.search_task = repair_task(task, self.game, examples, window)
        self._shared_goal = Goal(self.plain_task, self.required)

    def new_search(self) -> Search:
        """Each thread needs its own."""
        if self.furnishes:
            return EntityPlacer(self.search_task, draws_afresh=False)
        if self.style:
            own = {name: target for name, target in self.required.items() if name not in self.asked}
            least_goal = None if self.sketch else Goal(self.plain_task, own)
            return Stylist(self.search_task, self.agent is None, least_goal)
        return Repairer(self.search_task.changed(width=self.rollout_task.width, height=self.rollout_task.height))

    def _judged_task(self, run: Run, asked: Mapping[str, Target], options: GenerateOptions) -> Task:
        """The run's task at the size and with the targets asked for, with no style and nothing left to chance."""
        width, height, sketch, given = options.width, options.height, options.sketch, dict[str, Any]()
        if sketch:
            rows, columns = sketch.tiles.shape
            if (width or columns, height or rows) != (columns, rows):
                raise InputError(f"The sketch is {columns}x{rows}, and sets the size. Leave out --width and --height.")
            width, height, given = columns, rows, {"start_maps": None, "pinned": None}
        elif self.style and options.like and not (run.task.style and run.is_trained):
            usual = self.style.size
            width, height = usual[0] if width is None else width, usual[1] if height is None else height
        size = {name: side for name, side in (("width", width), ("height", height)) if side is not None}
        plain = {"rules": "exact", "controls": [], "range_share": 0, "fixed_share": 0, "pin_share": 0}
        plain |= {"vary_shape": False, "observation": "tiles"}
        if self.style:
            plain |= {"like": None, "window": None, "representation": "narrow"}
        # A drawing is judged as `check` judges it.
        settings = run.task.changed(targets=asked, **plain, **size, **given).settings
        return Task(settings, self.game, is_judge=bool(sketch), banned=options.banned)

    def _follow_examples(self, task: Task) -> None:
        """A built-in game's own targets give way to a style, and to a plan that is kept."""
        plan = self.sketch.over(self.sketch.tiles) if self.sketch and self.furnishes else None
        if plan is None and not self.style:
            return
        grids = [plan] if plan is not None else self.style.grids if self.style else []
        terrain = self.style.terrain if self.style else Terrain(self.game)
        examples = ExampleTargets(task, grids, terrain.is_entity)
        whose = "The examples miss" if plan is None else "The plan misses"
        if wider := examples.widened(self.required, self.asked):
            self.required |= wider
            ranges = ", ".join(f"{name}={task.describe_target(name, target)}" for name, target in wider.items())
            self.notes.append(f"{whose} some of the game's own targets, so those are widened: {ranges}.")
        elif missed := examples.missed(self.required, self.asked):
            names = " and ".join(missed)
            self.notes.append(f"{whose} the game file's target for {names}. It holds, unless --target gives another.")
        if plan is not None:
            refuse_unfurnishable(task, terrain, plan, self.required)
        elif self.style:
            refuse_missing_terrain(task, self.style, self.required)
        if self.style and not self.sketch:
            refuse_unformable_counts(task, self.style, self.required)
        # Left to chance, the key might lie beside the player.
        is_free = self.game.headline not in (*self.required, *self.from_start, *task.lifted)
        if is_free and not self.sketch and not self.preferences and (length := examples.usual_length()):
            self.preferences = [Preference(self.game.headline, 1, length)]

    def _check_sketch(self, task: Task, sketch: Sketch) -> None:
        if self.furnishes:
            terrain = self.style.terrain if self.style else Terrain(self.game)
            sketch = sketch.only(~terrain.is_ground[terrain.kinds[sketch.tiles]])
        if not self.may_change_sketch:
            self.free_cells -= int(sketch.drawn.sum())
        try:
            refuse_impossible_sketch(task, self.required, self.asked, sketch)
        except Impossible as error:
            if self.furnishes:
                raise InputError(error.worded("the plan", "floor")) from None
            reason = _shortcomings(task, sketch, self.required, error.advice) if sketch.is_complete else str(error)
            if not self.may_change_sketch:
                blank = f" It has no open cell, which {self.game.blank} marks." * sketch.is_complete
                furnish = ", and --furnish only places things on its floor" * sketch.is_complete
                raise InputError(f"{reason}{blank} --repair lets drawn cells change{furnish}.") from None
            self.notes.append(f"The sketch has to change. {reason}")
            self.sketch_must_change = True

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
        task, targets = self.plain_task, {}
        for name, ceiling, (low, high) in zip(task.names, task.ceilings, episode_targets.tolist(), strict=True):
            if name in self.required or name in self.from_start:
                targets[name] = self.required.get(name, (low, max(low, min(high, ceiling))))
        return Goal(task, targets)


def _required(task: Task, asked: Collection[str]) -> dict[str, Target]:
    required = {}
    for metric, target, weight in zip(task.game.metrics, task.fixed_targets, task.weights, strict=True):
        # "As long as possible" is a direction, which no level need meet.
        has_fixed = metric.target not in (None, "top") and weight > 0 and not metric.from_start
        if metric.name in asked or (has_fixed and metric.name not in task.lifted):
            required[metric.name] = target
    return required


def _opened_for(preferences: Sequence[Preference], task: Task, asked: Mapping[str, Target]) -> dict[str, Target]:
    """Open targets for the preferred metrics that would otherwise have no room to move, or not be measured."""
    opened, required = {}, _required(task, asked)
    for wish in preferences:
        task.game.check_metric_name(wish.name)
        low, high = required.get(wish.name, (0, 0))
        if low == high and wish.name in asked:
            flag = "--maximize" if wish.sign > 0 else "--minimize"
            raise InputError(f"{wish.name} has one value as its target, which leaves {flag} nothing to choose.")
        if low == high:
            opened[wish.name] = 0, UNLIMITED
    return opened


def _shortcomings(task: Task, sketch: Sketch, required: Mapping[str, Target], advice: str) -> str:
    """Of a sketch with no blanks: why it is not playable, or else the targets that it misses."""
    level = describe_level(sketch.game, sketch.over(sketch.tiles))
    if faults := faults_of(sketch.game, level):
        return f"As drawn, it is not playable: {'; '.join(faults)}."
    misses = [
        f"{name} is {'unknown' if value is None else value}, not {task.describe_target(name, target)}"
        for name, target in required.items()
        if (value := level.metrics[name]) is None or not target[0] <= value <= target[1]
    ]
    return f"As drawn, it is playable but off target: {'; '.join(misses)}.{advice}"


def can_roll_out(run: Run, area: int, sketch: Sketch | None) -> bool:
    """Whether the run's agent has a part in making such a level. Otherwise the search works alone."""
    trained = run.task
    if not run.agent.takes_actions:
        return False
    if sketch and (sketch.has_stacks or sketch.is_complete or area > LARGEST_WHOLE_MAP * trained.area):
        return False
    return trained.has_cursor or trained.settings.observation != "lookahead" or area <= MAX_WIDE_LOOKAHEAD_CELLS
