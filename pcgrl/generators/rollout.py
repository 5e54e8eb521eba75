"""The one rollout that every generator goes through: one episode a level, with no filtering."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.episodes import Episodes
from pcgrl.envs.observation_parts import observation_bytes
from pcgrl.envs.simulator_engine import SIMULATORS_AT_ONCE, make_engine
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.generators.budget import NO_BUDGET, Budget
from pcgrl.generators.protocol import Generator
from pcgrl.search.batch import spawn_streams

MAX_CELLS = 1 << 29
"""Of all the levels of one rollout together."""
MAX_LEVELS = 100_000
MAX_BATCH = 2048
BATCH_BYTES, BATCH_CELLS = 2 << 20, 1 << 20

Watcher = Callable[[Engine, float], None]
"""Called on the start maps and after every step, with the share of the whole rollout that is done."""


def level_seeds(seed: int, count: int) -> list[int]:
    """The first is `seed` itself, so that any level can be made again from its own seed."""
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**63:
        raise InputError(f"A seed is a whole number from 0 to 2**63 - 1, not {seed!r}.")
    return [int(seed), *(spawn_streams(seed, count) >> np.uint64(16)).tolist()][:count]


def roll_out(
    task: Task,
    generator: Generator,
    seeds: Sequence[int],
    *,
    trials: Sequence[int] | None = None,
    targets: Mapping[str, np.ndarray] | None = None,
    starts: np.ndarray | None = None,
    budget: Budget = NO_BUDGET,
    watch: Watcher | None = None,
) -> Episodes:
    """A level's seed decides its start map and drawn targets; its seed and trial number decide its actions.

    `targets` gives (levels, 2) ranges by metric, and `starts` (levels, height, width) start maps, in place of drawn
    ones. No level exceeds `budget`.
    """
    task = budget.applied_to(task)
    size = batch_size(task)
    keys = list(zip(seeds, [0] * len(seeds) if trials is None else trials, strict=True))
    parts = []
    for first in range(0, len(keys), size):
        batch = keys[first : first + size]
        asked = {name: ranges[first : first + size] for name, ranges in (targets or {}).items()}
        engine, action_streams = start_batch(
            task, batch, asked, None if starts is None else starts[first : first + size]
        )
        for done in generator.edit(engine, action_streams, budget):
            if watch:
                watch(engine, (first + done) / len(keys))
        parts.append(engine.episodes(np.arange(len(batch))))
    return Episodes.join(parts)


def most_levels(area: int) -> int:
    """How many one command may be asked for."""
    return min(MAX_LEVELS, MAX_CELLS // area)


def batch_size(task: Task) -> int:
    if task.game.simulator:
        return SIMULATORS_AT_ONCE
    return max(1, min(MAX_BATCH, BATCH_BYTES // observation_bytes(task), BATCH_CELLS // task.area))


def start_batch(
    task: Task,
    keys: Sequence[tuple[int, int]],
    targets: Mapping[str, np.ndarray] | None = None,
    starts: np.ndarray | None = None,
) -> tuple[Engine, np.ndarray]:
    """An engine at the start of an episode for each (seed, trial), and the streams that its actions draw from."""
    engine = make_engine(task, len(keys))
    engine.set_streams([spawn_streams((0, 0, seed), 1)[0] for seed, _ in keys])
    engine.reset(grids=starts, targets=targets)
    return engine, np.concatenate([spawn_streams((1, trial, seed), 1) for seed, trial in keys])


def headline_task(task: Task) -> Task:
    """The standard benchmark's task: uniform point targets for the headline control, and fixed ones for the rest."""
    usual = [name for name in task.game.controls if name in task.controls]
    return task.for_scoring(controls=(usual or task.controls)[-1:])
