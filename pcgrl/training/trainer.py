"""`pcgrl.train`: finds the run's folder, checks its settings, and starts or resumes training."""

import logging
import math
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.files import PathLike, as_path
from pcgrl.generators.global_state import torch_threads
from pcgrl.policies.devices import pick_device
from pcgrl.runs.checkpoint_folder import MAX_KEPT
from pcgrl.runs.folder import RunFolder, default_folder
from pcgrl.runs.overrides import over_settings_file
from pcgrl.runs.parents import find_parent, parent_folder
from pcgrl.runs.resumption import completed_spec, new_spec, resumed_spec
from pcgrl.runs.settings import ADJUSTABLE, TrainSettings, canonical_names
from pcgrl.runs.shipped import SHIPPED
from pcgrl.runs.spec import RunSpec
from pcgrl.shell import command_line
from pcgrl.stop_request import StopRequest
from pcgrl.training.callbacks import UserCallback, as_callbacks
from pcgrl.training.core_sharing import sharing_cores
from pcgrl.training.datasets import open_dataset, read_demonstrations
from pcgrl.training.learner import Learner
from pcgrl.training.loop import TrainingLoop

log = logging.getLogger("pcgrl")


def train(
    game: PathLike | None = None,
    *,
    config: PathLike | None = None,
    run: PathLike | None = None,
    overwrite: bool = False,
    render: bool = False,
    progress: bool = True,
    callbacks: UserCallback | Sequence[UserCallback] | None = None,
    **settings: Any,
) -> Path:
    """Train a policy, or resume the run in its folder, and return that folder.

    Keywords are the settings of `pcgrl train`, and override those in the TOML or JSON file `config`.
    `callbacks` are stable-baselines3's. What they log goes to TensorBoard, and one that returns False ends training.
    Raises InputError for a bad or changed setting. On KeyboardInterrupt, or any other exception, it saves the last
    whole update and lets the exception through. It installs no signal handlers.
    """
    given = canonical_names(settings if game is None else {"game": game, **settings})
    if config is not None:
        given = over_settings_file(as_path(config, "config"), given)
    return run_training(given, run, overwrite=overwrite, render=render, progress=progress, callbacks=callbacks)


def run_training(
    given: dict[str, Any],
    run: PathLike | None,
    *,
    overwrite: bool = False,
    render: bool = False,
    progress: bool = False,
    callbacks: UserCallback | Sequence[UserCallback] | None = None,
    stop: StopRequest | None = None,
    pause_at: float = math.inf,
) -> Path:
    """`train`, with the settings as one dict. A sweep also passes its own `stop`, and `pause_at` to prune trials."""
    parsed, callback_list = TrainSettings.parse(given), as_callbacks(callbacks)
    folder = RunFolder(as_path(run, "run") if run is not None else default_folder(new_spec(given)))
    _check_folder(folder, parsed, overwrite)
    with folder.claim(replacing=overwrite):
        stored = folder.read_spec() if folder.has_settings and not overwrite else None
        if overwrite and run is not None and folder.has_settings and not given.keys() & {"game", "init_from"}:
            raise InputError(
                f"To replace {folder.path}, say what to train: give --game, or "
                f"{command_line('--config', folder.settings_file)}."
            )
        spec = resumed_spec(stored, given, folder.path, run is not None) if stored else new_spec(given)
        with torch_threads(threads := spec.settings.threads or 1), sharing_cores(threads):
            # Everything that can be refused comes before the first change to the folder.
            learner, demonstrations = _new_learner(spec, spec.settings.device), None
            if overwrite or not folder.has_checkpoint:
                spec = _start_from_parent(spec, learner)
                if spec.settings.pretrain:
                    demonstrations = read_demonstrations(
                        open_dataset(Path(spec.settings.pretrain), spec.task), spec.task
                    )
            if overwrite:
                folder.clear()
            with nullcontext(stop) if stop else StopRequest() as stop, folder.logging():
                if stored is None:
                    folder.write_spec(spec)
                    _report_side_effects(spec)
                if spec.parent and not folder.has_checkpoint:
                    log.info("Starting from %s, at its frame %s.", spec.parent["run"], f"{spec.parent['frames']:,}")
                loop = TrainingLoop(folder, spec, learner, stop, callback_list)
                if stored is not None and not loop.is_finished:
                    _check_frames(stored, parsed, folder.path)
                    if spec != stored:
                        folder.write_spec(spec)
                loop.run(progress, render, demonstrations, pause_at)
    return folder.path


def _report_side_effects(spec: RunSpec) -> None:
    """Log the settings that were not given, and yet differ from those of a run that is given only the game."""
    found: dict[str, Any] = {}
    # A game may need a setting, such as a control's range, and then has no such run.
    with suppress(InputError):
        plain = completed_spec(TrainSettings.parse({"game": spec.game.name}), spec.game, ()).settings.model_dump()
        for name, value in spec.settings.model_dump(exclude={*spec.given, *ADJUSTABLE - {"frames"}, "like"}).items():
            if isinstance(value, dict) and value:
                found |= {f"{name}.{key}": entry for key, entry in value.items() if entry != plain[name].get(key)}
            elif value != plain[name]:
                found[name] = value
    if found:
        listing = ", ".join(f"{name}={value!s:.60}" for name, value in found.items())
        log.info("With the settings given, these also differ from a default run of %s: %s.", spec.game.name, listing)


def check_trainable(spec: RunSpec, device: str) -> None:
    """Raise InputError for settings that cannot be trained, or a parent or a dataset that does not fit them."""
    _start_from_parent(spec, _new_learner(spec, device))
    if spec.settings.pretrain:
        open_dataset(Path(spec.settings.pretrain), spec.task)


def _new_learner(spec: RunSpec, device: str) -> Learner:
    spec.task.check_learnable()
    learner, every = Learner(spec.settings, spec.task, pick_device(device)), spec.settings.keep_every
    if every and learner.total_frames > MAX_KEPT * max(every, learner.frames_per_update):
        least = math.ceil(learner.total_frames / MAX_KEPT)
        raise InputError(f"A run keeps up to {MAX_KEPT:,} checkpoints, so --keep-every must be at least {least}.")
    # A plugin whose state no checkpoint can hold is refused now.
    learner.save()
    return learner


def _start_from_parent(spec: RunSpec, learner: Learner) -> RunSpec:
    """Give the learner the weights of --init-from, if any. Returns the spec with a record of them."""
    if not (name := spec.settings.init_from):
        return spec
    parent = find_parent(name)
    checkpoint = parent.read_weights()
    try:
        learner.network.load_weights(checkpoint.weights)
    except ValueError as error:
        why = f" The settings differ: {found}." if (found := parent.differences_from(spec)) else ""
        raise InputError(f"Cannot start from {name}: {error}.{why}") from None
    record = {"run": name, "checkpoint": checkpoint.name, "frames": checkpoint.frames, "sha256": checkpoint.sha256}
    return spec._replace(parent=record)


def _check_folder(folder: RunFolder, asked: TrainSettings, overwrite: bool) -> None:
    """The checks that need no lock, so that a refusal leaves the folder exactly as it was."""
    path = folder.path
    if folder.has_settings and not overwrite:
        folder.read_table()
    if folder.has_settings and folder.is_shipped and (not overwrite or path.resolve().parent == SHIPPED.resolve()):
        command = command_line("pcgrl", "train", "--init-from", path)
        raise InputError(
            f"{path} is a shipped generator, or a copy of one. It holds only weights, so there is no training to "
            f"resume. To train on from them in a new run, use `{command}`."
        )
    if asked.init_from and folder.has_settings and parent_folder(asked.init_from).path.resolve() == path.resolve():
        raise InputError(f"{path} cannot start from itself. Give the new run its own --experiment-id or --run.")


def _check_frames(stored: RunSpec, asked: TrainSettings, folder: Path) -> None:
    if asked.frames and asked.frames < (stored.settings.frames or 0):
        raise InputError(
            f"{folder} holds a run with other settings: frames is {stored.settings.frames} there and {asked.frames} "
            "here, and can only grow. Start a separate run with --experiment-id NAME, or replace it with --overwrite."
        )
