"""Which game a level file is of, when nobody has said. Every reader asks here, and nothing here guesses.

The game is the one that the file names, or that the details beside it record for its levels, or the only one that
can be meant. Otherwise the user is asked.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pcgrl.errors import InputError, unknown_name
from pcgrl.games.catalog import builtin_game_names, load_game
from pcgrl.levels.formats import BadFile, Legend, LevelFile, StoredLevel
from pcgrl.levels.formats.details import Details, details_beside
from pcgrl.levels.formats.stored import NoLevel, TooLarge, UnknownTiles
from pcgrl.levels.formats.text import TXT

GIVE_GAME = "Say which game it is of with --game: a name, or your own game's file."
GIVE_OWN_GAME = "If it is of your own game, give that file with --game."

log = logging.getLogger("pcgrl")


class GameInDoubt(BadFile):
    """The user has to say which game a file is of. Its tiles allow each of `candidates`."""

    def __init__(self, path: Path, line: int | None, cause: str, candidates: Iterable[Legend] = ()) -> None:
        self.candidates = list(candidates)
        super().__init__(path, line, cause, GIVE_GAME)


def builtin_legends() -> list[Legend]:
    return [load_game(name).legend for name in builtin_game_names()]


def identify(
    file: LevelFile, legends: Sequence[Legend], *, sketch: bool = False, needs_pieces: bool = True
) -> list[tuple[Legend, StoredLevel]]:
    """Each level with its game, which is one of `legends`. Raises GameInDoubt where the user has to say.

    A `sketch` may have open cells. Without `needs_pieces`, as for a plan to furnish, it may lack its game's pieces.
    """
    if stated := stated_levels(file, legends, sketch=sketch):
        return stated
    details = details_beside(file.path)
    aside = f" {details.path.name} beside it is of {details.games[0]}, but does not record it." if details else ""
    if not file.shows_game:
        raise GameInDoubt(file.path, None, f"its tiles are numbers, which do not tell the game.{aside}")
    legends = _without_twins(legends)
    readings = _readings(file, legends, sketch)
    likely = _likeliest({legend: _tiles_in(levels) for legend, levels in readings.items()})
    legend, levels = likely[0], readings[likely[0]]
    # A format that is for one game alone, such as XSB or GVGAI's, tells as much as a tile that one game alone has.
    written_as = file.format_for(legend, legend.blank if sketch else "")
    is_own_format = [other for other in legends if written_as.suits(other)] == [legend] and written_as is not TXT
    if len(likely) > 1:
        doubt = _several(likely)
    elif (is_own_format and not file.is_plain_text) or _has_own_tile(legend, _mapped_names(file), legends):
        doubt = ""
    else:
        tiles = _tiles_in(levels)
        names = {name for name, tile in legend.characters_by_name.items() if tile in tiles}
        doubt = _lacking_pieces(legend, tiles) if needs_pieces else ""
        if not (doubt or is_own_format or _has_own_tile(legend, names, legends)):
            doubt = f"its tiles fit {legend.name}, but each is a tile of other games too."
    if doubt:
        raise GameInDoubt(file.path, None, doubt + aside, readings)
    return [(legend, level) for level in levels]


def stated_levels(file: LevelFile, legends: Sequence[Legend], *, sketch: bool) -> list[tuple[Legend, StoredLevel]]:
    """Each level with the game that the file, or else its details, give it. Empty if neither does."""
    by_name, named = {legend.name: legend for legend in legends}, file.named_games
    if any(name for name, _ in named):
        for name, line in named:
            if not name:
                raise GameInDoubt(file.path, line, "this level names no game, though others in the file do.")
            if name not in by_name:
                raise GameInDoubt(file.path, line, str(unknown_name("game", name[:60], list(by_name))))
        if not file.has_game_per_level:
            try:
                named = [(one_game(str(name) for name, _ in named), None)]
            except InputError:
                cause = f"it names {_listed([str(name) for name, _ in named])}."
                raise GameInDoubt(file.path, None, cause) from None
        return file.levels_by_game([by_name[str(name)] for name, _ in named], sketch=sketch)
    details = details_beside(file.path)
    return _recorded_levels(file, details, by_name, sketch) if details else []


def _recorded_levels(
    file: LevelFile, details: Details, legends: Mapping[str, Legend], sketch: bool
) -> list[tuple[Legend, StoredLevel]]:
    found = []
    for name in details.games:
        if name not in legends:
            cause = f"{details.path.name} beside it is of the game {name!r:.60}, which is not built in."
            raise GameInDoubt(file.path, None, cause)
        legend = legends[name]
        try:
            levels = file.levels(legend, legend.blank if sketch else "")
        except BadFile:
            continue
        if any(details.has(name, level.rows) for level in levels):
            found.append([(legend, level) for level in levels])
    return found[0] if len(found) == 1 else []


def shared_game(
    sources: Iterable[LevelFile | Sequence[str]],
    *,
    default: str | None = None,
    sketch: bool = False,
    needs_pieces: bool = True,
) -> str:
    """The name of the one built-in game that some files, or lists of rows, are all of.

    Without `default`, each has to tell its game. With it, those that fit several take the game that the others tell,
    or else the default, if they fit that. Sources that are levels of no game are left for their reader to refuse.
    """
    legends, told, doubts, failures = builtin_legends(), set[str](), list[GameInDoubt](), list[BadFile]()
    for source in sources:
        try:
            if isinstance(source, LevelFile):
                told |= {one.name for one, _ in identify(source, legends, sketch=sketch, needs_pieces=needs_pieces)}
            else:
                told |= _game_of_rows(source, _without_twins(legends), needs_pieces)
        except GameInDoubt as doubt:
            if default is None:
                raise
            doubts.append(doubt)
        except BadFile as error:
            failures.append(error)
    name = one_game(told)
    if name is None and not doubts:
        if failures:
            raise failures[0]
        if default is None:
            raise GameInDoubt(Path("The list of rows"), None, "its tiles fit no built-in game.")
        return default
    for choice in filter(None, (name, default)):
        if all(_fits(choice, doubt) for doubt in doubts):
            if doubts:
                why = doubts[0].worded(doubts[0].path, "Give --game if it is of another.")
                log.info("Taking the game to be %s. %s", choice, why)
            return choice
    raise next(doubt for doubt in doubts if not _fits(str(default), doubt))


def one_game(names: Iterable[str]) -> str | None:
    """The game that these names all stand for, or None if there are none."""
    names = set(names)
    distinct = sorted(name for name in names if not (f"{name}_ctrl" in names and name in builtin_game_names()))
    if len(distinct) > 1:
        raise InputError(f"Those are levels of {_listed(distinct)}. Say which game to read them as, with --game.")
    return distinct[0] if distinct else None


def _fits(name: str, doubt: GameInDoubt) -> bool:
    return any(legend.name in (name, f"{name}_ctrl") for legend in doubt.candidates)


def _game_of_rows(rows: Sequence[str], legends: Sequence[Legend], needs_pieces: bool) -> set[str]:
    """A set of the one game that these rows are of, or an empty set if they fit none."""
    tiles = set[str]().union(*map(str, rows))
    fitting = [legend for legend in legends if tiles <= {*legend.characters, legend.blank}]
    if not fitting:
        return set()
    likely = _likeliest(dict.fromkeys(fitting, tiles))
    lacking = _lacking_pieces(likely[0], tiles) if needs_pieces else ""
    if doubt := _several(likely) if len(likely) > 1 else lacking:
        raise GameInDoubt(Path("The list of rows"), None, doubt, fitting)
    return {likely[0].name}


def _tiles_in(levels: Iterable[StoredLevel]) -> set[str]:
    return {tile for level in levels for row in level.rows for tile in row}


def _lacks_large_tiles(legend: Legend, tiles: set[str]) -> bool:
    return bool(legend.large) and not any({tile.character, tile.filler} <= tiles for tile in legend.large)


def _likeliest(tiles: Mapping[Legend, set[str]]) -> list[Legend]:
    """Of the games that fit. One with large tiles has many letters, so it gives way if the level has none of them."""
    return [legend for legend in tiles if not _lacks_large_tiles(legend, tiles[legend])] or list(tiles)


def _without_twins(legends: Sequence[Legend]) -> list[Legend]:
    """Drop each game that has a _ctrl twin, such as zelda. Twins differ only in targets, and judge a level alike."""
    names = {legend.name for legend in legends}
    return [one for one in legends if not (f"{one.name}_ctrl" in names and one.name in builtin_game_names())]


def _readings(file: LevelFile, legends: Sequence[Legend], sketch: bool) -> dict[Legend, list[StoredLevel]]:
    """The file's levels in each game that reads the whole of it. There is at least one."""
    readings, failures = {}, {}
    for legend in legends:
        try:
            readings[legend] = file.levels(legend, legend.blank if sketch else "")
        except TooLarge:
            raise
        except BadFile as error:
            failures[legend] = error
    if not readings:
        raise _nearest_failure(file, failures)
    # A game that reads fewer rows than another took some of them for titles.
    heights = {one: sum(len(level.rows) + 2 * level.border for level in levels) for one, levels in readings.items()}
    return {legend: levels for legend, levels in readings.items() if heights[legend] == max(heights.values())}


def _several(legends: Iterable[Legend]) -> str:
    return f"its tiles fit {_listed([legend.name for legend in legends])}."


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _lacking_pieces(legend: Legend, tiles: set[str]) -> str:
    """Which of the game's pieces a finished level lacks, if any. It may then be of a user's game with like tiles."""
    if legend.blank in tiles:
        return ""
    tiles = tiles.union(*(stack for stack in legend.stacks if stack[0] in tiles))
    lacking = [name for name, tile in legend.characters_by_name.items() if tile in legend.pieces and tile not in tiles]
    if not lacking and _lacks_large_tiles(legend, tiles):
        lacking = ["large tile"]
    return f"its tiles fit {legend.name}, but it has no {' or '.join(lacking)}." if lacking else ""


def _has_own_tile(legend: Legend, names: set[str], legends: Sequence[Legend]) -> bool:
    """Whether one of these is the name of a tile of this game alone, as bat is, and as player, key and door are not."""
    elsewhere = {name for other in legends if other is not legend for name in other.tile_names}
    return bool(names.intersection(legend.tile_names) - elsewhere)


def _mapped_names(file: LevelFile) -> set[str]:
    """The tiles that its tile map names."""
    if not (file.uses_tile_map and (tile_map := file.tile_map)):
        return set()
    objects = [kind.tile for kind in tile_map.objects.kinds] if tile_map.objects else []
    return {*(entry.tile for entry in tile_map.entries), *tile_map.colours.values(), *tile_map.ldtk.values, *objects}


def _nearest_failure(file: LevelFile, failures: dict[Legend, BadFile]) -> BadFile:
    """For a file that fits no game: why it is not of the one that it comes nearest to."""
    if len({str(error) for error in failures.values()}) == 1:
        return next(iter(failures.values()))
    # A game with large tiles has so many letters that it alone may take a word of a text for a mistyped row.
    telling = [error for legend, error in failures.items() if not (legend.large and file.is_plain_text)]
    if telling and all(isinstance(error, NoLevel) for error in telling):
        return NoLevel(file.path)
    details = details_beside(file.path)

    def nearness(legend: Legend) -> tuple[bool, bool, bool, bool, bool, int, int]:
        error, suited = failures[legend], file.format.suits(legend)
        tiles = sum(file.text.count(tile) for tile in legend.characters) if error.line else 0
        if isinstance(error, UnknownTiles):
            # The shortest list of them is that of the game which knows the most.
            tiles = -len(error.cause)
        is_recorded = details is not None and legend.name in details.games
        # A game that the tile map does not suit says nothing of this file.
        is_of_file = error.path == file.path and not isinstance(error, NoLevel)
        is_likely = not (error.line and _lacks_large_tiles(legend, set(file.text)))
        return suited, is_recorded, is_of_file, is_likely, not isinstance(error, UnknownTiles), tiles, error.line or 0

    nearest = max(failures, key=nearness)
    error, others = failures[nearest], [legend for legend in failures if legend is not nearest]
    if isinstance(error, UnknownTiles):
        more = "".join(f" Those of {legend.name}: {', '.join(legend.tile_names)}." for legend in others)
        return UnknownTiles(file.path, error.line, error.cause, error.advice + more)
    is_of_tiles = any(failures[legend].cause != error.cause for legend in others if file.format.suits(legend))
    if is_of_tiles and error.line is not None:
        cause = f"{error.cause} The file fits no other game either."
        return BadFile(error.path, error.line, cause, error.advice or GIVE_OWN_GAME)
    return error
