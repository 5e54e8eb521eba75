"""Playing a level move by move. `Metric.make_player` returns a `Player`, and the studio knows no other rules."""

from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from pcgrl.levels.cells import Cell
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.trace import Solution

MAX_STATES = 60_000
"""The most states that a `Player` searches for one answer. Past them the answer is unknown."""

StateT = TypeVar("StateT", bound=Hashable)
Ending = Literal["won", "lost"]


class Move(NamedTuple):
    name: str
    """For the designer, such as "jump right"."""
    keys: tuple[str, ...]
    """Held together: "left", "right", "up", "down", "space", or a digit. A move with none is made as time passes.

    Of the moves whose keys are all held, the one with most is made. Space and "up" stand in for each other in a game
    that uses only one of them.
    """
    letter: str = ""
    """Its letter in `Solution.moves`. A capital there that is no move's letter is read as the small one."""


STEPS = {
    Move("left", ("left",), "l"): (-1, 0),
    Move("right", ("right",), "r"): (1, 0),
    Move("up", ("up",), "u"): (0, -1),
    Move("down", ("down",), "d"): (0, 1),
}
"""The moves of a game that is seen from above, and where each leads."""


class Pictures(NamedTuple):
    looks: Sequence[str]
    cells: np.ndarray
    """(height, width): an index into `looks`."""


@dataclass(frozen=True)
class Scene:
    """What to draw of a state."""

    tiles: np.ndarray
    """(height, width): tile ids, without the player."""
    quest: str
    """What is left to do, such as "Reach the door". In a lost state, what happened."""
    counters: Mapping[str, int] = field(default_factory=dict)
    """Such as health and keys."""
    goal: Cell | None = None
    """A cell to mark, where no tile shows the goal."""
    pictures: Pictures | None = None
    """What to draw in place of `tiles`, in a game whose play makes cells that no tile shows."""


@dataclass
class PlayedLevel(JudgedLevel):
    floor: int
    """The tile that is left where an entity is taken away."""
    solution: Solution
    """The metric's solution. Its path is empty if the level is not solved."""
    is_solvable: Callable[[np.ndarray], bool | None]
    """Asks the game's solver whether this metric is solved on other tiles. None if it ran out of budget."""

    def without(self, names: Sequence[str]) -> np.ndarray:
        """A copy of the tiles, with floor in place of these."""
        return np.where(self.holding(names), self.floor, self.tiles).astype(np.uint8)

    def first_of(self, names: Sequence[str]) -> int:
        """The id of the tile that a list names first."""
        return self.tile_names.index(names[0])


class Player(ABC, Generic[StateT]):
    """One level's rules of play. A state is any hashable value, and is never altered. One thread uses a player."""

    moves: Sequence[Move] = tuple(STEPS)
    start: StateT
    tile: int | None = None
    """The tile that the player looks like. With None it is the library's own figure."""
    is_in_scene: bool = False
    """Whether its scenes show the player already."""
    height: int = 1
    """How tall the player is, in cells."""
    is_solution_shortest: bool = True
    soft_lock_words = "The player can get to the marked cells, but cannot win from there."

    def __init__(self, level: PlayedLevel) -> None:
        self.level = level

    @abstractmethod
    def after(self, state: StateT, move: Move) -> StateT | None:
        """The next state, or None if the move is blocked. It is never called once the game has ended."""

    @abstractmethod
    def ending(self, state: StateT) -> Ending | None: ...

    def place(self, state: Any) -> Cell:
        """The cell of the player's feet, which may lie outside the map. By default it is the state's first item."""
        return state[0]

    @abstractmethod
    def scene(self, state: StateT) -> Scene: ...

    def can_win(self, state: StateT) -> bool | None:
        """Whether some moves win from a state that play has reached. None if there are too many states to tell."""
        if self._winnable is not None:
            return self._winnable[state]
        for count, (found, _) in enumerate(self._explore(state)):
            if count == MAX_STATES:
                return None
            if self.ending(found) == "won":
                return True
        return False

    def soft_locks(self) -> list[Cell] | None:
        """The cells that `soft_lock_words` speaks of. None if there are too many states to tell."""
        if self._winnable is None:
            return None
        hopeful = {self.place(state) for state, wins in self._winnable.items() if wins}
        return sorted({self.place(state) for state in self._winnable if not self.ending(state)} - hopeful)

    def solution(self) -> list[Move]:
        """The moves of the level's solution, from its letters if it has any, and else from its path."""
        path, letters = self.level.solution
        if letters is not None:
            by_letter = {move.letter: move for move in self.moves}
            return [by_letter.get(letter) or by_letter[letter.lower()] for letter in letters]
        moves, state = [], self.start
        for cell in path[1:]:
            tried = ((move, self.after(state, move)) for move in self.moves)
            move, state = next((move, to) for move, to in tried if to is not None and self.place(to) == tuple(cell))
            moves.append(move)
        return moves

    def _explore(self, start: StateT) -> Iterator[tuple[StateT, set[StateT]]]:
        """Each state that can be reached from `start`, breadth first, with the states one move on from it."""
        seen, queue = {start}, deque([start])
        while queue:
            state = queue.popleft()
            tried = () if self.ending(state) else (self.after(state, move) for move in self.moves)
            successors = {after for after in tried if after is not None}
            yield state, successors
            queue.extend(successors - seen)
            seen |= successors

    @cached_property
    def _winnable(self) -> dict[StateT, bool] | None:
        """Whether each state that play can reach can be won. None if there are too many."""
        winnable: dict[StateT, bool] = {}
        predecessors: dict[StateT, list[StateT]] = defaultdict(list)
        for state, successors in self._explore(self.start):
            if len(winnable) == MAX_STATES:
                return None
            winnable[state] = self.ending(state) == "won"
            for successor in successors:
                predecessors[successor].append(state)
        winners = [state for state, wins in winnable.items() if wins]
        while winners:
            for predecessor in predecessors[winners.pop()]:
                if not winnable[predecessor]:
                    winnable[predecessor] = True
                    winners.append(predecessor)
        return winnable


def stepped(cell: Cell, move: Move) -> Cell:
    """The cell to which one of `STEPS` leads."""
    return cell[0] + STEPS[move][0], cell[1] + STEPS[move][1]
