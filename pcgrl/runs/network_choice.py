"""The network that a run's settings describe. Torch is loaded only when one is built."""

from typing import TYPE_CHECKING

from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.runs.checkpoints import Checkpoint, load_weights
from pcgrl.runs.settings import TrainSettings

if TYPE_CHECKING:
    from pcgrl.policies.networks import Network


def build_network(settings: TrainSettings, task: Task) -> "Network":
    """With fresh weights, drawn from torch's global stream."""
    from pcgrl.policies import networks
    from pcgrl.policies.paper import PaperNetwork

    if task.game.simulator:
        return networks.SimulatorNetwork(task, settings.hidden)
    if settings.preset == "paper":
        return PaperNetwork(task)
    kinds = {"wide": networks.WideNetwork, "cellular": networks.CellularNetwork, "narrowmulti": networks.BlockNetwork}
    return kinds.get(settings.representation, networks.CursorNetwork)(task, settings.channels, settings.hidden)


def untrained_network(settings: TrainSettings, task: Task, seed: int | None = None) -> "Network":
    """With the fresh weights that training from `seed`, by default the run's, starts with. Ready to act, on the CPU."""
    import torch

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(settings.seed if seed is None else seed)
        return build_network(settings, task).eval()


def trained_network(settings: TrainSettings, task: Task, checkpoint: Checkpoint) -> "Network":
    """With the checkpoint's weights. Ready to act, on the CPU."""
    network = untrained_network(settings, task)
    try:
        load_weights(network, checkpoint.weights)
    except ValueError as error:
        raise InputError(f"Cannot use {checkpoint.path}: {error}.") from None
    return network
