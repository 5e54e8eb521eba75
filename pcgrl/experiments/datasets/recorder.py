"""Playing a batch of episodes, and keeping every step of them."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pcgrl.envs.observation_parts import observation_bytes
from pcgrl.envs.simulator_engine import make_engine
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.experiments.datasets.behaviours import Behaviour
from pcgrl.files import MEGABYTE
from pcgrl.generators.agent import action_draws, sample
from pcgrl.generators.rollout import batch_size
from pcgrl.levels.level import rows_from_grid
from pcgrl.search.batch import spawn_streams

BATCH_BYTES, MAX_EPISODE_BYTES = 128 * MEGABYTE, 2048 * MEGABYTE


class Episode(NamedTuple):
    steps: dict[str, Any]
    """The fields of Minari's EpisodeBuffer. Observations and infos have one more entry, the reset's, in front."""
    notes: dict[str, Any]


def episodes_at_once(task: Task) -> int:
    parts = math.prod(task.action_shape)
    longest = (task.max_steps + 1) * (observation_bytes(task) + 12 * len(task.names) + 16 * parts + 16)
    if longest > MAX_EPISODE_BYTES:
        raise InputError(
            f"An episode of {task.max_steps:,} steps would take more than {MAX_EPISODE_BYTES >> 30} GB. "
            "Give a smaller --width and --height."
        )
    return max(1, min(batch_size(task), BATCH_BYTES // longest))


def record(task: Task, behaviour: Behaviour, seeds: Sequence[int], pause: Callable[[], None]) -> Iterator[Episode]:
    """Play one episode for each seed, as the Gymnasium env would after reset(seed=...). `pause` may raise to stop."""
    engine, size = make_engine(task, len(seeds)), len(seeds)
    engine.set_streams([spawn_streams(seed, 1)[0] for seed in seeds])
    engine.reset()
    streams = np.concatenate([spawn_streams((2, 2, seed), 1) for seed in seeds])
    probabilities_of, shape = behaviour.begin(engine, streams, pause), task.action_shape
    tape, going, step = dict[str, np.ndarray](), np.arange(size), 0

    def keep(**values: np.ndarray) -> None:
        for name, value in values.items():
            if name not in tape:
                tape[name] = np.zeros((size, task.max_steps + 1, *value.shape[1:]), value.dtype)
            tape[name][going, step] = value

    def look() -> dict[str, np.ndarray]:
        observation = engine.observe(going)
        keep(**{f"seen {name}": part for name, part in observation.items()}, playable=engine.playable[going])
        keep(metrics=engine.values[going].astype(np.int32), targets=engine.targets[going].astype(np.int32))
        return observation

    observation, lengths = look(), np.zeros(size, np.int64)
    keep(probability=np.full((size, *shape), np.nan))
    while len(going):
        pause()
        probabilities = probabilities_of(observation, going)
        actions = sample(probabilities, action_draws(engine, streams, going))
        rewards, succeeded, timed_out = engine.step(actions, going)
        step = lengths[going] = step + 1
        keep(actions=actions, rewards=rewards.sum(axis=1), terminations=succeeded, truncations=timed_out)
        keep(probability=np.take_along_axis(probabilities, actions[..., None], -1)[..., 0])
        goes_on = ~(succeeded | timed_out)
        observation = {name: part[goes_on] for name, part in look().items()}
        going = going[goes_on]
    for level, (seed, length) in enumerate(zip(seeds, lengths, strict=True)):
        own = {name: array[level, : length + 1] for name, array in tape.items()}
        steps: dict[str, Any] = {name: own[name][1:] for name in ("actions", "rewards", "terminations", "truncations")}
        steps["observations"] = {name: own[f"seen {name}"] for name in observation}
        steps["infos"] = {name: own[name] for name in ("probability", "metrics", "targets", "playable")}
        rows = rows_from_grid(engine.grids[level], task.game.characters)
        yield Episode(steps | {"seed": seed}, {"level": "\n".join(rows), "frames": behaviour.run.frames})
