"""The plan of one evaluation: its terms, checked before any level is made, and the rollouts that they call for."""

import hashlib
import itertools
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from pcgrl.envs.episodes import Episodes
from pcgrl.envs.settings import split_names
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.eval.cost_meter import CostMeter
from pcgrl.eval.data import MAX_BINS, EvalData
from pcgrl.eval.recipe_agent import GENERATE, RecipeAgent
from pcgrl.eval.terms import Terms, kind_of
from pcgrl.generators.agent import Agent
from pcgrl.generators.annealing import Annealing
from pcgrl.generators.baselines import MAX_TRIES
from pcgrl.generators.blind import Blind
from pcgrl.generators.budget import NO_BUDGET, Budget
from pcgrl.generators.global_state import torch_threads
from pcgrl.generators.protocol import Generator
from pcgrl.generators.rollout import MAX_CELLS, level_seeds, roll_out
from pcgrl.generators.user_agent import UserAgent
from pcgrl.metrics.targets import parse_targets
from pcgrl.progress import Progress
from pcgrl.runs.run import Run

MAX_EPISODES = 1_000_000
DEFAULT_BINS, GRID_MAPS, FIXED_MAPS = 10, 10, 100
# With one trial, this share of the maps gets a second one, only to measure diversity from a shared start.
REPEATED_SHARE, REPEATED_SHARE_IN_SUITES = 0.3, 0.05
LONGEST_NAME_IN_FILES = 40

Targets = Mapping[str, Any] | Sequence[str]
log = logging.getLogger("pcgrl")


class SuiteMark(NamedTuple):
    """The suite that a plan belongs to."""

    name: str
    version: int
    changes: list[str]
    """The keywords with which the user replaced some of its terms."""


class EvalPlan(NamedTuple):
    task: Task
    """Its controls, if it has any, have their targets drawn for each level."""
    names: list[str]
    """The controls that are scored."""
    axes: list[list[int]]
    """The targets along each swept control. Empty unless they form a grid."""
    seed: int
    seeds: list[int]
    trials: int
    stem: str
    """How its files' names start."""
    budget: Budget = NO_BUDGET
    starts: np.ndarray | None = None
    """(maps, height, width): a start map for each seed, in place of a drawn one."""
    name: str | None = None
    suite: SuiteMark | None = None

    def terms(self, run: Run) -> Terms:
        generator = self._generator(run)
        limits = [self.budget.measurements, self.budget.steps if run.checkpoint == GENERATE else None]
        return Terms(
            run=run.path.resolve().name,
            checkpoint=run.checkpoint,
            frames=run.frames,
            seed=self.seed,
            settings=self.task.settings,
            game=self.task.game,
            ctrl_names=self.names,
            ctrl_targets=self.axes,
            agent=kind_of(run.checkpoint),
            name=self.name,
            without=list(run.without),
            drawn_targets=bool(self.task.controls),
            suite=self.suite.name if self.suite else None,
            suite_version=self.suite.version if self.suite else None,
            suite_changes=self.suite.changes if self.suite else [],
            tries=getattr(generator, "tries", None),
            action_shares=generator.shares.round(6).tolist() if isinstance(generator, Blind) else None,
            max_measurements=min(filter(None, limits), default=None),
        )

    def carry_out(self, run: Run, watch: Callable[[float], None]) -> EvalData:
        """`watch` is told the share that is done."""
        generator = self._generator(run)
        with torch_threads(1):
            _load_kernels(self.task, generator)
            episodes, repeats, costs = self._sweep(generator, watch)
        return EvalData(self.terms(run), episodes, repeats, float(costs["cpu_ms"].mean()), level_costs=costs)

    def _generator(self, run: Run) -> Generator:
        """A budget replaces the search's default number of tries, whether it is lower or higher."""
        if not isinstance(run.agent, Annealing):
            return run.agent
        limits = [most for most in (chosen_tries(run), self.budget.steps, self.budget.measurements) if most]
        return Annealing(min(*limits, MAX_TRIES)) if limits else run.agent

    def _sweep(
        self, generator: Generator, watch: Callable[[float], None]
    ) -> tuple[Episodes, np.ndarray, dict[str, np.ndarray]]:
        """The scored episodes, the grids that share a start, and what each scored level cost."""
        cells, maps = np.array(list(itertools.product(*self.axes)), np.int64), len(self.seeds)
        share = REPEATED_SHARE_IN_SUITES if self.suite else REPEATED_SHARE
        repeated = max(1, round(share * maps)) if self.trials == 1 else 0
        in_cell = [*itertools.product(range(maps), range(self.trials)), *((number, 1) for number in range(repeated))]
        map_numbers, trials = np.array(in_cell * len(cells)).T.tolist()
        points = np.repeat(cells, len(in_cell), axis=0)
        meter = CostMeter(np.isin(self.task.names, self.names), watch)
        flat = roll_out(
            self.task,
            generator,
            [self.seeds[number] for number in map_numbers],
            trials=trials,
            targets={name: points[:, [axis, axis]] for axis, name in enumerate(self.names[: len(self.axes)])},
            starts=None if self.starts is None else self.starts[map_numbers],
            budget=self.budget,
            watch=meter,
        )
        shape = [len(axis) for axis in self.axes] or [1]
        numbers = np.arange(len(points)).reshape(*shape, len(in_cell))
        scored = numbers[..., : maps * self.trials].reshape(*shape, maps, self.trials)
        shared = np.stack([numbers[..., :repeated], numbers[..., -repeated:]], axis=-1) if repeated else scored
        costs = {name: each[scored] for name, each in meter.level_costs(flat).items()}
        return flat.take(scored), flat.grids[shared], costs


def part_of(bar: Progress, done: int, parts: int, details: str = "") -> Callable[[float], None]:
    """A `watch` for one of several plans that share a progress bar, `done` of which came before it."""
    return lambda share: bar.update((done + share) / parts, details)


def chosen_tries(run: Run) -> int | None:
    """The search's tries, if they are not the default."""
    tries = getattr(run.agent, "tries", None)
    return None if tries == Annealing.tries else tries


def _load_kernels(task: Task, generator: Generator) -> None:
    """Take one step, so that compiling or loading the kernels is not counted as the agent's time."""
    # A recipe is made ready before its first pause.
    if not (task.game.simulator or isinstance(generator, RecipeAgent)):
        # A user's agent may learn from what it sees, so it gets no extra step.
        stand_in = Agent(lambda _, draws: np.zeros(draws.shape, np.int64))
        roll_out(task, stand_in if isinstance(generator, UserAgent) else generator, [0], budget=Budget(steps=1))


def plan_evaluation(
    run: Run,
    *,
    fix_trgs: bool = False,
    eval_controls: Sequence[str] | None = None,
    bins: int | Sequence[int] | None = None,
    maps: int | None = None,
    trials: int = 1,
    targets: Targets | None = None,
    control_ranges: Targets | None = None,
    seed: int = 0,
    width: int | None = None,
    height: int | None = None,
    max_steps: int | None = None,
    change_percentage: float | None = None,
    max_measurements: int | None = None,
    start_maps: Sequence[list[str]] | None = None,
    name: str | None = None,
) -> EvalPlan:
    """A grid of targets, or the fixed ones, on the run's own task. `start_maps` have one size, and are used in turn."""
    if start_maps:
        width, height = width or len(start_maps[0][0]), height or len(start_maps[0])
    task = run.task_for(targets, width, height)
    if fix_trgs:
        if eval_controls or bins is not None or control_ranges:
            raise InputError("--fix-trgs sweeps nothing, so it takes no --eval-controls, --bins or --control-range.")
        if not task.settings.targets and all(metric.target is None for metric in task.game.metrics):
            raise InputError(f"{task.game.name} has no fixed target. Give --target, or leave out --fix-trgs.")
        names, axes = task.controls, []
    else:
        ranges = parse_targets(control_ranges or {})
        task = task.measuring(split_names(eval_controls or []))
        names = _swept_controls(task, eval_controls)
        # The plan's task has no controls, so it is by its range that a swept metric lifts others.
        usual = zip(task.game.metrics, task.control_ranges, strict=True)
        lifting = {metric.name: span for metric, span in usual if metric.lifts and metric.name in names}
        task = task.changed(control_ranges=lifting | task.settings.control_ranges | ranges)
        if both := [metric for metric in parse_targets(targets or {}) if metric in names]:
            raise InputError(f"{both[0]} is swept, so it cannot be held at a --target. Choose other --eval-controls.")
        if unswept := [metric for metric in ranges if metric not in names]:
            raise InputError(f"{unswept[0]} has a --control-range but is not swept. Name it in --eval-controls.")
        axes = _axes(task, names, DEFAULT_BINS if bins is None else bins)
    task = task.for_scoring(controls=[])
    task, budget = held_to(task, max_steps, change_percentage, max_measurements)

    if maps is None:
        maps = len(start_maps) if start_maps else FIXED_MAPS if fix_trgs else GRID_MAPS
    check_level_count(task, int(np.prod([len(axis) for axis in axes])), maps, trials)
    starts = None
    if start_maps:
        if maps < len(start_maps):
            log.info("Using the first %d of the %d start maps, as --maps says.", maps, len(start_maps))
        task = task.changed(start_maps=start_maps[:maps])
        starts = np.resize(np.asarray(task.start_maps), (maps, task.height, task.width))

    stem = ["fixed" if fix_trgs else "-".join(names)]
    stem += [f"{task.width}x{task.height}"] * ((task.width, task.height) != (run.task.width, run.task.height))
    stem += ["starts"] * bool(start_maps) + agent_words(run, name)
    stem += budget_words(max_steps, change_percentage, max_measurements)
    return EvalPlan(task, names, axes, seed, level_seeds(seed, maps), trials, "_".join(stem), budget, starts, name)


def held_to(task: Task, steps: int | None, share: float | None, measurements: int | None) -> tuple[Task, Budget]:
    """The task with these budgets in place of its own, and the budget that holds any generator to them."""
    limits = {"max_steps": steps, "change_percentage": share}
    task = task.changed(**{key: most for key, most in limits.items() if most is not None})
    measurements = Budget(measurements=measurements).measurements
    return task, Budget(None if steps is None else task.max_steps, None, measurements and int(measurements))


def check_level_count(task: Task, cells: int, maps: int, trials: int) -> None:
    limit = min(MAX_EPISODES, MAX_CELLS // task.area)
    are_counts = all(isinstance(count, Integral) and count >= 1 for count in (maps, trials))
    if not are_counts or cells * maps * trials > limit:
        raise InputError(f"--maps and --trials must be at least 1, and make at most {limit:,} levels over all cells.")


def agent_words(run: Run, name: str | None) -> list[str]:
    """What its files' names say of the agent. They say nothing of a run's latest weights."""
    is_usual = kind_of(run.checkpoint) == "policy" and run.checkpoint != "best"
    words = [name_in_files(name)] if name else [] if is_usual else [run.checkpoint]
    return words + [f"no-{aid}" for aid in run.without]


def budget_words(max_steps: int | None, change_percentage: float | None, max_measurements: int | None) -> list[str]:
    """What its files' names say of the budgets that the user gave."""
    percent = change_percentage and 100 * float(change_percentage)
    amounts = {"steps": max_steps, "percent": percent, "measurements": max_measurements}
    return [f"{float(most):.12g}{unit}" for unit, most in amounts.items() if most]


def name_in_files(name: str) -> str:
    """A user's name for a method, made safe for any file system. Different names stay different."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")[:LONGEST_NAME_IN_FILES]
    # A suite's other rows are filed under their kinds.
    if safe == name and kind_of(name) == "policy" and name != "best":
        return name
    return f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}".lstrip("-")


def _swept_controls(task: Task, asked: Sequence[str] | None) -> list[str]:
    if asked:
        names = split_names(asked)
        checked = task.check_controls(names)
        names = names if sorted(names) == sorted(checked) else checked
        if not 1 <= len(names) <= 2:
            raise InputError(f"--eval-controls takes one or two metrics, not {len(names)}.")
    else:
        usual = [name for name in task.game.controls if name in task.controls]
        names = (usual if len(task.controls) > 2 else [])[-2:] or task.controls[-2:]
        names = names or task.game.controls[-2:] or [task.game.headline]
    if untrained := [name for name in names if name not in task.controls]:
        log.info("Sweeping %s, which the run does not control.", " and ".join(untrained))
    return names


def _axes(task: Task, names: list[str], bins: int | Sequence[int]) -> list[list[int]]:
    counts = [bins] if isinstance(bins, int) else list(bins)
    counts = counts * len(names) if len(counts) == 1 else counts
    if len(counts) != len(names) or not all(1 <= count <= MAX_BINS for count in counts):
        raise InputError(f"--bins takes one number from 1 to {MAX_BINS}, or one for each of {', '.join(names)}.")
    axes = []
    for name, count in zip(names, counts, strict=True):
        low, high = task.control_ranges[task.game.metric_index(name)]
        points = np.linspace(low, high, count) if count > 1 else np.array([(low + high) / 2])
        axes.append(np.unique(points.round().astype(int)).tolist())
        if len(axes[-1]) < count:
            log.info("%s has only %d values in %d..%d, so that many bins.", name, len(axes[-1]), low, high)
    return axes
