"""The VecEnv that `train` learns in: the engine with a run's reward and curricula, and a state that can be saved."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.observation_parts import Observation
from pcgrl.runs.checkpoints import Arrays, prefixed, without_prefix
from pcgrl.runs.settings import TrainSettings
from pcgrl.training.batched_vec_env import Infos
from pcgrl.training.curricula import AlpGmm
from pcgrl.training.rewards import Reward
from pcgrl.training.transition import Levels, Transition
from pcgrl.training.vec_env import EngineVecEnv

# Keeps returns near 1, so that the critic's error does not drown the actor's in their shared layers.
REWARD_SCALE = 0.2
# With mid-episode targets: how often they change in one step budget, and the share of finished maps that get new ones.
CHANGES_PER_BUDGET, KEPT_AFTER_SUCCESS = 1, 0.5


class TrainingEnv(EngineVecEnv):
    """An episode whose budget runs out counts as terminated, not truncated, since the policy sees its budget."""

    def __init__(self, engine: Engine, settings: TrainSettings) -> None:
        super().__init__(engine)
        self._settings, self._reward = settings, Reward(settings, engine.task)
        self.curriculum = AlpGmm(engine.task) if settings.alp_gmm else None
        self.describes_ends = False
        """Whether the infos of finished episodes are filled in. Only callbacks read them."""

    def reset(self) -> Observation:
        self.engine.reset()
        self.engine.stagger_steps()
        return self.engine.observe()

    def step_wait(self) -> tuple[Observation, np.ndarray, np.ndarray, Infos]:
        engine, settings = self.engine, self._settings
        before = Levels(engine)
        by_metric, succeeded, timed_out = step = engine.step(self._actions)
        finished, kept = succeeded | timed_out, np.zeros(self.num_envs, bool)
        # Copies, so that a reward cannot change what PPO learns from.
        outcome = (self._actions.copy(), by_metric.sum(axis=1), succeeded.copy(), timed_out.copy())
        rewards = self._reward(Transition(before, Levels(engine), *outcome))
        self._returns += rewards
        if self.curriculum and finished.any():
            self.curriculum.record(engine.episodes(np.flatnonzero(finished)))
        if settings.midep_trgs:
            chance = np.where(succeeded, KEPT_AFTER_SUCCESS, CHANGES_PER_BUDGET / engine.task.max_steps)
            kept = (np.random.random(self.num_envs) < chance) & ~timed_out
        done = finished | kept
        infos: Infos = [{} for _ in range(self.num_envs)]
        if self.describes_ends and done.any():
            self._describe_ends(np.flatnonzero(done), step, infos)
        self._returns[done] = 0
        self._start(engine.reset, np.flatnonzero(finished & ~kept))
        self._start(engine.retarget, np.flatnonzero(kept))
        return engine.observe(), (REWARD_SCALE * rewards).astype(np.float32), done, infos

    def _start(self, start: Any, which: np.ndarray) -> None:
        if self.curriculum and (chosen := self.curriculum.chooses(len(which))).any():
            start(which[chosen], targets=self.curriculum.draw(int(chosen.sum())))
            which = which[~chosen]
        if len(which):
            start(which)

    def save(self) -> Arrays:
        arrays = prefixed("engine", self.engine.save())
        arrays |= prefixed("reward", self._reward.save()) | {"returns": self._returns}
        return arrays | prefixed("curriculum", self.curriculum.state if self.curriculum else {})

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.engine.restore(without_prefix("engine", arrays))
        self._reward.restore(without_prefix("reward", arrays))
        self._returns[:] = arrays["returns"]
        if self.curriculum:
            self.curriculum.restore(without_prefix("curriculum", arrays))
