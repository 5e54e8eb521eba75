"""The levels in the files that a designer opened, and their game. Advice names only what the page can do."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.levels.formats import BadFile, LevelFile, StoredLevel, TileMap
from pcgrl.levels.formats.stored import SeveralGames, UnknownTiles
from pcgrl.levels.level import Legend
from pcgrl.metrics.targets import parse_targets
from pcgrl.studio.gallery import measured
from pcgrl.studio.messages import MAX_CELLS, MAX_LEVELS, MAX_SHELF_CELLS, MAX_UNKNOWN_TILES, Upload, check_size
from pcgrl.studio.unpacking import lay_out, tile_map_in

# In place of the command line's advice, which names flags.
_ADVICE: dict[type, str] = {
    SeveralGames: "Pick its game first, and open it again.",
    UnknownTiles: "Name them in your editor as the game does: {tiles}. Or open a tile map's .toml along with the file.",
}


def open_files(asked: Upload, games: Mapping[str, Game]) -> dict[str, Any]:
    """`games` is by generator, with the open one first. A map of unknown tiles gives only those, as `unknown`."""
    own = next(iter(games.values()))
    floor = own.legend.tile_names[own.legend.characters.index(own.legend.floor)]
    if asked.keeps_game:
        games = {asked.generator: own}
    with TemporaryDirectory() as folder:
        try:
            paths = lay_out(asked.files, Path(folder))
            tile_map = tile_map_in(Path(folder), asked.meanings, floor)
            key, levels, notes, is_guess = _read(paths, tile_map, games)
        except InputError as error:
            if isinstance(error, UnknownTiles) and 0 < len(error.uses) <= MAX_UNKNOWN_TILES - len(asked.meanings):
                return {"name": error.path.name, "unknown": list(error.uses.items())}
            advice = _ADVICE.get(type(error), "").format(tiles=", ".join(own.tile_names))
            words = error.worded(error.path.name, advice) if isinstance(error, BadFile) else str(error)
            raise InputError(words.replace(folder + os.sep, "")) from None
    kept = _within_limits(levels)
    if len(kept) < len(levels):
        notes.append(f"The studio has room for {len(kept):,} of its {len(levels):,} levels.")
    listed = [{"rows": level.rows, "title": title, "targets": _targets(level, games[key])} for title, level in kept]
    name = paths[0].name if len(paths) == 1 else Path(asked.files[0].name).name
    others = f" and {len(paths) - 1} more" if min(len(asked.files), len(paths)) > 1 else ""
    return {"name": name + others, "generator": key, "levels": listed, "notes": notes, "isGuess": is_guess}


def _read(
    paths: Sequence[Path], tile_map: TileMap | None, games: Mapping[str, Game]
) -> tuple[str, list[tuple[str, StoredLevel]], list[str], bool]:
    """The game's key, each level with a title, notes, and whether the game is a guess. The first file decides it."""
    key, levels, notes, failures = None, list[tuple[str, StoredLevel]](), [], []
    is_guess = False
    for path in paths:
        try:
            file = LevelFile(path, tile_map, tilesets_beside=True)
            key, found = _identified(file, {key: games[key]} if key else games)
        except UnknownTiles:
            raise
        except InputError as error:
            failures.append((path, error))
            continue
        if not file.shows_game and not levels:
            is_guess = True
            notes.append(
                f"Its tiles are numbers, which were read as {games[key].name}'s. If that is wrong, pick the "
                "game and open it again."
            )
        numbered = (f"{path.stem} {number}" if len(found) > 1 else path.stem for number in range(1, len(found) + 1))
        levels += [(level.title or title, level) for title, level in zip(numbered, found, strict=True)]
        if len(levels) > MAX_LEVELS and path != paths[-1]:
            notes.append(f"The files after {path.name} were not read.")
            break
    if key is None:
        raise failures[0][1]
    if failures:
        names = ", ".join(path.name for path, _ in failures[:5]) + " and more" * (len(failures) > 5)
        notes.append(f"Left out, since they hold no {games[key].name} level: {names}.")
    return key, levels, notes, is_guess


def _identified(file: LevelFile, games: Mapping[str, Game]) -> tuple[str, list[StoredLevel]]:
    """The game is the first, unless the file is plainly another's."""
    if not file.shows_game:
        return _by_numbers(file, games)
    (own_key, own), legends = next(iter(games.items())), {key: game.legend for key, game in games.items()}
    failures = []
    for is_sketch in (False, True):
        try:
            found = file.identify([*legends.values()], sketch=is_sketch)
        except BadFile as error:
            failures.append(error)
            continue
        first = found[0][0]
        if levels := _also_of(own.legend, file, first, [level for _, level in found]):
            return own_key, levels
        is_own = (first.characters, first.tile_names) == (own.legend.characters, own.legend.tile_names)
        key = own_key if is_own else next(key for key, legend in legends.items() if legend is first)
        return key, [level for legend, level in found if legend is first]
    try:
        return own_key, file.levels(own.legend, own.legend.blank)
    except BadFile as error:
        raise next((failure for failure in failures if isinstance(failure, SeveralGames)), error) from None


def _also_of(own: Legend, file: LevelFile, other: Legend, found: Sequence[StoredLevel]) -> list[StoredLevel] | None:
    """The levels, if they suit the open game too: they are bare floors, or they have all of its pieces."""
    try:
        levels = [level for _, level in file.identify([own], sketch=True)]
    except BadFile:
        return None
    used = {tile for level in levels for row in level.rows for tile in row}
    is_whole = sum(len(level.rows) for level in levels) >= sum(len(level.rows) for level in found)
    is_bare = used <= {own.floor, own.wall, own.blank} and used.isdisjoint(other.pieces)
    return levels if is_whole and (is_bare or (own.pieces and used >= set(own.pieces))) else None


def _by_numbers(file: LevelFile, games: Mapping[str, Game]) -> tuple[str, list[StoredLevel]]:
    """Numbers tell no game. It is the first in which the level is playable, or else the open one."""
    readings, failures = {}, []
    for key, game in games.items():
        try:
            readings[key] = file.levels(game.legend, game.legend.blank)
        except BadFile as error:
            failures.append(error)
            continue
        rows = readings[key][0].rows
        # In a game without pieces almost anything is playable, so its size has to fit too.
        is_telling = game.pieces or (len(rows[0]), len(rows)) == (game.width, game.height)
        with suppress(InputError):
            if is_telling and measured(game, rows).playable:
                return key, readings[key]
    if not readings:
        raise failures[0]
    if (own := next(iter(games))) not in readings:
        names = ", ".join(games[key].name for key in readings)
        raise SeveralGames(file.path, None, f"its numbers are not the tiles of {games[own].name}, and fit {names}.")
    return own, readings[own]


def _within_limits(levels: Sequence[tuple[str, StoredLevel]]) -> list[tuple[str, StoredLevel]]:
    kept, room = list[tuple[str, StoredLevel]](), MAX_SHELF_CELLS
    for title, level in levels:
        if (cells := sum(map(len, level.rows))) <= min(room, MAX_CELLS) and len(kept) < MAX_LEVELS:
            kept.append((title, level))
            room -= cells
    if not kept:
        check_size(levels[0][1].rows)
    return kept


def _targets(level: StoredLevel, game: Game) -> dict[str, tuple[int, int]]:
    """Those that its record says it was made for, as far as they make sense."""
    with suppress(InputError):
        return {name: target for name, target in parse_targets(level.targets).items() if name in game.metric_names}
    return {}
