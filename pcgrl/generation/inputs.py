"""The levels that a request starts from: its sketch and its examples. Importing this brings every format."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from pcgrl.errors import InputError
from pcgrl.files import as_path
from pcgrl.games.checks import check_size
from pcgrl.games.game import Game
from pcgrl.games.identification import GameInDoubt, shared_game
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.formats import BadFile, LevelFile, TileMap
from pcgrl.levels.formats.ldtk.entries import LDTK
from pcgrl.levels.terminal import printable
from pcgrl.runs.lookup import SHOWCASE_GAME
from pcgrl.styles.examples import Examples, files_of, is_named


def sketch_source(sketch: object, tiles: TileMap | None) -> LevelFile | Sequence[str]:
    if isinstance(sketch, str | os.PathLike):
        return LevelFile(as_path(sketch, "sketch"), tiles)
    rows: list[Any] = list(sketch) if isinstance(sketch, Iterable) else [sketch]
    if not all(isinstance(row, str) for row in rows):
        raise InputError(f"sketch should be a path or a list of rows, each a string, not {sketch!r:.60}.")
    return rows


def game_of(
    sketch: LevelFile | Sequence[str] | None,
    furnish: bool = False,
    examples: Examples | None = None,
    tile_map: TileMap | None = None,
) -> str:
    """The game that the sketch tells, or else the examples, or else the default one if they all fit that."""
    sources = [] if sketch is None else [sketch]
    if sources and examples:
        with suppress(GameInDoubt):
            return shared_game(sources, sketch=True, needs_pieces=not furnish)
    for given in examples or ():
        if not isinstance(given, str):
            sources.append(given)
        elif not is_named(given):
            sources += [LevelFile(path, tile_map) for path in files_of(given, None, tile_map)]
    if not sources:
        # This spares reading every built-in game.
        return SHOWCASE_GAME
    return shared_game(sources, default=SHOWCASE_GAME, sketch=sketch is not None, needs_pieces=not furnish)


def read_sketch(file: LevelFile | Sequence[str], game: Game) -> Sketch:
    if not isinstance(file, LevelFile):
        return Sketch(file, game)
    first, *others = file.levels(game.legend, game.blank)
    if others:
        advice = f"See line {others[0].line}."
        if file.format is LDTK:
            advice = f'Name it in a --tile-map file, as ldtk.levels = ["{printable(first.title)}"].'
        raise InputError(f"{file.path} holds {len(others) + 1} levels, and a sketch is one. {advice}")
    try:
        check_size(game, len(first.rows[0]), len(first.rows))
    except InputError as error:
        raise BadFile(file.path, first.line, str(error)) from None
    return Sketch(first.rows, game, file.path, first.border, file.format.keeps_cells)
