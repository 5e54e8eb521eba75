"""`Format`, which describes one file format to the registry, and the types that its functions take and return."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from pcgrl.files import MEGABYTE
from pcgrl.levels.formats.stored import Line, StoredLevel, numbered_lines, tidy_title
from pcgrl.levels.formats.tile_map import TileMap
from pcgrl.levels.level import Legend, Level

# Bounds the work of telling what a huge text is.
SAMPLED_LINES = 20_000


@dataclass
class Source:
    """A file that is being read."""

    path: Path
    text: str
    tile_map: TileMap | None = None
    tilesets_beside: bool = False
    """Look for a Tiled map's tilesets, or an LDtk project's levels, in its own folder, whatever path it gives."""
    data: bytes = b""
    """The file's bytes, in place of `text`, if its format is binary."""

    @cached_property
    def lines(self) -> Sequence[Line]:
        return numbered_lines(self.path, self.text)


class Contents(NamedTuple):
    """A parsed file, which can be read as a level of any game."""

    levels: Callable[[Legend, str], Iterable[StoredLevel]]
    """Reads the levels. It takes a game's legend, and the mark for open cells, or "" if none are allowed."""
    games: Sequence[str | None] = ()
    """The games that the file names. Files that were joined may name several."""
    line: int | None = None
    """The line that names the game, if that is known."""
    parts: Sequence["Contents"] = ()
    """The contents of each level or run of levels, if each names its own game."""
    shows_game: bool = True
    """Whether the tiles can tell the game. False for tile numbers, which mean something in every game."""
    uses_tile_map: bool = False
    """Whether a tile map says what its numbers or colours stand for."""


class Destination(NamedTuple):
    """Where a batch is being written."""

    legend: Legend
    folder: Path = Path()
    is_collection: bool = False
    """Whether several levels go into one file."""
    tile_map: TileMap | None = None
    walled: bool = True
    """Whether a level for an editor gets its outer wall."""
    level_count: int = 1
    titles: Sequence[str] = ()
    """The levels' own titles, if they have any."""

    def title(self, number: int) -> str:
        """The title of the level with this number, counted from 1, or "" if it has none."""
        return tidy_title(self.titles[number - 1]) if self.titles else ""


class Encoder(NamedTuple):
    encode: Callable[[Level, int], str | bytes]
    """Encodes a level. It also takes the level's number, counted from 1."""
    companions: Mapping[str, bytes] = {}
    """The files that must lie beside the levels, by name."""
    finish: Callable[[Path, IO[bytes]], None] | None = None
    """Turns the file of all the encoded levels into the finished one."""
    sources: Sequence[Path] = ()
    """The user's files that the encoder copies from, which must never be replaced."""
    unwritable: str = ""
    """The characters of the game's tiles that the destination has no way to write. A level with one is refused."""


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...] = ()
    """The first suffix is the one written. A file is read as the first format in the registry that has its suffix."""
    needs: str = ""
    """In words, what `suits` asks of a game."""
    suits: Callable[[Legend], bool] = lambda _: True
    keeps_cells: bool = False
    """Whether this is an editor's format, whose sketches must come back with every cell where it was."""

    parse: Callable[[Source], Contents] | None = None
    is_binary: bool = False
    max_bytes: int = 64 * MEGABYTE
    recognises: Callable[[Source], bool] = lambda _: False
    """Whether a file whose suffix says no more than "text" is of this format."""
    is_dialect: Callable[[Source, Legend, str], bool] = lambda *_: False
    """Like `recognises`, where the answer depends on the game. It takes the mark for open cells too."""

    encoder: Callable[[Destination], Encoder] | None = None
    holds_many: bool = False
    file_each: bool = True
    """Whether each level gets a file of its own in a folder."""
    carries_details: bool = False
    """Whether the format has room for each level's seed, targets, metrics and solution."""
    is_project: bool = False
    """Whether one file holds a whole project. Only a project that pcgrl wrote is ever replaced."""
    if_asked: tuple[str, ...] = ()
    """Further suffixes that can be written, but only if --format names this format or it is the game's usual one."""

    def refusal(self, legend: Legend) -> str | None:
        if self.suits(legend):
            return None
        return f"{self.name} format needs a game with {self.needs}, which {legend.name} is not."
