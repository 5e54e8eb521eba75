"""A run's network as a stable-baselines3 policy."""

from typing import Any

from gymnasium import spaces
from stable_baselines3.common.distributions import CategoricalDistribution, Distribution, MultiCategoricalDistribution
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from pcgrl.envs.task import Task
from pcgrl.games.game import Game
from pcgrl.migrations.runs import RUN_FORMAT_VERSION, migrate_run
from pcgrl.runs.network_choice import build_network
from pcgrl.runs.settings import PpoSettings, TrainSettings
from pcgrl.training.optimizers import make_optimizer


def policy_arguments(settings: TrainSettings, game: Game) -> dict[str, Any]:
    """The keywords of `NetworkPolicy`. They are plain data, so an exported .zip holds no pickled network."""
    tables = {"settings": settings.model_dump(mode="json"), "game": game.model_dump(mode="json")}
    return {"format_version": RUN_FORMAT_VERSION, **tables}


def ppo_arguments(settings: PpoSettings) -> dict[str, Any]:
    """The keywords of stable-baselines3's PPO, which takes `n_envs` from its env."""
    return {name: getattr(settings, name) for name in PpoSettings.model_fields if name != "n_envs"}


def _sample(probabilities: Tensor) -> Tensor:
    return probabilities.flatten(0, -2).multinomial(1).view(probabilities.shape[:-1])


def _of_actions(log_probabilities: Tensor, actions: Tensor) -> Tensor:
    """The log-probability of each action. For an action made of several choices, it is the sum of theirs."""
    return log_probabilities.gather(-1, actions[..., None]).flatten(1).sum(1)


class NetworkPolicy(BasePolicy):
    """An actor-critic policy that works on log-probabilities, since torch.distributions would double its time.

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
        format_version: int = 1,
    ) -> None:
        """`settings` and `game` are as in a run's settings.json of that `format_version`."""
        super().__init__(observation_space, action_space)
        stored = {"format_version": format_version, "settings": settings, "game": game}
        self._arguments = migrate_run(stored, "This exported policy")
        parsed, parsed_game = TrainSettings.parse(self._arguments["settings"]), Game.parse(self._arguments["game"])
        task = Task(parsed, parsed_game)
        self.network = build_network(parsed, task)
        self.optimizer = make_optimizer(parsed.optimizer, self.network, task, lr_schedule(1))

    def _get_constructor_parameters(self) -> dict[str, Any]:
        """What `policy.save` stores for `load`."""
        own_spaces = {"observation_space": self.observation_space, "action_space": self.action_space}
        return {**own_spaces, "lr_schedule": self._dummy_schedule, **self._arguments}

    def forward(self, observation: Any, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.network(observation)
        log_probabilities = logits.log_softmax(-1)
        actions = logits.argmax(-1) if deterministic else _sample(log_probabilities.exp())
        return actions, values, _of_actions(log_probabilities, actions)

    def evaluate_actions(self, observation: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self.network(observation)
        log_probabilities = logits.log_softmax(-1)
        entropy = -(logits.softmax(-1) * log_probabilities).flatten(1).sum(1)
        return values, _of_actions(log_probabilities, actions.long()), entropy

    def get_distribution(self, observation: Any) -> Distribution:
        logits = self.network(observation)[0]
        if logits.dim() == 2:
            return CategoricalDistribution(logits.shape[1]).proba_distribution(logits)
        return MultiCategoricalDistribution([logits.shape[2]] * logits.shape[1]).proba_distribution(logits.flatten(1))

    def predict_values(self, observation: Any) -> Tensor:
        return self.network(observation)[1]

    def _predict(self, observation: Any, deterministic: bool = False) -> Tensor:
        return self(observation, deterministic)[0]
