"""Building the network that a run's settings describe, and its policy. Torch is imported only when needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.generators.compiled_network import check_fit, has_compiled_network, weight_shapes
from pcgrl.generators.compiled_policy import CompiledPolicy
from pcgrl.generators.global_state import seeded_globals
from pcgrl.generators.protocol import Generator
from pcgrl.policies import require_torch
from pcgrl.runs.checkpoints import Checkpoint
from pcgrl.runs.methods import NETWORK
from pcgrl.runs.settings import TrainSettings

if TYPE_CHECKING:
    from pcgrl.policies.agents import PolicyAgent
    from pcgrl.policies.networks import Network

# The devices on which a policy is compiled, if it can be.
_WITHOUT_TORCH = ("auto", "cpu")


def build_network(settings: TrainSettings, task: Task) -> "Network":
    """A network with fresh weights from torch's global random stream, on the CPU and in eval mode."""
    from pcgrl.envs.spaces import action_space, observation_space
    from pcgrl.policies.networks import Network, NetworkError

    definition, keywords = NETWORK.prepare(settings, task)
    try:
        module = definition(observation_space(task), action_space(task), **keywords)
    except Exception as error:  # A user's code can raise anything.
        raise NetworkError(settings.network, f"raised {error!r} while it was being made") from error
    return Network(settings.network, module, task)


def untrained_network(settings: TrainSettings, task: Task, seed: int | None = None) -> "Network":
    """A network with the weights that training starts from at `seed`, which by default is the run's."""
    # Only a torch that has been imported is seeded.
    require_torch("An untrained network")
    with seeded_globals(settings.seed if seed is None else seed):
        return build_network(settings, task)


def trained_network(settings: TrainSettings, task: Task, checkpoint: Checkpoint) -> "Network":
    """A network with the checkpoint's weights."""
    require_torch(f"The {settings.network} network for {settings.representation} in {checkpoint.path}")
    network = untrained_network(settings, task)
    with _naming_checkpoint(checkpoint):
        network.load_weights(checkpoint.weights)
    return network


def trained_policy(settings: TrainSettings, task: Task, checkpoint: Checkpoint, device: str) -> Generator:
    """The checkpoint's policy. It runs in compiled code, unless its network needs torch or `device` is a GPU."""
    # A partial can be pickled, and so can a playing env that holds the policy.
    in_torch = partial(_torch_policy, settings, task, checkpoint, device)
    is_compiled = settings.network == "default" and not settings.network_options and has_compiled_network(task)
    if not is_compiled or device not in _WITHOUT_TORCH:
        return in_torch()
    weights, shapes = checkpoint.weights, weight_shapes(task, settings.channels or 0, settings.hidden or 0)
    with _naming_checkpoint(checkpoint):
        check_fit(weights, shapes, settings.network)
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise ValueError("its weights hold NaN or infinity")
    return CompiledPolicy({name: weights[name] for name in shapes}, in_torch)


def _torch_policy(settings: TrainSettings, task: Task, checkpoint: Checkpoint, device: str) -> "PolicyAgent":
    network = trained_network(settings, task, checkpoint)
    from pcgrl.policies.agents import torch_agent

    return torch_agent(_on_device(network, device))


def untrained_policy(settings: TrainSettings, task: Task, device: str) -> Generator:
    """A policy with fresh weights, which torch draws. It then runs as a trained one would."""
    network = _on_device(untrained_network(settings, task), device)
    from pcgrl.policies.agents import policy_agent, torch_agent

    return policy_agent(network) if device in _WITHOUT_TORCH else torch_agent(network)


def _on_device(network: "Network", device: str) -> "Network":
    from pcgrl.policies.devices import pick_device

    return network.to(pick_device(device))


@contextmanager
def _naming_checkpoint(checkpoint: Checkpoint) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"Cannot use {checkpoint.path}: {error}.") from None
