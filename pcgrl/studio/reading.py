"""One file's levels and their games, for opening it and for writing it back."""

from collections.abc import Sequence
from pathlib import Path

from pcgrl.files import with_plain_lines
from pcgrl.games.game import Game
from pcgrl.games.identification import GameInDoubt, identify, stated_levels
from pcgrl.games.puzzlescript.own_levels import own_levels
from pcgrl.levels.formats import BadFile, Legend, LevelFile, StoredLevel, TileMap
from pcgrl.levels.formats.stored import UnknownTiles
from pcgrl.levels.formats.tiled.entries import TMJ, TMX

Found = list[tuple[Legend, StoredLevel]]


def level_file(path: Path, tile_map: TileMap | None) -> LevelFile:
    return LevelFile(path, tile_map, tilesets_beside=True)


def read_levels(file: LevelFile, games: Sequence[Game]) -> Found:
    """A level's game is the one that the file states, or else the first of `games`, or else the only fit."""
    own, legends = games[0], [game.legend for game in games]
    if (script := own.legend.puzzlescript) and with_plain_lines(script.text) == file.text:
        return [(own.legend if game is own else game.legend, level) for game, level in own_levels(file, own)]
    # A map's empty cells are open, as in a sketch, unless the tile map says what they are.
    sketch = not (file.format in (TMX, TMJ) and file.tile_map and file.tile_map.unpainted)
    try:
        if found := stated_levels(file, legends[::-1], sketch=sketch):
            return found
    except GameInDoubt:
        # One game that is not on the list may be an earlier version of the open one.
        if len({name for name, _ in file.named_games}) > 1:
            raise
    except UnknownTiles:
        # The page can ask only what they are in the open game.
        pass
    try:
        return [(own.legend, level) for level in file.levels(own.legend, own.legend.blank if sketch else "")]
    except BadFile as not_of_own:
        if not file.shows_game:
            raise GameInDoubt(file.path, not_of_own.line, not_of_own.cause) from None
        try:
            return identify(file, legends, sketch=sketch)
        except BadFile as error:
            is_answerable = isinstance(not_of_own, UnknownTiles) and not getattr(error, "candidates", None)
            raise (not_of_own if is_answerable or len(games) == 1 else error) from None
