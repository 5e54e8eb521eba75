"""What a format is: the entry that its module gives to the registry, and what that entry is handed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from pcgrl.files import MEGABYTE
from pcgrl.levels.formats.stored import Line, StoredLevel, numbered_lines
from pcgrl.levels.level import Legend, Level

if TYPE_CHECKING:
    from pcgrl.levels.formats.tile_map import TileMap

# Bounds the work of telling what a huge text is.
TELLING_LINES = 20_000


@dataclass
class Source:
    """A file that is being read."""

    path: Path
    text: str
    tile_map: "TileMap | None" = None
    tilesets_beside: bool = False
    """Look for a Tiled map's tilesets, or an LDtk project's levels, in its own folder, whatever path it gives."""
    data: bytes = b""
    """The file, in place of `text`, if its format is binary."""

    @cached_property
    def lines(self) -> Sequence[Line]:
        return numbered_lines(self.path, self.text)


class Contents(NamedTuple):
    """A parsed file, which can be read as a level of any game."""

    levels: Callable[[Legend, str], Iterable[StoredLevel]]
    """From a game's legend, and the mark that open cells get, or "" if there may be none."""
    game: str | None = None
    """The game that it names, on `line`."""
    line: int | None = None
    other_games: Sequence[str] = ()
    """Any more that it names, as files that were joined may."""
    parts: Sequence["Contents"] = ()
    """If each level names its own game."""
    shows_game: bool = True
    """False where tiles are the game's own numbers, which mean something in every game."""
    uses_tile_map: bool = False
    """Whether a tile map says what its numbers or colours stand for."""


class Destination(NamedTuple):
    """Where a batch is being written."""

    legend: Legend
    folder: Path = Path()
    is_collection: bool = False
    """Several levels go into one file."""
    tile_map: "TileMap | None" = None
    walled: bool = True
    """Whether a level for an editor gets its outer wall."""
    level_count: int = 1


class Encoder(NamedTuple):
    encode: Callable[[Level, int], str | bytes]
    """From a level and its number, counted from 1."""
    companions: Mapping[str, bytes] = {}
    """The files that must lie beside the levels, by name."""
    finish: Callable[[Path, IO[bytes]], None] | None = None
    """Turns the file of all the encoded levels into the finished one."""
    sources: Sequence[Path] = ()
    """The user's files that it copies from, which must never be replaced."""
    unwritable: str = ""
    """The characters of the game's tiles that the destination has no way to write. A level with one is refused."""


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...] = ()
    """The first is written. A file is read as the first format in the registry that has its suffix."""
    needs: str = ""
    """In words, what `suits` asks of a game."""
    suits: Callable[[Legend], bool] = lambda _: True
    symbols_by: str | None = None
    """If games give it a table of symbols: "name" or "char", by which of its tiles' keys a built-in's is borrowed."""
    keeps_cells: bool = False
    """A sketch in this format is drawn in an editor, and must come back with every cell where it was."""

    parse: Callable[[Source], Contents] | None = None
    is_binary: bool = False
    max_bytes: int = 64 * MEGABYTE
    recognises: Callable[[Source], bool] = lambda _: False
    """Whether a file whose suffix says no more than "text" is of this format."""
    is_dialect: Callable[[Source, Legend, str], bool] = lambda *_: False
    """The same, where that depends on the game. It is given the mark of open cells too."""

    encoder: Callable[[Destination], Encoder] | None = None
    holds_many: bool = False
    file_each: bool = True
    """In a folder, each level gets a file."""
    carries_details: bool = False
    """It has room for each level's seed, targets, metrics and solution."""
    is_project: bool = False
    """One file holds all of someone's work, so only one that pcgrl wrote is ever replaced."""
    if_asked: tuple[str, ...] = ()
    """Further suffixes that it is written as, where the format is named too."""

    def refusal(self, legend: Legend) -> str | None:
        if self.suits(legend):
            return None
        return f"{self.name} format needs a game with {self.needs}, which {legend.name} is not."
