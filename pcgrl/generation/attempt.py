"""One attempt at a batch of levels, which can be paused. `generate` drains it, and the studio steps it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.generation.goal import Goal
from pcgrl.generation.repair import Repairer
from pcgrl.generators.protocol import Generator

Stage = Literal["rollout", "repair"]


class Candidate(NamedTuple):
    """A level that an attempt has done with. It may still miss its goal."""

    grid: np.ndarray
    goal: Goal
    seed: int
    stage: Stage
    is_met: bool
    """By the engine that edited it, which is no verdict."""


class Attempt:
    """A generator's rollout of the engine's levels, and then a short search on each that missed its goal.

    Without an `agent` the search works alone, and without a `repairer` there is no search. `goal_of` takes a level's
    number. How often the attempt is paused makes no difference to its levels.
    """

    def __init__(
        self,
        agent: Generator | None,
        repairer: Repairer | None,
        engine: Engine,
        streams: np.ndarray,
        seeds: Sequence[int],
        goal_of: Callable[[int], Goal],
    ) -> None:
        self._agent, self._repairer, self._engine, self._streams = agent, repairer, engine, streams
        self._seeds, self._goal_of, self._is_cut_short = seeds, goal_of, False
        self.stage: Stage = "rollout" if agent else "repair"
        self.at_work = engine
        """The engine being edited: the batch's, or the repairer's, which holds one level."""
        self.under_way = 0.0
        """How many levels' worth of rollout is done and not yet handed over."""

    def steps(self) -> Iterator[Candidate | None]:
        """Yields None wherever the work can be paused, and each level, in order, once it is done with."""
        engine = self._engine
        if engine.task.settings.guard_temperature:
            # The guard's luck must not depend on how often targets were drawn, in which the studio differs.
            engine.set_streams(~self._streams)
        for done in self._agent.edit(engine, self._streams) if self._agent else ():
            self.under_way = done
            yield None
            if self._is_cut_short:
                break
        for index, seed in enumerate(self._seeds):
            self.under_way, goal = len(self._seeds) - index, self._goal_of(index)
            rolled_out = Candidate(engine.grids[index], goal, seed, "rollout", goal.is_met_by(engine.values[index]))
            if self._repairer is None or self._is_cut_short or rolled_out.is_met:
                yield rolled_out
                continue
            self.stage, self.at_work = "repair", self._repairer.engine
            for _ in self._repairer.repair(rolled_out.grid, engine.pinned[index], goal, seed):
                yield None
                if self._is_cut_short:
                    yield rolled_out
                    break
            else:
                yield Candidate(
                    self.at_work.grids[0].copy(), goal, seed, "repair", goal.is_met_by(self.at_work.values[0])
                )

    def cut_short(self) -> None:
        """Do no more work. The remaining levels are still handed over, as the rollout left them."""
        self._is_cut_short = True
