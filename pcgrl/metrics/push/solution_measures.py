"""The kinds of metric that describe a Sokoban solution. Their kernels read it from the solver's memory."""

from itertools import pairwise
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import NO_CELL, clear, flip, has, popcount
from pcgrl.grid.flood import SPARE
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.limits import Limits, Obstacle
from pcgrl.metrics.metric import GameContext, Metric
from pcgrl.metrics.outputs import Follower
from pcgrl.metrics.probe import SOLVED, Probe, Reading
from pcgrl.metrics.push.kinds import PushMoves, Puzzle
from pcgrl.metrics.push.solver import ARRANGEMENT, PARENT, PLAYER
from pcgrl.metrics.targets import BOUNDLESS, Target
from pcgrl.metrics.trace import Solution
from pcgrl.runtime.jit import Kernel, int64, kernel

_OUTCOME = Reading._fields.index("outcome")


class _Source(NamedTuple):
    metric: int
    puzzle: Puzzle


@kernel
def _count_pushes(puzzle: Puzzle) -> tuple[int, int]:
    """The pushes and the box lines, from the last move to the first."""
    positions, at = puzzle.space.positions, puzzle.winner[0]
    pushes, lines, next_crate, next_step = 0, 0, NO_CELL, 0
    while positions[at, PARENT] >= 0:
        parent = int64(positions[at, PARENT])
        if positions[parent, ARRANGEMENT] != positions[at, ARRANGEMENT]:
            crate = int64(positions[at, PLAYER])
            step = crate - positions[parent, PLAYER]
            pushes += 1
            lines += step != next_step or crate + step != next_crate
            next_crate, next_step = crate, step
        at = parent
    return pushes, lines


@kernel
def mark_walked(puzzle: Puzzle, walked: np.ndarray) -> None:
    """The cells on which the player stands in the solution. A crate is only ever on one of those, or on a goal."""
    positions, at = puzzle.space.positions, puzzle.winner[0]
    clear(walked)
    while at >= 0:
        if not has(walked, positions[at, PLAYER]):
            flip(walked, positions[at, PLAYER])
        at = positions[at, PARENT]


@kernel
def _pushes(level: Probe, source: _Source, _before: Reading) -> Reading:
    outcome = level.readings[source.metric, _OUTCOME]
    return Reading(_count_pushes(source.puzzle)[0] if outcome == SOLVED else 0, outcome)


@kernel
def _box_lines(level: Probe, source: _Source, _before: Reading) -> Reading:
    outcome = level.readings[source.metric, _OUTCOME]
    return Reading(_count_pushes(source.puzzle)[1] if outcome == SOLVED else 0, outcome)


@kernel
def _unused_floor(level: Probe, source: _Source, _before: Reading) -> Reading:
    outcome, puzzle, unused = level.readings[source.metric, _OUTCOME], source.puzzle, 0
    if outcome == SOLVED:
        floor, goals, walked = level.boards[puzzle.floor], level.boards[puzzle.goals], level.work[SPARE]
        mark_walked(puzzle, walked)
        for index in range(len(floor)):
            unused += popcount(floor[index] & ~(walked[index] | goals[index]))
    return Reading(unused, outcome)


class SolutionMeasure(Follower):
    """Its value is 0 if the level has no solution, and unknown if the solver gave up."""

    source_kind = "push-moves"
    can_be_unknown = True
    measure: ClassVar[Kernel]

    def takes_for_outside(self, tile: str) -> bool:
        return True

    def kernels(self, context: KernelContext) -> MetricKernels:
        puzzle = context.kernels[self.of].arguments
        assert isinstance(puzzle, Puzzle)
        return MetricKernels(self.measure, _Source(context.follow(self.of), puzzle))


class _PushCount(SolutionMeasure):
    puzzle_measure = "pushes"

    def ceiling(self, area: int) -> int:
        return BOUNDLESS

    def playable_range(self, game: GameContext) -> Target:
        """A level that must be solved needs a push, since one that starts solved is no puzzle."""
        needs_push = self.playable is None and game.earlier[self.of].playable == "solved"
        return (1, BOUNDLESS) if needs_push else super().playable_range(game)

    def obstacle(self, limits: Limits) -> Obstacle | None:
        source, (least, most) = limits.metrics[self.of], limits.ranges[self.name]
        assert isinstance(source, PushMoves)
        if least > limits.ranges[self.of][1]:
            return Obstacle([self.of, self.name], "every push is a move")
        crates = limits.count_of(source.crates)
        is_solved = source.must_be_solved(limits.width, limits.height)
        if is_solved and crates and not source.may_start_on_goals and most < limits.ranges[crates][0]:
            return Obstacle([crates, self.name], f"each {crates} has to be pushed")
        return None


class Pushes(_PushCount):
    """The pushes in the solution of the earlier push-moves metric `of`, else 0."""

    measure = _pushes

    kind: Literal["pushes"]
    of: str

    def value_for(self, source: Metric, level: JudgedLevel, reading: Any, solution: Solution) -> int:
        return sum(map(str.isupper, solution.moves or ""))


class BoxLines(_PushCount):
    """The runs of pushes of one crate in one direction in that solution, with no other push between them, else 0."""

    measure = _box_lines

    kind: Literal["box-lines"]
    of: str

    def obstacle(self, limits: Limits) -> Obstacle | None:
        for name, other in limits.metrics.items():
            if (
                isinstance(other, Pushes)
                and other.of == self.of
                and limits.ranges[name][1] < limits.ranges[self.name][0]
            ):
                return Obstacle([name, self.name], "each box line takes at least one push")
        return super().obstacle(limits)

    def value_for(self, source: Metric, level: JudgedLevel, reading: Any, solution: Solution) -> int:
        steps = zip(pairwise(solution.path), solution.moves or "", strict=True)
        pushes = [(start, end, letter) for (start, end), letter in steps if letter.isupper()]
        carried_on = sum(end == start and before == letter for (_, end, before), (start, _, letter) in pairwise(pushes))
        return len(pushes) - carried_on


class UnusedFloor(SolutionMeasure):
    """The open cells that neither the player nor a crate ever occupies in that solution, else 0."""

    measure = _unused_floor
    puzzle_measure = "unused-floor"

    kind: Literal["unused-floor"]
    of: str

    def obstacle(self, limits: Limits) -> Obstacle | None:
        source, least = limits.metrics[self.of], limits.ranges[self.name][0]
        assert isinstance(source, PushMoves)
        crates = limits.count_of(source.crates)
        used = 1 + max(1, limits.ranges[crates][0] if crates else 1)
        if least and least + used > limits.width * limits.height:
            return Obstacle([self.name], f"the player and what it pushes stand on at least {used} cells")
        return None

    def value_for(self, source: Metric, level: JudgedLevel, reading: Any, solution: Solution) -> int:
        assert isinstance(source, PushMoves)
        unused = ~level.holding(source.walls) & ~level.holding(source.goals)
        for x, y in solution.path:
            unused[y, x] = False
        return int(unused.sum())
