"""Which of a game's tiles are terrain, and which are entities that stand on it, such as the player and enemies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.games.game import Game
from pcgrl.games.game_file import Tile
from pcgrl.levels.ground import GroundMap, fill_ground, ground_under, make_ground_map, walkable_grounds
from pcgrl.levels.sprites import LOOK_NAMES, check_look, is_stacked
from pcgrl.metrics.metric import is_sought
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.call_address import NO_CALL, CallAddress
from pcgrl.runtime.jit import entry_point
from pcgrl.styles.art import Art
from pcgrl.styles.clusters import covers_areas, grouped_tiles
from pcgrl.styles.rooms.doors import declared_doors, find_doors


class Terrain:
    """Splits a game's tiles into terrain and entities. The terrain tiles are numbered as *kinds*.

    One more kind stands for the outside of the map. Tile ids are those of `game.with_stacks()`, which start with the
    game's own. `examples` are grids of them, and may show that an entity is part of a piece of art.
    """

    def __init__(self, game: Game, examples: Sequence[np.ndarray] = ()) -> None:
        full, legend = game.with_stacks(), game.legend
        self.legend, self.floor = legend, full.characters.index(legend.floor)
        plain = [self.floor] + ([full.characters.index(legend.solid)] if legend.solid else [])
        own = [at != self.floor and _is_entity(game, tile) for at, tile in enumerate(game.tiles)]
        self.is_entity = np.array(own + [True] * len(game.stacks))
        """(tiles,)"""
        for tiles, is_entity in zip(declared_doors(game), (False, True), strict=True):
            self.is_entity[[tile for tile in tiles if game.tiles[tile].terrain is None]] = is_entity
        self.in_formation = np.zeros_like(self.is_entity)
        """(tiles,): the entities that are placed several at once, such as coins in a row."""
        if examples and self.is_entity.any():
            self._keep_together(game, examples, plain)
        self.tiles = np.flatnonzero(~self.is_entity)
        """(kinds,): the tile of each kind."""
        self.outside = len(self.tiles)
        self.kinds = np.searchsorted(self.tiles, np.where(self.is_entity, self.floor, np.arange(len(full.tiles))))
        """(tiles,): the kind of each tile. An entity has the floor's, though `of` may find other ground under it."""
        walls = [names for metric in full.metrics if (names := metric.tile_roles().walls) is not None]
        is_wall = np.array([any(name in names for names in walls) for name in full.tile_names])
        self.doors, self.gates = find_doors(game, examples, self.is_entity, is_wall)
        """Tile ids: see `DoorTiles`."""
        self.is_on_ground = self.is_entity.copy()
        """(tiles,): the entities whose ground is inferred from their neighbours. Under a gate it is a door."""
        if self.doors:
            self.is_on_ground[self.gates], self.kinds[self.gates] = False, self.kinds[self.doors[0]]
            is_wall[self.doors] = False
        self.is_open = ~is_wall[self.tiles]
        """(kinds,): whether no metric takes the kind for a wall."""
        self.is_plain = np.append(np.isin(self.tiles, plain), True)
        """(kinds + 1,): the floor, the usual wall and the outside, which are not art."""
        self.is_ground = np.append(np.isin(self.tiles, [self.floor, *walkable_grounds(legend)]), False)
        """(kinds + 1,): whether an entity may stand on the kind."""
        self.has_several_grounds = bool(self.is_ground.sum() > 1)
        self.entity_characters = "".join(legend.characters[tile] for tile in np.flatnonzero(self.is_entity))
        self.is_top_down = not game.is_side_on

    def _keep_together(self, game: Game, examples: Sequence[np.ndarray], plain: Sequence[int]) -> None:
        """Art that is in a wall, or partly terrain, becomes terrain. Other art, and groups, become formations."""
        may_gather = self.is_entity.copy()
        may_gather[len(game.tiles) :] = False
        may_gather[[at for at, tile in enumerate(game.tiles) if tile.piece or is_stacked(tile.look)]] = False
        self.in_formation = grouped_tiles(examples, may_gather)
        for tile in np.flatnonzero(self.in_formation).tolist():
            self.in_formation[tile] = not covers_areas(examples, tile)
        art = Art(game, examples, plain, self.is_entity.copy())
        # As an entity, a gate would stand on floor, and the terrain would have holes in its walls.
        self.is_entity[[tile for tile in art.built_in_tiles() if game.tiles[tile].terrain is None]] = False
        for piece in map(list, art.pieces()):
            if self.is_entity[piece].all():
                self.in_formation[piece] = True
            else:
                self.is_entity[[tile for tile in piece if game.tiles[tile].terrain is None]] = False
        self.in_formation &= self.is_entity

    def of(self, grid: np.ndarray) -> np.ndarray:
        """The kind of each cell. An entity's is that of the ground under it, as pictures and maps show it."""
        if self.has_several_grounds:
            grid = np.where(self.is_on_ground[grid], ground_under(grid, self.legend, self.entity_characters), grid)
        return self.kinds[grid]

    def padded(self, kinds: np.ndarray) -> np.ndarray:
        """The kinds in a ring of the outside, so that edges are learned too."""
        return np.pad(kinds, 1, constant_values=self.outside)

    def as_choices(self, kinds: np.ndarray) -> np.ndarray:
        """The kinds as kernels take them: see `synthesis`."""
        return np.ascontiguousarray(1 << self.padded(kinds), np.int64)

    def images(self, array: np.ndarray) -> list[np.ndarray]:
        """All eight rotations and reflections if the game is seen from above, and else only the array itself."""
        return turns_and_mirrors(array) if self.is_top_down else [array]


class GroundRules(NamedTuple):
    """What `infer_terrain` needs, for one size of level and one thread."""

    kind_bits: np.ndarray
    """(tiles,): each tile's kind, as a bit mask."""
    is_entity: np.ndarray
    """(tiles,): `Terrain.is_on_ground`."""
    ground_map: GroundMap
    fill_ground: int
    """The call that fills `ground_map`. It is NO_CALL in a game with one kind of ground, which never compiles it."""


def ground_rules(terrain: Terrain, width: int, height: int) -> GroundRules:
    ground_map = make_ground_map(terrain.legend, terrain.entity_characters, width, height)
    call = CallAddress(fill_ground, ground_map) if terrain.has_several_grounds else NO_CALL
    return GroundRules(1 << terrain.kinds, terrain.is_on_ground, ground_map, call)


@entry_point
def infer_terrain(ground: GroundRules, grid: np.ndarray, choices: np.ndarray) -> None:
    """`Terrain.of` for kernels. It writes the inner cells of `choices`."""
    height, width = grid.shape
    if ground.fill_ground:
        for y in range(height):
            for x in range(width):
                ground.ground_map.grid[y, x] = grid[y, x]
        call_bound(ground.fill_ground)
    for y in range(height):
        for x in range(width):
            if ground.fill_ground and ground.is_entity[grid[y, x]]:
                choices[y + 1, x + 1] = ground.kind_bits[ground.ground_map.cells[y + 1, x + 1]]
            else:
                choices[y + 1, x + 1] = ground.kind_bits[grid[y, x]]


def bit_mask(flags: np.ndarray) -> int:
    """An integer with a bit for each index whose flag is true."""
    return sum(1 << int(index) for index in np.flatnonzero(flags))


def turns_and_mirrors(array: np.ndarray) -> list[np.ndarray]:
    """All eight rotations and reflections over the last two axes, starting with the array itself."""
    return [np.rot90(side, turn, (-2, -1)) for side in (array, array.swapaxes(-2, -1)) for turn in range(4)]


def _is_entity(game: Game, tile: Tile) -> bool:
    """True of a piece, a stack, and a tile that a metric counts or looks for, unless it is a wall or ground."""
    if tile.terrain is not None:
        return not tile.terrain
    if tile.piece or is_stacked(tile.look):
        return True
    if tile.look in LOOK_NAMES and check_look(tile.look).is_ground:
        return False
    return is_sought(tile.name, game.metrics)
