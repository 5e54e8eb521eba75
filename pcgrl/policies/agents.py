"""An agent is a function from a batch of observations to a batch of actions."""

from collections.abc import Callable

import numpy as np
import torch

from pcgrl.envs.spaces import Observation
from pcgrl.policies.networks import Network

Agent = Callable[[Observation, np.ndarray], np.ndarray]
"""The second argument holds a uniform draw for each choice, from its level's own stream. An agent uses no other
randomness, so a level does not depend on the batch that it is made in."""


def sample(probabilities: np.ndarray, draws: np.ndarray) -> np.ndarray:
    totals = probabilities.cumsum(axis=-1, dtype=np.float64)
    return (totals[..., :-1] <= draws[..., None] * totals[..., -1:]).sum(axis=-1)


def action_logits(network: Network, observation: Observation) -> torch.Tensor:
    device = network.plane_scales.device
    with torch.inference_mode():
        return network({name: torch.as_tensor(part, device=device) for name, part in observation.items()})[0]


def action_probabilities(network: Network, observation: Observation) -> np.ndarray:
    return action_logits(network, observation).softmax(-1).cpu().numpy()


def policy_agent(network: Network) -> Agent:
    """Samples its actions: always taking the likeliest can stall on one that changes nothing."""
    return lambda observation, draws: sample(action_probabilities(network, observation), draws)
