"""One attempt at a batch of levels, which can be paused. `generate` drains it, and the studio steps it."""

from collections.abc import Callable, Iterator, Sequence
from collections.abc import Generator as Steps
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.generation.clocks import OutOfTime
from pcgrl.generation.goal import Goal
from pcgrl.generation.preferences import Preference, improve
from pcgrl.generation.repair import Search
from pcgrl.generators.protocol import Generator

Pause = TypeVar("Pause")
Stage = Literal["rollout", "repair"]
CUT_SHORT = "a shorter search for what is preferred, as time ran out"


class Candidate(NamedTuple):
    """A level that an attempt has done with. It may still miss its goal."""

    grid: np.ndarray
    goal: Goal
    seed: int
    stage: Stage
    is_met: bool
    """By the engine that edited it, which is no verdict."""
    fallbacks: tuple[str, ...] = ()
    is_unfinished: bool = False
    """Its search failed or was cut short, so it can only be a miss."""
    is_abandoned: bool = False
    """Time ran out before its search began, so it says little of what is in the way."""


class Attempt:
    """A generator's rollout of the engine's levels, and then a short search on each that missed its goal.

    Without an `agent` the search works alone, and without a `repairer` there is no search. `goal_of` takes a level's
    number. How often the attempt is paused makes no difference to its levels.
    """

    def __init__(
        self,
        agent: Generator | None,
        repairer: Search | None,
        engine: Engine,
        streams: np.ndarray,
        seeds: Sequence[int],
        goal_of: Callable[[int], Goal],
        preferences: Sequence[Preference] = (),
    ) -> None:
        self._agent, self._repairer, self._engine, self._streams = agent, repairer, engine, streams
        self._seeds, self._goal_of, self.is_cut_short = seeds, goal_of, False
        self.stage: Stage = "rollout" if agent else "repair"
        self._preferences, self._is_searching = preferences, False
        self.under_way = 0.0
        """How many levels' worth of rollout is done and not yet handed over."""

    @property
    def at_work(self) -> Engine:
        """The engine being edited: the batch's, or the repairer's, which holds one level."""
        return self._repairer.engine if self._repairer and self._is_searching else self._engine

    def steps(self) -> Iterator[Candidate | None]:
        """Yields None wherever the work can be paused, and each level, in order, once it is done with."""
        engine = self._engine
        if engine.task.settings.guard_temperature:
            # The guard's luck must not depend on how often targets were drawn, in which the studio differs.
            engine.set_streams(~self._streams)
        if agent := self._agent:
            for done in self._until_cut_short(lambda: agent.edit(engine, self._streams)):
                self.under_way = done
                yield None
        for index, seed in enumerate(self._seeds):
            self.under_way, goal = len(self._seeds) - index if self._agent else 0, self._goal_of(index)
            yield (yield from self._finished(index, goal, seed))

    def _finished(self, index: int, goal: Goal, seed: int) -> Steps[None, None, Candidate]:
        engine, search, pinned = self._engine, self._repairer, self._engine.pinned[index]
        grid, values = engine.grids[index], engine.values[index]
        if search is None:
            return Candidate(grid, goal, seed, "rollout", goal.is_met_by(values))
        is_met = search.accepts(engine, index, goal)
        candidate = Candidate(grid, goal, seed, "rollout", is_met)
        if not is_met and self.is_cut_short:
            return candidate._replace(is_unfinished=True, is_abandoned=True)
        if not is_met:
            candidate = yield from self._repaired(search, candidate, pinned)
            values = search.engine.values[0]
        if candidate.is_met and self._preferences:
            grid = candidate.grid
            for best in self._until_cut_short(
                lambda: improve(search, self._preferences, grid, values, pinned, goal, seed)
            ):
                candidate = candidate._replace(grid=best)
                yield None
            if self.is_cut_short:
                return candidate._replace(fallbacks=(*candidate.fallbacks, CUT_SHORT))
        return candidate

    def _repaired(self, search: Search, start: Candidate, pinned: np.ndarray) -> Steps[None, None, Candidate]:
        """A search that is cut short may be far from its best, so it gives the nearest level that it has paused at."""
        goal, seed, nearest, least_distance = start.goal, start.seed, start.grid, float("inf")

        def keep_if_nearest() -> None:
            nonlocal nearest, least_distance
            distance = goal.gaps(search.engine.values[0]) @ search.engine.task.weights
            if distance <= least_distance:
                nearest, least_distance = search.engine.grids[0].copy(), distance

        self.stage, self._is_searching = "repair", True
        for _ in self._until_cut_short(lambda: search.repair(start.grid, pinned, goal, seed)):
            keep_if_nearest()
            yield None
        if self.is_cut_short:
            keep_if_nearest()
            return Candidate(nearest, goal, seed, "repair", False, is_unfinished=True)
        is_met = search.has_met(goal)
        return Candidate(search.engine.grids[0].copy(), goal, seed, "repair", is_met, search.fallbacks, not is_met)

    def _until_cut_short(self, begin: Callable[[], Iterator[Pause]]) -> Iterator[Pause]:
        """The pauses of some work, which ends early if it is cut short at one, or runs out of time inside a solver."""
        try:
            for pause in begin():
                yield pause
                if self.is_cut_short:
                    return
        except OutOfTime:
            self.is_cut_short = True

    def cut_short(self) -> None:
        """Do no more work. The remaining levels are still handed over, as the rollout left them."""
        self.is_cut_short = True
