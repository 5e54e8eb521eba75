"""`pcgrl.train`: from a command to a folder and the run that belongs in it."""

import math
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.files import PathLike
from pcgrl.policies.devices import pick_device, torch_threads
from pcgrl.runs.checkpoints import MAX_KEPT, has_checkpoint
from pcgrl.runs.folder import (
    CHECKPOINTS,
    SETTINGS,
    RunFolder,
    RunSpec,
    claim,
    clear,
    default_folder,
    read_spec,
)
from pcgrl.runs.resumption import new_spec, resumed_spec
from pcgrl.runs.settings import TrainSettings, canonical_names, read_settings_file
from pcgrl.stop_request import StopRequest
from pcgrl.training.datasets import open_dataset, read_examples
from pcgrl.training.learner import Learner
from pcgrl.training.logs import console_log
from pcgrl.training.loop import TrainingLoop


def train(
    game: PathLike | None = None,
    *,
    config: PathLike | None = None,
    run: PathLike | None = None,
    overwrite: bool = False,
    render: bool = False,
    progress: bool = True,
    **settings: Any,
) -> Path:
    """Train a policy, or resume the run in its folder, and return that folder.

    Keywords are the settings of `pcgrl train`, and override those in the TOML or JSON file `config`.
    Raises InputError for a bad or changed setting, and PcgrlError after saving on Ctrl-C or SIGTERM.
    """
    given = read_settings_file(Path(config)) if config is not None else {}
    given |= canonical_names(settings if game is None else {"game": game, **settings})
    return run_training(given, run, overwrite=overwrite, render=render, progress=progress)


def run_training(
    given: dict[str, Any],
    run: PathLike | None,
    *,
    overwrite: bool = False,
    render: bool = False,
    progress: bool = False,
    stop: StopRequest | None = None,
    pause_at: float = math.inf,
) -> Path:
    """A sweep brings its own `stop`, and pauses runs to see which are worth going on with."""
    parsed = TrainSettings.parse(given)
    folder = Path(run) if run is not None else default_folder(new_spec(given))
    with claim(folder):
        stored = read_spec(folder) if (folder / SETTINGS).exists() and not overwrite else None
        if overwrite and run is not None and (folder / SETTINGS).exists() and "game" not in given:
            raise InputError(f"To replace {folder}, say what to train: give --game, or --config {folder / SETTINGS}.")
        spec = resumed_spec(stored, given, folder, run is not None) if stored else new_spec(given)
        with torch_threads(spec.settings.threads or 1):
            # Everything that can be refused comes before the first change to the folder.
            learner, examples = make_learner(spec, spec.settings.device), None
            if spec.settings.pretrain and (overwrite or not has_checkpoint(folder / CHECKPOINTS)):
                examples = read_examples(open_dataset(Path(spec.settings.pretrain), spec.task), spec.task)
            if overwrite:
                clear(folder)
            with nullcontext(stop) if stop else StopRequest() as stop, console_log(folder):
                if stored is None:
                    RunFolder(folder).write_spec(spec)
                loop = TrainingLoop(folder, spec, learner, stop)
                if stored is not None and not loop.is_finished:
                    _check_frames(stored, parsed, folder)
                    RunFolder(folder).write_spec(spec)
                loop.run(progress, render, examples, pause_at)
    return folder


def make_learner(spec: RunSpec, device: str) -> Learner:
    """Raises InputError for settings that cannot be trained."""
    learner, every = Learner(spec.settings, spec.task, pick_device(device)), spec.settings.keep_every
    if every and learner.total_frames > MAX_KEPT * max(every, learner.frames_per_update):
        least = math.ceil(learner.total_frames / MAX_KEPT)
        raise InputError(f"A run keeps up to {MAX_KEPT:,} checkpoints, so --keep-every must be at least {least}.")
    return learner


def _check_frames(stored: RunSpec, asked: TrainSettings, folder: Path) -> None:
    if asked.frames and asked.frames < (stored.settings.frames or 0):
        raise InputError(
            f"{folder} holds a run with other settings: frames is {stored.settings.frames} there and {asked.frames} "
            "here, and can only grow. Start a separate run with --experiment-id NAME, or replace it with --overwrite."
        )
