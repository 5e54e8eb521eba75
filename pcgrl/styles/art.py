"""Which tiles the examples use as parts of one picture, such as a statue, a gate or a table with its chairs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from pcgrl.games.game import Game
from pcgrl.levels.cells import Cell, beside
from pcgrl.levels.ground import walkable_grounds
from pcgrl.levels.sprites import LOOK_NAMES
from pcgrl.styles.clusters import (
    FEWEST_IN_GROUP,
    LARGEST_CLUSTER,
    NOTHING,
    SIDES,
    clusters,
    edge_mask,
    formation_of,
    shifted,
)

# A piece of art may use one tile this many times.
MOST_REPEATS = 8
# This share of the chairs must stand at tables for the two to be one group.
LEAST_ATTACHED = 2 / 3
PLAYER_LOOKS = {"player", "runner"}
# Sprites of whole creatures and pickups, which may well lie beside something by chance.
PICKUP_AND_CREATURE_LOOKS = {
    *("key", "silver-key", "gold-key", "red-key", "blue-key", "treasure", "potion", "coin", "diamond", "gold"),
    *("bat", "scorpion", "spider", "skull", "goblin", "ogre", "critter", "guard", "goal", "switch"),
}


class Art:
    """Finds the multi-tile art in `grids`, the examples. The `plain` tiles, floor and then wall, are never art.

    `is_entity` says which tiles are entities by the game file alone.
    """

    def __init__(self, game: Game, grids: Sequence[np.ndarray], plain: Sequence[int], is_entity: np.ndarray) -> None:
        self._game, self._grids, self._plain, self._is_entity = game, grids, plain, is_entity
        self._counts = Counter(np.concatenate(grids, axis=None).tolist())
        self._tiles = sorted(tile for tile in self._counts.keys() - set(plain) if tile < len(game.tiles))
        self._players = {tile for tile in self._tiles if game.tiles[tile].look in PLAYER_LOOKS}
        self._obstacles, self._stops, self._counters = set[int](), set[int](), defaultdict[int, set[str]](set)
        ids = {name: tile for tile, name in enumerate(game.tile_names)}
        for metric in game.metrics:
            roles = metric.tile_roles()
            self._players.update(ids[name] for name in roles.player if name in ids)
            self._stops.update(ids[name] for name in roles.single if name in ids)
            self._obstacles.update(ids[name] for name in roles.walls or () if name in ids)
            for name in ids.keys() & roles.counted:
                self._counters[ids[name]].add(metric.name)
        self._grounds = set(walkable_grounds(game.legend)) - self._obstacles

    def pieces(self) -> list[set[int]]:
        """The tiles of each piece of art."""
        pieces: list[set[int]] = []
        for pair in (*self._fixed_neighbours(), *self._furniture()):
            joined = [piece for piece in pieces if piece & pair]
            pieces = [piece for piece in pieces if piece not in joined] + [pair.union(*joined)]
        return pieces

    def built_in_tiles(self) -> set[int]:
        """The tiles that are part of a wall: an exit in the outer one, or a gate of several tiles in any."""
        if len(self._plain) < 2 or self._game.is_side_on:
            return set()
        return (self._in_outer_wall() | self._in_gates()) - self._players

    def _fixed_neighbours(self) -> Iterator[set[int]]:
        """Pairs of tiles in which the first always has the second on the same side, as in the halves of a bed."""
        cells = np.concatenate(self._grids, axis=None)
        for dx, dy in SIDES:
            neighbours = np.concatenate([shifted(grid.astype(int), dx, dy) for grid in self._grids], axis=None)
            for tile in self._tiles:
                other, *more = np.unique(neighbours[cells == tile]).tolist()
                if not more and other != tile and other in self._tiles and self._is_by_design(tile, other):
                    yield {tile, other}

    def _is_by_design(self, tile: int, other: int) -> bool:
        """Whether it is by design that each `tile` has the `other` beside it.

        The built-in sprites are whole pictures, so they need more evidence than a game's own looks.
        """
        repeats, left_over = divmod(self._counts[other], self._counts[tile])
        if left_over or repeats > MOST_REPEATS:
            return False
        if self._counts[tile] == 1:
            is_one_part = sum(1 for grid in self._grids for _ in clusters(grid == other, SIDES)) == 1
            return is_one_part and not self._may_meet_by_chance(tile, other)
        both = self._game.tiles[tile], self._game.tiles[other]
        are_own_looks = not any(each.look in LOOK_NAMES for each in both)
        return are_own_looks or (repeats == 1 and not any(each.piece for each in both))

    def _may_meet_by_chance(self, tile: int, other: int) -> bool:
        """For two tiles that are side by side just once, where only the game file tells a gate from a key by a door."""
        pair = {tile, other}
        if pair & self._players or pair <= self._stops or any(map(self._is_pickup_or_creature, pair)):
            return True
        # A piece on a small rug is no part of it.
        if self._game.tiles[tile].piece and other in self._grounds and self._counts[other] > 1:
            return True
        has_piece = any(self._game.tiles[each].piece for each in pair)
        are_counted_together = self._counters[tile] & self._counters[other]
        return has_piece and bool(self._is_entity[[tile, other]].all()) and not are_counted_together

    def _is_pickup_or_creature(self, tile: int) -> bool:
        return self._game.tiles[tile].look in PICKUP_AND_CREATURE_LOOKS and bool(self._is_entity[tile])

    def _furniture(self) -> Iterator[set[int]]:
        """Pairs of an entity and a small piece of terrain: every table has a chair, and most chairs are at a table."""
        if self._game.is_side_on:
            return
        entities = [tile for tile in self._tiles if self._is_entity[tile] and not self._game.tiles[tile].piece]
        tables = [tile for tile in self._tiles if not self._is_entity[tile] and tile not in self._grounds]
        for table in tables:
            near_table = [beside(grid == table) for grid in self._grids]
            for entity in entities:
                attached = sum(
                    int((grid[near] == entity).sum()) for grid, near in zip(self._grids, near_table, strict=True)
                )
                fewest = FEWEST_IN_GROUP if self._is_pickup_or_creature(entity) else 2
                if attached >= max(fewest, LEAST_ATTACHED * self._counts[entity]) and self._is_always_beside(
                    table, entity
                ):
                    yield {table, entity}

    def _is_always_beside(self, table: int, entity: int) -> bool:
        """Whether every cluster of `table` is small, and has the entity beside it."""
        for grid in self._grids:
            near_entity = beside(grid == entity)
            for cluster in clusters(grid == table, SIDES):
                if len(cluster) > LARGEST_CLUSTER or not any(near_entity[y, x] for x, y in cluster):
                    return False
        return True

    def _in_outer_wall(self) -> set[int]:
        """The tiles that lie only along the map's edge, if that edge has no floor and is mostly wall."""
        edges = Counter(tile for grid in self._grids for tile in grid[edge_mask(grid)].tolist())
        floor, wall = self._plain
        if edges[floor] or 2 * edges[wall] < edges.total():
            return set()
        return {tile for tile in self._tiles if edges[tile] == self._counts[tile]}

    def _in_gates(self) -> set[int]:
        """The tiles that occur only in one arrangement of several tiles, which always fills a gap in a wall."""
        parts = [tile for tile in self._tiles if tile not in self._grounds or self._counts[tile] <= MOST_REPEATS]
        found = Counter(
            formation_of(grid, cluster)
            for grid in self._grids
            for cluster in clusters(np.isin(grid, parts), SIDES)
            if len(cluster) <= LARGEST_CLUSTER and self._fills_gap(grid, cluster)
        )
        gates = set[int]()
        for formation, times in found.items():
            own = Counter(tile for _, _, tile in formation)
            is_only_use = all(times * count == self._counts[tile] for tile, count in own.items())
            is_chance = own.keys() & self._players or any(map(self._is_pickup_or_creature, own))
            if len(own) > 1 and is_only_use and not is_chance and len(own.keys() & self._stops) < 2:
                gates.update(own)
        return gates

    def _fills_gap(self, grid: np.ndarray, cluster: Sequence[Cell]) -> bool:
        """Whether the cluster has the wall at both ends, across or down."""
        walled = {(dx, dy) for dx, dy in SIDES for x, y in cluster if _tile_at(grid, x + dx, y + dy) == self._plain[1]}
        return any((-dx, -dy) in walled for dx, dy in walled)


def _tile_at(grid: np.ndarray, x: int, y: int) -> int:
    return int(grid[y, x]) if 0 <= y < len(grid) and 0 <= x < grid.shape[1] else NOTHING
