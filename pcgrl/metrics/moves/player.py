"""Playing a level by a game's rules, through the machine that the solver uses."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pcgrl.levels.cells import Cell, cells_of
from pcgrl.metrics.moves import machine, solver
from pcgrl.metrics.moves.explorer import Explorer
from pcgrl.metrics.moves.play import Play
from pcgrl.metrics.moves.reader import DIRECTIONS
from pcgrl.metrics.moves.referee import Position, Referee
from pcgrl.metrics.playing import Ending, Move, PlayedLevel, Player, Scene
from pcgrl.metrics.probe import SOLVED, UNKNOWN

BUDGET = 500_000


class State(NamedTuple):
    cells: bytes
    player: int
    counters: int
    status: int
    looping_rule: int = 0

    @property
    def position(self) -> Position:
        return Position(np.frombuffer(self.cells, np.int64), self.player, self.counters, self.status)


class RulesPlayer(Player[State]):
    soft_lock_words = "On the marked cells the player may be unable to win, depending on what they did before."

    def __init__(self, level: PlayedLevel, referee: Referee, start: Position) -> None:
        super().__init__(level)
        self._referee, self._frame, self._play = referee, referee.frame, referee.frame.mechanics.play
        self.moves, self.tile = _moves_of(self._play), level.first_of([self._play.player])
        self.start = State(start.cells.tobytes(), *start[1:])

    def after(self, state: State, move: Move) -> State | None:
        cells, *rest = self._referee.after(state.position, self.moves.index(move))
        after = State(cells.tobytes(), *rest, self._referee.looping_rule)  # type: ignore[call-arg]
        return None if after == state else after

    def ending(self, state: State) -> Ending | None:
        return "won" if state.status == machine.WON else "lost" if state.status == machine.LOST else None

    def place(self, state: State) -> Cell:
        return self._frame.place_of(state.player)

    def scene(self, state: State) -> Scene:
        play, frame = self._play, self._frame
        held, at = np.unique(frame.inside(state.position.cells), return_inverse=True)
        tiles = np.array([*map(self._tile_for, held.tolist())], np.uint8)[at].reshape(frame.height, frame.width)
        fields = {name: frame.counter_field(name) for name in play.counters}
        quest = f"To win: {', or '.join(play.win)}" if play.win else "Explore the level"
        if state.status == machine.LOST:
            quest = (
                f"{play.named(state.looping_rule)}, loops forever" if state.looping_rule else ", or ".join(play.lose)
            )
            quest = f"Lost: {quest}"
        return Scene(tiles, quest, {name: state.counters >> shift & mask for name, (shift, mask) in fields.items()})

    def can_win(self, state: State) -> bool | None:
        if not self._play.win:
            return None
        outcome = self._solver.explore_from(state.position)[solver.OUTCOME] if not self.ending(state) else None
        return None if outcome == UNKNOWN else outcome == SOLVED or state.status == machine.WON

    def soft_locks(self) -> list[Cell] | None:
        explorer = Explorer(self._frame, BUDGET, is_exhaustive=True)
        if not self._play.win or not explorer.explore_from(self.start.position)[solver.IS_WHOLE]:
            return None
        return sorted(cells_of(self._frame.inside(explorer.search.marks) & solver.SOFT_LOCKED != 0))

    @cached_property
    def _solver(self) -> Explorer:
        return Explorer(self._frame, BUDGET, is_exhaustive=False)

    def _tile_for(self, bits: int) -> int:
        """The tile or stack that a cell is. An object on ground with which it has no stack hides that."""
        names, parts = self.level.tile_names, self._frame.mechanics.parts
        fitting = [at for at, name in enumerate(names) if self._play.player not in parts[name]]
        exact = [at for at in fitting if self._frame.bits(parts[names[at]]) == bits]
        return (
            exact[0]
            if exact
            else next(names.index(name) for name in self._play.objects if self._frame.bits([name]) & bits)
        )


def _moves_of(play: Play) -> list[Move]:
    """Arrows for directions, and space and then digits for other moves. From the side, time passes by waiting."""
    moves, buttons = [], dict[str, str]()
    for name, letter in zip(play.moves, play.letters, strict=True):
        verb, _, last = name.rpartition("-")
        verb, keys = (verb, (last,)) if last in DIRECTIONS else (name, ())
        if verb and not (name == "wait" and play.side_view):
            keys = (buttons.setdefault(verb, str(len(buttons) % 10) if buttons else "space"), *keys)  # type: ignore[assignment]
        moves.append(Move(name.replace("-", " "), keys, letter))
    return moves
