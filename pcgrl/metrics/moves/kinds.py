"""The kinds of metric that follow from a game's rules of play: its `[play]` table, or its PuzzleScript."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from pcgrl.errors import InputError
from pcgrl.levels.cells import cells_of
from pcgrl.metrics.judged_level import JudgedLevel, any_of
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.limits import Limits, Obstacle
from pcgrl.metrics.metric import MOVES, GameContext, Metric, TileRoles, Tiles
from pcgrl.metrics.moves import readings
from pcgrl.metrics.moves.play_metric import PlayMetric
from pcgrl.metrics.moves.replaying import ReplayQuestion, measure_solution
from pcgrl.metrics.moves.source import PuzzleSolver, SolutionQuestion, keys_for_rule
from pcgrl.metrics.moves.tally import USES, WAITING
from pcgrl.metrics.moves.way import Without, shared_link
from pcgrl.metrics.playing import PlayedLevel, Player
from pcgrl.metrics.solvable import RequiredWalk, SolvableMetric
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.metrics.trace import Solution
from pcgrl.play.survey import NEVER, RETURNS, Survey, by_place, marked_cells
from pcgrl.validation import known_names, naming_key, warn_once


class _SolvableByRules(PlayMetric, SolvableMetric):
    def required_walk(self) -> RequiredWalk | None:
        return self.way.required_walk(self.tile_roles().to_reach)


class FewestMoves(_SolvableByRules, PuzzleSolver):
    """The fewest moves that win by the game's [play] table or its PuzzleScript, else 0."""

    asks, solution_is, traces = readings.FEWEST_MOVES, MOVES, "win"
    gives_way_to_examples = is_fewest_moves = True

    kind: Literal["fewest-moves"]

    def least_if_solved(self, game: GameContext) -> int:
        """A level that is won before the first move does not count as playable in a request."""
        return 1

    def obstacle(self, limits: Limits) -> Obstacle | None:
        is_needed = limits.ranges[self.name][0] > 0
        return Obstacle([self.name], "the game has no win condition") if is_needed and not self.way.can_be_won else None

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        return [] if value else self.way.why_not_won(level, self.shared.heeds_wins)

    def any_solution(self, level: JudgedLevel, reading: Any) -> tuple[Any, Solution] | None:
        return self.way.any_solution(level)

    def solution_kernels(self, context: KernelContext, question: SolutionQuestion) -> MetricKernels:
        context.watch_every_tile()
        way = self.way
        link, is_first = shared_link(context, way, self.shared.is_exhaustive, self.shared.heeds_wins)
        link.is_canonical[0] = True
        # With no rule to watch, a replay would note interactions. No rule has the number 0.
        watched = [0, *way.rule_numbers(question.rules)] if question.asks == USES else []
        is_used_move = np.isin(way.moves, question.moves)
        taken = {*(way.roles.walls or ()), *way.objects}
        is_floor = np.array([name not in taken for name in context.tile_names])
        walk = np.zeros(len(link.survey.search.states) + 1 if question.asks == WAITING else 1, np.int64)
        replay = way.replay(context, link, watched)
        arguments = ReplayQuestion(question.asks, is_first, link, replay, is_used_move, is_floor, walk)
        return MetricKernels(measure_solution, arguments)


class SoftLocks(PlayMetric):
    """How many reachable states, the start included, are not yet lost but can no longer be won."""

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
    """The percentage of `tiles` on which the player can end a turn, rounded down. It is solved at 100."""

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
        if isinstance(survey := self.way.survey_or_faults(level, self.shared.heeds_wins), list):
            return survey
        missed = cells_of(level.holding(self.tiles) & ~self._visited_cells(survey))
        x, y = missed[0] if missed else (0, 0)
        more = f", nor {len(missed) - 1} more" if len(missed) > 1 else ""
        return [f"{self._fault_words} the {any_of(self.tiles)} at x={x}, y={y}{more}"]

    @property
    def _fault_words(self) -> str:
        return "no turn ends on"

    def _visited_cells(self, survey: Survey) -> np.ndarray:
        return by_place(survey, survey.turn_ends) != NEVER


class RoundTrip(InReach):
    """The percentage of `tiles` that the player can reach and then get back to the start from.

    At 100, one walk visits them all, and that walk is shown as the solution.
    """

    asks, solution_is, traces = readings.ROUND_TRIP, MOVES, "tour"

    kind: Literal["round-trip"]  # type: ignore[assignment]

    def make_player(self, level: PlayedLevel) -> Player | None:
        if player := super().make_player(level):
            player.is_solution_shortest = False
        return player

    @property
    def _fault_words(self) -> str:
        return "no moves lead there and back from"

    def _visited_cells(self, survey: Survey) -> np.ndarray:
        return marked_cells(survey, RETURNS)


class Furthest(_OfTiles):
    """The fewest moves to the furthest of the `tiles` on which the player can end a turn, else 0."""

    asks, needs_win, needs_every_state = readings.FURTHEST, False, True

    kind: Literal["furthest"]


class Passed(_OfTiles):
    """How many of the level's `tiles` the reported solution passes through."""

    asks = readings.PASSED

    kind: Literal["passed"]

    def tile_roles(self) -> TileRoles:
        return super().tile_roles()._replace(needed=self.tiles)

    def ceiling(self, area: int) -> int:
        return area


class Bypassed(Passed):
    """How many of the level's `tiles` the reported solution does not pass through, else 0."""

    asks = readings.BYPASSED

    kind: Literal["bypassed"]  # type: ignore[assignment]


class Needed(PlayMetric):
    """1 if the level can be won, but not without its `tiles`, `moves` or `rules`.

    To test that, the tiles are replaced by `instead`, or by floor.
    Rules are given by their names or numbers, or in PuzzleScript by their lines.
    """

    asks = readings.NEEDED

    kind: Literal["needed"]
    tiles: Tiles = Field(default_factory=list)
    moves: list[str] = Field(default_factory=list)
    instead: str | None = None
    rules: list[int | str] = Field(default_factory=list)

    @classmethod
    def fitted_keys(cls, word: str, metrics: Sequence[Metric]) -> dict[str, Any] | None:
        return keys_for_rule(word, metrics) if word else {}

    @property
    def without(self) -> Without:
        return Without(self.tiles, self.instead or "", self.moves, self.rules)

    def check(self, game: GameContext) -> None:
        super().check(game)
        if not (self.tiles or self.moves or self.rules):
            raise InputError("tiles: name the tiles, `moves` or `rules` that the level is to be tried without.")
        with naming_key("moves"):
            known_names("move", self.moves, self.way.moves)
        with naming_key("instead"):
            known_names("tile", [self.instead] if self.instead else [], game.tile_names)
        if players := [name for name in self.way.roles.player if name in (*self.tiles, self.instead)]:
            raise InputError(f"tiles: a level cannot be tried without its {players[0]}, or with more.")

    def tile_roles(self) -> TileRoles:
        return super().tile_roles()._replace(needed=() if self.moves or self.rules else self.tiles)

    def ceiling(self, area: int) -> int:
        return 1


class Detour(Needed):
    """How much the fewest moves change when the `tiles`, `moves` or `rules` are taken away, as for `needed`.

    It is 0 unless the level can be won both with and without them.
    """

    asks = readings.DETOUR

    kind: Literal["detour"]  # type: ignore[assignment]

    def ceiling(self, area: int) -> int:
        return BOUNDLESS


class WonByWalking(PlayMetric):
    """For PuzzleScript: 1 if the player can win just by walking, with no other object moved or changed."""

    asks = readings.WON_BY_WALKING

    kind: Literal["won-by-walking"]

    @property
    def without(self) -> Without:
        return Without(all_but_walking=True)

    def ceiling(self, area: int) -> int:
        return 1
