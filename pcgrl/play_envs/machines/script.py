"""Playing a PuzzleScript game. An observation has a plane for each of its objects."""

from collections.abc import Collection, Sequence

import numpy as np

from pcgrl.games.game import Game
from pcgrl.grid.bitboard import clear, copy
from pcgrl.play.puzzlescript.effects import MOVES
from pcgrl.play.puzzlescript.machine import STARTING
from pcgrl.play.puzzlescript.script_solver import ScriptSolver
from pcgrl.play.puzzlescript.search import ScriptMachine, take_move
from pcgrl.play.puzzlescript.tiles import TiledScript
from pcgrl.play.status import LOST
from pcgrl.play.survey import cell_of
from pcgrl.play_envs.machines.machine import START, Board, Machine
from pcgrl.runtime.jit import entry_point, int64


class PuzzleScriptMachine(Machine):
    def __init__(self, game: Game, rules: TiledScript) -> None:
        super().__init__(game)
        self._script, self._contents = rules.script, [rules.contents[name] for name in game.tile_names]
        self.action_names = list(MOVES[: len(self._script.letters)])
        self.plane_names = [one.name for one in self._script.cast.objects]
        self.highest = [1] * len(self.plane_names)

    def board(self, width: int, height: int, grids: np.ndarray, planes: np.ndarray) -> Board:
        machine = ScriptSolver(self._script, self._contents, (width, height), "playing").machine
        states = np.zeros((len(grids), len(machine.board.cells)), np.uint16)
        return Board(_play.bind(0, START, machine, states, grids, planes), states)

    def planes_of_tiles(self) -> Sequence[Collection[str]]:
        return [[self.plane_names[index] for index in objects] for objects in self._contents]

    def looks_in(self, planes: np.ndarray) -> np.ndarray:
        # Imported only here, since it brings Pillow.
        from pcgrl.play.puzzlescript.looks import look_of

        kinds, cells = np.unique(planes.reshape(-1, planes.shape[2]), axis=0, return_inverse=True)
        looks = [look_of(self._script, np.flatnonzero(kind).tolist(), fills_cell=True) for kind in kinds]
        return np.array(looks, object)[cells.reshape(planes.shape[:2])]


@entry_point
def _play(
    env: int, move: int, machine: ScriptMachine, states: np.ndarray, grids: np.ndarray, planes: np.ndarray
) -> int:
    board, grid = machine.board, machine.survey.grid
    if move == START:
        for y in range(grid.shape[0]):
            for x in range(grid.shape[1]):
                grid[y, x] = grids[env, y, x]
    status = take_move(machine, states[env], int64(STARTING if move == START else move))
    copy(board.cells, states[env])
    clear(planes[env])
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            first_slot = cell_of(machine.survey, x, y) << board.layer_shift
            for layer in range(machine.tiles.shape[1]):
                value = int64(board.cells[first_slot + layer])
                if value:
                    planes[env, y, x, value - 1] = 1
    # A move that is stopped for taking too long has no known result.
    return min(status, LOST)
