"""A policy as a stage of a recipe: one episode on the level in hand, through an env's view of the recipe's batch."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.kernels.starts import begin_episode
from pcgrl.envs.task import Task
from pcgrl.generators.budget import Budget
from pcgrl.generators.compiled_policy import CompiledPolicy
from pcgrl.generators.protocol import Generator
from pcgrl.grid.rng import between
from pcgrl.metrics.targets import Target
from pcgrl.runtime.jit import entry_point
from pcgrl.search.compose import PASSED, PAUSED, all_of, if_else, in_python, stage
from pcgrl.search.problem import Problem
from pcgrl.search.stages.attempt import FREE, FROM_START, TARGET, AttemptState
from pcgrl.search.tables import NO_CAP, BatchTable

NO_METRIC = -1

ControlRange = Callable[[Problem, str], Target]


class Policy(NamedTuple):
    agent: Generator
    task: Task
    """The one that it was trained on."""

    @property
    def can_propose(self) -> bool:
        """Whether it can be one of the search's proposals, in place of playing an episode."""
        return bool(self.task.editing.candidates) and isinstance(self.agent, CompiledPolicy)


class _Aim(NamedTuple):
    """The targets that the policy is given."""

    free: np.ndarray
    """(metrics, 2): for one of which the goal asks nothing, that of its training, such as "as long as possible"."""
    ceilings: np.ndarray
    spread_metric: int
    """The one whose target is one value, drawn from its range, or NO_METRIC. A policy would stop at the nearer end."""
    least: int
    most: int
    """The values of that metric which the policy was trained to reach."""


class _Start(NamedTuple):
    """All that an episode depends on."""

    grid: np.ndarray
    pinned: np.ndarray
    targets: np.ndarray
    cursor: np.ndarray
    stream: np.ndarray


class PolicyStage:
    """`begin` starts an episode, and `play` plays it to its end and gives the batch the goal's targets again."""

    def __init__(self, attempt: AttemptState, policy: Policy, spread_range: ControlRange | None) -> None:
        """With a `spread_range`, the headline's target is one value from the part of its range that lies in this."""
        batch, self._policy = attempt.batch, policy
        self.engine = engine = Engine(policy.task.applied_to(batch.problem), 1, batch=batch)
        task, spread = engine.task, (NO_METRIC, 0, 0)
        if spread_range and task.game.controls and (name := task.game.controls[-1]) in policy.task.controls:
            spread = task.names.index(name), *spread_range(task.problem, name)
        aim = _Aim(np.array(task.fixed_targets, np.int64), np.array(task.ceilings, np.int64), *spread)
        self._action_streams = np.zeros(1, np.uint64)
        self._episode: Iterator[float] | None = None
        self._starts: list[_Start] = []
        self._played_ahead: dict[bytes, tuple[np.ndarray, int]] = {}

        self.place_cursor = if_else(attempt.redraws_cells, stage(_place_cursor, batch.table, engine.view.cursors))
        self.begin = all_of(
            attempt.reseed,
            stage(_aim, batch.table, aim, attempt.aims, attempt.goal, self._action_streams),
            stage(begin_episode, batch.table, engine.view.table),
        )
        self.is_compiled = isinstance(policy.agent, CompiledPolicy)
        if isinstance(policy.agent, CompiledPolicy):
            episode = policy.agent.stage(engine, self._action_streams)
        else:
            episode = all_of(in_python(self._begin_in_python), in_python(self._step_in_python))
            self.note_start = in_python(self._note_start)
            """After `begin`: remember the episode for `play_ahead`."""
        self.play = all_of(episode, attempt.aim_at_goal, batch.measure, attempt.keep_if_nearest, attempt.reseed)

    def play_ahead(self) -> Iterator[None]:
        """Play the episodes that were noted as one batch, which takes a torch network little longer than one."""
        starts, self._starts, self._played_ahead = self._starts, [], {}
        grids, pinned, targets, cursors, streams = map(np.stack, zip(*starts, strict=True))
        engine = Engine(self.engine.task, len(starts))
        engine.view.cursors[:] = cursors
        engine.retarget(
            targets=dict(zip(engine.task.names, targets.swapaxes(0, 1), strict=True)), grids=grids, pinned=pinned
        )
        engine.set_streams(streams)
        for _ in self._policy.agent.edit(engine, ~streams):
            yield
        for index, start in enumerate(starts):
            self._played_ahead[start.stream.tobytes()] = engine.grids[index], int(engine.measurements[index])

    def _note_start(self, level: int) -> int:
        batch, cursors = self.engine.batch, self.engine.view.cursors
        arrays: Sequence[np.ndarray] = (batch.grids, batch.pinned, batch.targets, cursors, batch.streams)
        self._starts.append(_Start(*(array[level].copy() for array in arrays)))
        return PASSED

    def _begin_in_python(self, level: int) -> int:
        batch, self._episode = self.engine.batch, None
        if played := self._played_ahead.pop(batch.streams[level].tobytes(), None):
            batch.grids[level] = played[0]
            batch.measurements[level] += played[1]
        else:
            most = int(batch.most_measurements[0])
            budget = Budget(measurements=None if most == NO_CAP else most)
            self._episode = self._policy.agent.edit(self.engine, self._action_streams, budget)
        return PASSED

    def _step_in_python(self, _level: int) -> int:
        return PASSED if self._episode is None or next(self._episode, None) is None else PAUSED


@entry_point
def _place_cursor(level: int, batch: BatchTable, cursors: np.ndarray) -> None:
    cursors[level, 0] = between(batch.streams, level, 0, batch.layout.width - 1)
    cursors[level, 1] = between(batch.streams, level, 0, batch.layout.height - 1)


@entry_point
def _aim(
    level: int, batch: BatchTable, aim: _Aim, aims: np.ndarray, goal: np.ndarray, action_streams: np.ndarray
) -> None:
    targets, spread, low, high = batch.targets[level], aim.spread_metric, aim.least, aim.most
    for metric in range(len(goal)):
        ends = aim.free[metric] if aims[metric].kind == FREE else goal[metric]
        targets[metric, 0], targets[metric, 1] = ends[0], max(ends[0], min(ends[1], aim.ceilings[metric]))
    is_spread = spread != NO_METRIC and aims[spread].kind != FROM_START
    if is_spread and aims[spread].kind == TARGET:
        low, high = max(low, goal[spread, 0]), min(high, goal[spread, 1])
        is_spread = low < high
    point = between(batch.streams, level, low, high)
    if is_spread:
        targets[spread, 0], targets[spread, 1] = point, point
    action_streams[level] = ~batch.streams[level]
