"""The base of the kinds of metric that solve a level by its game's rules. They share one search."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import PrivateAttr

from pcgrl.errors import InputError
from pcgrl.metrics.kernels import DISTANCE, MARKED, HintField, KernelContext, MetricKernels
from pcgrl.metrics.metric import GameRules, Metric, TileRoles
from pcgrl.metrics.moves import readings
from pcgrl.metrics.moves.readings import Question
from pcgrl.metrics.moves.way import WayToPlay, Without, shared_link
from pcgrl.metrics.playing import PlayedLevel, Player
from pcgrl.metrics.reach import ReachFinder
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.play.rules.mechanics import Mechanics
from pcgrl.validation import naming_key, warn_once


class SharedSearch(NamedTuple):
    """The settings of the search that a game's metrics share."""

    rules: GameRules
    is_exhaustive: bool
    heeds_wins: bool
    leader: str
    """The name of the first of those metrics, which shows the hints."""


class PlayMetric(Metric):
    asks: ClassVar[int]
    """One of the constants in `readings`."""
    traces: ClassVar[Literal["win", "tour"] | None] = None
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
    def way(self) -> WayToPlay:
        """A game imports only its own machine."""
        if isinstance(self.shared.rules, Mechanics):
            from pcgrl.metrics.moves.by_rules.way import ByRules

            return ByRules(self.shared.rules)
        from pcgrl.metrics.moves.by_script.way import ByScript

        return ByScript(self.shared.rules)

    @property
    def without(self) -> Without | None:
        """What a second search leaves out, for a kind that has one."""
        return None

    @property
    def is_side_on(self) -> bool:  # type: ignore[override]
        return self.way.is_side_on

    def take_rules(self, rules: "GameRules | None", metrics: Sequence[Metric]) -> None:
        if rules is None:
            raise InputError(f"kind: {self.kind} needs a [play] table, which says how the game is played.")
        ours = [
            metric for metric in metrics if isinstance(metric, PlayMetric) and metric.asks != readings.WON_BY_WALKING
        ]
        is_exhaustive = self.needs_every_state or any(metric.needs_every_state for metric in ours)
        heeds_wins = self.needs_win or any(metric.needs_win for metric in ours)
        self._shared = SharedSearch(rules, is_exhaustive, heeds_wins, ours[0].name if ours else "")
        self.way.check(self.kind, self.needs_win, self.without or Without())
        with naming_key("rules"):
            self.way.rule_numbers((self.without or Without()).rules)

    def tile_roles(self) -> TileRoles:
        return self.way.roles

    def takes_for_outside(self, tile: str) -> bool:
        return self.way.takes_for_outside(tile)

    def ceiling(self, area: int) -> int:
        return BOUNDLESS

    def kernels(self, context: KernelContext) -> MetricKernels:
        context.watch_every_tile()
        shared, way = self.shared, self.way
        altered = None if self.without is None else way.link(context, False, True, self.without)
        if altered and self.asks == readings.WON_BY_WALKING:
            link, is_first = altered, False
        else:
            link, is_first = shared_link(context, way, shared.is_exhaustive, shared.heeds_wins)
        link.is_canonical[0] |= self.asks in (readings.PASSED, readings.BYPASSED)
        tiles = np.isin(context.tile_names, getattr(self, "tiles", []))
        question = Question(self.asks, tiles, is_first, link, altered or link)
        hints = readings.fill_hints if self.name == shared.leader else None
        trace = way.trace_kernel(self.traces) if self.traces else None
        return MetricKernels(readings.answer, question, hints, trace, partial(_warn_of_loop, way, link.looped))

    def reach_finder(self, tile_names: Sequence[str], width: int, height: int) -> ReachFinder | None:
        return self.way.reach_finder(tile_names, width, height)

    def hint_fields(self) -> list[HintField]:
        marks = [{name: MARKED} for name in ("in reach", "as far as the win", "route", "stuck")]
        return [{"moves": DISTANCE}, *marks] if self.name == self.shared.leader else []

    def make_player(self, level: PlayedLevel) -> Player | None:
        return self.way.make_player(level)

    def machine(self) -> "GameRules | None":
        return self.shared.rules if self.way.can_be_won else None


def _warn_of_loop(way: WayToPlay, looped: np.ndarray) -> None:
    """Warn once for each rule that loops. It is no error, since a generator will draw such a level if there is one."""
    if looped[0]:
        warning, looped[0] = way.loop_warning(int(looped[0])), 0
        warn_once(warning)
