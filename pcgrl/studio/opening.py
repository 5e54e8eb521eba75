"""Reading the files that a designer opens in the studio. Errors give advice that applies to the page."""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.games.identification import GameInDoubt
from pcgrl.levels.formats import BadFile, Legend, StoredLevel, TileMap
from pcgrl.levels.formats.stored import UnknownTiles, listed
from pcgrl.metrics.targets import parse_targets
from pcgrl.studio.messages import (
    MAX_GALLERY_LEVELS,
    MAX_SHELF_CELLS,
    MAX_STUDIO_CELLS,
    MAX_UNKNOWN_TILES,
    SourceFiles,
    Upload,
    check_size,
)
from pcgrl.studio.reading import level_file, read_levels
from pcgrl.studio.store import WorkStore
from pcgrl.studio.unknown_tiles import questions_about
from pcgrl.studio.unpacking import Unpacked, base_name

MOST_REASONS = 2
# In place of the command line's advice, which names flags.
_ADVICE: dict[type, str] = {
    GameInDoubt: "Pick its game first, and open it again.",
    UnknownTiles: "Name them in your editor as the game does: {tiles}. Or open a tile map's .toml along with the file.",
}


class _Read(NamedTuple):
    legend: Legend
    level: StoredLevel
    title: str
    file: str
    place: int
    """Its index among the levels of that file."""
    format: str


def open_files(asked: Upload, games: Mapping[str, Game], store: WorkStore) -> dict[str, Any]:
    """Read uploaded files into a shelf for each of their games. The open game is the first of `games`.

    A map of unknown tiles is answered with only the questions to ask about those, as `unknown`.
    """
    own = games[asked.generator]
    games = {asked.generator: own} if asked.keeps_game else games
    with TemporaryDirectory() as folder:
        files, tile_map = Unpacked(asked.files, Path(folder)), None
        try:
            tile_map = files.tile_map(asked.meanings, own.legend.name_of(own.legend.floor))
            levels, notes = _read(files, tile_map, list(games.values()))
        except InputError as error:
            if isinstance(error, UnknownTiles):
                questions = questions_about(error, tile_map, own.legend, files.pictures, asked.meanings)
                if 0 < len(questions["unknown"]) <= MAX_UNKNOWN_TILES - len(asked.meanings):
                    return questions | {"name": error.path.name}
            raise InputError(files.without_folders(_worded(error, own))) from None
        notes = [files.without_folders(note) for note in notes]
        name = _shelf_name(asked, files)
    by_key = _by_generator(levels, games, notes)
    shelves = [_shelf(asked, key, games[key], found, store, notes) for key, found in by_key.items()]
    return {"name": name, "shelves": sorted(shelves, key=lambda shelf: shelf["game"] != own.name), "notes": notes}


def _worded(error: InputError, own: Game) -> str:
    if not isinstance(error, BadFile):
        return str(error)
    return error.worded(error.path.name, _ADVICE.get(type(error), "").format(tiles=", ".join(own.tile_names)))


def _shelf_name(asked: Upload, files: Unpacked) -> str:
    paths = files.level_files
    if len(paths) == 1:
        return paths[0].name
    if len(asked.files) == 1:
        return base_name(asked.files[0].name)
    folder = posixpath.basename(posixpath.commonpath(list(files.names.values())))
    return folder or f"{paths[0].name} and {len(paths) - 1} more"


def _read(files: Unpacked, tile_map: TileMap | None, games: list[Game]) -> tuple[list[_Read], list[str]]:
    """The levels, and notes. A file that fits several games is taken to be of the game of the file before it."""
    own, paths = games[0], files.level_files
    levels, notes, failures = list[_Read](), list[str](), list[tuple[Path, InputError]]()
    for path in paths:
        try:
            found = read_levels(file := level_file(path, tile_map), games)
        except UnknownTiles:
            raise
        except InputError as error:
            failures.append((path, error))
            continue
        for place, (legend, level) in enumerate(found):
            title = level.title or (f"{path.stem} {place + 1}" if len(found) > 1 else path.stem)
            levels.append(
                _Read(legend, level, title, files.names[path], place, file.format_for(legend, legend.blank).name)
            )
        games = sorted(games, key=lambda game: game.legend is not found[0][0])
        if len(levels) > MAX_GALLERY_LEVELS and path != paths[-1]:
            notes.append(f"The files after {path.name} were not read.")
            break
    if not levels:
        raise failures[0][1]
    notes += [f"Left out: {_worded(error, own)}" for _, error in failures[:MOST_REASONS]]
    if others := [path.name for path, _ in failures[MOST_REASONS:]]:
        notes.append(f"Also left out: {listed(others, 5)}.")
    return levels, notes


def _by_generator(levels: Sequence[_Read], games: Mapping[str, Game], notes: list[str]) -> dict[str, list[_Read]]:
    """The levels of one game stay in the open game if that has the same tiles. Those of several go each to its own."""
    (own_key, own), *_ = games.items()
    keys = {game.name: key for key, game in reversed([*games.items()])}
    is_one_game = len({one.legend.name.removesuffix("_ctrl") for one in levels}) == 1
    by_key, strangers = defaultdict[str, list[_Read]](list), []
    for one in levels:
        name = one.legend.name
        has_own_tiles = (one.legend.characters, one.legend.tile_names) == (own.legend.characters, own.legend.tile_names)
        if has_own_tiles and (is_one_game or name.removesuffix("_ctrl") == own.name.removesuffix("_ctrl")):
            by_key[own_key].append(one)
        elif name == own.name:
            strangers.append(one.title)
        else:
            by_key[keys[name]].append(one)
    if strangers:
        notes.append(f"Left out, since {own.name} has no room for all their tiles: {listed(strangers, 5)}.")
    return by_key


def _shelf(
    asked: Upload, key: str, game: Game, levels: Sequence[_Read], store: WorkStore, notes: list[str]
) -> dict[str, Any]:
    """The files are stored too, so that a download can be those files with the designer's edits."""
    kept, offered = _within_limits(levels), defaultdict[str, list[int]](list)
    if len(kept) < len(levels):
        notes.append(f"The studio has room for {len(kept):,} of its {len(levels):,} levels.")
    for one in kept:
        offered[one.file].append(one.place)
    text = SourceFiles.model_construct(files=asked.files, meanings=asked.meanings, offered=offered).model_dump_json()
    source = hashlib.sha256(f"{game.name} {text}".encode()).hexdigest()[:32]
    store.keep_source(source, text)
    cards = [
        {
            "rows": one.level.rows,
            "title": one.title,
            "targets": _targets(one.level, game),
            "origin": {"source": source, "file": one.file, "place": one.place},
        }
        for one in kept
    ]
    return {"generator": key, "game": game.name, "source": source, "format": kept[0].format, "levels": cards}


def _within_limits(levels: Sequence[_Read]) -> list[_Read]:
    kept, room = list[_Read](), MAX_SHELF_CELLS
    for one in levels:
        if (cells := sum(map(len, one.level.rows))) <= min(room, MAX_STUDIO_CELLS) and len(kept) < MAX_GALLERY_LEVELS:
            kept.append(one)
            room -= cells
    if not kept:
        check_size(levels[0].level.rows)
    return kept


def _targets(level: StoredLevel, game: Game) -> dict[str, tuple[int, int]]:
    """The targets that a level's record says it was made for, as far as they are valid for the game."""
    with suppress(InputError):
        return {name: target for name, target in parse_targets(level.targets).items() if name in game.metric_names}
    return {}
