"""`pcgrl.collect`: recording a generator's episodes into a Minari dataset."""

import glob
import logging
import math
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from pcgrl.envs.gym_env import LevelEnv
from pcgrl.envs.spaces import action_space, observation_space
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.experiments.datasets.behaviours import Behaviour
from pcgrl.experiments.datasets.recorder import episodes_at_once, record
from pcgrl.files import PARTIAL_SUFFIX, PathLike, partial_path, write_json, writing
from pcgrl.games.catalog import is_builtin
from pcgrl.generators.rollout import MAX_LEVELS, level_seeds
from pcgrl.policies.devices import torch_threads
from pcgrl.progress import Progress
from pcgrl.runs.run import Run, as_run, at_checkpoint, kept_of
from pcgrl.stop_request import Stopped, StopRequest
from pcgrl.training.datasets import DATA, METADATA, describe, need_minari
from pcgrl.version import __version__

GAME_FILE = "game.json"

log = logging.getLogger("pcgrl")


def collect(
    run: Run | PathLike | None = None,
    *,
    n: int = 100,
    checkpoints: str | int | tuple[int, int] | None = None,
    temperature: float | None = None,
    epsilon: float = 0.0,
    targets: Mapping[str, Any] | Sequence[str] | None = None,
    seed: int = 0,
    width: int | None = None,
    height: int | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Path:
    """Record `n` episodes of a run or a baseline, as training would meet them, and return the dataset's folder.

    With `checkpoints` ("all", or a range of frames) the episodes are shared evenly among the numbered checkpoints.
    """
    need_minari("pcgrl collect")
    if not 1 <= n <= MAX_LEVELS:
        raise InputError(f"-n must be from 1 to {MAX_LEVELS:,}, not {n}.")
    if not 0 <= epsilon <= 1 or not 0 <= (temperature or 0) < math.inf:
        raise InputError("--epsilon must be from 0 to 1, and --temperature a number from 0 up.")
    run = as_run(run)
    task = _task(run, targets, width, height)
    kept: Sequence[Path | None] = [None] if checkpoints is None else kept_of(run, checkpoints)
    if n < len(kept):
        raise InputError(f"{len(kept)} checkpoints need an -n of at least that. Raise it, or narrow --checkpoints.")
    folder = Path(out) if out is not None else run.path / f"{run.checkpoint if checkpoints is None else 'kept'}-v0"
    temperature = float(run.network is not None) if temperature is None else temperature
    how = {"agent": run.checkpoint if run.network is None else "policy", "temperature": temperature, "epsilon": epsilon}
    size, seeds, made, met = episodes_at_once(task), level_seeds(seed, n), 0, 0
    with StopRequest() as stop, _replacing(folder, overwrite) as draft, torch_threads(1):
        from minari.data_collector import EpisodeBuffer

        storage = _new_storage(draft, folder, task, how)
        try:
            with Progress("Collecting", progress) as bar:
                for path, share in zip(kept, np.array_split(seeds, len(kept)), strict=True):
                    behaviour = Behaviour(at_checkpoint(run, path) if path else run, temperature, epsilon)
                    for first in range(0, len(share), size):
                        batch = list(record(task, behaviour, share[first : first + size].tolist(), stop.check))
                        storage.update_episodes(EpisodeBuffer(**episode.steps) for episode in batch)
                        storage.update_episode_metadata([one.notes for one in batch], range(made, made + len(batch)))
                        made, met = made + len(batch), met + sum(one.steps["terminations"][-1] for one in batch)
                        # Else two batches would be in memory at once.
                        del batch
                        bar.update(made / n)
        except Stopped:
            if not made or (folder / DATA).exists():
                raise Stopped("Stopped, and nothing was written.") from None
        totals = storage.metadata
    if made < n:
        raise Stopped(f"Stopped. {folder} holds the first {made:,} of {n:,} episodes.")
    log.info(
        "Wrote %s episodes of %s steps in all to %s (%s MB); %.0f%% met every target.",
        *(f"{n:,}", f"{totals['total_steps']:,}", folder, f"{totals['dataset_size']:,}", 100 * met / n),
    )
    return folder


def _task(run: Run, targets: Any, width: int | None, height: int | None) -> Task:
    if run.task.game.simulator:
        raise InputError(f"{run.task.game.name} runs in an outside simulator, whose episodes collect cannot record.")
    task = run.task_for(targets, width, height)
    if run.network or run.checkpoint == "greedy":
        return task
    # These two look at nothing, so they record what a policy in their place would see.
    same_actions = task.settings.representation == run.settings.representation
    aids = run.settings.model_dump(include={"observation", "swaps", "stamps"})
    task = task.changed(**aids if same_actions else {"observation": "lookahead"})
    return task.changed(change_percentage=run.settings.change_percentage)


def _new_storage(draft: Path, folder: Path, task: Task, how: dict[str, Any]) -> Any:
    import minari
    from minari.dataset.minari_storage import MinariStorage

    game, settings = task.game, task.changed().settings.model_dump(mode="json")
    write_json(draft / GAME_FILE, game.model_dump(mode="json"))
    env = EnvSpec(
        f"{game.name}-{task.settings.representation}-v0",
        f"{LevelEnv.__module__}:{LevelEnv.__name__}",
        kwargs=settings | {"game": game.name if is_builtin(game) else str(folder.resolve() / GAME_FILE)},
    )
    storage = MinariStorage.new(draft / DATA, observation_space(task), action_space(task), env, "hdf5")
    # Minari needs an id of this form, and finds a dataset by it if its folder has the same name.
    name = re.sub(r"[^\w-]", "_", folder.resolve().name)
    storage.update_metadata(
        {
            "dataset_id": name if re.fullmatch(r".+-v\d+", name) else f"{name}-v0",
            "minari_version": minari.__version__,
            "algorithm_name": f"pcgrl {how['agent']}",
            "description": f"Episodes of editing {game.name} levels, recorded by pcgrl {__version__}.",
            "pcgrl": describe(task) | how,
        }
    )
    return storage


@contextmanager
def _replacing(folder: Path, overwrite: bool) -> Iterator[Path]:
    """A hidden folder to write into. What it holds moves into `folder` if the block ends well."""
    if (folder / DATA / METADATA).exists():
        if not overwrite:
            raise InputError(f"{folder} already holds a dataset. Give another --out, or replace it with --overwrite.")
    elif folder.is_file() or any(folder.glob("*")):
        raise InputError(f"{folder} holds other files and is not a dataset. Give --out a new or empty folder.")
    folder = folder.resolve()
    draft = partial_path(folder)
    with writing(folder):
        # Left by a kill, and perhaps large.
        for stale in folder.parent.glob(f".{glob.escape(folder.name)}.*{PARTIAL_SUFFIX}"):
            if stale.name.removeprefix(f".{folder.name}.").removesuffix(PARTIAL_SUFFIX).isdecimal():
                shutil.rmtree(stale, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            yield draft
            folder.mkdir(exist_ok=True)
            if (folder / DATA).exists():
                (folder / DATA).replace(draft / "replaced")
            for name in (DATA, GAME_FILE):
                (draft / name).replace(folder / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
