"""What all the metrics of a game's `[play]` share: one search, its hints, and the spelling of solutions."""

import logging
from collections.abc import Collection, Sequence
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import PrivateAttr

from pcgrl.errors import InputError
from pcgrl.grid.symmetry import make_orienter
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.metric import Metric
from pcgrl.metrics.moves import machine, readings, solver
from pcgrl.metrics.moves.assembler import Frame
from pcgrl.metrics.moves.explorer import Explorer
from pcgrl.metrics.moves.play import Mechanics
from pcgrl.metrics.moves.player import RulesPlayer
from pcgrl.metrics.moves.readings import Link, Question
from pcgrl.metrics.moves.referee import Position, Referee, cells_of_tiles, holding
from pcgrl.metrics.plan import DISTANCE, MARKED, HintField, Measured, Plan, Planner, Solution
from pcgrl.metrics.playing import PlayedLevel
from pcgrl.metrics.targets import BOUNDLESS

# Of the search that puts a fault into words.
EXPLAINING_BUDGET = 200_000

log = logging.getLogger("pcgrl")
_warned_of: set[str] = set()


class Shared(NamedTuple):
    """What the metrics of one game have in common."""

    mechanics: Mechanics
    is_exhaustive: bool
    heeds_wins: bool
    leader: str
    """The metric that shows the hints."""


class _Asking(Question):
    """Its attributes keep alive what its addresses point to, and serve the solution."""

    explorers: tuple[Explorer, ...]
    tile_names: Sequence[str]


class PlayMetric(Metric):
    asks: ClassVar[int]
    is_of_wins: ClassVar[bool] = True
    needs_every_state: ClassVar[bool] = False
    gives_way_to_examples = False
    can_be_unknown = True

    _shared: Shared | None = PrivateAttr(None)

    @property
    def shared(self) -> Shared:
        assert self._shared
        return self._shared

    @property
    def is_side_on(self) -> bool:  # type: ignore[override]
        return self.shared.mechanics.play.side_view

    def take_mechanics(self, mechanics: Mechanics | None, metrics: Sequence[Metric]) -> None:
        if mechanics is None:
            raise InputError(f"kind: {self.kind} needs a [play] table, which says how the game is played.")
        if self.is_of_wins and not mechanics.book.win:
            raise InputError(f"kind: {self.kind} needs `win` in the [play] table.")
        ours = [metric for metric in metrics if isinstance(metric, PlayMetric)]
        is_exhaustive = self.needs_every_state or any(metric.needs_every_state for metric in ours)
        heeds_wins = self.is_of_wins or any(metric.is_of_wins for metric in ours)
        self._shared = Shared(mechanics, is_exhaustive, heeds_wins, ours[0].name if ours else "")

    def wall_tiles(self) -> Sequence[str]:
        return self.shared.mechanics.play.walls

    def takes_for_outside(self, tile: str) -> bool:
        return tile == self.wall_tiles()[0]

    def ceiling(self, area: int) -> int:
        return BOUNDLESS

    def plan(self, planner: Planner) -> Plan:
        planner.watch_every_tile()
        shared, key = self.shared, (PlayMetric, self.shared.is_exhaustive, self.shared.heeds_wins)
        if key not in planner.shared:
            frame = Frame(shared.mechanics, planner.layout.width, planner.layout.height)
            explorer = planned_explorer(planner, frame, shared.is_exhaustive, shared.heeds_wins)
            planner.shared[key] = explorer, link_to(explorer, planner.tile_names)
        explorer, link = planner.shared[key]
        link.is_canonical[0] |= self.asks == readings.PASSED
        other, altered = self._altered(explorer.frame, planner) or (explorer, link)
        question = _Asking(self.asks, np.isin(planner.tile_names, getattr(self, "tiles", [])), link, altered)
        question.explorers, question.tile_names = (explorer, other), planner.tile_names
        hints = readings.fill_hints if self.name == shared.leader else None
        return Plan(readings.answer, question, hints, partial(_warn_of_loop, shared.mechanics, link.looped))

    def hint_fields(self) -> list[HintField]:
        marks = [{name: MARKED} for name in ("in reach", "as far as the win", "route", "stuck")]
        return [{"moves": DISTANCE}, *marks] if self.name == self.shared.leader else []

    def make_player(self, level: PlayedLevel) -> RulesPlayer | None:
        referee = Referee(Frame(self.shared.mechanics, *level.size))
        start = referee.start(level.tiles, level.tile_names)
        return None if start is None else RulesPlayer(level, referee, start)

    def _altered(self, frame: Frame, planner: Planner) -> tuple[Explorer, Link] | None:
        return None

    def _spelled(self, measured: Measured, moves: Sequence[int] | None) -> Solution:
        if moves is None:
            return Solution([])
        explorer, letters = measured.arguments.explorers[0], self.shared.mechanics.play.letters
        player, counters = explorer.search.facts[[solver.PLAYER, solver.COUNTERS]].tolist()
        start = Position(explorer.board.start, player, counters, machine.PLAYING)
        return Solution(Referee(explorer.frame).path(start, moves), "".join(letters[move] for move in moves))

    def _explored(self, level: JudgedLevel) -> Explorer | list[str]:
        """The search of a level, or why it cannot be played or never ends a turn."""
        mechanics, (height, width) = self.shared.mechanics, level.tiles.shape
        names = level.tile_names
        singles = [np.compress(holding(mechanics, names, [name]), names).tolist() for name in singles_of(mechanics)]
        frame = Frame(mechanics, width, height)
        if (start := Referee(frame).start(level.tiles, names)) is None:
            return [fault for tiles in singles for fault in level.miscounts(tiles, 1)]
        if start.status == machine.LOST:
            return ["it is lost before the first move"]
        explorer = Explorer(frame, EXPLAINING_BUDGET, True, self.shared.heeds_wins)
        explorer.explore_from(start)
        if looped := int(explorer.board.registers[machine.LOOPED]):
            return [f"{mechanics.play.named(looped)}, loops forever, so some turns never end"]
        return explorer


def singles_of(mechanics: Mechanics) -> list[str]:
    return list(dict.fromkeys([mechanics.play.player, *mechanics.play.exactly_one]))


def planned_explorer(
    planner: Planner, frame: Frame, is_exhaustive: bool, heeds_wins: bool = True, without: Collection[str] = ()
) -> Explorer:
    """One more of a game's searches, which share the solver's memory evenly."""
    searches = planner.shared.setdefault(Explorer, np.zeros(1, np.int64))
    searches[0] += 1
    return Explorer(frame, planner.solver_budget, is_exhaustive, heeds_wins, without, searches)


def link_to(explorer: Explorer, tile_names: Sequence[str], replaced: Collection[str] = (), by: str = "") -> Link:
    frame, board, search = explorer.frame, explorer.board, explorer.search
    singles = singles_of(frame.mechanics)
    return Link(
        call=explorer.call.address,
        last_grid=np.zeros((frame.height, frame.width), np.uint8),
        is_finished=np.zeros(1, bool),
        cells_of_tiles=cells_of_tiles(frame, tile_names, replaced, by),
        singles=np.sum([holding(frame.mechanics, tile_names, [name]) << at for at, name in enumerate(singles)], axis=0),
        all_singles=(1 << len(singles)) - 1,
        first_counters=frame.first_counters,
        first_cell=frame.cell_at(0, 0),
        stride=frame.stride,
        start=board.start,
        reached=board.reached,
        turn_ends=search.turn_ends,
        marks=search.marks,
        move_order=search.move_order,
        is_canonical=np.zeros(1, bool),
        canonical_orders=explorer.canonical_move_orders(),
        orienter=make_orienter(tile_names, singles, frame.mechanics.play.walls[:1]),
        facts=search.facts,
        registers=board.registers,
        looped=np.zeros(1, np.int64),
    )


def _warn_of_loop(mechanics: Mechanics, looped: np.ndarray) -> None:
    """Once a rule. It is no error, since a generator is bound to draw such a level if there is one."""
    if looped[0]:
        rule, looped[0] = mechanics.play.named(int(looped[0])), 0
        if rule not in _warned_of:
            _warned_of.add(rule)
            log.warning("In some level, %s, loops forever. Such a turn is stopped, and counts as lost.", rule)
