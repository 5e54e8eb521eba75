"""Reading the files that a designer opens in the studio. Errors give advice that applies to the page."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.games.identification import GameInDoubt, identify, stated_levels
from pcgrl.levels.formats import BadFile, LevelFile, StoredLevel, TileMap
from pcgrl.levels.formats.stored import UnknownTiles, listed
from pcgrl.metrics.targets import parse_targets
from pcgrl.studio.messages import (
    MAX_GALLERY_LEVELS,
    MAX_SHELF_CELLS,
    MAX_STUDIO_CELLS,
    MAX_UNKNOWN_TILES,
    Upload,
    check_size,
)
from pcgrl.studio.unpacking import lay_out, tile_map_in

# In place of the command line's advice, which names flags.
_ADVICE: dict[type, str] = {
    GameInDoubt: "Pick its game first, and open it again.",
    UnknownTiles: "Name them in your editor as the game does: {tiles}. Or open a tile map's .toml along with the file.",
}


def open_files(asked: Upload, games: Mapping[str, Game]) -> dict[str, Any]:
    """Read uploaded files, and find their game among `games`, in which the open one is first.

    A map of unknown tiles is answered with only those tiles, as `unknown`.
    """
    own = next(iter(games.values()))
    if asked.keeps_game:
        games = {asked.generator: own}
    with TemporaryDirectory() as folder:
        try:
            paths = lay_out(asked.files, Path(folder))
            tile_map = tile_map_in(Path(folder), asked.meanings, own.legend.name_of(own.legend.floor))
            key, levels, notes = _read(paths, tile_map, games)
        except InputError as error:
            if isinstance(error, UnknownTiles) and 0 < len(error.uses) <= MAX_UNKNOWN_TILES - len(asked.meanings):
                return {"name": error.path.name, "unknown": list(error.uses.items())}
            advice = _ADVICE.get(type(error), "").format(tiles=", ".join(own.tile_names))
            words = error.worded(error.path.name, advice) if isinstance(error, BadFile) else str(error)
            raise InputError(words.replace(folder + os.sep, "")) from None
    kept = _within_limits(levels)
    if len(kept) < len(levels):
        notes.append(f"The studio has room for {len(kept):,} of its {len(levels):,} levels.")
    records = [{"rows": level.rows, "title": title, "targets": _targets(level, games[key])} for title, level in kept]
    name = paths[0].name if len(paths) == 1 else Path(asked.files[0].name).name
    others = f" and {len(paths) - 1} more" if min(len(asked.files), len(paths)) > 1 else ""
    return {"name": name + others, "generator": key, "levels": records, "notes": notes}


def _read(
    paths: Sequence[Path], tile_map: TileMap | None, games: Mapping[str, Game]
) -> tuple[str, list[tuple[str, StoredLevel]], list[str]]:
    """Returns the game's key, each level with a title, and notes. The first file decides the game."""
    key, levels, notes, failures = None, list[tuple[str, StoredLevel]](), [], []
    for path in paths:
        try:
            file = LevelFile(path, tile_map, tilesets_beside=True)
            key, found = _identified(file, {key: games[key]} if key else games)
        except UnknownTiles:
            raise
        except InputError as error:
            failures.append((path, error))
            continue
        for number, level in enumerate(found, 1):
            default_title = f"{path.stem} {number}" if len(found) > 1 else path.stem
            levels.append((level.title or default_title, level))
        if len(levels) > MAX_GALLERY_LEVELS and path != paths[-1]:
            notes.append(f"The files after {path.name} were not read.")
            break
    if key is None:
        raise failures[0][1]
    if failures:
        names = listed([path.name for path, _ in failures], 5)
        notes.append(f"Left out, since they hold no {games[key].name} level: {names}.")
    return key, levels, notes


def _identified(file: LevelFile, games: Mapping[str, Game]) -> tuple[str, list[StoredLevel]]:
    """A file's game and levels. The game is the one that it states, or else the open one, or else the only fit."""
    keys = {game.legend.name: key for key, game in reversed([*games.items()])}
    legends, (own_key, own) = [game.legend for game in games.values()], next(iter(games.items()))
    try:
        found = stated_levels(file, legends, sketch=True)
    except GameInDoubt:
        # It names a game that is not on the list, of which the open one may be a later version.
        found = []
    if not found:
        try:
            return own_key, file.levels(own.legend, own.legend.blank)
        except BadFile as not_of_own:
            if not file.shows_game:
                raise GameInDoubt(file.path, not_of_own.line, not_of_own.cause) from None
            try:
                found = identify(file, legends, sketch=True)
            except BadFile as error:
                raise (error if isinstance(error, GameInDoubt) and error.candidates else not_of_own) from None
    first = found[0][0]
    if any((legend.characters, legend.tile_names) != (first.characters, first.tile_names) for legend, _ in found):
        raise BadFile(file.path, None, "it holds levels of several games, and the studio opens one game at a time.")
    has_own_tiles = (first.characters, first.tile_names) == (own.legend.characters, own.legend.tile_names)
    return own_key if has_own_tiles else keys[first.name], [level for _, level in found]


def _within_limits(levels: Sequence[tuple[str, StoredLevel]]) -> list[tuple[str, StoredLevel]]:
    kept, room = list[tuple[str, StoredLevel]](), MAX_SHELF_CELLS
    for title, level in levels:
        if (cells := sum(map(len, level.rows))) <= min(room, MAX_STUDIO_CELLS) and len(kept) < MAX_GALLERY_LEVELS:
            kept.append((title, level))
            room -= cells
    if not kept:
        check_size(levels[0][1].rows)
    return kept


def _targets(level: StoredLevel, game: Game) -> dict[str, tuple[int, int]]:
    """The targets that a level's record says it was made for, as far as they are valid for the game."""
    with suppress(InputError):
        return {name: target for name, target in parse_targets(level.targets).items() if name in game.metric_names}
    return {}
