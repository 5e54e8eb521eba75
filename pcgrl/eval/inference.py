"""`infer`: levels straight from a generator, one rollout each, and the option of watching them being made."""

import logging
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pcgrl.envs.episodes import Episodes
from pcgrl.envs.finished_levels import named_targets, reported_level
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.eval.playback import Animation, play_back, record_episode
from pcgrl.eval.viewer import Viewer
from pcgrl.files import PathLike, as_path
from pcgrl.generators.global_state import torch_threads
from pcgrl.generators.rollout import headline_task, level_seeds, most_levels, roll_out
from pcgrl.interrupts import interrupted_by
from pcgrl.levels.level import Level
from pcgrl.output_folder import OutputFolder
from pcgrl.progress import Progress
from pcgrl.runs.folder import RunFolder
from pcgrl.runs.run import Run, as_run
from pcgrl.search.measurement import describe_level
from pcgrl.stop_request import Stopped, StopRequest

MAX_SHOWN = 5
SEEDS_AT_ONCE = 1024

log = logging.getLogger("pcgrl")


def infer(
    run: Run | PathLike | None = None,
    *,
    n: int = 1,
    targets: Mapping[str, Any] | Sequence[str] | None = None,
    seed: int = 0,
    width: int | None = None,
    height: int | None = None,
    render: bool = False,
    endless: bool = False,
    out: PathLike | None = None,
    progress: bool = False,
) -> list[Level]:
    """Make `n` levels, one rollout each and unfiltered: some may miss their targets, or be unplayable.

    Without a target of its own, the headline control's is drawn, and every other metric keeps its fixed one.
    `render` shows the first few being made, and saves that as a GIF in `out` or the run's folder.
    With `endless` as well, it shows new levels until the window is closed or Ctrl-C is pressed, and keeps none.
    """
    if endless:
        check_endless(render, n != 1, out)
        for _ in endless_levels(as_run(run), targets, seed, width, height):
            pass
        return []
    run = as_run(run)
    task = headline_task(run.task_for(targets, width, height))
    limit = most_levels(task.area)
    if not 1 <= n <= limit:
        raise InputError(f"-n must be from 1 to {limit:,} at this size, not {n}.")
    seeds, shown = level_seeds(seed, n), min(n, MAX_SHOWN) if render else 0
    parts = _render(task, run, seeds[:shown], out) if shown else []
    if shown < n:
        with Progress("Making levels", progress) as bar, torch_threads(1):
            parts.append(roll_out(task, run.agent, seeds[shown:], watch=lambda _, done: bar.update(done)))
    return _finished_levels(task, Episodes.join(parts), seeds)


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


def _render(task: Task, run: Run, seeds: Sequence[int], out: PathLike | None) -> list[Episodes]:
    """Show these levels being made, and save that as a GIF."""
    gif = RunFolder(as_path(run.path if out is None else out, "out")).animation
    folder = OutputFolder(gif.parent)
    folder.claim([gif.name])
    parts, animation = [], Animation()
    with Viewer() as viewer:
        for number, seed in enumerate(seeds, 1):
            episode, snapshots = record_episode(task, run.agent, seed, viewer.handle_events)
            title = f"{task.game.name}, level {number}" if len(seeds) > 1 else task.game.name
            animation.add_episode(play_back(task, snapshots, title, viewer, viewer.handle_events))
            parts.append(episode)
    log.info("Saved %s", folder.write(gif.name, animation.gif()))
    return parts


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
