"""`infer`: levels straight from a generator, one rollout each, and the option of watching them being made."""

import logging
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np

from pcgrl.envs.episodes import Episodes
from pcgrl.envs.finished_levels import named_targets, reported_level
from pcgrl.envs.resets import is_list_of_targets
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.eval.playback import Animation, play_back, record_episode
from pcgrl.eval.viewer import Viewer
from pcgrl.files import PathLike, as_path
from pcgrl.generators.budget import NO_BUDGET, Budget
from pcgrl.generators.global_state import torch_threads
from pcgrl.generators.rollout import headline_task, level_seeds, most_levels, roll_out
from pcgrl.interrupts import interrupted_by
from pcgrl.levels.level import Level
from pcgrl.metrics.targets import Target, parse_targets
from pcgrl.output_folder import OutputFolder
from pcgrl.progress import Progress
from pcgrl.runs.folder import RunFolder
from pcgrl.runs.run import Run, as_run
from pcgrl.search.measurement import describe_level
from pcgrl.stop_request import Stopped, StopRequest
from pcgrl.validation import naming_key

MAX_SHOWN = 5
SEEDS_AT_ONCE = 1024

log = logging.getLogger("pcgrl")


def infer(
    run: Run | PathLike | None = None,
    *,
    n: int | None = None,
    targets: Mapping[str, Any] | Sequence[str] | Sequence[Mapping[str, Any] | None] | None = None,
    seed: int = 0,
    width: int | None = None,
    height: int | None = None,
    max_steps: int | None = None,
    max_measurements: int | None = None,
    render: bool = False,
    endless: bool = False,
    out: PathLike | None = None,
    progress: bool = False,
) -> list[Level]:
    """Make `n` levels, one rollout each and unfiltered: some may miss their targets, or be unplayable.

    `targets` may be a list with a dict for each level. `n` is then its length, and otherwise 1 by default.
    Without a target of its own, the headline control's is drawn, and every other metric keeps its fixed one.
    `max_steps` and `max_measurements` are each level's budgets, as in `evaluate`.
    `render` shows the first few being made, and saves that as a GIF in `out` or the run's folder.
    With `endless` as well, it shows new levels until the window is closed or Ctrl-C is pressed, and keeps none.
    """
    asked: Any = targets
    is_list, budget = is_list_of_targets(asked), check_budgets(render, max_steps, max_measurements)
    if endless:
        check_endless(render, n not in (None, 1), out)
        if is_list:
            raise InputError("--endless goes on until you stop it, so it takes no list of targets.")
        for _ in endless_levels(as_run(run), asked, seed, width, height):
            pass
        return []
    run = as_run(run)
    if is_list and n not in (None, len(asked)):
        raise InputError(f"There are targets for {len(asked):,} levels, but -n is {n}. Leave it out.")
    tasks, each = _tasks_for(run, asked if is_list else [asked], width, height)
    count, limit = len(each) if n is None else n, most_levels(tasks[frozenset(each[0])].area)
    if not 1 <= count <= limit:
        raise InputError(f"-n must be from 1 to {limit:,} at this size, not {count}.")
    each = each if is_list else each * count
    seeds, shown = level_seeds(seed, count), min(count, MAX_SHOWN) if render else 0
    shown_tasks = [(task := tasks[frozenset(own)]).changed(targets=task.settings.targets | own) for own in each[:shown]]
    levels = dict(enumerate(_render(shown_tasks, run, seeds[:shown], out) if shown else []))
    with Progress("Making levels", progress and shown < count) as bar, torch_threads(1):

        def watch(_engine: object, done: float) -> None:
            bar.update((len(levels) + done * len(numbers)) / count)

        for names, task in tasks.items():
            if numbers := [number for number in range(shown, count) if each[number].keys() == names]:
                own_seeds = [seeds[number] for number in numbers]
                ranges = {name: np.array([each[number][name] for number in numbers]) for name in names if is_list}
                played = task if max_steps is None else task.changed(max_steps=max_steps)
                episodes = roll_out(played, run.agent, own_seeds, targets=ranges, budget=budget, watch=watch)
                levels |= zip(numbers, _finished_levels(task, episodes, own_seeds), strict=True)
    return [levels[number] for number in range(count)]


def _tasks_for(
    run: Run, asked: Sequence[Any], width: int | None, height: int | None
) -> tuple[dict[frozenset[str], Task], list[dict[str, Target]]]:
    """A task for each set of metrics that is asked for, and each entry's targets, checked."""
    tasks, each = {}, []
    for number, given in enumerate(asked):
        with naming_key(f"targets[{number}]") if len(asked) > 1 else nullcontext():
            own = parse_targets(given or {})
            if (names := frozenset(own)) not in tasks:
                tasks[names] = headline_task(run.task_for(own, width, height))
            each.append(tasks[names].problem.check_targets(own))
    return tasks, each


def check_budgets(render: bool, max_steps: int | None, max_measurements: int | None) -> Budget:
    budget = Budget(steps=max_steps, measurements=max_measurements)
    if render and budget != NO_BUDGET:
        raise InputError("--render shows whole episodes, so it takes no --max-steps or --max-measurements.")
    return budget


def check_endless(render: bool, has_count: bool, out: object) -> None:
    """Refuse the options that make no sense with `endless`."""
    if not render:
        raise InputError("--endless is for watching, so it needs --render. For many levels, use -n.")
    if has_count:
        raise InputError("--endless goes on until you stop it, so it takes no -n.")
    if out is not None:
        raise InputError("--endless saves no GIF, so it takes no --out.")


def endless_levels(
    run: Run, targets: Mapping[str, Any] | Sequence[str] | None, seed: int, width: int | None, height: int | None
) -> Generator[Level, None, None]:
    """Show one level after another being made, and yield each, until the window closes or a stop is requested."""
    task = headline_task(run.task_for(targets, width, height))
    seeds = _endless_seeds(level_seeds(seed, 1)[0])
    with StopRequest() as stop, Viewer() as viewer, suppress(Stopped):

        def poll() -> None:
            viewer.handle_events()
            stop.requested |= viewer.is_closed
            stop.check()

        log.info("To stop, %s.", "close the window or press Ctrl-C" if viewer.has_window else "press Ctrl-C")
        for number, level_seed in enumerate(seeds, 1):
            with interrupted_by(stop.check):
                episode, snapshots = record_episode(task, run.agent, level_seed, poll)
            if viewer.is_watched:
                play_back(task, snapshots, f"{task.game.name}, level {number:,}", viewer, poll)
            with interrupted_by(stop.check):
                levels = _finished_levels(task, episode, [level_seed])
            yield from levels


def _endless_seeds(seed: int) -> Iterator[int]:
    """Seeds without end, which start as those of `-n` do. The last of each batch seeds the next batch."""
    while True:
        *seeds, seed = level_seeds(seed, SEEDS_AT_ONCE + 1)
        yield from seeds


def _render(tasks: Sequence[Task], run: Run, seeds: Sequence[int], out: PathLike | None) -> list[Level]:
    """Show these levels being made, and save that as a GIF."""
    gif = RunFolder(as_path(run.path if out is None else out, "out")).animation
    folder = OutputFolder(gif.parent)
    folder.claim([gif.name])
    levels, animation = [], Animation()
    with Viewer() as viewer:
        for number, (task, seed) in enumerate(zip(tasks, seeds, strict=True), 1):
            episode, snapshots = record_episode(task, run.agent, seed, viewer.handle_events)
            title = f"{task.game.name}, level {number}" if len(seeds) > 1 else task.game.name
            animation.add_episode(play_back(task, snapshots, title, viewer, viewer.handle_events))
            levels += _finished_levels(task, episode, [seed])
    log.info("Saved %s", folder.write(gif.name, animation.gif()))
    return levels


def _finished_levels(task: Task, episodes: Episodes, seeds: Sequence[int]) -> list[Level]:
    """The episodes' levels, measured again and solved. A simulator's keep the values that it reported."""
    levels = []
    for number, seed in enumerate(seeds):
        end = episodes.take(number)
        asked = named_targets(task, end.targets)
        if task.game.simulator:
            levels.append(reported_level(task, end.grids, end.values, bool(end.playable), asked, seed))
        else:
            levels.append(describe_level(task.game, end.grids, task.settings.rules, asked, seed))
    return levels
