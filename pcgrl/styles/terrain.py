"""Which of a game's tiles are terrain, and which are things that stand on its floor."""

import numpy as np

from pcgrl.games.game import Game
from pcgrl.games.game_file import Tile
from pcgrl.levels.sprites import LOOK_NAMES, check_look, is_stacked


class Terrain:
    """The terrain tiles are numbered as *kinds*, and one more kind stands for the outside.

    Tile ids are those of `game.with_stacks()`, which start with the game's own.
    """

    def __init__(self, game: Game) -> None:
        full = game.with_stacks()
        self.floor = full.characters.index(game.legend.floor)
        own = [at != self.floor and _is_thing(game, tile) for at, tile in enumerate(game.tiles)]
        self.is_thing = np.array(own + [True] * len(game.stacks))
        self.tiles = np.flatnonzero(~self.is_thing)
        """(kinds,): the tile of each."""
        self.outside = len(self.tiles)
        self.kinds = np.searchsorted(self.tiles, np.where(self.is_thing, self.floor, np.arange(len(full.tiles))))
        """(tiles,): the kind of each, which for a thing is the floor."""
        walls = [names for metric in full.metrics if (names := metric.wall_tiles()) is not None]
        self.is_open = np.array([not any(full.tile_names[tile] in names for names in walls) for tile in self.tiles])
        """(kinds,): whether no metric takes it for a wall."""
        self.turns = not game.is_side_on
        """Whether a level's turns and mirror images are of its style too."""

    def of(self, grid: np.ndarray) -> np.ndarray:
        return self.kinds[grid]

    def padded(self, kinds: np.ndarray) -> np.ndarray:
        """In a ring of the outside, so that edges are learned too."""
        return np.pad(kinds, 1, constant_values=self.outside)

    def images(self, array: np.ndarray) -> list[np.ndarray]:
        return turns_and_mirrors(array) if self.turns else [array]


def turns_and_mirrors(array: np.ndarray) -> list[np.ndarray]:
    """All eight, over the last two axes, starting with the array itself."""
    return [np.rot90(side, turn, (-2, -1)) for side in (array, array.swapaxes(-2, -1)) for turn in range(4)]


def _is_thing(game: Game, tile: Tile) -> bool:
    """A piece, a stack, or what a metric counts or looks for, unless that is a wall or looks like ground."""
    if tile.terrain is not None:
        return not tile.terrain
    if tile.piece or is_stacked(tile.look):
        return True
    if tile.look in LOOK_NAMES and check_look(tile.look).is_ground:
        return False
    keys = {key for metric in game.metrics for key, name in metric.named_tiles() if name == tile.name}
    return "walls" not in keys and bool(keys & {"tiles", "stops", "source", "versus"})
