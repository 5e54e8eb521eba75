"""The network that a run's settings describe. Torch is loaded only when one is built."""

from typing import TYPE_CHECKING

from pcgrl.envs.spaces import action_space, observation_space
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.generators.global_state import seeded_globals
from pcgrl.runs.checkpoints import Checkpoint
from pcgrl.runs.methods import NETWORK
from pcgrl.runs.settings import TrainSettings

if TYPE_CHECKING:
    from pcgrl.policies.networks import Network


def build_network(settings: TrainSettings, task: Task) -> "Network":
    """With fresh weights, drawn from torch's global stream. Ready to act, on the CPU."""
    from pcgrl.policies.networks import Network, NetworkError

    definition, keywords = NETWORK.prepare(settings, task)
    try:
        module = definition(observation_space(task), action_space(task), **keywords)
    except Exception as error:  # A user's code can raise anything.
        raise NetworkError(settings.network, f"raised {error!r} while it was being made") from error
    return Network(settings.network, module, task)


def untrained_network(settings: TrainSettings, task: Task, seed: int | None = None) -> "Network":
    """With the fresh weights that training from `seed`, by default the run's, starts with."""
    # Only a torch that has been imported is seeded.
    import torch  # noqa: F401

    with seeded_globals(settings.seed if seed is None else seed):
        return build_network(settings, task)


def trained_network(settings: TrainSettings, task: Task, checkpoint: Checkpoint) -> "Network":
    """With the checkpoint's weights."""
    network = untrained_network(settings, task)
    try:
        network.load_weights(checkpoint.weights)
    except ValueError as error:
        raise InputError(f"Cannot use {checkpoint.path}: {error}.") from None
    return network
