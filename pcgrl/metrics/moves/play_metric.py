"""The base of the kinds of metric that solve a level by its game's `[play]` table. They share one search."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import PrivateAttr

from pcgrl.errors import InputError
from pcgrl.grid.symmetry import make_orienter
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.kernels import DISTANCE, MARKED, HintField, KernelContext, MetricKernels
from pcgrl.metrics.metric import Metric, TileRoles
from pcgrl.metrics.moves import readings
from pcgrl.metrics.moves.player import RulesPlayer
from pcgrl.metrics.moves.reach import REACH_BUDGET, find_played_cells
from pcgrl.metrics.moves.readings import Question, SolverLink
from pcgrl.metrics.playing import PlayedLevel
from pcgrl.metrics.reach import ReachFinder
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.play.rules.encoding import Encoding
from pcgrl.play.rules.mechanics import Mechanics
from pcgrl.play.rules.referee import Referee
from pcgrl.play.rules.rules_solver import RulesSolver
from pcgrl.play.rules.search import solve_level
from pcgrl.play.status import LOST
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import Kernel
from pcgrl.validation import warn_once

# The budget of the search that finds out why a level is not playable.
EXPLAINING_BUDGET = 200_000


class SharedSearch(NamedTuple):
    """The settings of the search that a game's metrics share."""

    mechanics: Mechanics
    is_exhaustive: bool
    heeds_wins: bool
    leader: str
    """The name of the first of those metrics, which shows the hints."""


class PlayMetric(Metric):
    asks: ClassVar[int]
    """One of the constants in `readings`."""
    trace: ClassVar[Kernel | None] = None
    needs_win: ClassVar[bool] = True
    """Whether the game needs a `win` for it."""
    needs_every_state: ClassVar[bool] = False
    """Whether the search has to go on past the first win."""
    gives_way_to_examples = False
    can_be_unknown = True

    _shared: SharedSearch | None = PrivateAttr(None)

    @property
    def shared(self) -> SharedSearch:
        assert self._shared
        return self._shared

    @property
    def is_side_on(self) -> bool:  # type: ignore[override]
        return self.shared.mechanics.play.side_view

    def take_mechanics(self, mechanics: Mechanics | None, metrics: Sequence[Metric]) -> None:
        if mechanics is None:
            raise InputError(f"kind: {self.kind} needs a [play] table, which says how the game is played.")
        if self.needs_win and not mechanics.book.win:
            raise InputError(f"kind: {self.kind} needs `win` in the [play] table.")
        ours = [metric for metric in metrics if isinstance(metric, PlayMetric)]
        is_exhaustive = self.needs_every_state or any(metric.needs_every_state for metric in ours)
        heeds_wins = self.needs_win or any(metric.needs_win for metric in ours)
        self._shared = SharedSearch(mechanics, is_exhaustive, heeds_wins, ours[0].name if ours else "")

    def tile_roles(self) -> TileRoles:
        play = self.shared.mechanics.play
        return TileRoles(walls=play.walls, player=[play.player])

    def takes_for_outside(self, tile: str) -> bool:
        return tile == self.shared.mechanics.play.walls[0]

    def ceiling(self, area: int) -> int:
        return BOUNDLESS

    def kernels(self, context: KernelContext) -> MetricKernels:
        context.watch_every_tile()
        shared, key = self.shared, (PlayMetric, self.shared.is_exhaustive, self.shared.heeds_wins)
        is_first = key not in context.shared
        if is_first:
            encoding = Encoding(shared.mechanics, context.layout.width, context.layout.height)
            solver = new_solver(context, encoding, shared.is_exhaustive, shared.heeds_wins)
            context.shared[key] = encoding, link_to(solver, context.tile_names)
        encoding, link = context.shared[key]
        link.is_canonical[0] |= self.asks == readings.PASSED
        altered = self._altered_search(encoding, context) or link
        tiles = np.isin(context.tile_names, getattr(self, "tiles", []))
        question = Question(self.asks, tiles, is_first, link, altered)
        hints = readings.fill_hints if self.name == shared.leader else None
        warn = partial(_warn_of_loop, shared.mechanics, link.looped)
        return MetricKernels(readings.answer, question, hints, self.trace, warn)

    def reach_finder(self, tile_names: Sequence[str], width: int, height: int) -> ReachFinder:
        solver = RulesSolver(Encoding(self.shared.mechanics, width, height), REACH_BUDGET, True, heeds_wins=False)
        return ReachFinder(find_played_cells, link_to(solver, tile_names))

    def hint_fields(self) -> list[HintField]:
        marks = [{name: MARKED} for name in ("in reach", "as far as the win", "route", "stuck")]
        return [{"moves": DISTANCE}, *marks] if self.name == self.shared.leader else []

    def make_player(self, level: PlayedLevel) -> RulesPlayer | None:
        referee = Referee(Encoding(self.shared.mechanics, *level.size))
        start = referee.start(level.tiles, level.tile_names)
        return None if start is None else RulesPlayer(level, referee, start)

    def _altered_search(self, encoding: Encoding, context: KernelContext) -> SolverLink | None:
        """The search of the level without a mechanic, for a kind that compares the two."""
        return None

    def _search_or_faults(self, level: JudgedLevel) -> RulesSolver | list[str]:
        """Search a level afresh. Returns faults in place of the solver if it cannot be played, or a turn never ends."""
        mechanics, (height, width) = self.shared.mechanics, level.tiles.shape
        encoding = Encoding(mechanics, width, height)
        if (start := Referee(encoding).start(level.tiles, level.tile_names)) is None:
            singles = [mechanics.tiles_with(name, level.tile_names) for name in mechanics.singles]
            return [fault for tiles in singles for fault in level.miscounts(tiles, 1)]
        if start.status == LOST:
            return ["it is lost before the first move"]
        solver = RulesSolver(encoding, EXPLAINING_BUDGET, True, self.shared.heeds_wins)
        solver.solve(start)
        if solver.looping_rule:
            return [f"{mechanics.play.named(solver.looping_rule)}, loops forever, so some turns never end"]
        return solver


def new_solver(
    context: KernelContext,
    encoding: Encoding,
    is_exhaustive: bool,
    heeds_wins: bool = True,
    without: Collection[str] = (),
) -> RulesSolver:
    """A solver that shares the limit on memory evenly with the game's other solvers."""
    sharers = context.shared.setdefault(RulesSolver, np.zeros(1, np.int64))
    sharers[0] += 1
    return RulesSolver(encoding, context.solver_budget, is_exhaustive, heeds_wins, without, sharers)


def link_to(solver: RulesSolver, tile_names: Sequence[str], replaced: Collection[str] = (), by: str = "") -> SolverLink:
    """In the levels that it searches, the tiles `replaced` become `by`, or else are removed."""
    encoding, mechanics = solver.encoding, solver.encoding.mechanics
    singles, letters = mechanics.singles, dict(zip(mechanics.play.moves, mechanics.play.letters, strict=True))
    return SolverLink(
        call=CallAddress(solve_level, solver.machine),
        machine=solver.machine,
        last_grid=np.zeros((encoding.height, encoding.width), np.uint8),
        is_finished=np.zeros(1, bool),
        bits_by_tile=encoding.bits_by_tile(tile_names, replaced, by),
        singles=np.sum(
            [np.isin(tile_names, mechanics.tiles_with(name, tile_names)) << at for at, name in enumerate(singles)], 0
        ),
        all_singles=(1 << len(singles)) - 1,
        letters=np.array([ord(letters[move]) for move in solver.moves], np.uint8),
        first_counters=encoding.first_counters,
        first_cell=encoding.cell_at(0, 0),
        stride=encoding.stride,
        is_canonical=np.zeros(1, bool),
        canonical_orders=solver.canonical_move_orders(),
        orienter=make_orienter(tile_names, singles, mechanics.play.walls[:1]),
        looped=np.zeros(1, np.int64),
    )


def _warn_of_loop(mechanics: Mechanics, looped: np.ndarray) -> None:
    """Warn once for each rule that loops. It is no error, since a generator will draw such a level if there is one."""
    if looped[0]:
        rule, looped[0] = mechanics.play.named(int(looped[0])), 0
        warn_once(f"In some level, {rule}, loops forever. Such a turn is stopped, and counts as lost.")
