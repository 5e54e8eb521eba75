"""Times Jumanji's and gym-sokoban's Sokoban for `playing.py`, which runs this in an environment that has them.

It reads the levels and terms as JSON, and prints steps a CPU second. Compiling is not timed.
"""

import json
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gym_sokoban.envs import SokobanEnv
from jumanji.environments.routing.sokoban import Sokoban, State
from jumanji.environments.routing.sokoban.generator import Generator, convert_level_to_array
from jumanji.wrappers import AutoResetWrapper

LEVELS, ENVS, MAX_STEPS, SECONDS = json.load(sys.stdin)
ACTIONS = np.random.default_rng(0).integers(4, size=(2 * MAX_STEPS, ENVS))


def rate(play: Callable[[], object], steps: int) -> float:
    play()
    done, started = 0, time.process_time()
    while time.process_time() - started < SECONDS:
        play()
        done += steps
    return done / (time.process_time() - started)


class GivenLevels(Generator):
    def __init__(self) -> None:
        arrays = [convert_level_to_array([row.replace("-", " ") for row in level]) for level in LEVELS]
        self.fixed, self.variable = (jnp.stack(parts) for parts in zip(*arrays, strict=True))
        self.players = jnp.stack([self.get_agent_coordinates(grid) for grid in self.variable])

    def __call__(self, key: Any) -> State:
        key, own = jax.random.split(key)
        at = jax.random.randint(own, (), 0, len(LEVELS))
        grids = {"fixed_grid": self.fixed[at], "variable_grid": self.variable[at]}
        return State(key=key, **grids, agent_location=self.players[at], step_count=jnp.array(0, jnp.int32))


def jumanji_rates() -> dict[str, float]:
    env = AutoResetWrapper(Sokoban(GivenLevels(), time_limit=MAX_STEPS))
    start, _ = jax.jit(jax.vmap(env.reset))(jax.random.split(jax.random.PRNGKey(0), ENVS))
    step, rows = jax.jit(jax.vmap(env.step)), list(jnp.asarray(ACTIONS))

    def by_calls() -> None:
        state = start
        for actions in rows:
            state, timestep = step(state, actions)
            jax.block_until_ready(timestep)

    scan = jax.jit(lambda actions: jax.lax.scan(jax.vmap(env.step), start, actions))
    name = f"Jumanji {version('jumanji')}"
    return {
        f"{name}, a call a step": rate(by_calls, ACTIONS.size),
        f"{name}, in lax.scan": rate(lambda: jax.block_until_ready(scan(ACTIONS)), ACTIONS.size),
    }


def gym_sokoban_rate() -> float:
    """With its smallest observation, and without its own slow making of rooms."""
    env, codes = SokobanEnv(max_steps=MAX_STEPS, reset=False), {"#": 0, "-": 1, ".": 2, "$": 4, "@": 5}
    rooms = [np.array([[codes[cell] for cell in row] for row in level]) for level in LEVELS]

    def play() -> None:
        for room in rooms[:2]:
            env.room_fixed, env.room_state = np.where(room > 2, 1, room), room.copy()
            env.player_position, env.num_env_steps, env.boxes_on_target = np.argwhere(room == 5)[0], 0, 0
            for action in ACTIONS[:MAX_STEPS, 0].tolist():
                env.step(action + 1, "tiny_rgb_array")

    return rate(play, 2 * MAX_STEPS)


print(json.dumps(jumanji_rates() | {f"gym-sokoban {version('gym-sokoban')}, one env": gym_sokoban_rate()}))
