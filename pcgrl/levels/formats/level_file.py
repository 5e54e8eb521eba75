"""A file of levels in any format, and working out its game."""

from collections.abc import Iterable, Mapping, Sequence

from pcgrl.errors import unknown_name
from pcgrl.files import MEGABYTE, PathLike, as_path, read_text
from pcgrl.levels.formats.format import Contents, Format, Source
from pcgrl.levels.formats.registry import BY_SUFFIX, REGISTRY
from pcgrl.levels.formats.stored import (
    BadFile,
    NoLevel,
    SeveralGames,
    StoredLevel,
    TooLarge,
    UnknownTiles,
    check_count,
    check_size,
)
from pcgrl.levels.formats.text import TXT
from pcgrl.levels.formats.tile_map import TileMap
from pcgrl.levels.formats.tiled.models import TILESET_SUFFIXES
from pcgrl.levels.level import Legend

MAX_LINES = 4_000_000
MAX_CELLS = 64_000_000
OWN_GAME_ADVICE = "If it is of your own game, give that file with --game."


class LevelFile:
    """A file that is parsed once, and can then be tried with several games."""

    def __init__(self, path: PathLike, tile_map: TileMap | None = None, *, tilesets_beside: bool = False) -> None:
        """With `tilesets_beside`, a Tiled map's tilesets are looked for in its own folder, whatever path it gives."""
        self.path = path = as_path(path, "A level file")
        suffix = path.suffix.lower()
        if suffix in TILESET_SUFFIXES:
            raise BadFile(path, None, "this is a Tiled tileset. Give the map that uses it.")
        self.format = BY_SUFFIX.get(suffix, TXT)
        if not self.format.parse:
            raise BadFile(path, None, f"{suffix} files are written but not read.")
        text = read_text(path, self.format.max_bytes)
        if text.count("\n") > MAX_LINES:
            raise BadFile(path, None, f"it has more than the limit of {MAX_LINES:,} lines.")
        if not text.strip():
            raise NoLevel(path)
        self._source = source = Source(path, text, tile_map, tilesets_beside)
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
        """False where its tiles are bare numbers."""
        return self._contents.shows_game

    def levels(self, legend: Legend, blank: str | None = None) -> list[StoredLevel]:
        """At least one. With `blank`, rows may hold that mark, and a Tiled map's empty cells come back as it."""
        source, contents, blank = self._source, self._contents, blank or ""
        if refusal := self.format.refusal(legend):
            raise BadFile(self.path, None, f"the {refusal}")
        if self.is_plain_text:
            symbols = "".join(symbol for table in legend.symbols.values() for symbol in table)
            if self._bad_markup and source.text.split(maxsplit=1)[0].strip(legend.characters + symbols + blank):
                raise self._bad_markup
            suited = (entry for entry in REGISTRY.values() if entry.suits(legend))
            contents = self._parsed(next((entry for entry in suited if entry.is_dialect(source, legend, blank)), TXT))
        levels = self._bounded(contents.levels(legend, blank))
        if not levels:
            raise NoLevel(self.path, legend.name)
        return levels

    def identify(self, legends: Sequence[Legend], *, sketch: bool = False) -> list[tuple[Legend, StoredLevel]]:
        """Each level with its game: the one that the file names, or else the one that its tiles fit best.

        Of games that have the same tiles, the first is taken.
        """
        contents = self._contents
        if contents.parts and all(part.game for part in contents.parts):
            named = [self._named(part, legends) for part in contents.parts]
            each = (
                part.levels(legend, legend.blank * sketch) for legend, part in zip(named, contents.parts, strict=True)
            )
            return list(zip(named, self._bounded(level for levels in each for level in levels), strict=True))
        if contents.game:
            legends = [self._named(contents, legends)]
        if not contents.shows_game:
            cause = "its tiles are numbers, which do not tell the game."
            raise BadFile(self.path, None, cause, "Give it with --game.")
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
            fits = _plainest(fits)
            best = _one_of_each_look(list(fits), fits) if sketch else _best_fits(fits)
            fits = {legend: fits[legend] for legend in best}
        if len(fits) > 1:
            names = " and ".join(legend.name for legend in fits)
            raise SeveralGames(self.path, None, f"its tiles fit {names}.", "Say which with --game.")
        ((legend, levels),) = fits.items()
        return [(legend, level) for level in levels]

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

    def _named(self, contents: Contents, legends: Sequence[Legend]) -> Legend:
        for legend in legends:
            if legend.name == contents.game:
                return legend
        cause = unknown_name("game", str(contents.game)[:60], [legend.name for legend in legends])
        raise BadFile(self.path, contents.line, str(cause), "Or give --game, with a name or your game's file.")

    def _likeliest(self, failures: dict[Legend, BadFile]) -> BadFile:
        """Why the file is not of the game that it comes nearest to."""
        if len({str(error) for error in failures.values()}) == 1:
            return next(iter(failures.values()))
        if all(isinstance(error, NoLevel) for error in failures.values()):
            return NoLevel(self.path)

        def nearness(legend: Legend) -> tuple[bool, bool, bool, int, int]:
            error, suited = failures[legend], self.format.suits(legend)
            tiles = sum(self._source.text.count(tile) for tile in legend.characters) if error.line else 0
            if isinstance(error, UnknownTiles):
                # The shortest list of them is that of the game which knows the most.
                tiles = -len(error.cause)
            return suited, not isinstance(error, NoLevel), not isinstance(error, UnknownTiles), error.line or 0, tiles

        nearest = max(failures, key=nearness)
        error, others = failures[nearest], [legend for legend in failures if legend is not nearest]
        if isinstance(error, UnknownTiles):
            more = "".join(f" Those of {legend.name}: {', '.join(legend.tile_names)}." for legend in others)
            return UnknownTiles(self.path, error.line, error.cause, error.advice + more)
        is_of_tiles = any(failures[legend].cause != error.cause for legend in others if self.format.suits(legend))
        more = " The file fits no other game either." * (is_of_tiles and error.line is not None)
        return BadFile(self.path, error.line, error.cause + more, error.advice or OWN_GAME_ADVICE * bool(more))


def _plainest(fits: dict[Legend, list[StoredLevel]]) -> dict[Legend, list[StoredLevel]]:
    """Tiles do not show that a floor is ice, so a game with its own rules is taken only if no other reads as much."""
    heights = {legend: sum(len(level.rows) for level in levels) for legend, levels in fits.items()}
    plain = {legend: levels for legend, levels in fits.items() if not legend.has_own_rules}
    return plain if any(heights[legend] == max(heights.values()) for legend in plain) else fits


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
