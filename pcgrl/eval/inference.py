"""Making levels with a trained policy, and showing it at work."""

import io
import logging
import time
from collections.abc import Mapping, Sequence
from typing import Any

from PIL import Image

from pcgrl.envs.engine import Engine
from pcgrl.envs.episodes import Episodes
from pcgrl.envs.measurement import describe_level, named_targets, reported_level
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.eval.own_files import evaluation_folder
from pcgrl.eval.scenes import END_MILLISECONDS, FRAME_MILLISECONDS, Scene, Snapshot
from pcgrl.eval.viewer import Viewer
from pcgrl.files import PathLike, as_path
from pcgrl.generators.protocol import Generator
from pcgrl.generators.rollout import headline_task, level_seeds, most_levels, roll_out
from pcgrl.levels.level import Level
from pcgrl.output_folder import OutputFolder
from pcgrl.policies.devices import torch_threads
from pcgrl.progress import Progress
from pcgrl.runs.folder import GIF
from pcgrl.runs.run import Run, as_run

MAX_SHOWN = 5
SNAPSHOTS = 128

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
    out: PathLike | None = None,
    progress: bool = False,
) -> list[Level]:
    """Make `n` levels, one rollout each and unfiltered: some may miss their targets, or be unplayable.

    Without a target of its own, the headline control's is drawn, and every other metric keeps its fixed one.
    `render` shows the first few being made, and saves that as a GIF in `out` or the run's folder.
    """
    run = as_run(run)
    task = headline_task(run.task_for(targets, width, height))
    limit = most_levels(task)
    if not 1 <= n <= limit:
        raise InputError(f"-n must be from 1 to {limit:,} at this size, not {n}.")
    seeds = level_seeds(seed, n)
    path = as_path(out, "out") if out is not None else run.path
    shown, parts = min(n, MAX_SHOWN) if render else 0, []
    if shown:
        folder = evaluation_folder(path)
        folder.claim([GIF])
        parts = _show(task, run.agent, seeds[:shown], folder)
    if shown < n:
        with Progress("Making levels", progress) as bar, torch_threads(1):
            parts.append(roll_out(task, run.agent, seeds[shown:], watch=lambda _, done: bar.update(done)))
    episodes = Episodes.join(parts)
    if task.game.simulator:
        ends = zip(episodes.grids, episodes.values, episodes.playable, episodes.targets, seeds, strict=True)
        return [
            reported_level(task, grid, values, playable, named_targets(task, asked), level_seed)
            for grid, values, playable, asked, level_seed in ends
        ]
    return [
        describe_level(task.game, grid, task.settings.rules, named_targets(task, asked), level_seed)
        for grid, asked, level_seed in zip(episodes.grids, episodes.targets, seeds, strict=True)
    ]


class _Recorder:
    """Keeps evenly spaced edits of one episode, however long it turns out to be."""

    def __init__(self) -> None:
        self.snapshots: list[Snapshot] = []
        self._spacing = 1

    def __call__(self, engine: Engine, done: float) -> None:
        if done == 1 or engine.edits[0] >= len(self.snapshots) * self._spacing:
            if len(self.snapshots) == SNAPSHOTS:
                self.snapshots, self._spacing = self.snapshots[::2], 2 * self._spacing
            self.snapshots.append(Snapshot.of(engine, 0))


def _show(task: Task, agent: Generator, seeds: list[int], folder: OutputFolder) -> list[Episodes]:
    parts: list[Episodes] = []
    frames: list[Image.Image] = []
    durations: list[int] = []
    with Progress("Editing", visible=True) as bar, Viewer(bar.show_below) as viewer, torch_threads(1):
        for number, seed in enumerate(seeds):
            recorder = _Recorder()
            parts.append(roll_out(task, agent, [seed], watch=recorder))
            title = task.game.name + (f", level {number + 1}" if len(seeds) > 1 else "")
            scenes = [Scene(task, snapshot, title) for snapshot in recorder.snapshots]
            palette = _palette(scenes[0].picture(), scenes[-1].picture())
            for index, scene in enumerate(scenes, 1):
                durations.append(END_MILLISECONDS if index == len(scenes) else FRAME_MILLISECONDS)
                until = time.monotonic() + durations[-1] / 1000
                frames.append(scene.picture().quantize(palette=palette, dither=Image.Dither.NONE))
                bar.update((number + index / len(scenes)) / len(seeds))
                viewer.show(scene)
                if viewer.is_watched:
                    time.sleep(max(0, until - time.monotonic()))
    animation = io.BytesIO()
    frames[0].save(animation, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    log.info("Saved %s", folder.write(GIF, animation.getvalue()))
    return parts


def _palette(first: Image.Image, last: Image.Image) -> Image.Image:
    """One palette for a whole episode, so that nothing flickers."""
    both = Image.new("RGB", (first.width, 2 * first.height))
    both.paste(first)
    both.paste(last, (0, first.height))
    return both.quantize(255, Image.Quantize.FASTOCTREE)
