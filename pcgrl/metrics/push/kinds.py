"""The kinds of metric that solve a Sokoban level: its fewest moves, and how far it is from being solvable."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear, first_cell, has, place_of, popcount
from pcgrl.grid.flood import SPARE
from pcgrl.grid.symmetry import canonical_offsets, canonical_symmetry, make_orienter
from pcgrl.levels.cells import Cell, cells_of
from pcgrl.levels.level import spell_steps
from pcgrl.metrics.judged_level import JudgedLevel, any_of, number_of
from pcgrl.metrics.kernels import MARKED, HintField, KernelContext, MetricKernels
from pcgrl.metrics.limits import Drawing, Limits, Obstacle
from pcgrl.metrics.machines import RoleRules
from pcgrl.metrics.metric import MOVES, GameContext, PushParts, TileRoles, Tiles
from pcgrl.metrics.moves.source import PuzzleSolver, SolutionQuestion
from pcgrl.metrics.outputs import OutputOf
from pcgrl.metrics.playing import PlayedLevel, Player
from pcgrl.metrics.probe import EFFORT_LIMIT, EFFORT_SPENT, SOLVED, UNKNOWN, UNSOLVED, Probe
from pcgrl.metrics.push.pusher import Pusher
from pcgrl.metrics.push.puzzle import Puzzle
from pcgrl.metrics.push.small_solver import fits_one_word, solve_small, trace_small
from pcgrl.metrics.push.solution_measures import PushQuestion, measure_pushes
from pcgrl.metrics.push.solver import (
    ALLOWED,
    ARRANGEMENT,
    PARENT,
    PLAYER,
    SPENT,
    find_live_cells,
    make_space,
    solve,
)
from pcgrl.metrics.targets import BOUNDLESS, Target
from pcgrl.metrics.trace import Solution, Trace, set_cell, set_letter, set_sizes
from pcgrl.runtime.jit import int64, kernel

if TYPE_CHECKING:
    from pcgrl.metrics.moves.way import WayToPlay

_LEFT, _RIGHT, _UP, _DOWN = b"lrud"
_TO_CAPITAL = ord("A") - ord("a")


class PushReading(NamedTuple):
    value: int
    outcome: int
    distance_from_win: int
    """0 if solved; the map's area if the counts are wrong; else 1 + the crates that could reach no goal even alone."""


@kernel
def _order_of_moves(level: Probe, puzzle: Puzzle) -> tuple[int, int, int, int]:
    return canonical_offsets(canonical_symmetry(level.grid, puzzle.orienter), level.layout.stride)


@kernel
def _fewest_moves(level: Probe, puzzle: Puzzle, _before: PushReading) -> PushReading:
    layout, boards, counts, space = level.layout, level.boards, level.counts, puzzle.space
    floor, player = boards[puzzle.floor], boards[puzzle.player]
    crates, goals = boards[puzzle.crates], boards[puzzle.goals]
    if counts[puzzle.player] != 1 or counts[puzzle.crates] != counts[puzzle.goals] or counts[puzzle.crates] == 0:
        return PushReading(0, UNSOLVED, layout.width * layout.height)
    live, stuck = level.work[SPARE], 0
    find_live_cells(layout, floor, goals, space, live)
    for index in range(layout.words):
        stuck += popcount(crates[index] & ~live[index])
    if stuck:
        return PushReading(0, UNSOLVED, 1 + stuck)
    space.progress[ALLOWED] = min(space.budget, level.effort[EFFORT_LIMIT])
    if fits_one_word(layout):
        outcome, moves, winner = solve_small(layout, floor[1], player[1], crates[1], goals[1], live[1], space)
        if outcome == SOLVED:
            trace_small(layout, floor[1], _order_of_moves(level, puzzle), winner, space)
            winner = moves
    else:
        offsets = _order_of_moves(level, puzzle)
        outcome, moves, winner = solve(layout, floor, first_cell(player), crates, goals, live, offsets, space)
    puzzle.winner[0] = winner
    level.effort[EFFORT_SPENT] += space.progress[SPENT]
    return PushReading(moves, outcome, int64(outcome != SOLVED))


@kernel
def _fill_hints(level: Probe, puzzle: Puzzle, reading: PushReading, fields: np.ndarray) -> None:
    walked, pushed, live, positions = fields[0], fields[1], fields[2], puzzle.space.positions
    clear(walked)
    clear(pushed)
    floor, goals = level.boards[puzzle.floor], level.boards[puzzle.goals]
    find_live_cells(level.layout, floor, goals, puzzle.space, level.work[SPARE])
    for cell in range(len(live)):
        live[cell] = has(level.work[SPARE], cell)
    puzzle.winner[0] = -1
    if reading.outcome == SOLVED:
        _fewest_moves(level, puzzle, reading)
    at = puzzle.winner[0]
    while at >= 0:
        cell, parent = positions[at, PLAYER], positions[at, PARENT]
        walked[cell] = 1
        if parent >= 0 and positions[parent, ARRANGEMENT] != positions[at, ARRANGEMENT]:
            pushed[cell] = pushed[2 * cell - positions[parent, PLAYER]] = 1
        at = parent


@kernel
def _trace(level: Probe, puzzle: Puzzle, reading: PushReading, trace: Trace) -> None:
    """Follows the solver's positions back from the win. A push is spelled with a capital."""
    positions, at = puzzle.space.positions, puzzle.winner[0]
    set_sizes(trace, reading.value + 1, reading.value)
    for index in range(reading.value, -1, -1):
        x, y = place_of(level.layout, int64(positions[at, PLAYER]))
        set_cell(trace, index, x, y)
        if index > 0:
            parent = int64(positions[at, PARENT])
            step = positions[at, PLAYER] - positions[parent, PLAYER]
            letter = _LEFT if step == -1 else _RIGHT if step == 1 else _UP if step < 0 else _DOWN
            if positions[parent, ARRANGEMENT] != positions[at, ARRANGEMENT]:
                letter += _TO_CAPITAL
            set_letter(trace, index - 1, letter)
            at = parent


class PushMoves(PuzzleSolver):
    """The fewest moves in which the `player` pushes all `crates` onto `goals`, else 0."""

    solution_is = MOVES
    can_be_unknown = True

    is_fewest_moves = True

    kind: Literal["push-moves"]
    player: Tiles
    crates: Tiles
    goals: Tiles
    walls: Tiles

    @property
    def may_start_on_goals(self) -> bool:
        return bool(set(self.crates) & set(self.goals))

    def tile_roles(self) -> TileRoles:
        return TileRoles(walls=self.walls, player=self.player)

    def push_parts(self) -> PushParts:
        return PushParts(self.player, self.crates, self.goals, self.walls)

    def ceiling(self, area: int) -> int:
        # Solutions can be exponentially long, but no solver budget reaches this.
        return BOUNDLESS

    def kernels(self, context: KernelContext) -> MetricKernels:
        floor = context.floor(self.walls)
        player, crates, goals = map(context.layer, (self.player, self.crates, self.goals))
        space = make_space(context.layout, context.solver_budget)
        orienter = make_orienter(context.tile_names, [*self.player, *self.crates, *self.goals], self.walls)
        puzzle = Puzzle(floor, player, crates, goals, space, orienter, np.full(1, -1, np.int64))
        return MetricKernels(_fewest_moves, puzzle, _fill_hints, _trace)

    def solution_kernels(self, context: KernelContext, question: SolutionQuestion) -> MetricKernels:
        puzzle = context.kernels[self.name].arguments
        assert isinstance(puzzle, Puzzle)
        return MetricKernels(measure_pushes, PushQuestion(question.asks, context.follow(self.name), puzzle))

    @property
    def way(self) -> "WayToPlay":
        # Imported late, since only a few measures need the machine of rules.
        from pcgrl.metrics.moves.by_rules.pushing import ByPushing

        return ByPushing(self.machine())

    def hint_fields(self) -> list[HintField]:
        return [{"walked": MARKED}, {"pushed": MARKED}, {"live": MARKED}]

    def least_if_solved(self, game: GameContext) -> int:
        return int(not self.may_start_on_goals)

    def obstacle(self, limits: Limits) -> Obstacle | None:
        if not self.must_be_solved(limits.width, limits.height) or not (crates := limits.count_of(self.crates)):
            return None
        if not limits.ranges[crates][1]:
            return Obstacle([crates], "a puzzle needs something to push")
        if limits.ranges[self.name][1] < limits.ranges[crates][0] and not self.may_start_on_goals:
            return Obstacle([crates, self.name], f"each {crates} takes at least one move")
        return None

    def sketch_obstacle(self, allowed: Target, sketch: Drawing) -> str | None:
        walls = np.pad(sketch.holding(self.walls), 1, constant_values=True)
        cornered = (walls[:-2, 1:-1] | walls[2:, 1:-1]) & (walls[1:-1, :-2] | walls[1:-1, 2:])
        stuck = cells_of(cornered & sketch.holding(self.crates) & ~sketch.holding(self.goals))
        if stuck and (allowed[0] or self.playable == "solved"):
            return f"the {self.crates[0]} in row {stuck[0][1] + 1 + sketch.border} is stuck in a corner"
        return None

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        crate, goal, crates = any_of(self.crates), any_of(self.goals), level.holding(self.crates)
        if miscounts := level.miscounts(self.player, 1) + level.mismatches(self.crates, self.goals):
            return miscounts
        if not crates.any():
            return [f"it has no {crate} tile, and needs at least 1"]
        if value or (crates == level.holding(self.goals)).all():
            return []
        if (stuck := (level.outputs.get((self.name, PushDistance.output)) or 1) - 1) > 0:
            return [f"{number_of(stuck, f'{crate} tile')} can never be pushed to any {goal}"]
        return [f"no order of pushes brings every {crate} to its own {goal}"]

    def any_solution(self, level: JudgedLevel, reading: Any) -> tuple[Any, Solution] | None:
        # Imported late, since few levels need it and its kernels' sources take time to read.
        from pcgrl.metrics.push.second_search.solving import find_any_solution

        player, crates, goals, walls = map(level.holding, self.push_parts())
        found = find_any_solution(~walls, player, crates, goals)
        if found.outcome == UNKNOWN:
            return None
        reading = reading._replace(outcome=found.outcome, distance_from_win=int(found.outcome != SOLVED))
        return reading, _spelled(found.path, found.pushes) if found.path else Solution([])

    def make_player(self, level: PlayedLevel) -> Player | None:
        if level.miscounts(self.player, 1) or level.mismatches(self.crates, self.goals):
            return None
        return Pusher(level, self.player, self.crates, self.goals, self.walls)

    def machine(self) -> RoleRules:
        roles = {"wall": self.walls, "crate": self.crates, "goal": self.goals}
        win = "every crate is on goal and every goal is under crate"
        shown_as = {"crate": self.crates[0], "goal": self.goals[0]}
        return RoleRules(["push ahead", "go ahead"], win, self.player, roles, shown_as)


def _spelled(path: list[Cell], pushes: Sequence[bool]) -> Solution:
    """The solution in Sokoban's usual letters, where a capital is a push."""
    steps = zip(spell_steps(path), pushes, strict=True)
    return Solution(path, "".join(letter.upper() if is_push else letter for letter, is_push in steps))


class PushDistance(OutputOf):
    """0 if the push-moves metric `of` is solved. Otherwise it is a rough measure of how far the level is from that."""

    source_kind, output = "push-moves", "distance_from_win"

    kind: Literal["push-distance"]
    of: str

    def takes_for_outside(self, tile: str) -> bool:
        return True

    def playable_range(self, game: GameContext) -> Target:
        is_solved = self.playable is None and game.earlier[self.of].playable == "solved"
        return (0, 0) if is_solved else super().playable_range(game)
