"""A task's actions and observations as Gymnasium's spaces."""

import numpy as np
from gymnasium import spaces

from pcgrl.envs.observation_parts import observation_parts
from pcgrl.envs.task import Task


def action_space(task: Task) -> spaces.Space:
    if task.action_shape:
        return spaces.MultiDiscrete(np.full(task.action_shape, task.action_count))
    return spaces.Discrete(task.action_count)


def observation_space(task: Task) -> spaces.Dict:
    return spaces.Dict(
        {
            name: spaces.Box(np.full(shape, low, dtype), np.full(shape, high, dtype), dtype=dtype)
            for name, (shape, low, high, dtype) in observation_parts(task).items()
        }
    )
