"""The kinds of metric that follow from a game's `[play]`."""

import logging
from collections.abc import Collection, Sequence
from functools import partial
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field, PrivateAttr

from pcgrl.errors import InputError
from pcgrl.levels.cells import cells_of
from pcgrl.metrics.judged_level import JudgedLevel, any_of
from pcgrl.metrics.metric import MOVES, Context, Metric, Tiles
from pcgrl.metrics.moves import machine, readings, solver
from pcgrl.metrics.moves.assembler import Frame
from pcgrl.metrics.moves.explorer import Explorer, Position, Referee, cells_of_tiles, holding
from pcgrl.metrics.moves.play import Mechanics
from pcgrl.metrics.moves.player import RulesPlayer
from pcgrl.metrics.moves.readings import Link, Question
from pcgrl.metrics.moves.syntax import Holds
from pcgrl.metrics.plan import DISTANCE, MARKED, HintField, Measured, Plan, Planner, Solution
from pcgrl.metrics.playing import PlayedLevel
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.validation import known_names, naming_key

# Of the search that puts a fault into words.
EXPLAINING_BUDGET = 200_000
NO_TILE = 255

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
            explorer = Explorer(frame, planner.solver_budget, shared.is_exhaustive, shared.heeds_wins)
            planner.shared[key] = explorer, _link(explorer, planner.tile_names)
        explorer, link = planner.shared[key]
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
        singles = [np.compress(holding(mechanics, names, [name]), names).tolist() for name in _singles(mechanics)]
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


def _singles(mechanics: Mechanics) -> list[str]:
    return list(dict.fromkeys([mechanics.play.player, *mechanics.play.exactly_one]))


def _link(explorer: Explorer, tile_names: Sequence[str], replaced: Collection[str] = (), by: str = "") -> Link:
    frame, board, search = explorer.frame, explorer.board, explorer.search
    singles = _singles(frame.mechanics)
    return Link(
        call=explorer.call.address,
        last_grid=np.full((frame.height, frame.width), NO_TILE, np.uint8),
        cells_of_tiles=cells_of_tiles(frame, tile_names, replaced, by),
        singles=np.sum([holding(frame.mechanics, tile_names, [name]) << at for at, name in enumerate(singles)], axis=0),
        all_singles=(1 << len(singles)) - 1,
        first_counters=frame.first_counters,
        first_cell=frame.cell_at(0, 0),
        stride=frame.stride,
        start=board.start,
        reached=board.reached,
        marks=search.marks,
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


class FewestMoves(PlayMetric):
    """The fewest moves that win by the game's [play] table, else 0."""

    asks, searches, solution_is = readings.FEWEST_MOVES, True, MOVES

    kind: Literal["fewest-moves"]

    def solution(self, measured: Measured) -> Solution:
        return self._spelled(measured, measured.arguments.explorers[0].solution())

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        if value:
            return []
        if isinstance(explorer := self._explored(level), list):
            return explorer
        if explorer.search.facts[solver.OUTCOME] == solver.SOLVED:
            return []
        book, reached = self.shared.mechanics.book, explorer.frame.inside(explorer.board.reached) != machine.NEVER
        sought = [
            sorted(one.names)
            for one in (book.win[0] if len(book.win) == 1 else ())
            if isinstance(one, Holds) and one.place == (0, 0, 0) and not one.is_negated
        ]
        for names in [[name] for name in _singles(self.shared.mechanics)[1:]] + sought:
            there = level.holding(names)
            if explorer.search.facts[solver.IS_WHOLE] and there.any() and not reached[there].any():
                return [f"no moves bring the {self.shared.mechanics.play.player} to the {any_of(names)}"]
        return ["no order of moves wins"]


class SoftLocks(PlayMetric):
    """The states that can be reached, the start included, which are not lost and from which no moves win."""

    asks, needs_every_state = readings.SOFT_LOCKS, True

    kind: Literal["soft-locks"]


class _OfTiles(PlayMetric):
    tiles: Tiles = Field(min_length=1)


class InReach(_OfTiles):
    """The percentage of the cells that start as `tiles` in which some turn ends, rounded down. It is solved at 100."""

    asks, searches, is_of_wins, needs_every_state = readings.IN_REACH, True, False, True

    kind: Literal["in-reach"]

    def ceiling(self, area: int) -> int:
        return 100

    def least_if_solved(self, game: Context) -> int:
        return 100

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        if value == 100:
            return []
        if isinstance(explorer := self._explored(level), list):
            return explorer
        missed = cells_of(level.holding(self.tiles) & ~self._found(explorer))
        (x, y), more = missed[0] if missed else (0, 0), f", nor {len(missed) - 1} more" * (len(missed) > 1)
        return [f"{self._cannot} the {any_of(self.tiles)} at x={x}, y={y}{more}"]

    @property
    def _cannot(self) -> str:
        return "no moves reach"

    def _found(self, explorer: Explorer) -> np.ndarray:
        return explorer.frame.inside(explorer.board.reached) != machine.NEVER


class RoundTrip(InReach):
    """As in-reach, but only where the start can be reached again. At 100, one walk visits them all, and is shown."""

    asks, solution_is = readings.ROUND_TRIP, MOVES

    kind: Literal["round-trip"]  # type: ignore[assignment]

    def solution(self, measured: Measured) -> Solution:
        question = measured.arguments
        frame, sought = question.explorers[0].frame, question.tiles[question.level.last_grid]
        cells = [frame.cell_at(x, y) for x, y in cells_of(sought)]
        return self._spelled(measured, question.explorers[0].tour(cells))

    @property
    def _cannot(self) -> str:
        return "no moves lead there and back from"

    def _found(self, explorer: Explorer) -> np.ndarray:
        return explorer.frame.inside(explorer.search.marks) & solver.RETURNS != 0


class Furthest(_OfTiles):
    """The fewest moves to the furthest of the `tiles` that can be reached, else 0."""

    asks, is_of_wins, needs_every_state = readings.FURTHEST, False, True

    kind: Literal["furthest"]


class Passed(_OfTiles):
    """How many of the cells that start as `tiles` the reported solution passes through."""

    asks = readings.PASSED

    kind: Literal["passed"]

    def ceiling(self, area: int) -> int:
        return area


class Needed(PlayMetric):
    """1 if the level can be won, but not without its `tiles` or these `moves`. The tiles become `instead`, or floor."""

    asks = readings.NEEDED

    kind: Literal["needed"]
    tiles: Tiles = Field(default_factory=list)
    moves: list[str] = Field(default_factory=list)
    instead: str | None = None

    def check(self, game: Context) -> None:
        super().check(game)
        play = self.shared.mechanics.play
        if not self.tiles and not self.moves:
            raise InputError("tiles: name the tiles, or the `moves`, that the level is to be tried without.")
        with naming_key("moves"):
            known_names("move", self.moves, play.moves)
        with naming_key("instead"):
            known_names("tile", [self.instead] if self.instead else [], game.tile_names)
        if play.player in (*self.tiles, self.instead):
            raise InputError(f"tiles: a level cannot be tried without its {play.player}, or with more.")

    def ceiling(self, area: int) -> int:
        return 1

    def _altered(self, frame: Frame, planner: Planner) -> tuple[Explorer, Link]:
        explorer = Explorer(frame, planner.solver_budget, False, without=self.moves)
        return explorer, _link(explorer, planner.tile_names, self.tiles, self.instead or "")


class Detour(Needed):
    """By how much the fewest moves differ without those, as for `needed`. It is 0 unless both levels can be won."""

    asks = readings.DETOUR

    kind: Literal["detour"]  # type: ignore[assignment]

    def ceiling(self, area: int) -> int:
        return BOUNDLESS
