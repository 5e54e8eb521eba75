"""Opening a file of levels in any format, and working out its game."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from pcgrl.errors import InputError, unknown_name
from pcgrl.files import MEGABYTE, read_text
from pcgrl.levels.formats import gvgai, records, sokoban, table, text, tiled_files, vglc
from pcgrl.levels.formats.stored import (
    MAX_LEVELS,
    BadFile,
    Line,
    NoLevel,
    StoredLevel,
    TooLarge,
    check_size,
    numbered_lines,
)
from pcgrl.levels.formats.tile_map import TileMap
from pcgrl.levels.formats.tiled_reading import TiledMap, UnknownTiles
from pcgrl.levels.formats.writing import DETAILS
from pcgrl.levels.level import Legend

MAX_LINES = 4_000_000
MAX_CELLS = 64_000_000
# A text's dialect is told from its start.
_TELLING_LINES = 20_000

_KINDS = {
    ".txt": "text",
    ".xsb": "sokoban",
    ".sok": "sokoban",
    ".csv": "table",
    ".tsv": "table",
    ".tmx": "tiled",
    ".tmj": "tiled",
    ".jsonl": "records",
    ".ndjson": "records",
}
_MAX_BYTES = {"tiled": tiled_files.MAX_BYTES, "table": 16 * MEGABYTE, "records": 256 * MEGABYTE}
_MAX_OTHER_BYTES = 64 * MEGABYTE
_REFUSED = {
    ".png": "PNG files are written but not read.",
    ".npz": "NumPy files are written but not read. Open it with numpy.load.",
    ".tsx": "this is a Tiled tileset. Give the map that uses it.",
    ".tsj": "this is a Tiled tileset. Give the map that uses it.",
}
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]["])')
_NO_LEVEL = re.compile(r"\.|(readme|licen[cs]e)\.", re.IGNORECASE)
_XML_START = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|map\b)")


class LevelFile:
    """A file that is read once, and can then be tried with several games."""

    def __init__(self, path: str | Path, tile_map: TileMap | None = None, *, tilesets_beside: bool = False) -> None:
        """With `tilesets_beside`, a Tiled map's tilesets are looked for in its own folder, whatever path it gives."""
        self.path = path = Path(path)
        suffix = path.suffix.lower()
        if suffix in _REFUSED:
            raise BadFile(path, None, _REFUSED[suffix])
        kind = _KINDS.get(suffix, "text")
        self._text = content = read_text(path, _MAX_BYTES.get(kind, _MAX_OTHER_BYTES))
        if content.count("\n") > MAX_LINES:
            raise BadFile(path, None, f"it has more than the limit of {MAX_LINES:,} lines.")
        if not content.strip():
            raise NoLevel(path)
        self._tiled: TiledMap | None = None
        self._records: list[records.Record] = []
        self._bad_markup: BadFile | None = None
        try:
            self._kind = self._parse_markup(kind, tile_map, tilesets_beside)
        except BadFile as error:
            # Brackets and quotes may be a game's tiles.
            if suffix != ".txt":
                raise
            self._kind, self._bad_markup = kind, error
        self._table = table.parse(path, content) if kind == "table" else []
        self._game = sokoban.named_game(path, content) if kind == "sokoban" else self._tiled and self._tiled.game

    def _parse_markup(self, kind: str, tile_map: TileMap | None, tilesets_beside: bool) -> str:
        """Parses the file if it is XML or JSON, whatever its suffix, and returns its kind."""
        path, content = self.path, self._text
        if kind == "text" and _XML_START.match(content):
            kind = "tiled"
        elif kind == "text" and (path.suffix.lower() == ".json" or _JSON_START.match(content)):
            first = next(records.json_values(path, content))[1]
            kind = "tiled" if isinstance(first, dict) and "layers" in first else "records"
        if kind == "tiled":
            if len(content) > tiled_files.MAX_BYTES:
                raise BadFile(path, None, f"it is larger than the limit of {tiled_files.MAX_BYTES // MEGABYTE} MB.")
            self._tiled = TiledMap(path, content, tile_map, tilesets_beside)
        elif kind == "records":
            found = list(islice(records.parse(path, content), MAX_LEVELS + 1))
            self._check_count(len(found))
            if not found:
                raise NoLevel(path)
            self._records = found
        return kind

    @property
    def is_tiled(self) -> bool:
        return self._tiled is not None

    def levels(self, legend: Legend, blank: str | None = None) -> list[StoredLevel]:
        """At least one. With `blank`, rows may hold that mark, and a Tiled map's empty cells come back as it."""
        levels = self._bounded(self._read(legend, blank or ""))
        if not levels:
            raise NoLevel(self.path, legend.name)
        return levels

    def identify(self, legends: Sequence[Legend], *, sketch: bool = False) -> list[tuple[Legend, StoredLevel]]:
        """Each level with its game: the one that the file names, or else the one that its tiles fit best.

        Of games that have the same tiles, the first is taken.
        """
        if self._records and all(record.game for record in self._records):
            named = [self._named(record.game, legends, record.level.line) for record in self._records]
            pairs = zip(named, self._records, strict=True)
            levels = self._bounded(record.checked(self.path, legend, legend.blank * sketch) for legend, record in pairs)
            return list(zip(named, levels, strict=True))
        if self._game:
            legends = [self._named(self._game, legends, None)]
        if table.holds_only_numbers(self._table):
            raise BadFile(self.path, None, "its tiles are numbers, which do not tell the game. Give it with --game.")
        distinct: dict[tuple[str, tuple[str, ...]], Legend] = {}
        for legend in legends:
            distinct.setdefault((legend.characters, legend.tile_names), legend)
        fits, failures = {}, {}
        for legend in distinct.values():
            try:
                fits[legend] = self.levels(legend, legend.blank * sketch)
            except TooLarge:
                raise
            except BadFile as error:
                failures[legend] = error
        if not fits:
            raise self._likeliest(failures)
        if len(fits) > 1:
            fits = {
                legend: fits[legend] for legend in (_one_of_each_look(list(fits), fits) if sketch else _best_fits(fits))
            }
        if len(fits) > 1:
            names = " and ".join(legend.name for legend in fits)
            raise BadFile(self.path, None, f"its tiles fit {names}. Say which with --game.")
        ((legend, levels),) = fits.items()
        return [(legend, level) for level in levels]

    @cached_property
    def _lines(self) -> Sequence[Line]:
        return numbered_lines(self.path, self._text)

    def _read(self, legend: Legend, blank: str) -> Iterable[StoredLevel]:
        path = self.path
        symbols = (vglc.symbols(legend) if vglc.suits(legend) else legend.characters) + blank
        if self._bad_markup and self._text.split(maxsplit=1)[0].strip(symbols):
            raise self._bad_markup
        if self._tiled:
            return [self._tiled.read(legend, blank)]
        if self._kind == "records":
            return (record.checked(path, legend, blank) for record in self._records)
        if self._kind == "table":
            return [table.read(path, self._table, legend, blank)]
        if self._kind == "sokoban" and not sokoban.suits(legend):
            raise BadFile(path, None, f"this format needs a game with {sokoban.NEEDS}, which {legend.name} is not.")
        start = self._lines[:_TELLING_LINES]
        if sokoban.suits(legend) and (self._kind == "sokoban" or sokoban.recognises(start, blank)):
            return sokoban.read(path, self._lines, legend, blank)
        if gvgai.suits(legend) and gvgai.recognises(start, legend, blank):
            return gvgai.read(path, self._lines, legend, blank)
        if vglc.suits(legend):
            return vglc.read(path, self._lines, legend, blank)
        try:
            return self._bounded(text.read(path, self._lines, symbols, legend.name))
        except TooLarge:
            raise
        except BadFile:
            # Boards with dashes for floor differ from our text only in being ragged.
            has_walls = any(sokoban.WALL in line.text for line in start)
            if sokoban.suits(legend) and has_walls and sokoban.walls_every_row(self._lines, blank):
                with suppress(BadFile):
                    if boards := self._bounded(sokoban.read(path, self._lines, legend, blank)):
                        return boards
            raise

    def _bounded(self, levels: Iterable[StoredLevel]) -> list[StoredLevel]:
        found, cells = [], 0
        for level in levels:
            check_size(self.path, level.line, len(level.rows[0]), len(level.rows))
            found.append(level)
            cells += len(level.rows[0]) * len(level.rows)
            self._check_count(len(found))
            if cells > MAX_CELLS:
                raise TooLarge(
                    self.path, level.line, f"its levels unpack to more than the limit of {MAX_CELLS:,} cells."
                )
        return found

    def _check_count(self, levels: int) -> None:
        if levels > MAX_LEVELS:
            raise TooLarge(self.path, None, f"it holds more than the limit of {MAX_LEVELS:,} levels.")

    def _named(self, name: str | None, legends: Sequence[Legend], line: int | None) -> Legend:
        for legend in legends:
            if legend.name == name:
                return legend
        known = [legend.name for legend in legends]
        raise BadFile(
            self.path,
            line,
            f"{unknown_name('game', str(name)[:60], known)} Or give --game, with a name or your game's file.",
        )

    def _likeliest(self, failures: dict[Legend, BadFile]) -> BadFile:
        """Why the file is not of the game that it comes nearest to."""
        if len(failures) == 1 or len({str(error) for error in failures.values()}) == 1:
            return next(iter(failures.values()))
        if all(isinstance(error, NoLevel) for error in failures.values()):
            return NoLevel(self.path)

        def nearness(legend: Legend) -> tuple[bool, bool, bool, int, int]:
            error = failures[legend]
            suited = self._kind != "sokoban" or sokoban.suits(legend)
            tiles = sum(self._text.count(tile) for tile in legend.characters) if error.line else 0
            return suited, not isinstance(error, NoLevel), not isinstance(error, UnknownTiles), error.line or 0, tiles

        nearest = max(failures, key=nearness)
        error, others = failures[nearest], [legend for legend in failures if legend is not nearest]
        if isinstance(error, UnknownTiles):
            more = "".join(f" Those of {legend.name}: {', '.join(legend.tile_names)}." for legend in others)
        else:
            more = " The file fits no other game either." * (self._kind in ("text", "table", "records"))
        return BadFile(self.path, error.line, error.cause + more)


def level_files(paths: Iterable[str | Path]) -> Iterator[Path]:
    """The paths, with the level files anywhere under each folder in its place."""
    for path in map(Path, paths):
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a long name)
            yield path
            continue
        found = []
        for folder, subfolders, names in os.walk(path, onerror=_refuse_folder):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            names = sorted(name for name in names if Path(name).suffix.lower() in _KINDS and not _NO_LEVEL.match(name))
            # Details repeat the levels beside them.
            names = [name for name in names if not name.endswith(DETAILS)] or names
            found += [file for name in names if (file := Path(folder, name)).is_file()]
        if not found:
            raise InputError(f"{path} holds no level files ({' '.join(_KINDS)}).")
        yield from found


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.")


def _best_fits(fits: Mapping[Legend, Sequence[StoredLevel]]) -> list[Legend]:
    # A game may seem to fit only because it took some rows for titles.
    heights = {legend: sum(len(level.rows) for level in levels) for legend, levels in fits.items()}
    used = {
        legend: {tile for level in levels for row in level.rows for tile in row} | {legend.wall}
        for legend, levels in fits.items()
        if heights[legend] == max(heights.values())
    }
    # A maze's tiles are a dungeon's too, but a level that uses all of a game's tiles is of that game.
    if whole := [legend for legend in used if used[legend] >= set(legend.characters)]:
        return whole
    if with_every_piece := [legend for legend in used if legend.pieces and used[legend] >= set(legend.pieces)]:
        return with_every_piece
    return _one_of_each_look(sorted(used, key=lambda legend: len(set(legend.pieces) - used[legend])), used)


def _one_of_each_look(ranked: Sequence[Legend], order: Iterable[Legend]) -> list[Legend]:
    """Of games that draw floor and wall alike, only the first in `ranked`."""
    first = {(legend.floor, legend.wall): legend for legend in reversed(ranked)}
    return [legend for legend in order if legend in first.values()]
