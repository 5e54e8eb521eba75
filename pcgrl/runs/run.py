"""Opening a generator to use it: a run's policy, a shipped one, or a baseline."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pcgrl.envs.task import Task
from pcgrl.errors import InputError, unknown_name
from pcgrl.files import PathLike
from pcgrl.generators.baselines import BASELINES, baseline
from pcgrl.generators.blind import BLIND, blind
from pcgrl.generators.compiled_network import Weights
from pcgrl.generators.compiled_policy import CompiledPolicy
from pcgrl.generators.protocol import Generator
from pcgrl.metrics.targets import parse_targets
from pcgrl.runs.checkpoints import read_checkpoint
from pcgrl.runs.folder import RunFolder
from pcgrl.runs.lookup import find_source
from pcgrl.runs.network_choice import trained_policy, untrained_policy
from pcgrl.runs.settings import TrainSettings

if TYPE_CHECKING:
    from pcgrl.policies.networks import Network

UNTRAINED = "untrained"
AGENTS = ("policy", UNTRAINED, *BASELINES)

log = logging.getLogger("pcgrl")


@dataclass(frozen=True)
class Run:
    """A generator, the task that it acts on, and where it came from. It reads no file and needs no torch.

    `path`, `settings`, `checkpoint` and `frames` are public.
    """

    path: Path
    """Where its output goes: the run's folder, or one under rl_runs/ for a generator that has none."""
    settings: TrainSettings
    checkpoint: str
    """latest, previous, best, shipped, untrained, or a baseline's name."""
    frames: int
    task: Task
    agent: Generator
    without: tuple[str, ...] = ()
    """The aids that an evaluation has taken from it."""

    @property
    def network(self) -> "Network | None":
        """The agent's network in torch, if it is a policy. A compiled policy builds it when it is first asked for."""
        return getattr(self.agent, "network", None)

    @property
    def is_trained(self) -> bool:
        return (isinstance(self.agent, CompiledPolicy) or self.network is not None) and self.checkpoint != UNTRAINED

    def weights(self) -> Weights:
        """The policy's weights, in the order of torch's state dict. Empty for a baseline."""
        if isinstance(self.agent, CompiledPolicy):
            return self.agent.weights
        return self.network.weights() if self.network else {}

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
    "blind" has the policy's aids, and draws its actions from fixed shares without looking.
    "untrained" is the policy's own network and aids, with fresh weights drawn from its run's seed.
    The default network of narrow and turtle runs in compiled code, without torch, unless `device` names a GPU.
    """
    if agent not in AGENTS:
        raise unknown_name("agent", agent, AGENTS)
    if (tries is not None and agent != "search") or (best and agent not in ("policy", BLIND)):
        raise InputError("--tries goes only with --agent search, and --load-best only with a trained policy.")
    wanted = {"game": game, "representation": representation, "controls": controls, "experiment_id": experiment_id}
    source = find_source(run, agent if agent in BASELINES else "policy", wanted)
    settings, task = source.spec.settings, source.spec.task
    if agent != "policy" and not (agent == BLIND and (source.has_weights or best)):
        opened = open_without_weights(source.output, settings, task, agent, tries, device)
        if agent == UNTRAINED:
            whose = f"the shipped {task.game.name} generator" if source.shipped else source.output
            log.info("Using the network of %s, with fresh weights.", whose)
        else:
            log.info("Using the %s baseline on %s.", agent, task.game.name)
        return opened

    checkpoint = source.folder.read_weights(best)
    policy = trained_policy(settings, task, checkpoint, device)
    name = "shipped" if source.shipped else checkpoint.name
    if source.shipped:
        log.info("%s the shipped %s generator.", "Using" if run else "No run fits, so using", task.game.name)
    else:
        which = "" if run else "the newest run, "
        log.info("Using %s%s (%s checkpoint, %s frames).", which, source.output, name, f"{checkpoint.frames:,}")
    opened = Run(source.output, settings, name, checkpoint.frames, task, policy)
    return with_agent(opened, BLIND) if agent == BLIND else opened


def open_without_weights(
    path: Path, settings: TrainSettings, task: Task, agent: str, tries: int | None = None, device: str = "cpu"
) -> Run:
    """A baseline or the untrained policy, for these settings and their task. No run need exist at `path`."""
    if agent == UNTRAINED:
        return Run(path, settings, agent, 0, task, untrained_policy(settings, task, device))
    return Run(path, settings, agent, 0, *baseline(agent, task, tries))


def with_agent(run: Run, agent: str, tries: int | None = None) -> Run:
    """A baseline or the untrained policy in the place of the run's own generator."""
    if agent == BLIND and run.is_trained:
        task, generator = blind(run.task, run.agent)
        return replace(run, checkpoint=BLIND, task=task, agent=generator)
    task = Task(run.settings, run.task.game)
    return open_without_weights(run.path, run.settings, task, agent, tries, _device_of(run))


def kept_of(run: Run, which: str | int | tuple[int, int]) -> list[Path]:
    """The files of the run's numbered checkpoints that `--checkpoints` chooses."""
    if run.checkpoint not in ("latest", "previous"):
        raise InputError(
            "--checkpoints takes the numbered checkpoints of a run trained with --keep-every, "
            "so it cannot go with --load-best, --agent or a shipped generator."
        )
    return RunFolder(run.path).checkpoints.choose_kept(which)


def at_checkpoint(run: Run, path: Path) -> Run:
    """The same run, on the same device, with the weights of a numbered checkpoint."""
    checkpoint = read_checkpoint(path)
    agent = trained_policy(run.settings, run.task, checkpoint, _device_of(run))
    return replace(run, checkpoint=str(checkpoint.frames), frames=checkpoint.frames, agent=agent)


def _device_of(run: Run) -> str:
    if isinstance(run.agent, CompiledPolicy) or not run.network:
        return "cpu"
    device = run.network.device
    return str(device) if device.type == "cuda" else device.type


def as_run(run: Run | PathLike | None) -> Run:
    return run if isinstance(run, Run) else load(run)
