"""Opening a generator to use it: a run's policy, a shipped one, or a baseline."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pcgrl.envs.task import Task
from pcgrl.errors import InputError, unknown_name
from pcgrl.files import PathLike, as_path
from pcgrl.generators.baselines import BASELINES, baseline
from pcgrl.generators.global_state import seeded_globals
from pcgrl.generators.protocol import Generator
from pcgrl.metrics.targets import parse_targets
from pcgrl.policies.agents import policy_agent
from pcgrl.policies.devices import pick_device
from pcgrl.policies.networks import Network
from pcgrl.runs import checkpoints
from pcgrl.runs.folder import CHECKPOINTS
from pcgrl.runs.lookup import SHIPPED_WEIGHTS, Source, find_source
from pcgrl.runs.network_choice import build_network
from pcgrl.runs.settings import TrainSettings

UNTRAINED = "untrained"
AGENTS = ("policy", UNTRAINED, *BASELINES)

log = logging.getLogger("pcgrl")


@dataclass(frozen=True)
class Run:
    """A generator. `path`, `settings`, `checkpoint` and `frames` are public."""

    path: Path
    """Where its output goes: the run's folder, or one under rl_runs/ for a generator that has none."""
    settings: TrainSettings
    checkpoint: str
    """latest, previous, best, shipped, untrained, or a baseline's name."""
    frames: int
    task: Task
    agent: Generator
    _unused: None = None

    @property
    def network(self) -> Network | None:
        """A policy's network."""
        return getattr(self.agent, "network", None)

    @property
    def is_trained(self) -> bool:
        return self.network is not None and self.checkpoint != UNTRAINED

    def task_for(
        self, targets: Mapping[str, Any] | Sequence[str] | None, width: int | None, height: int | None
    ) -> Task:
        """The training task with these targets held, at this size."""
        size = {name: side for name, side in (("width", width), ("height", height)) if side is not None}
        asked = parse_targets(targets or {})
        task = self.task.changed(targets=self.settings.targets | asked, **size)
        for name in asked:
            if self.is_trained and name not in task.controls:
                log.warning("%s was not a control in training, so the policy may not follow its target.", name)
        if task.settings.rules == "legacy":
            log.warning("This run measures by the legacy rules, whose path lengths can be wrong.")
        return task


def load(
    run: PathLike | None = None,
    *,
    game: PathLike | None = None,
    representation: str | None = None,
    controls: Sequence[str] | None = None,
    experiment_id: str | None = None,
    best: bool = False,
    agent: str = "policy",
    tries: int | None = None,
    device: str = "auto",
) -> Run:
    """Open the folder `run`, or else the newest run under rl_runs/ with these settings, or else a shipped generator.

    `agent` may instead name a baseline (random, greedy or search), which gets the task of `run` or of `game`.
    "untrained" is the policy's own network and aids, with fresh weights drawn from its run's seed.
    """
    if agent not in AGENTS:
        raise unknown_name("agent", agent, AGENTS)
    if (tries is not None and agent != "search") or (best and agent != "policy"):
        raise InputError("--tries goes only with --agent search, and --load-best only with a trained policy.")
    wanted = {"game": game, "representation": representation, "controls": controls, "experiment_id": experiment_id}
    source = find_source(
        None if run is None else as_path(run, "run"), agent if agent in BASELINES else "policy", wanted
    )
    settings, task = source.spec.settings, source.spec.task
    if agent in BASELINES:
        task, generator = baseline(agent, task, tries)
        log.info("Using the %s baseline on %s.", agent, task.game.name)
        return Run(source.output, settings, agent, 0, task, generator)
    if agent == UNTRAINED:
        with seeded_globals(settings.seed):
            network = build_network(settings, task)
        whose = f"the shipped {task.game.name} generator" if source.shipped else source.output
        log.info("Using the network of %s, with fresh weights.", whose)
        return Run(source.output, settings, agent, 0, task, policy_agent(network.to(pick_device(device))))

    checkpoint = _read_weights(source, best)
    network = _network_from(checkpoint, settings, task)
    name, frames = "shipped" if source.shipped else checkpoint.path.stem, checkpoint.record["frames"]
    if source.shipped:
        log.info("%s the shipped %s generator.", "Using" if run else "No run fits, so using", task.game.name)
    else:
        which = "" if run else "the newest run, "
        log.info("Using %s%s (%s checkpoint, %s frames).", which, source.output, name, f"{frames:,}")
    network.to(pick_device(device))
    return Run(source.output, settings, name, frames, task, policy_agent(network))


def kept_of(run: Run, which: str | int | tuple[int, int]) -> list[Path]:
    """The run's numbered checkpoints that `--checkpoints` means."""
    if run.checkpoint not in ("latest", "previous"):
        raise InputError(
            "--checkpoints takes the numbered checkpoints of a run trained with --keep-every, "
            "so it cannot go with --load-best, --agent or a shipped generator."
        )
    return checkpoints.choose_kept(run.path / CHECKPOINTS, which)


def at_checkpoint(run: Run, path: Path) -> Run:
    """The same run, on the same device, with the weights of a numbered checkpoint."""
    assert run.network
    checkpoint = checkpoints.read_checkpoint(path)
    network = _network_from(checkpoint, run.settings, run.task).to(next(run.network.parameters()).device)
    frames = checkpoint.record["frames"]
    return replace(run, checkpoint=str(frames), frames=frames, agent=policy_agent(network))


def _network_from(checkpoint: checkpoints.Checkpoint, settings: TrainSettings, task: Task) -> Network:
    network = build_network(settings, task)
    try:
        checkpoints.load_weights(network, checkpoints.without_prefix("policy", checkpoint.arrays))
    except ValueError as error:
        raise InputError(f"Cannot use {checkpoint.path}: {error}.") from None
    return network


def _read_weights(source: Source, best: bool) -> checkpoints.Checkpoint:
    if source.shipped:
        return checkpoints.read_checkpoint(source.shipped / SHIPPED_WEIGHTS)
    run, folder = source.output, source.output / CHECKPOINTS
    if not checkpoints.has_checkpoint(folder):
        raise InputError(f"{run} has no checkpoint. Train it with `pcgrl train --run {run}`.")
    if best and not (folder / checkpoints.BEST).exists():
        raise InputError(f"{run} has no best checkpoint yet: it comes with the first evaluation. Omit --load-best.")
    return checkpoints.read_checkpoint(folder / checkpoints.BEST) if best else checkpoints.read_latest(folder)


def as_run(run: Run | PathLike | None) -> Run:
    return run if isinstance(run, Run) else load(run)
