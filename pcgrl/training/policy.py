"""One of our networks as a stable-baselines3 policy."""

from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from pcgrl.envs.game import Game
from pcgrl.envs.task import Task
from pcgrl.runs.building import build_network
from pcgrl.runs.settings import TrainSettings


def policy_arguments(settings: TrainSettings, game: Game) -> dict[str, Any]:
    """Plain data, so that an exported .zip holds no pickled network."""
    return {"settings": settings.model_dump(mode="json"), "game": game.model_dump(mode="json")}


class NetworkPolicy(BasePolicy):
    """Works on log-probabilities directly: torch.distributions would cost as much as the network does.

    Exported .zip files name this class by its module, so it has to stay importable from here.
    """

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        settings: dict[str, Any],
        game: dict[str, Any],
        use_sde: bool = False,
    ) -> None:
        super().__init__(observation_space, action_space)
        parsed = TrainSettings.parse(settings)
        self.network = build_network(parsed, Task(parsed, Game.parse(game)))
        self.optimizer = torch.optim.Adam(self.network.parameters(), lr=lr_schedule(1), eps=1e-5, fused=True)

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

    def get_distribution(self, observation: Any) -> CategoricalDistribution:
        logits = self.network(observation)[0]
        return CategoricalDistribution(logits.shape[1]).proba_distribution(logits)

    def predict_values(self, observation: Any) -> Tensor:
        return self.network(observation)[1]

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self(observation, deterministic)[0]
