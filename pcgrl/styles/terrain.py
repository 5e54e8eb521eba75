"""Which of a game's tiles are terrain, and which are things that stand on it."""

from collections.abc import Sequence

import numpy as np

from pcgrl.games.game import Game
from pcgrl.games.game_file import Tile
from pcgrl.levels.ground import ground_under, walkable_grounds
from pcgrl.levels.sprites import LOOK_NAMES, check_look, is_stacked
from pcgrl.styles.art import Art
from pcgrl.styles.clusters import covers_areas, in_company


class Terrain:
    """The terrain tiles are numbered as *kinds*, and one more kind stands for the outside.

    Tile ids are those of `game.with_stacks()`, which start with the game's own. `examples` are grids of them.
    """

    def __init__(self, game: Game, examples: Sequence[np.ndarray] = ()) -> None:
        full, legend = game.with_stacks(), game.legend
        self._legend, self.floor = legend, full.characters.index(legend.floor)
        plain = [self.floor] + ([full.characters.index(legend.solid)] if legend.solid else [])
        own = [at != self.floor and _is_thing(game, tile) for at, tile in enumerate(game.tiles)]
        self.is_thing = np.array(own + [True] * len(game.stacks))
        self.in_formation = np.zeros_like(self.is_thing)
        """(tiles,): the things that are placed several at once, such as coins in a row."""
        if examples and self.is_thing.any():
            self._keep_together(game, examples, plain)
        self.tiles = np.flatnonzero(~self.is_thing)
        """(kinds,): the tile of each."""
        self.outside = len(self.tiles)
        self.kinds = np.searchsorted(self.tiles, np.where(self.is_thing, self.floor, np.arange(len(full.tiles))))
        """(tiles,): the kind of each. A thing has the floor's, though `of` may find other ground under it."""
        walls = [names for metric in full.metrics if (names := metric.tile_roles().walls) is not None]
        self.is_open = np.array([not any(full.tile_names[tile] in names for names in walls) for tile in self.tiles])
        """(kinds,): whether no metric takes it for a wall."""
        self.is_plain = np.append(np.isin(self.tiles, plain), True)
        """(kinds + 1,): the floor, the usual wall and the outside, which are no art."""
        self.is_ground = np.append(np.isin(self.tiles, [self.floor, *walkable_grounds(legend)]), False)
        """(kinds + 1,): whether a thing may stand on it."""
        self.is_top_down = not game.is_side_on

    def _keep_together(self, game: Game, examples: Sequence[np.ndarray], plain: Sequence[int]) -> None:
        """Art in a wall, or partly terrain, is all terrain. Other art, and things in company, form formations."""
        may_gather = self.is_thing.copy()
        may_gather[len(game.tiles) :] = False
        may_gather[[at for at, tile in enumerate(game.tiles) if tile.piece or is_stacked(tile.look)]] = False
        self.in_formation = in_company(examples, may_gather)
        for tile in np.flatnonzero(self.in_formation).tolist():
            self.in_formation[tile] = not covers_areas(examples, tile)
        art = Art(game, examples, plain, self.is_thing.copy())
        # As a thing, a gate would stand on floor, and the terrain would have holes in its walls.
        self.is_thing[[tile for tile in art.built_in_tiles() if game.tiles[tile].terrain is None]] = False
        for piece in map(list, art.pieces()):
            if self.is_thing[piece].all():
                self.in_formation[piece] = True
            else:
                self.is_thing[[tile for tile in piece if game.tiles[tile].terrain is None]] = False
        self.in_formation &= self.is_thing

    def of(self, grid: np.ndarray) -> np.ndarray:
        """The kind of each cell. A thing's is that of the ground under it, as pictures and maps show it."""
        kinds, things = self.kinds[grid], self.is_thing[grid]
        if self.is_ground.sum() > 1 and things.any():
            characters = "".join(np.array(list(self._legend.characters))[self.is_thing])
            kinds[things] = self.kinds[ground_under(grid, self._legend, characters)[things]]
        return kinds

    def padded(self, kinds: np.ndarray) -> np.ndarray:
        """In a ring of the outside, so that edges are learned too."""
        return np.pad(kinds, 1, constant_values=self.outside)

    def images(self, array: np.ndarray) -> list[np.ndarray]:
        """Seen from above, all eight. `Turning` says which parts of them are of the style."""
        return turns_and_mirrors(array) if self.is_top_down else [array]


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
