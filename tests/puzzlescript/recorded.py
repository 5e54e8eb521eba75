"""Replays one of the official engine's recorded plays: see ../shared/puzzlescript/README.md."""

import numpy as np

from pcgrl.levels.formats.puzzlescript.source import fold
from pcgrl.play.puzzlescript.machine import NO_INPUT, RESTARTING
from pcgrl.play.puzzlescript.script import read_script
from pcgrl.play.puzzlescript.script_solver import ScriptSolver
from pcgrl.play.status import PLAYING, WON

MOVES = {"up": 0, "down": 1, "left": 2, "right": 3, "action": 4, "tick": NO_INPUT, "restart": RESTARTING}


def solver_for(script, level, mode="playing", budget=1):
    """A solver for one of a script's own levels, and that level's grid."""
    rows = [fold(row) for row in level.rows]
    cells = [[script.cast.meanings[symbol].objects for symbol in row] for row in rows]
    tiles = sorted({cell for row in cells for cell in row})
    grid = np.array([[tiles.index(cell) for cell in row] for row in cells], np.uint16)
    return ScriptSolver(script, tiles, grid.shape[::-1], mode, budget), grid


def names_in(solver, position):
    """By row and column: the sorted names of the cell's objects."""
    objects = solver.script.cast.objects
    return [
        [sorted(objects[value - 1].name for value in cell if value) for cell in row]
        for row in solver.layers_in(position).tolist()
    ]


def replay(source, entry, inputs):
    """The last board. A win goes on to the next entry, unless that is a message or the end."""
    script = read_script(source)
    solver, grid = solver_for(script, script.entries[entry])
    history = [solver.start(grid)]
    for key in [*inputs, None]:
        while history[-1].status == WON and (following := script.entries[entry + 1 : entry + 2]) and following[0]:
            entry, (solver, grid) = entry + 1, solver_for(script, following[0])
            history = [solver.start(grid)]
        now, kept = history[-1], 2 * solver.machine.board.slot_count
        if key == "undo" and len(history) > 1 and "noundo" not in script.options:
            # Undo leaves the checkpoint as it is.
            history[-2:] = [now._replace(slots=history[-2].slots[:kept] + now.slots[kept:], status=PLAYING)]
        elif key in MOVES and not (key == "restart" and "norestart" in script.options):
            after = solver.after(now, MOVES[key])
            history[len(history) - (after.slots[:kept] == now.slots[:kept] and key != "restart") :] = [after]
    return names_in(solver, history[-1])
