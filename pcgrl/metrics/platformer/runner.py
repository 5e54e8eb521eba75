"""A platformer's `Player`, by the rules in `play`."""

from pcgrl.levels.cells import Cell
from pcgrl.metrics.platformer import play
from pcgrl.metrics.playing import Ending, Move, PlayedLevel, Player, Scene

_Run = tuple[play.State, play.Outcome]


class Runner(Player[_Run]):
    moves = (
        Move("wait", (), "."),
        Move("run", ("right",), "r"),
        Move("jump, and hold to go higher", ("space",), "j"),
        Move("leap", ("right", "space"), "J"),
    )

    def __init__(self, level: PlayedLevel, course: play.Course) -> None:
        super().__init__(level)
        self._course, self.start, self.height = course, (play.start(course), "playing"), course.physics.player_height

    def after(self, state: _Run, move: Move) -> _Run:
        return play.step(self._course, state[0], move.letter)

    def ending(self, state: _Run) -> Ending | None:
        return None if state[1] == "playing" else state[1]

    def place(self, state: _Run) -> Cell:
        return state[0].x, state[0].y

    def scene(self, state: _Run) -> Scene:
        fate = "The player fell" if state[0].y == len(self.level.tiles) - 1 else "That is deadly"
        return Scene(self.level.tiles, fate if state[1] == "lost" else "Reach the right edge")
