"""Times a vector env for `engine.py`, which runs this under each checkout. It answers each line of JSON with one."""

import json
import sys
import time
import tracemalloc
from typing import Any

import gymnasium
import numpy as np

import pcgrl  # noqa: F401

CHUNK = 50


def time_steps(game: str, keywords: dict[str, Any], seconds: float, most_steps: float) -> dict[str, float]:
    """Random narrow actions from seed 0, until either limit is reached."""

    def started() -> gymnasium.vector.VectorEnv:
        envs = gymnasium.make_vec(f"{game}-narrow-v0", **keywords)
        envs.reset(seed=0)
        envs.step(np.zeros(envs.num_envs, int))
        return envs

    envs = started()
    tracemalloc.start()
    started()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert isinstance(envs.single_action_space, gymnasium.spaces.Discrete)
    rng, steps, start = np.random.default_rng(0), 0, time.process_time()
    while time.process_time() - start < seconds and steps < most_steps:
        for batch in rng.integers(envs.single_action_space.n, size=(CHUNK, envs.num_envs)):
            envs.step(batch)
        steps += CHUNK * envs.num_envs
    return {"steps": steps, "rate": steps / (time.process_time() - start), "megabytes": peak / 2**20}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(time_steps(*json.loads(line))), flush=True)
