"""The kinds of metric that say what solving a puzzle takes. Each has the breadth-first solver search it."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from pcgrl.errors import InputError
from pcgrl.grid.logarithms import log
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.metric import GameContext, Metric, TileRoles, Tiles
from pcgrl.metrics.moves.measure import PuzzleMeasure
from pcgrl.metrics.moves.readings import SolverLink, search_level, solve_shared
from pcgrl.metrics.moves.source import first_solver
from pcgrl.metrics.moves.way import Without, shared_link
from pcgrl.metrics.probe import EFFORT_LIMIT, EFFORT_SPENT, SOLVED, UNKNOWN, Probe, Reading
from pcgrl.play.solver import FEWEST_MOVES, IS_COMPLETE, IS_CUT_OFF, IS_WON, NEARER_STATES, STATE_COUNT
from pcgrl.runtime.jit import inlined, int64, kernel
from pcgrl.validation import known_names, naming_key

_NO_SOURCE = -1
_OUTCOME = Reading._fields.index("outcome")
_TEN_OVER_LOG_OF_10 = 4.342944819032518


class _Puzzle(NamedTuple):
    source: int
    """The number of a metric with a quicker solver, which tells first whether there is a solution. Or _NO_SOURCE."""
    link: SolverLink
    counts_effort: bool


class _PartsQuestion(NamedTuple):
    puzzle: _Puzzle
    is_part: np.ndarray
    """(tiles,)"""
    altered: SolverLink
    grid: np.ndarray
    """The level, with one cell marked to be without its part."""


@kernel
def _solve(level: Probe, puzzle: _Puzzle) -> int:
    if puzzle.source != _NO_SOURCE and level.readings[puzzle.source, _OUTCOME] != SOLVED:
        return level.readings[puzzle.source, _OUTCOME]
    return solve_shared(level, puzzle.link, puzzle.counts_effort)


@inlined
def _search_within(level: Probe, grid: np.ndarray, link: SolverLink, most_moves: int) -> np.ndarray:
    """Returns the search's results."""
    link.survey.search.most_moves[0] = most_moves
    search_level(grid, link, level.effort[EFFORT_LIMIT])
    level.effort[EFFORT_SPENT] += link.survey.search.results[STATE_COUNT]
    return link.survey.search.results


@kernel
def _search_effort(level: Probe, puzzle: _Puzzle, _before: Reading) -> Reading:
    outcome = _solve(level, puzzle)
    states = puzzle.link.survey.search.results[NEARER_STATES] if outcome == SOLVED else 0
    return Reading(int64(_TEN_OVER_LOG_OF_10 * log(float(max(states, 1))) + 0.5), outcome)


@kernel
def _unneeded(level: Probe, question: _PartsQuestion, _before: Reading) -> Reading:
    outcome = _solve(level, question.puzzle)
    if outcome != SOLVED:
        return Reading(0, outcome)
    grid, fewest, unneeded = question.grid, question.puzzle.link.survey.search.results[FEWEST_MOVES], 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            grid[y, x] = level.grid[y, x]
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            if question.is_part[grid[y, x]]:
                grid[y, x] += len(question.is_part)
                results = _search_within(level, grid, question.altered, fewest)
                if not (results[IS_WON] or results[IS_COMPLETE] or results[IS_CUT_OFF]):
                    return Reading(0, UNKNOWN)
                unneeded += results[IS_WON] != 0 and results[FEWEST_MOVES] == fewest
                grid[y, x] = level.grid[y, x]
    return Reading(unneeded, SOLVED)


class _BySearch(PuzzleMeasure):
    def _puzzle(self, context: KernelContext) -> _Puzzle:
        """Its search ends at the first win, whatever other metrics the game has."""
        context.watch_every_tile()
        source = context.follow(self.source_name) if self.source.push_parts() else _NO_SOURCE
        return _Puzzle(source, *shared_link(context, self.source.way, is_exhaustive=False, heeds_wins=True))


class SearchEffort(_BySearch):
    """10 x log10 of the number of states that take fewer moves to reach than a win, else 0. So 30 is 1,000 states."""

    usual_range, replaces_length = (10, 35), True

    kind: Literal["search-effort"]
    of: str = ""

    def ceiling(self, area: int) -> int:
        return 100

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_search_effort, self._puzzle(context))


class Unneeded(_BySearch):
    """How many of the `tiles` do not matter: replacing one by `instead`, or floor, leaves the fewest moves the same."""

    kind: Literal["unneeded"]
    tiles: Tiles = Field(min_length=1)
    instead: str | None = None
    of: str = ""

    @classmethod
    def fitted_keys(cls, word: str, metrics: Sequence[Metric]) -> dict[str, Any] | None:
        keys, solver = super().fitted_keys(word, metrics), first_solver(metrics)
        return keys | {"tiles": list(solver.way.parts)} if keys and solver and solver.way.parts else keys

    def tile_roles(self) -> TileRoles:
        return TileRoles(visited=self.tiles)

    def check(self, game: GameContext) -> None:
        super().check(game)
        with naming_key("instead"):
            known_names("tile", [self.instead] if self.instead else [], game.tile_names)
        if players := [name for name in self.source.tile_roles().player if name in (*self.tiles, self.instead)]:
            raise InputError(f"tiles: a level cannot be tried without its {players[0]}, or with more.")

    def ceiling(self, area: int) -> int:
        return area

    def kernels(self, context: KernelContext) -> MetricKernels:
        altered = self.source.way.link(context, False, True, Without(self.tiles, self.instead or "", where_marked=True))
        is_part, grid = np.isin(context.tile_names, self.tiles), np.zeros_like(altered.survey.grid)
        return MetricKernels(_unneeded, _PartsQuestion(self._puzzle(context), is_part, altered, grid))
