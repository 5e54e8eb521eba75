"""Reading the levels that a user supplies: files, folders, and levels as values."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pcgrl.errors import InputError
from pcgrl.files import PathLike, as_path
from pcgrl.games.catalog import load_game
from pcgrl.games.checks import check_size
from pcgrl.games.game import Game
from pcgrl.games.identification import one_game, shared_game
from pcgrl.levels.folders import search_folder
from pcgrl.levels.formats import LevelFile, TileMap, load_tile_map
from pcgrl.levels.level import Level, grid_from_rows
from pcgrl.metrics.targets import Target, parse_targets
from pcgrl.search.problem import refuse_simulator

LevelSources = PathLike | Sequence[PathLike | Level | Sequence[str]]
"""A file or a folder, or a list of those, of levels, or of levels' rows."""
log = logging.getLogger("pcgrl")


class ReadLevel(NamedTuple):
    """One level that was read."""

    place: str
    rows: list[str]
    grid: np.ndarray
    targets: dict[str, Target]
    """The targets in the level's own record, if its file has one."""


def read_levels(given: LevelSources, keyword: str, game: Game, tile_map: PathLike | None) -> list[ReadLevel]:
    """Every level in `given`, which the user passed as `keyword`. Raises InputError unless all can be read."""
    refuse_simulator(game)
    tiles = optional_tile_map(tile_map)
    found, problems = read_sources(list_sources(given, keyword, game, tiles), game, tiles)
    if problems or not found:
        raise InputError(problems[0] if problems else f"{keyword} holds no level.")
    return found


def read_start_maps(given: LevelSources, game: Game, tile_map: PathLike | None) -> list[list[str]]:
    """Every level in `given`. Raises InputError unless all can be read, and all have one size."""
    found = read_levels(given, "start_maps", game, tile_map)
    for level in found:
        if level.grid.shape != found[0].grid.shape:
            first, other = (f"{one.place} is {size_in_words(one.grid)}" for one in (found[0], level))
            raise InputError(f"Start maps must have one size, but {first} and {other}.")
        if level.grid.max() >= len(game.tiles):
            stack = game.stacks[level.grid.max() - len(game.tiles)]
            raise InputError(f"{level.place} has a {stack.name}, and agents edit only maps with one tile in a cell.")
    return [level.rows for level in found]


def list_sources(given: LevelSources, keyword: str, game: Game | None, tile_map: TileMap | None) -> list[Any]:
    """A flat list of level files, levels given as values, and an InputError for each file that cannot be read."""
    items = given if isinstance(given, list | tuple) else [as_path(given, keyword)]
    if not items:
        raise InputError(f"{keyword} is empty.")
    sources: list[Any] = []
    for item in items:
        if isinstance(item, Level | list | tuple):
            sources.append(item)
        elif os.path.lexists(path := as_path(item, keyword)):
            found = search_folder(path, tile_map, lambda file: game and file.levels(game.legend))
            for note in found.notes():
                log.info("%s", note)
            sources += [*found.levels, *found.unread]
        else:
            is_row = game and isinstance(item, str) and item is not given and set(item) <= set(game.legend.characters)
            advice = " To give rows, give a list of levels, each a list of rows." if is_row else ""
            raise InputError(f"There is no file or folder {path}.{advice}")
    return sources


def optional_tile_map(path: PathLike | None) -> TileMap | None:
    return None if path is None else load_tile_map(as_path(path, "tile_map"))


def read_sources(sources: Sequence[Any], game: Game, tile_map: TileMap | None) -> tuple[list[ReadLevel], list[str]]:
    """The levels, and a message for each source or level that does not fit the game."""
    legend, found, problems = game.legend, [], []
    for number, source in enumerate(sources, 1):
        entries: list[tuple[str, Any, Mapping[str, Any]]] = []
        if isinstance(source, InputError):
            problems.append(str(source))
        elif not isinstance(source, Path):
            entries = [(f"Level {number}", getattr(source, "rows", source), getattr(source, "targets", {}))]
        else:
            try:
                stored = LevelFile(source, tile_map).levels(legend)
                entries = [(f"{source}, line {level.line}", level.rows, level.targets) for level in stored]
            except InputError as error:
                problems.append(str(error))
        for place, rows, targets in entries:
            try:
                grid = grid_from_rows(rows, legend.characters)
                check_size(game, grid.shape[1], grid.shape[0])
                for name in targets:
                    game.check_metric_name(name)
                found.append(ReadLevel(place, list(rows), grid, parse_targets(targets)))
            except InputError as error:
                problems.append(f"{place}: {error}")
    if tile_map and found:
        tile_map.report_unmatched()
    return found, problems


def game_of_sources(sources: Sequence[Any], tile_map: TileMap | None) -> Game:
    """The game that the sources name. Raises InputError if they name none, or several."""
    names = {source.game for source in sources if isinstance(source, Level)}
    problems = [source for source in sources if isinstance(source, InputError)]
    files = []
    for path in (source for source in sources if isinstance(source, Path)):
        try:
            files.append(LevelFile(path, tile_map))
        except InputError as error:
            problems.append(error)
    if files:
        names.add(shared_game(files))
    if name := one_game(names):
        return load_game(name)
    raise problems[0] if problems else InputError("Those do not name their game. Say which game it is, with --game.")


def size_in_words(grid: np.ndarray) -> str:
    return f"{grid.shape[1]}x{grid.shape[0]}"
