"""`pcgrl.collect`: recording a generator's episodes into a Minari dataset."""

import logging
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from pcgrl.envs.spaces import action_space, observation_space
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.experiments.datasets.behaviours import Behaviour
from pcgrl.experiments.datasets.folder import GAME_FILE, drafting, holds_dataset
from pcgrl.experiments.datasets.recorder import Episode, episodes_at_once, record
from pcgrl.files import PathLike, as_path, read_table, write_json
from pcgrl.games.catalog import is_builtin
from pcgrl.generators.global_state import torch_threads
from pcgrl.generators.rollout import MAX_LEVELS, level_seeds
from pcgrl.interrupts import interrupted_by
from pcgrl.migrations.datasets import DATASET_FORMAT_VERSION
from pcgrl.optional_packages import require_package
from pcgrl.progress import Progress
from pcgrl.runs.run import Run, as_run, at_checkpoint, kept_of
from pcgrl.stop_request import Stopped, StopRequest
from pcgrl.training.datasets import DATA, ENTRY_POINT, EPISODES, METADATA, describe
from pcgrl.version import __version__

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
    require_package("Minari", "pcgrl collect")
    if not (isinstance(n, Integral) and 1 <= int(n) <= MAX_LEVELS):
        raise InputError(f"-n must be from 1 to {MAX_LEVELS:,}, not {n}.")
    if not 0 <= epsilon <= 1 or not 0 <= (temperature or 0) < math.inf:
        raise InputError("--epsilon must be from 0 to 1, and --temperature a number from 0 up.")
    run = as_run(run)
    task = _task(run, targets, width, height)
    kept: Sequence[Path | None] = [None] if checkpoints is None else kept_of(run, checkpoints)
    if n < len(kept):
        raise InputError(f"{len(kept)} checkpoints need an -n of at least that. Raise it, or narrow --checkpoints.")
    default = run.path / f"{run.checkpoint if checkpoints is None else 'kept'}-v0"
    folder = default if out is None else as_path(out, "out")
    if temperature is None:
        temperature = 0.0 if run.network is None else 1.0
    how = {"agent": "policy" if run.is_trained else run.checkpoint, "temperature": temperature, "epsilon": epsilon}
    batches = _batches(Behaviour(run, temperature, epsilon), kept, level_seeds(seed, n), episodes_at_once(task))
    interruption: BaseException | None = None
    with StopRequest() as stop, drafting(folder, overwrite) as draft, torch_threads(1):
        storage = _new_storage(draft, folder, task, how)
        totals, met = read_table(draft / DATA / METADATA), 0
        try:
            with Progress("Collecting", progress) as bar, interrupted_by(stop.check):
                for behaviour, seeds in batches:
                    met += _store(list(record(task, behaviour, seeds, stop.check)), storage)
                    totals = read_table(draft / DATA / METADATA)
                    bar.update(totals["total_episodes"] / n)
        except (Stopped, KeyboardInterrupt) as error:
            if not totals["total_episodes"] or holds_dataset(folder):
                raise Stopped("Stopped, and nothing was written.") if isinstance(error, Stopped) else error from None
            interruption = error
            _roll_back(draft, totals)
    if interruption:
        message = f"Stopped. {folder} holds the first {totals['total_episodes']:,} of {n:,} episodes."
        if isinstance(interruption, Stopped):
            raise Stopped(message)
        log.warning("%s", message)
        raise interruption
    log.info(
        "Wrote %s episodes of %s steps in all to %s (%s MB); %.0f%% met every target.",
        *(f"{n:,}", f"{totals['total_steps']:,}", folder, f"{totals['dataset_size']:,}", 100 * met / n),
    )
    return folder


def _batches(
    behaviour: Behaviour, kept: Sequence[Path | None], seeds: Sequence[int], size: int
) -> Iterator[tuple[Behaviour, list[int]]]:
    """Yield up to `size` seeds at a time, shared evenly among the checkpoints. None stands for the run's weights."""
    for path, share in zip(kept, np.array_split(seeds, len(kept)), strict=True):
        own = behaviour._replace(run=at_checkpoint(behaviour.run, path)) if path else behaviour
        for first in range(0, len(share), size):
            yield own, share[first : first + size].tolist()


def _store(batch: Sequence[Episode], storage: Any) -> int:
    """Add the episodes to a Minari storage, and return how many of them met every target."""
    from minari.data_collector import EpisodeBuffer

    first = storage.total_episodes
    storage.update_episodes(EpisodeBuffer(**episode.steps) for episode in batch)
    storage.update_episode_metadata([episode.notes for episode in batch], range(first, first + len(batch)))
    return sum(episode.steps["terminations"][-1] for episode in batch)


def _roll_back(draft: Path, metadata: dict[str, Any]) -> None:
    """Drop the episodes that `metadata` does not count, since Ctrl-C may have come in the middle of a batch."""
    import h5py

    write_json(draft / DATA / METADATA, metadata)
    with h5py.File(draft / DATA / EPISODES, "a") as file:
        for number in range(metadata["total_episodes"], len(file)):
            del file[f"episode_{number}"]


def _task(run: Run, targets: Any, width: int | None, height: int | None) -> Task:
    if run.task.game.simulator:
        raise InputError(f"{run.task.game.name} runs in an outside simulator, whose episodes collect cannot record.")
    if run.task.style and not run.agent.takes_actions:
        raise InputError(
            "The search in a style redraws random blocks, which no actions can repeat, so it cannot be recorded. "
            "Record a policy, or give --representation narrow for the search without a style."
        )
    task = run.task_for(targets, width, height)
    if run.network or run.checkpoint == "greedy":
        return task
    # Random and the search use no observation, so their episodes record what a policy would see.
    same_actions = task.settings.representation == run.settings.representation
    aids = run.settings.model_dump(include={"observation", "swaps", "stamps"})
    task = task.changed(**aids if same_actions else {"observation": "lookahead"})
    return task.changed(change_percentage=run.settings.change_percentage)


def _new_storage(draft: Path, folder: Path, task: Task, how: dict[str, Any]) -> Any:
    import minari
    from minari.dataset.minari_storage import MinariStorage

    game, settings = task.game, task.changed().settings.model_dump(mode="json")
    write_json(draft / GAME_FILE, game.model_dump(mode="json"))
    # The game itself and not a path, since Minari combines only datasets whose specs are equal.
    settings["game"] = game.name if is_builtin(game) else game.model_dump(mode="json")
    keywords = {"format_version": DATASET_FORMAT_VERSION} | settings
    env = EnvSpec(f"{game.name}-{task.settings.representation}-v0", ENTRY_POINT, kwargs=keywords)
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
