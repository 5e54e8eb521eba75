"""Learning a style's global constraints: what all its examples have in common that small windows cannot see.

Examples are how full a level is, what its edge is made of, and which entities are in reach. `checks` tests levels.
"""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from pcgrl.games.game import Game
from pcgrl.levels.cells import beside
from pcgrl.levels.sprites import check_look
from pcgrl.metrics.reach import FATAL, OUT_OF_REACH, UNPLAYABLE
from pcgrl.styles.clusters import SIDES, Formation, clusters, edge_mask, formation_of, shifted
from pcgrl.styles.fullness import fullness_of, room_for_fullness
from pcgrl.styles.islands import has_mainland, make_runs
from pcgrl.styles.reach import reach_finder
from pcgrl.styles.terrain import Terrain, bit_mask

# For its area, a level has at least this share of what the plainest example has.
LEAST_FULLNESS = 0.5
# This many of an entity must have a wall on one side before that is taken for a rule. Seen from the side, one that
# stands on something is enough.
FEWEST_SUPPORTED, BELOW = 4, (0, 1)
MOST_EXAMPLES_PLAYED = 12
# This share of a tile's cells may be out of reach in the examples, and it is still taken to belong in reach.
TOLERATED_SHARE = 0.1


class Constraints:
    """`grids` are the examples' tiles, and `kinds` their terrain. Each constraint is learned when it is first read."""

    def __init__(self, game: Game, terrain: Terrain, grids: Sequence[np.ndarray], kinds: Sequence[np.ndarray]) -> None:
        self._game, self._terrain, self._grids, self._kinds = game, terrain, grids, kinds

    def least_fullness(self, width: int, height: int, banned: Collection[int]) -> np.ndarray:
        """(3,): the least that `count_fullness` should find in a level. The examples' `banned` tiles count as floor."""
        terrain = self._terrain
        floor, banned_kinds = terrain.kinds[terrain.floor], terrain.kinds[list(banned)]
        examples = [np.where(np.isin(kinds, banned_kinds), floor, kinds) for kinds in self._kinds]
        shares = np.min([fullness_of(kinds, terrain) for kinds in examples], axis=0)
        return LEAST_FULLNESS * shares * room_for_fullness(width, height)

    def least_amounts(self, width: int, height: int, banned: Collection[int]) -> np.ndarray:
        """(kinds + 1,): the fewest cells of each kind that a level should have, leaving out its outermost cells."""
        terrain, inner = self._terrain, [kinds[1:-1, 1:-1] for kinds in self._kinds if min(kinds.shape) > 2]
        shares = np.min(
            [np.bincount(each.ravel(), minlength=terrain.outside + 1) / each.size for each in inner], axis=0
        )
        shares[np.flatnonzero(np.isin(terrain.tiles, list(banned)))] = 0
        return (LEAST_FULLNESS * shares * max(0, width - 2) * max(0, height - 2)).astype(np.int64)

    def unseen_at_edge(self, width: int, height: int) -> np.ndarray:
        """(height, width): for each outermost cell, a bit mask of the kinds that no example has there. Others get 0.

        Seen from above, the four edges are alike. Seen from the side, only the top and bottom count, each by itself.
        """
        unseen = np.zeros((height, width), np.int64)
        if self._terrain.is_top_down:
            unseen[edge_mask(unseen)] = ~_kinds_in([kinds[edge_mask(kinds)] for kinds in self._kinds])
        else:
            for row in (0, -1):
                unseen[row] |= ~_kinds_in([kinds[row] for kinds in self._kinds])
        return unseen

    @cached_property
    def has_closed_edge(self) -> bool:
        """Whether no example has bare floor at its edge. Its terrain may, under a player who starts in the wall."""
        floor = self._terrain.floor
        return self._terrain.is_top_down and not any(floor in grid[edge_mask(grid)] for grid in self._grids)

    @cached_property
    def has_mainlands(self) -> bool:
        """Whether most of each example's open cells are one area. Always false for a game seen from the side."""
        terrain = self._terrain
        return terrain.is_top_down and all(
            has_mainland(terrain.as_choices(kinds), bit_mask(terrain.is_open), make_runs(*kinds.shape[::-1]))
            for kinds in self._kinds
        )

    @cached_property
    def formations(self) -> list[Formation]:
        """The examples' formations, each as often as they have it."""
        is_formed = self._terrain.in_formation
        return [formation_of(grid, cluster) for grid in self._grids for cluster in clusters(is_formed[grid])]

    @cached_property
    def supported_tiles(self) -> list[int]:
        """For each of SIDES, a bit mask of the entities that never have open ground there, such as below an enemy."""
        terrain, cells, masks = self._terrain, np.concatenate(self._grids, axis=None), []
        counts = np.bincount(cells, minlength=len(terrain.kinds))
        for step in SIDES:
            is_open = np.concatenate([shifted(terrain.is_ground[kinds], *step, False) for kinds in self._kinds], None)
            is_supported = terrain.is_entity & (counts > 0) & (np.bincount(cells[is_open], minlength=len(counts)) == 0)
            if terrain.is_top_down or step != BELOW:
                is_supported &= counts >= FEWEST_SUPPORTED
                is_supported[self._game.pieces] = False
            masks.append(bit_mask(is_supported))
        return masks

    @cached_property
    def tiles_in_reach(self) -> dict[int, bool]:
        """The entities and other sprites that the examples have only in reach, and whether they are always SAFE."""
        game, legend, is_entity = self._game, self._game.legend, self._terrain.is_entity
        counts, missed, fatal = self._count_reach()
        found = {}
        for tile, (character, look) in enumerate(zip(legend.characters, legend.looks, strict=True)):
            is_sprite = not check_look(look).is_ground and character not in legend.special_terrain
            if counts[tile]:
                if (is_sprite or is_entity[tile]) and missed[tile] <= TOLERATED_SHARE * counts[tile]:
                    found[tile] = bool(fatal[tile] <= TOLERATED_SHARE * counts[tile])
            # Only a game's own rules could give a reason to put out of reach what no example has.
            elif is_entity[tile] and not game.has_own_rules and character not in legend.pieces:
                found[tile] = character not in legend.special_terrain
        return found

    def _count_reach(self) -> np.ndarray:
        """(3, tiles): each tile's cells in the examples that can be played, those out of reach, and the FATAL ones."""
        counts = np.zeros((3, len(self._terrain.kinds)), int)
        for index in np.unique(np.linspace(0, len(self._grids) - 1, MOST_EXAMPLES_PLAYED).astype(int)):
            grid = np.array(self._grids[index], np.uint8)
            if (finder := reach_finder(self._game, *grid.shape[::-1])) is None:
                break
            reach = np.zeros_like(grid)
            finder.find(finder.arguments, grid, reach)
            if UNPLAYABLE in reach:
                continue
            is_missed = reach == OUT_OF_REACH
            if finder.is_approximate:
                is_missed &= ~beside(~is_missed)
            for row, tiles in zip(counts, (grid, grid[is_missed], grid[reach == FATAL]), strict=True):
                np.add.at(row, tiles, 1)
        return counts


def _kinds_in(arrays: Sequence[np.ndarray]) -> int:
    """A bit mask of the kinds that occur in any of the arrays."""
    return bit_mask(np.bincount(np.concatenate(arrays)))
