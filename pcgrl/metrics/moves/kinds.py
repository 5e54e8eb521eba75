"""The kinds of metric that follow from a game's `[play]`."""

from typing import Literal

import numpy as np
from pydantic import Field

from pcgrl.errors import InputError
from pcgrl.levels.cells import cells_of
from pcgrl.metrics.judged_level import JudgedLevel, any_of
from pcgrl.metrics.kernels import KernelContext
from pcgrl.metrics.metric import MOVES, GameContext, TileRoles, Tiles
from pcgrl.metrics.moves import readings, traces
from pcgrl.metrics.moves.play_metric import PlayMetric, link_to, new_solver
from pcgrl.metrics.moves.player import RulesPlayer
from pcgrl.metrics.moves.readings import SolverLink
from pcgrl.metrics.playing import PlayedLevel
from pcgrl.metrics.solvable import RequiredWalk, SolvableMetric
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.play.rules.encoding import Encoding
from pcgrl.play.rules.rules_solver import RulesSolver
from pcgrl.play.rules.search import RETURNS
from pcgrl.play.rules.syntax import Holds
from pcgrl.validation import known_names, naming_key, warn_once


class _SolvableByRules(PlayMetric, SolvableMetric):
    def required_walk(self) -> RequiredWalk | None:
        """None if the player may dig or leap, or may win by what happens in another room."""
        mechanics = self.shared.mechanics
        effects = [effect for rule in mechanics.book.rules for effect in rule.effects]
        digs = any(effect.verb in ("clear", "becomes") and any(effect.place) for effect in effects)
        leaps = any(effect.verb == "go" and sum(map(abs, effect.place)) > 1 for effect in effects)
        if digs or leaps or mechanics.play.objects:
            return None
        replacing = [effect for effect in effects if effect.verb in ("every", "swap")]
        gates = {name for effect in replacing for name in (*effect.names, effect.target)}
        stops, to_reach = mechanics.singles, self.tile_roles().to_reach
        # If there are several kinds of tile to reach, a level need not have each.
        if len(to_reach) == 1:
            stops = [*stops, *to_reach]
        walls = [wall for wall in mechanics.play.walls if wall not in gates]
        teleporters = {name for effect in effects if effect.verb == "go to next" for name in effect.names}
        return RequiredWalk(stops, walls, teleporters)


class FewestMoves(_SolvableByRules):
    """The fewest moves that win by the game's [play] table, else 0."""

    asks, solution_is = readings.FEWEST_MOVES, MOVES
    trace = traces.trace_win
    gives_way_to_examples = True

    kind: Literal["fewest-moves"]

    def least_if_solved(self, game: GameContext) -> int:
        """A level that is won before the first move does not count as playable in a request."""
        return 1

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        if value:
            return []
        if isinstance(solver := self._search_or_faults(level), list):
            return solver
        if solver.is_won:
            return []
        book, reached = self.shared.mechanics.book, solver.reached_cells
        sought = [
            sorted(one.names)
            for one in (book.win[0] if len(book.win) == 1 else ())
            if isinstance(one, Holds) and one.place == (0, 0, 0) and not one.is_negated
        ]
        for names in [[name] for name in self.shared.mechanics.singles[1:]] + sought:
            there = level.holding(names)
            if solver.is_complete and there.any() and not reached[there].any():
                return [f"no moves bring the {self.shared.mechanics.play.player} to the {any_of(names)}"]
        return ["no order of moves wins"]


class SoftLocks(PlayMetric):
    """The states that can be reached, the start included, which are not lost and from which no moves win."""

    asks, needs_every_state = readings.SOFT_LOCKS, True

    kind: Literal["soft-locks"]


class _OfTiles(PlayMetric):
    tiles: Tiles = Field(min_length=1)

    def tile_roles(self) -> TileRoles:
        return super().tile_roles()._replace(visited=self.tiles)

    def check(self, game: GameContext) -> None:
        """An unknown tile is only warned of, since stored games may have one here, and must still open."""
        try:
            super().check(game)
        except InputError as error:
            warn_once(f"The metric {self.name} leaves out one of its {error}")


class InReach(_OfTiles, _SolvableByRules):
    """The percentage of the cells that start as `tiles` in which some turn ends, rounded down. It is solved at 100."""

    asks, needs_win, needs_every_state = readings.IN_REACH, False, True

    kind: Literal["in-reach"]

    def tile_roles(self) -> TileRoles:
        return super().tile_roles()._replace(to_reach=self.tiles)

    def ceiling(self, area: int) -> int:
        return 100

    def least_if_solved(self, game: GameContext) -> int:
        return 100

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        if value == 100:
            return []
        if isinstance(solver := self._search_or_faults(level), list):
            return solver
        missed = cells_of(level.holding(self.tiles) & ~self._visited_cells(solver))
        x, y = missed[0] if missed else (0, 0)
        more = f", nor {len(missed) - 1} more" if len(missed) > 1 else ""
        return [f"{self._fault_words} the {any_of(self.tiles)} at x={x}, y={y}{more}"]

    @property
    def _fault_words(self) -> str:
        return "no turn ends on"

    def _visited_cells(self, solver: RulesSolver) -> np.ndarray:
        return solver.turn_end_cells


class RoundTrip(InReach):
    """As in-reach, but only where the start can be reached again. At 100, one walk visits them all, and is shown."""

    asks, solution_is = readings.ROUND_TRIP, MOVES
    trace = traces.trace_tour

    kind: Literal["round-trip"]  # type: ignore[assignment]

    def make_player(self, level: PlayedLevel) -> RulesPlayer | None:
        if player := super().make_player(level):
            player.is_solution_shortest = False
        return player

    @property
    def _fault_words(self) -> str:
        return "no moves lead there and back from"

    def _visited_cells(self, solver: RulesSolver) -> np.ndarray:
        return solver.marked_cells(RETURNS)


class Furthest(_OfTiles):
    """The fewest moves to the furthest of the `tiles` in which some turn ends, else 0."""

    asks, needs_win, needs_every_state = readings.FURTHEST, False, True

    kind: Literal["furthest"]


class Passed(_OfTiles):
    """How many of the cells that start as `tiles` the reported solution passes through."""

    asks = readings.PASSED

    kind: Literal["passed"]

    def tile_roles(self) -> TileRoles:
        return super().tile_roles()._replace(needed=self.tiles)

    def ceiling(self, area: int) -> int:
        return area


class Needed(PlayMetric):
    """1 if the level can be won, but not without its `tiles` or these `moves`. The tiles become `instead`, or floor."""

    asks = readings.NEEDED

    kind: Literal["needed"]
    tiles: Tiles = Field(default_factory=list)
    moves: list[str] = Field(default_factory=list)
    instead: str | None = None

    def check(self, game: GameContext) -> None:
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

    def tile_roles(self) -> TileRoles:
        return super().tile_roles()._replace(needed=() if self.moves else self.tiles)

    def ceiling(self, area: int) -> int:
        return 1

    def _altered_search(self, encoding: Encoding, context: KernelContext) -> SolverLink:
        solver = new_solver(context, encoding, False, without=self.moves)
        return link_to(solver, context.tile_names, self.tiles, self.instead or "")


class Detour(Needed):
    """By how much the fewest moves differ without those, as for `needed`. It is 0 unless both levels can be won."""

    asks = readings.DETOUR

    kind: Literal["detour"]  # type: ignore[assignment]

    def ceiling(self, area: int) -> int:
        return BOUNDLESS
