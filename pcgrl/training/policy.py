"""One of our networks as a stable-baselines3 policy."""

from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from pcgrl.policies.networks import Network


class NetworkPolicy(BasePolicy):
    """Works on log-probabilities directly: torch.distributions would cost as much as the network does."""

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        network: Network,
        use_sde: bool = False,
    ) -> None:
        super().__init__(observation_space, action_space)
        self.network = network
        self.optimizer = torch.optim.Adam(network.parameters(), lr=lr_schedule(1), eps=1e-5, fused=True)

    def forward(self, observation: Any, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.network(observation)
        log_probabilities = logits.log_softmax(1)
        actions = logits.argmax(1, keepdim=True) if deterministic else log_probabilities.exp().multinomial(1)
        return actions[:, 0], values, log_probabilities.gather(1, actions)[:, 0]

    def evaluate_actions(self, observation: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.network(observation)
        log_probabilities = logits.log_softmax(1)
        entropy = -(logits.softmax(1) * log_probabilities).sum(1)
        return values, log_probabilities.gather(1, actions[:, None])[:, 0], entropy

    def predict_values(self, observation: Any) -> Tensor:
        return self.network(observation)[1]

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self(observation, deterministic)[0]
