"""Opening a run to use its policy."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pcgrl.envs.targets import parse_targets
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.policies.agents import Agent, policy_agent
from pcgrl.policies.devices import pick_device
from pcgrl.policies.networks import build_network
from pcgrl.runs.checkpoints import BEST, has_checkpoint, load_weights, read_checkpoint, read_latest, without_prefix
from pcgrl.runs.folder import CHECKPOINTS, PathLike, find_run, read_spec
from pcgrl.runs.settings import TrainSettings

log = logging.getLogger("pcgrl")


@dataclass(frozen=True)
class Run:
    """A trained policy. `path`, `settings`, `checkpoint` and `frames` are public."""

    path: Path
    settings: TrainSettings
    checkpoint: str
    """latest, previous or best."""
    frames: int
    task: Task
    agent: Agent

    def task_for(
        self, targets: Mapping[str, Any] | Sequence[str] | None, width: int | None, height: int | None
    ) -> Task:
        """The training task with these targets held, at this size."""
        size = {name: side for name, side in (("width", width), ("height", height)) if side is not None}
        asked = parse_targets(targets or {})
        task = self.task.changed(targets=self.settings.targets | asked, **size)
        for name in asked.keys() - set(task.controls):
            log.warning("%s was not a control in training, so the policy may not follow its target.", name)
        if task.settings.rules == "legacy":
            log.warning("This run measures by the legacy rules, whose path lengths can be wrong.")
        return task


def load(
    run: PathLike | None = None,
    *,
    game: str | None = None,
    representation: str | None = None,
    controls: Sequence[str] | None = None,
    experiment_id: str | None = None,
    best: bool = False,
    device: str = "auto",
) -> Run:
    """Open the folder `run`, or else the newest run under rl_runs/ that has the settings given here."""
    folder = find_run(run, game=game, representation=representation, controls=controls, experiment_id=experiment_id)
    spec, checkpoints = read_spec(folder), folder / CHECKPOINTS
    if not has_checkpoint(checkpoints):
        raise InputError(f"{folder} has no checkpoint. Train it with `pcgrl train --run {folder}`.")
    if best and not (checkpoints / BEST).exists():
        raise InputError(f"{folder} has no best checkpoint yet: it comes with the first evaluation. Omit --load-best.")
    checkpoint = read_checkpoint(checkpoints / BEST) if best else read_latest(checkpoints)
    task = spec.task
    network = build_network(task, spec.settings.channels, spec.settings.hidden)
    try:
        load_weights(network, without_prefix("policy", checkpoint.arrays))
    except ValueError as error:
        raise InputError(f"Cannot use {checkpoint.path}: {error}.") from None
    name, frames = checkpoint.path.stem, checkpoint.record["frames"]
    log.info("Using %s%s (%s checkpoint, %s frames).", "" if run else "the newest run, ", folder, name, f"{frames:,}")
    return Run(folder, spec.settings, name, frames, task, policy_agent(network.to(pick_device(device))))


def as_run(run: "Run | PathLike | None") -> Run:
    return run if isinstance(run, Run) else load(run)
