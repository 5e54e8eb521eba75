"""The `Level` and `Legend` types, and conversion between rows of characters and arrays of tile ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pcgrl.errors import InputError
from pcgrl.levels.cells import Cell

MAX_SIDE = 256
# A side-scrolling level may be longer, if it is low.
MAX_STRIP_WIDTH, MAX_STRIP_HEIGHT = 1024, 58
SIZE_LIMIT = f"from 1 to {MAX_SIDE} (or up to {MAX_STRIP_WIDTH}x{MAX_STRIP_HEIGHT} in a platformer)"
LEVEL_FORMAT_VERSION = 1
SYMBOL_FORMATS = {"xsb": "char", "gvgai": "name", "vglc": "char"}
"""The formats that take a table of symbols, each with the key of a tile by which a built-in game's is borrowed."""
_LETTERS = {(-1, 0): "l", (1, 0): "r", (0, -1): "u", (0, 1): "d"}


class LargeTile(NamedTuple):
    """A tile that covers several cells: see `large_tiles`. It and its filler are given as characters."""

    character: str
    width: int
    height: int
    filler: str


class SavedText(NamedTuple):
    """A file's text with its own line endings, so that a copy has the same bytes."""

    text: str
    encoding: str


@dataclass(frozen=True)
class Legend:
    """What file formats and pictures need to know about a game's tiles. Stacks count as tiles, and come last."""

    name: str
    tile_names: tuple[str, ...]
    characters: str
    looks: tuple[str, ...]
    stacks: tuple[str, ...]
    """Each stack (such as a crate on a target) as three characters: its own, its top's and its bottom's."""
    wall: str | None
    """The character that stands for the solid outside of a level. None in a side-on game."""
    floor: str
    """The character of the ground that other tiles stand on."""
    blank: str
    """The character that marks a sketch's open cells."""
    pieces: str = ""
    """The characters of the game's pieces: tiles of which a level has only a few, such as the player."""
    symbols: Mapping[str, Mapping[str, str]] = field(default_factory=dict, hash=False)
    """By format name, such as "xsb": the game's character for each of that format's symbols."""
    has_own_rules: bool = False
    special_terrain: str = ""
    """The characters that play unlike the floor: walls, hazards, and ground that a rule names."""
    solid: str | None = None
    """The character of the game's plain wall. A side-on game has one too, though no `wall` is drawn around it."""
    large: tuple[LargeTile, ...] = ()
    puzzlescript: SavedText | None = None
    """The file of a PuzzleScript game. `symbols` then has its legend, with the symbol to write first for each tile."""

    def large_tile(self, character: str) -> LargeTile | None:
        return next((tile for tile in self.large if tile.character == character), None)

    @property
    def large_characters(self) -> str:
        return "".join(tile.character for tile in self.large)

    @property
    def fillers(self) -> str:
        return "".join(dict.fromkeys(tile.filler for tile in self.large))

    @property
    def characters_by_name(self) -> dict[str, str]:
        return dict(zip(self.tile_names, self.characters, strict=True))

    def name_of(self, character: str) -> str:
        return self.tile_names[self.characters.index(character)]

    @property
    def single_cell_pieces(self) -> str:
        """The pieces that stay in one cell, however large an editor draws them.

        The others fill their cells: a gate that was shrunk would be walked round, and targets may cover an area.
        """
        bottoms = [stack[2] for stack in self.stacks]
        looks = dict(zip(self.characters, self.looks, strict=True))
        gates = [piece for piece in self.pieces if looks[piece].endswith(("-door", "gate"))]
        return "".join(piece for piece in self.pieces if piece not in (*bottoms, *gates))


@dataclass(frozen=True)
class Level:
    game: str
    rows: list[str]
    metrics: dict[str, int | None]
    """Each metric's value, or None where the solver ran out of budget."""
    playable: bool
    targets: dict[str, tuple[int, int]]
    seed: int | None
    path: list[Cell]
    """The cells that the solution passes through; empty without one. A platformer's may lie outside."""
    moves: str | None = None
    """The solution as moves. A push puzzle's is in LURD notation, where capitals push.

    Or a platformer's: `.` waits, `r` goes right, `j` jumps and `J` does both. Or a user's function's own text.
    """

    @property
    def solution(self) -> str | list[list[int]] | None:
        """The moves if the game has them, or else the path's cells. None if there is no solution."""
        if self.moves is not None:
            return self.moves
        return [[x, y] for x, y in self.path] or None

    def to_json(self) -> dict[str, Any]:
        return {
            "format_version": LEVEL_FORMAT_VERSION,
            "game": self.game,
            "level": self.rows,
            "metrics": self.metrics,
            "playable": self.playable,
            "targets": {name: [low, high] for name, (low, high) in self.targets.items()},
            "seed": self.seed,
            "solution": self.solution,
        }


def fits(width: int, height: int) -> bool:
    """Whether any game's level may have this size."""
    widest = MAX_STRIP_WIDTH if height <= MAX_STRIP_HEIGHT else MAX_SIDE
    return 1 <= width <= widest and 1 <= height <= MAX_SIDE


def grid_from_rows(rows: Sequence[str], characters: str) -> np.ndarray:
    """Convert rows to tile ids of shape (height, width). A tile's id is its index in `characters`."""
    if not isinstance(rows, list | tuple | np.ndarray) or not all(isinstance(row, str) for row in rows):
        raise InputError("A level is a list of strings, one for each row.")
    height, width = len(rows), len(rows[0]) if len(rows) else 0
    if not fits(width, height):
        raise InputError(f"A level's width and height must be {SIZE_LIMIT}, not {width}x{height}.")
    for y, row in enumerate(rows, 1):
        if len(row) != width:
            raise InputError(f"Row {y} of the level has {len(row)} tiles, but row 1 has {width}.")
        if rest := row.lstrip(characters):
            place = f"row {y}, column {width - len(rest) + 1}"
            raise InputError(f"Unknown tile {rest[0]!r} in {place}. The tiles are: {' '.join(characters)}")
    return tile_ids(rows, characters)


def tile_ids(rows: Sequence[str], characters: str) -> np.ndarray:
    """`grid_from_rows` without its checks, for rows that are known to be well formed."""
    ids = {ord(character): index for index, character in enumerate(characters)}
    return np.frombuffer(bytearray("".join(rows).translate(ids), "latin-1"), np.uint8).reshape(len(rows), -1)


def rows_from_grid(grid: np.ndarray, characters: str) -> list[str]:
    """The rows of characters for tile ids of shape (height, width)."""
    text, width = grid.astype(np.uint8, copy=False).tobytes().decode("latin-1").translate(characters), grid.shape[1]
    return [text[start : start + width] for start in range(0, len(text), width)]


def spell_steps(path: Sequence[Cell]) -> str:
    """Spell a path with a letter for each step: l, u, r or d."""
    return "".join(_LETTERS[x1 - x0, y1 - y0] for (x0, y0), (x1, y1) in pairwise(path))
