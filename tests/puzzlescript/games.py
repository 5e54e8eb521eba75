"""Tiny games for tests, and playing them. A level is written on one line, with / between its rows."""

from pathlib import Path

from pcgrl.play.puzzlescript.machine import RESTARTING
from pcgrl.play.puzzlescript.script import read_script
from pcgrl.play.status import LOST, PLAYING, WON
from tests.puzzlescript.recorded import names_in, solver_for

BRIDGES = Path(__file__).parents[2] / "examples/puzzlescript/bridges.txt"
PUSH = "[ > player | crate ] -> [ > player | > crate ]"
_GAME = """{prelude}
OBJECTS
background .
black
player p
white
crate c
orange
box b
brown
wall w
grey
target t
blue
{objects}
LEGEND
pushable = crate or box
thing = crate or target
o = crate and target
q = player and target
{legend}
SOUNDS
COLLISIONLAYERS
background
target
player, crate, box, wall
{layers}
RULES
{rules}
WINCONDITIONS
{wins}
LEVELS
{levels}
"""
RULES_LINE = _GAME.split("\n").index("{rules}") + 1
_SYMBOLS = {(): ".", ("crate", "target"): "o", ("player", "target"): "q"}


def game(rules="", levels="p.", wins="", prelude="", objects="", legend="", layers=""):
    levels = levels.replace("/", "\n")
    return _GAME.format(**locals())


def play(moves, **parts):
    """The level after these moves, of which R restarts. It ends in ! if it is won, and in ? if it is lost."""
    script = read_script(game(**parts))
    solver, grid = solver_for(script, script.levels[0])
    position = solver.start(grid)
    for letter in moves:
        assert position.status == PLAYING
        position = solver.after(position, RESTARTING if letter == "R" else script.letters.index(letter))
    rows = [
        [tuple(name for name in cell if name != "background") for cell in row] for row in names_in(solver, position)
    ]
    board = "/".join("".join(_SYMBOLS.get(cell) or cell[0][0] for cell in row) for row in rows)
    return board + {PLAYING: "", WON: "!", LOST: "?"}.get(position.status, " unknown")
