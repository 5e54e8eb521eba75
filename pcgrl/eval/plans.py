"""The terms of an evaluation, checked before any level is made, and the rollouts that they call for."""

import itertools
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pcgrl.envs.episodes import Episodes
from pcgrl.envs.settings import split_names
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.eval.data import MAX_BINS, EvalData
from pcgrl.eval.terms import Terms
from pcgrl.generators.annealing import Annealing
from pcgrl.generators.protocol import Generator
from pcgrl.generators.rollout import MAX_CELLS, level_seeds, roll_out
from pcgrl.metrics.targets import parse_targets
from pcgrl.policies.devices import torch_threads
from pcgrl.runs.run import Run

MAX_EPISODES = 1_000_000
DEFAULT_BINS, GRID_MAPS, FIXED_MAPS = 10, 10, 100
# With one trial, this share of the maps gets a second one, only to measure diversity from a shared start.
REPEATED_SHARE = 0.3

log = logging.getLogger("pcgrl")


class Plan(NamedTuple):
    task: Task
    names: list[str]
    axes: list[list[int]]
    """The targets along each swept control. Empty for the fixed targets."""
    seed: int
    seeds: list[int]
    trials: int
    stem: str
    """How its files' names start."""

    def terms(self, run: Run) -> Terms:
        return Terms(
            agent="policy" if run.network else run.checkpoint,  # type: ignore[arg-type]
            tries=run.agent.tries if isinstance(run.agent, Annealing) else None,
            run=run.path.resolve().name,
            checkpoint=run.checkpoint,
            frames=run.frames,
            seed=self.seed,
            settings=self.task.settings,
            game=self.task.game,
            ctrl_names=self.names,
            ctrl_targets=self.axes,
        )

    def carry_out(self, run: Run, watch: Callable[[float], None]) -> EvalData:
        """`watch` is told the share that is done."""
        with torch_threads(1):
            made = _sweep(self.task, run.agent, self.names, self.axes, self.seeds, self.trials, watch)
        return EvalData(self.terms(run), *made)


def plan_evaluation(
    run: Run,
    *,
    fix_trgs: bool = False,
    eval_controls: Sequence[str] | None = None,
    bins: int | Sequence[int] | None = None,
    maps: int | None = None,
    trials: int = 1,
    targets: Mapping[str, Any] | Sequence[str] | None = None,
    control_ranges: Mapping[str, Any] | Sequence[str] | None = None,
    seed: int = 0,
    width: int | None = None,
    height: int | None = None,
) -> Plan:
    task = run.task_for(targets, width, height)
    if fix_trgs:
        if eval_controls or bins is not None or control_ranges:
            raise InputError("--fix-trgs sweeps nothing, so it takes no --eval-controls, --bins or --control-range.")
        if not task.settings.targets and all(metric.target is None for metric in task.game.metrics):
            raise InputError(f"{task.game.name} has no fixed target. Give --target, or leave out --fix-trgs.")
        names, axes = task.controls, []
    else:
        names = _swept_controls(task, eval_controls)
        ranges = parse_targets(control_ranges or {})
        task = task.changed(control_ranges=task.settings.control_ranges | ranges)
        if both := [name for name in parse_targets(targets or {}) if name in names]:
            raise InputError(f"{both[0]} is swept, so it cannot be held at a --target. Choose other --eval-controls.")
        if unswept := [name for name in ranges if name not in names]:
            raise InputError(f"{unswept[0]} has a --control-range but is not swept. Name it in --eval-controls.")
        axes = _axes(task, names, DEFAULT_BINS if bins is None else bins)
    task = task.changed(controls=[], pin_share=0, vary_shape=False)
    maps = (FIXED_MAPS if fix_trgs else GRID_MAPS) if maps is None else maps
    limit = min(MAX_EPISODES, MAX_CELLS // task.area)
    if maps < 1 or trials < 1 or int(np.prod([len(axis) for axis in axes])) * maps * trials > limit:
        raise InputError(f"--maps and --trials must be at least 1, and make at most {limit:,} levels over all cells.")

    stem = ["fixed" if fix_trgs else "-".join(names)]
    stem += [f"{task.width}x{task.height}"] * ((task.width, task.height) != (run.task.width, run.task.height))
    stem += [run.checkpoint] * (run.checkpoint == "best" or run.network is None)
    return Plan(task, names, axes, seed, level_seeds(seed, maps), trials, "_".join(stem))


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


def _sweep(
    task: Task,
    agent: Generator,
    names: list[str],
    axes: list[list[int]],
    seeds: list[int],
    trials: int,
    watch: Callable[[float], None],
) -> tuple[Episodes, np.ndarray, float]:
    cells = np.array(list(itertools.product(*axes)), np.int64)
    shape = [len(axis) for axis in axes] or [1]
    repeated = max(1, round(REPEATED_SHARE * len(seeds))) if trials == 1 else 0
    plan = [*itertools.product(seeds, range(trials)), *((seed, 1) for seed in seeds[:repeated])]
    points = np.repeat(cells, len(plan), axis=0)
    started = time.process_time()
    flat = roll_out(
        task,
        agent,
        [seed for seed, _ in plan] * len(cells),
        trials=[trial for _, trial in plan] * len(cells),
        targets={name: points[:, [axis, axis]] for axis, name in enumerate(names[: len(axes)])},
        watch=lambda _, done: watch(done),
    )
    cpu_ms = 1000 * (time.process_time() - started) / len(points)
    numbers = np.arange(len(points)).reshape(*shape, len(plan))
    scored = numbers[..., : len(seeds) * trials].reshape(*shape, len(seeds), trials)
    shared = np.stack([numbers[..., :repeated], numbers[..., -repeated:]], axis=-1) if repeated else scored
    return flat.take(scored), flat.grids[shared], cpu_ms
