"""Reading the examples of a style: from files, from folders, as rows, or by the name of a style of ours."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pcgrl.errors import InputError
from pcgrl.files import DATA
from pcgrl.games.catalog import load_game
from pcgrl.games.game import Game
from pcgrl.levels.level import Level

if TYPE_CHECKING:
    from pcgrl.levels.formats import TileMap

Examples = list[str | list[str]]
"""Each is a path, a style's name, or the rows of one level."""

NAMED_STYLES = DATA / "styles"
# The game in whose tiles the named styles are drawn.
DRAWN_FOR = "zelda_ctrl"

log = logging.getLogger("pcgrl")


def style_names() -> list[str]:
    return sorted(path.stem for path in NAMED_STYLES.glob("*.txt"))


def as_examples(like: Any) -> Examples | None:
    """From one or several of a path, a name, a `Level` and a list of rows."""
    if like is None:
        return None
    examples: Examples = []
    for given in like if isinstance(like, list | tuple) else [like]:
        rows = given.rows if isinstance(given, Level) else given
        if isinstance(given, str | os.PathLike) and (path := os.fspath(given)):
            examples.append(path)
        elif isinstance(rows, list | tuple) and rows and all(isinstance(row, str) for row in rows):
            examples.append(list(rows))
        else:
            raise InputError(f"An example is a file, a folder, a style's name or a list of rows, not {given!r:.60}.")
    if not examples:
        raise InputError("A style needs at least one example.")
    return examples


def read_examples(
    examples: Examples, game: Game, tile_map: "TileMap | None" = None, *, is_last: bool = True
) -> list[list[str]]:
    """The rows of every level. A file or folder comes before a style of the same name.

    `is_last` says that the command reads nothing more through the tile map, whose unmatched entries are then reported.
    """
    levels = []
    for given in examples:
        if not isinstance(given, str):
            levels.append(given)
        elif is_named(given):
            levels += named_style(given, game)
        else:
            if given in style_names():
                log.info("Using your own %s, and not our style of that name.", given)
            levels += _levels_at(files_of(given, game, tile_map), game, tile_map)
    if tile_map and is_last:
        tile_map.report_unmatched()
    return levels


def is_named(given: str) -> bool:
    """Whether it is the name of a built-in style, and of no file or folder."""
    return given in style_names() and not os.path.lexists(given)


def files_of(given: str, game: Game | None, tile_map: "TileMap | None") -> list[Path]:
    """The level files at a path. Raises InputError for a file in a folder that may be a level, and cannot be read."""
    # Imported only here, since it brings every format.
    from pcgrl.levels.folders import search_folder

    if not os.path.lexists(given):
        raise InputError(f"--like {given:.200}: no such file or folder. Our styles are {', '.join(style_names())}.")
    found = search_folder(Path(given), tile_map, lambda file: game and file.levels(game.legend))
    if found.unread:
        raise found.unread[0]
    for note in found.notes() if game else ():
        log.info("%s", note)
    return found.levels


def _levels_at(paths: list[Path], game: Game, tile_map: "TileMap | None") -> list[list[str]]:
    from pcgrl.levels.formats import LevelFile

    return [level.rows for path in paths for level in LevelFile(path, tile_map).levels(game.legend)]


def named_style(name: str, game: Game) -> list[list[str]]:
    """A built-in style's examples, in the game's own wall and floor. An entity stays if the game has one so named."""
    ours, theirs = load_game(DRAWN_FOR), game.legend
    if theirs.wall is None:
        raise InputError(f"The style {name} is of walls and floor seen from above, which {game.name} does not have.")
    characters = {tile.char: theirs.characters_by_name.get(tile.name, theirs.floor) for tile in ours.tiles}
    table = str.maketrans(characters | {str(ours.legend.wall): theirs.wall, ours.legend.floor: theirs.floor})
    return [[row.translate(table) for row in rows] for rows in _levels_at([NAMED_STYLES / f"{name}.txt"], ours, None)]
