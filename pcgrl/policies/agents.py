"""A network as an agent."""

from dataclasses import dataclass

import numpy as np
import torch

from pcgrl.envs.observation_parts import Observation
from pcgrl.generators.agent import Agent, sample
from pcgrl.generators.compiled_policy import CompiledPolicy
from pcgrl.policies.default import CandidateNetwork, CursorNetwork
from pcgrl.policies.networks import Network


def action_logits(network: Network, observation: Observation) -> torch.Tensor:
    device = network.device
    with torch.inference_mode():
        return network({name: torch.as_tensor(part, device=device) for name, part in observation.items()})[0]


def action_probabilities(network: Network, observation: Observation) -> np.ndarray:
    return action_logits(network, observation).softmax(-1).cpu().numpy()


@dataclass(frozen=True)
class PolicyAgent(Agent):
    network: Network


def torch_agent(network: Network, leanings: np.ndarray | None = None) -> PolicyAgent:
    """An agent that samples its actions. Always taking the likeliest can stall on one that changes nothing.

    `leanings` are added to its logits.
    """

    def choose(observation: Observation, draws: np.ndarray) -> np.ndarray:
        logits = action_logits(network, observation)
        if leanings is not None:
            logits = logits + torch.as_tensor(leanings, device=network.device)
        return sample(logits.softmax(-1).cpu().numpy(), draws)

    return PolicyAgent(choose, network)


def policy_agent(network: Network) -> PolicyAgent | CompiledPolicy:
    """The fastest agent for this network. A compiled one copies the weights, so later training does not affect it."""
    is_compiled = network.name == "default" and type(network.module) in (CandidateNetwork, CursorNetwork)
    if is_compiled and network.has_finite_weights:
        return CompiledPolicy(network.weights(), lambda: torch_agent(network))
    return torch_agent(network)
