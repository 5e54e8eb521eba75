"""An episode played back for a person to watch, and kept as a GIF."""

import io
import time
from collections.abc import Callable, Sequence

from PIL import Image

from pcgrl.envs.engine import Engine
from pcgrl.envs.episodes import Episodes
from pcgrl.envs.task import Task
from pcgrl.eval.scenes import END_MILLISECONDS, FRAME_MILLISECONDS, Snapshot, SnapshotView
from pcgrl.eval.viewer import Viewer
from pcgrl.generators.global_state import torch_threads
from pcgrl.generators.protocol import Generator
from pcgrl.generators.rollout import roll_out
from pcgrl.progress import Progress

MOST_SNAPSHOTS = 128
# How often a wait looks for a closed window or a request to stop.
POLL_SECONDS = 0.05


def record_episode(
    task: Task, agent: Generator, seed: int, poll: Callable[[], None]
) -> tuple[Episodes, list[Snapshot]]:
    """Make one level, and keep evenly spaced snapshots of it. `poll` is called after each step."""
    snapshots: list[Snapshot] = []
    edits_between = 1

    def watch(engine: Engine, done: float) -> None:
        nonlocal edits_between
        poll()
        if done == 1 or engine.edits[0] >= len(snapshots) * edits_between:
            # The episode's length is not known beforehand, so a full list is thinned by half.
            if len(snapshots) == MOST_SNAPSHOTS:
                del snapshots[1::2]
                edits_between *= 2
            snapshots.append(Snapshot.of(engine, 0))

    with torch_threads(1):
        return roll_out(task, agent, [seed], watch=watch), snapshots


def play_back(
    task: Task, snapshots: Sequence[Snapshot], title: str, viewer: Viewer, poll: Callable[[], None]
) -> list[SnapshotView]:
    """Show each snapshot, slowly if anyone is watching, and return their views. `poll` is called meanwhile."""
    scenes = []
    with Progress("Editing", visible=True) as bar:
        viewer.show_text = bar.show_below
        for number, (snapshot, milliseconds) in enumerate(zip(snapshots, _durations(len(snapshots)), strict=True), 1):
            until = time.monotonic() + milliseconds / 1000
            scene = SnapshotView(task, snapshot, title)
            bar.update(number / len(snapshots))
            viewer.show(scene)
            scenes.append(scene)
            poll()
            while viewer.is_watched and (left := until - time.monotonic()) > 0:
                time.sleep(min(left, POLL_SECONDS))
                poll()
    return scenes


class Animation:
    """A GIF of some episodes, one after another."""

    def __init__(self) -> None:
        self._frames: list[Image.Image] = []
        self._durations: list[int] = []

    def add_episode(self, scenes: Sequence[SnapshotView]) -> None:
        # One palette for the whole episode, so that nothing flickers.
        first, last = scenes[0].picture(), scenes[-1].picture()
        both = Image.new("RGB", (first.width, 2 * first.height))
        both.paste(first)
        both.paste(last, (0, first.height))
        palette = both.quantize(255, Image.Quantize.FASTOCTREE)
        self._frames += [scene.picture().quantize(palette=palette, dither=Image.Dither.NONE) for scene in scenes]
        self._durations += _durations(len(scenes))

    def gif(self) -> bytes:
        buffer = io.BytesIO()
        first, *others = self._frames
        first.save(buffer, "GIF", save_all=True, append_images=others, duration=self._durations, loop=0)
        return buffer.getvalue()


def _durations(scenes: int) -> list[int]:
    return [FRAME_MILLISECONDS] * (scenes - 1) + [END_MILLISECONDS]
