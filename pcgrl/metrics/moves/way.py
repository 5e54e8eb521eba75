"""A way to play: all that the metrics of play ask of a game's rules, whether those are ours or PuzzleScript's."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.kernels import KernelContext
from pcgrl.metrics.metric import TileRoles
from pcgrl.metrics.moves.readings import SolverLink
from pcgrl.metrics.playing import PlayedLevel, Player
from pcgrl.metrics.probe import Reading
from pcgrl.metrics.reach import ReachFinder
from pcgrl.metrics.solvable import RequiredWalk
from pcgrl.metrics.trace import Solution
from pcgrl.play.replay import Replay
from pcgrl.play.survey import Survey
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import Kernel

# The budget of the search that finds out why a level is not playable.
EXPLAINING_BUDGET = 200_000


class Without(NamedTuple):
    """What a search leaves out, to find whether that is needed."""

    tiles: Sequence[str] = ()
    instead: str = ""
    """The tile in their place. By default they are just removed."""
    moves: Sequence[str] = ()
    rules: Sequence[int | str] = ()
    all_but_walking: bool = False
    where_marked: bool = False
    """The `tiles` are left out only where a cell is marked, by adding the number of the game's tiles to its id."""


class WayToPlay(ABC):
    identity: str = ""
    """Tells it from the game's other ways, if there are any."""
    can_be_won: bool
    is_side_on: bool
    moves: Sequence[str]
    roles: TileRoles
    parts: Sequence[str]
    """The tiles that a level may be tried without, to find its dead weight."""
    objects: Sequence[str]
    """The tiles that hold something which may move, or is in the player's way."""
    named_rules: Sequence[int | str]
    """By their names, or in PuzzleScript their lines."""

    @abstractmethod
    def check(self, kind: str, needs_win: bool, without: Without) -> None:
        """Raise InputError, starting with the key at fault, if a metric of this kind cannot be measured."""

    @abstractmethod
    def link(self, context: KernelContext, is_exhaustive: bool, heeds_wins: bool, without: Without) -> SolverLink:
        """A new search. Without `heeds_wins`, play may go on past a win."""

    @abstractmethod
    def rule_numbers(self, rules: Sequence[int | str]) -> list[int]:
        """The machine's numbers for the rules that a metric names. Raises InputError if there is no such rule."""

    @abstractmethod
    def replay(self, context: KernelContext, link: SolverLink, watched: Collection[int]) -> Replay:
        """Of that search. It tells when the rules `watched` do something or, if there are none, the interactions."""

    @abstractmethod
    def trace_kernel(self, solution: Literal["win", "tour"]) -> Kernel: ...

    @abstractmethod
    def make_player(self, level: PlayedLevel) -> Player | None: ...

    @abstractmethod
    def survey_or_faults(self, level: JudgedLevel, heeds_wins: bool) -> Survey | list[str]:
        """Search a level afresh, and exhaustively. Returns faults instead if it cannot be played at all."""

    @abstractmethod
    def why_not_won(self, level: JudgedLevel, heeds_wins: bool) -> list[str]:
        """Empty if the level is won before its first move."""

    @abstractmethod
    def loop_warning(self, rule: int) -> str: ...

    @abstractmethod
    def reach_finder(self, tile_names: Sequence[str], width: int, height: int) -> ReachFinder | None: ...

    def required_walk(self, to_reach: Sequence[str]) -> RequiredWalk | None:
        """As for `SolvableMetric`, whose `tile_roles` give `to_reach`."""
        return None

    def any_solution(self, level: JudgedLevel) -> tuple[Reading, Solution] | None:
        """As for `SolvableMetric`."""
        return None

    def takes_for_outside(self, tile: str) -> bool:
        return False


def new_link(call: CallAddress, survey: Survey, letters: str, machine: Any, is_canonical: np.ndarray) -> SolverLink:
    spelling = np.array([ord(letter) for letter in letters], np.uint8)
    return SolverLink(call, survey, np.zeros(1, bool), is_canonical, spelling, np.zeros(1, np.int64), machine)


def shared_link(
    context: KernelContext, way: WayToPlay, is_exhaustive: bool, heeds_wins: bool
) -> tuple[SolverLink, bool]:
    """The search of the whole level that a game's metrics share, and whether this is the first to ask for it."""
    key = way.identity, is_exhaustive, heeds_wins
    if is_first := key not in context.shared:
        context.shared[key] = way.link(context, is_exhaustive, heeds_wins, Without())
    return context.shared[key], is_first


def sharers_of(context: KernelContext) -> np.ndarray:
    """For one more search, which shares the limit on memory evenly with the game's others."""
    sharers = context.shared.setdefault(SolverLink, np.zeros(1, np.int64))
    sharers[0] += 1
    return sharers
