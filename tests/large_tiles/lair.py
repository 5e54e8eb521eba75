"""The example game with large tiles, and their rules in plain Python."""

import tomllib
from pathlib import Path

from pcgrl.games.catalog import load_game
from tests.simulated.oracle import cells_of

FILE = Path(__file__).parents[2] / "examples/large/lair.toml"
LAIR = load_game(FILE)
# Width, height and filler.
LARGE = {"B": (2, 2, "b"), "S": (1, 2, "o"), "P": (3, 2, "o")}
ROOM = ["@.Poo.", "#.oooS", "Bb.S.o", "bb.o.."]


def table():
    return tomllib.loads(FILE.read_text())


def covered(char, left, top):
    width, height, filler = LARGE.get(char, (1, 1, None))
    return {(left + x, top + y): filler for y in range(height) for x in range(width)} | {(left, top): char}


def split(rows):
    """The cells of each large tile that is whole, and the number of strays."""
    loose, whole = {cell: char for cell, char in cells_of(rows).items() if char in "BSPbo"}, []
    for cell, char in list(loose.items()):
        if char in LARGE and (own := covered(char, *cell)).items() <= loose.items():
            whole.append(own)
            loose = {cell: char for cell, char in loose.items() if cell not in own}
    return whole, len(loose)


def placed(rows, char, x, y, pinned=()):
    """The level after one edit, which does nothing if it is not allowed."""
    old, new = cells_of(rows), covered(char, x, y)
    cleared = {cell: "." for own in split(rows)[0] if own.keys() & new.keys() for cell in own}
    after = old | cleared | new
    if char in "bo" or len(after) > len(old) or any(after[cell] != old[cell] for cell in pinned):
        return rows
    return ["".join(after[x, y] for x in range(len(rows[0]))) for y in range(len(rows))]
