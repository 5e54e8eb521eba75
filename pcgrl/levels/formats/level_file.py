"""A file of levels in any format."""

from collections.abc import Iterable
from dataclasses import replace

from pcgrl.files import MEGABYTE, PathLike, as_path, read_bytes, read_text
from pcgrl.levels.formats.csv_table import CSV
from pcgrl.levels.formats.details import MOST_EDITED, Details, details_beside
from pcgrl.levels.formats.format import Contents, Format, Source
from pcgrl.levels.formats.registry import BY_SUFFIX, REGISTRY
from pcgrl.levels.formats.stored import BadFile, NoLevel, StoredLevel, TooLarge, check_count, check_size
from pcgrl.levels.formats.text import TXT
from pcgrl.levels.formats.tile_map import TileMap
from pcgrl.levels.formats.tiled.models import TILESET_SUFFIXES
from pcgrl.levels.level import Legend

MAX_LINES = 4_000_000
MAX_CELLS = 64_000_000


class LevelFile:
    """A file that is parsed once, and can then be tried with several games."""

    def __init__(self, path: PathLike, tile_map: TileMap | None = None, *, tilesets_beside: bool = False) -> None:
        """With `tilesets_beside`, a Tiled map's tilesets are looked for in its own folder, whatever path it gives."""
        self.path = path = as_path(path, "A level file")
        suffix = path.suffix.lower()
        if suffix in TILESET_SUFFIXES:
            raise BadFile(path, None, "this is a Tiled tileset. Give the map that uses it.")
        self.format = BY_SUFFIX.get(suffix, TXT)
        self.tile_map, self.text, data = tile_map, "", b""
        if self.format.is_binary:
            data = read_bytes(path, self.format.max_bytes)
        else:
            self.text = read_text(path, self.format.max_bytes)
            if self.text.count("\n") > MAX_LINES:
                raise BadFile(path, None, f"it has more than the limit of {MAX_LINES:,} lines.")
            if not self.text.strip():
                raise NoLevel(path)
        self._source = source = Source(path, self.text, tile_map, tilesets_beside, data)
        self._bad_markup: BadFile | None = None
        try:
            if self.format is TXT:
                self.format = next((entry for entry in REGISTRY.values() if entry.recognises(source)), TXT)
            self._contents = self._parsed(self.format)
        except BadFile as error:
            # Brackets and quotes may be a game's tiles.
            if suffix != ".txt":
                raise
            self.format, self._contents, self._bad_markup = TXT, self._parsed(TXT), error

    @property
    def is_plain_text(self) -> bool:
        return self.format is TXT

    @property
    def shows_game(self) -> bool:
        """Whether the tiles can tell the game. False for tile numbers, which mean something in every game."""
        return self._contents.shows_game

    @property
    def uses_tile_map(self) -> bool:
        """Whether a tile map applies to the file. None does where the tiles are the game's own characters or names."""
        # A broken file of numbers is to be refused for what is wrong with it.
        return self.format.keeps_cells or self._contents.uses_tile_map or self._bad_markup is not None

    @property
    def has_game_per_level(self) -> bool:
        return bool(self._contents.parts)

    @property
    def named_games(self) -> list[tuple[str | None, int | None]]:
        """The games that the file names, with their lines. With `has_game_per_level`, each part has a pair."""
        parts = self._contents.parts or [self._contents]
        return [(game, part.line) for part in parts for game in dict.fromkeys(part.games or [None])]

    def levels(self, legend: Legend, blank: str | None = None) -> list[StoredLevel]:
        """Read one or more levels of this game. With `blank`, rows may hold that mark, and empty cells get it."""
        contents, blank = self._contents, blank or ""
        if refusal := self.format.refusal(legend):
            raise BadFile(self.path, None, f"the {refusal}")
        if self.is_plain_text:
            symbols = "".join(symbol for table in legend.symbols.values() for symbol in table)
            if self._bad_markup and self.text.split(maxsplit=1)[0].strip(legend.characters + symbols + blank):
                raise self._bad_markup
            contents = self._parsed(self.format_for(legend, blank))
        elif self.format is CSV and self.uses_tile_map and (details := details_beside(self.path)):
            # We may have written it without the tile map, which is then meant for other files.
            assert CSV.parse
            own = CSV.parse(replace(self._source, tile_map=None))
            if (edited := _edited(own, legend, details)) <= MOST_EDITED and edited < _edited(contents, legend, details):
                contents = own
        levels = self._bounded(contents.levels(legend, blank))
        if not levels:
            raise NoLevel(self.path, legend.name)
        return levels

    def levels_by_game(self, legends: list[Legend], *, sketch: bool) -> list[tuple[Legend, StoredLevel]]:
        """Each level with its game. `legends` has one game, or with `has_game_per_level` a game for each part."""
        if not self._contents.parts:
            return [(legends[0], level) for level in self.levels(legends[0], legends[0].blank if sketch else "")]
        pairs = zip(legends, self._contents.parts, strict=True)
        found = [(one, level) for one, part in pairs for level in part.levels(one, one.blank if sketch else "")]
        self._bounded(level for _, level in found)
        return found

    def format_for(self, legend: Legend, blank: str = "") -> Format:
        """The file's format. For a text file that depends on the game, since it may be in another tool's symbols."""
        if not self.is_plain_text:
            return self.format
        suited = (entry for entry in REGISTRY.values() if entry.suits(legend))
        return next((entry for entry in suited if entry.is_dialect(self._source, legend, blank)), TXT)

    def _parsed(self, entry: Format) -> Contents:
        assert entry.parse
        if len(self._source.text) > entry.max_bytes:
            raise BadFile(self.path, None, f"it is larger than the limit of {entry.max_bytes // MEGABYTE} MB.")
        return entry.parse(self._source)

    def _bounded(self, levels: Iterable[StoredLevel]) -> list[StoredLevel]:
        found, cells = [], 0
        for level in levels:
            check_size(self.path, level.line, len(level.rows[0]), len(level.rows))
            found.append(level)
            cells += len(level.rows[0]) * len(level.rows)
            check_count(self.path, len(found))
            if cells > MAX_CELLS:
                cause = f"its levels unpack to more than the limit of {MAX_CELLS:,} cells."
                raise TooLarge(self.path, level.line, cause)
        return found


def _edited(contents: Contents, legend: Legend, details: Details) -> float:
    """The share of cells in which the file's one level differs from the nearest level in its details."""
    try:
        (level,) = contents.levels(legend, "")
    except BadFile:
        return 1
    return min(details.share_edited(game, level.rows) for game in details.games)
