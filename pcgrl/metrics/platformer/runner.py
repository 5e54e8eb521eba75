"""A platformer's `Player`, for the studio."""

from pcgrl.levels.cells import Cell
from pcgrl.metrics.playing import Ending, Move, PlayedLevel, Player, Scene
from pcgrl.play.platformer.course import Course
from pcgrl.play.platformer.physics import PlayerState
from pcgrl.play.status import LOST, PLAYING, WON

# A state and its status.
_Run = tuple[PlayerState, int]


_MOVES = (
    Move("wait", (), "."),
    Move("run", ("right",), "r"),
    Move("jump, and hold to go higher", ("space",), "j"),
    Move("leap", ("right", "space"), "J"),
    Move("run back", ("left",), "l"),
    Move("leap back", ("left", "space"), "L"),
)


class Runner(Player[_Run]):
    def __init__(self, level: PlayedLevel, course: Course) -> None:
        super().__init__(level)
        self.moves = tuple(move for move in _MOVES if move.letter in course.physics.letters)
        self._course, self.start, self.height = course, (course.start, PLAYING), course.physics.player_height

    def after(self, state: _Run, move: Move) -> _Run:
        return self._course.step(state[0], move.letter)

    def ending(self, state: _Run) -> Ending | None:
        return "won" if state[1] == WON else "lost" if state[1] == LOST else None

    def place(self, state: _Run) -> Cell:
        return state[0].x, state[0].y

    def scene(self, state: _Run) -> Scene:
        fate = "The player fell" if state[0].y == len(self.level.tiles) - 1 else "That is deadly"
        return Scene(self.level.tiles, fate if state[1] == LOST else "Reach the right edge")
