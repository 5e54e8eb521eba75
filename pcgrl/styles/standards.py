"""What all the examples have in common that windows cannot see. Each level is held to it before it is delivered."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcgrl.games.game import Game
from pcgrl.levels.cells import Cell
from pcgrl.levels.sprites import check_look
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.styles.clusters import SIDES, Formation, clusters, edge_mask, formation_of, shifted
from pcgrl.styles.reach import Reach, moving_metric, reach_in
from pcgrl.styles.terrain import Terrain

# For its area, a level has at least this share of what the plainest example has.
LEAST_FULLNESS = 0.5
# This many of a thing must have a wall on one side before that is taken for a rule. What stands on something needs one.
FEWEST_LEANING, BELOW = 4, (0, 1)
MOST_EXAMPLES_PLAYED = 12
# This share of a tile's cells may be out of reach in the examples, and it is still taken to belong in reach.
SLIPS = 0.1


class Standards:
    """`grids` are the examples' tiles, and `kinds` their terrain."""

    def __init__(self, game: Game, terrain: Terrain, grids: Sequence[np.ndarray], kinds: Sequence[np.ndarray]) -> None:
        self._game, self._terrain, self._grids, self._kinds = game, terrain, grids, kinds
        self._moving_metric = moving_metric(game)

    def is_bare(self, kinds: np.ndarray, banned: Collection[int] = (), share: float = 1.0) -> bool:
        """Whether a level has much less floor, much less other terrain, or far fewer corners than any example.

        The examples' `banned` tiles count as floor. Only this `share` of their other terrain and corners is wanted.
        """
        floor, banned_kinds = self._terrain.kinds[self._terrain.floor], self._terrain.kinds[list(banned)]
        fullness = self._least_fullness
        if len(banned_kinds):
            fullness = self._fullness([np.where(np.isin(each, banned_kinds), floor, each) for each in self._kinds])
        amounts, room = self._amounts(kinds)
        return bool((amounts < LEAST_FULLNESS * fullness * room * [1, share, share]).any())

    def least_amounts(self, width: int, height: int, banned: Collection[int]) -> np.ndarray:
        """(kinds + 1,): the fewest cells of each kind that a level should have, leaving out its outermost cells."""
        terrain, inner = self._terrain, [kinds[1:-1, 1:-1] for kinds in self._kinds if min(kinds.shape) > 2]
        shares = np.min(
            [np.bincount(each.ravel(), minlength=terrain.outside + 1) / each.size for each in inner], axis=0
        )
        shares[np.flatnonzero(np.isin(terrain.tiles, list(banned)))] = 0
        return (LEAST_FULLNESS * shares * max(0, width - 2) * max(0, height - 2)).astype(np.int64)

    def has_gap_in_edge(self, kinds: np.ndarray) -> bool:
        """Whether a level's outermost cells have terrain that the examples' never do, such as floor for their wall."""
        return any(not edge <= seen for edge, seen in zip(self._edges([kinds]), self._usual_edges, strict=True))

    @cached_property
    def _usual_edges(self) -> list[set[int]]:
        return self._edges(self._kinds)

    def _edges(self, levels: Sequence[np.ndarray]) -> list[set[int]]:
        """The kinds all around the edge or, seen from the side, those along the top and those along the bottom."""
        top = {kind for kinds in levels for kind in kinds[0].tolist()}
        bottom = {kind for kinds in levels for kind in kinds[-1].tolist()}
        sides = {kind for kinds in levels for kind in kinds[:, [0, -1]].ravel().tolist()}
        return [top | bottom | sides] if self._terrain.is_top_down else [top, bottom]

    def is_in_pockets(self, kinds: np.ndarray) -> bool:
        """Whether most of a level's open cells are sealed off from its largest area, as is so in no example."""
        return self.has_mainlands and not self._has_mainland(kinds)

    @cached_property
    def has_mainlands(self) -> bool:
        """Whether most of each example's open cells are one area. Seen from the side, that says nothing."""
        return self._terrain.is_top_down and all(map(self._has_mainland, self._kinds))

    def _has_mainland(self, kinds: np.ndarray) -> bool:
        sizes = [len(area) for area in clusters(self._terrain.is_open[kinds], SIDES)]
        return 2 * max(sizes, default=0) > sum(sizes)

    @cached_property
    def _least_fullness(self) -> np.ndarray:
        return self._fullness(self._kinds)

    def _fullness(self, examples: Sequence[np.ndarray]) -> np.ndarray:
        return np.min([amounts / np.maximum(room, 1) for amounts, room in map(self._amounts, examples)], axis=0)

    def _amounts(self, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cells of ground, the cells that are not floor, and the corners; and the most that there is room for.

        The outermost cells are left out, or a wall around an empty room would pass for a level.
        """
        inner = kinds[1:-1] if len(kinds) > 2 else kinds
        inner = inner[:, 1:-1] if inner.shape[1] > 2 else inner
        corners = np.zeros(0, bool)
        if min(inner.shape) > 1:
            squares = sliding_window_view(inner, (2, 2))
            corners = (squares[..., 0, :] != squares[..., 1, :]).any(axis=-1)
            corners &= (squares[..., 0] != squares[..., 1]).any(axis=-1)
        masks = self._terrain.is_ground[inner], inner != self._terrain.kinds[self._terrain.floor], corners
        return np.array([mask.sum() for mask in masks]), np.array([mask.size for mask in masks])

    @cached_property
    def formations(self) -> list[Formation]:
        """Each as often as the examples have it."""
        is_formed = self._terrain.in_formation
        return [formation_of(grid, cluster) for grid in self._grids for cluster in clusters(is_formed[grid])]

    def barred_tiles(self, grid: np.ndarray, pinned: np.ndarray, anywhere: Collection[int] = ()) -> np.ndarray:
        """For each cell of a level, a bit mask of the tiles that would be amiss there.

        They would be out of reach, lack what they stand on or hang from, be in no formation of the examples',
        or be a hole in the outer wall. The tiles in `anywhere` may be out of reach.
        Nothing is amiss in a pinned cell.
        """
        terrain, barred = self._terrain, np.zeros(grid.shape, np.int64)
        is_ground = terrain.is_ground[terrain.of(grid)]
        for tile, (dx, dy) in self._leanings:
            barred[shifted(is_ground, dx, dy, False)] |= 1 << tile
        for cluster in clusters(terrain.in_formation[grid]):
            columns, rows = zip(*cluster, strict=True)
            if formation_of(grid, cluster) not in self._known_formations and not pinned[rows, columns].any():
                barred[rows, columns] |= 1 << grid[rows, columns].astype(np.int64)
        if self._has_closed_edge and not pinned.any():
            barred[edge_mask(grid)] |= 1 << terrain.floor
        needs = {tile: safely for tile, safely in self._tiles_in_reach.items() if tile not in anywhere}
        if np.isin(grid, list(needs)).any() and (reach := self._reach_in(grid)):
            for tile, safely in needs.items():
                barred[~(reach.safely if safely else reach.at_all)] |= 1 << tile
        return np.where(pinned, 0, barred)

    @cached_property
    def _has_closed_edge(self) -> bool:
        """Whether no example has bare floor at its edge. Its terrain may, under a player who starts in the wall."""
        floor = self._terrain.floor
        return self._terrain.is_top_down and not any(floor in grid[edge_mask(grid)] for grid in self._grids)

    @cached_property
    def _known_formations(self) -> set[Formation]:
        return set(self.formations)

    @cached_property
    def _leanings(self) -> list[tuple[int, Cell]]:
        """Each thing that never has open ground on some side, such as under an enemy, and the step to that side."""
        terrain, cells, found = self._terrain, np.concatenate(self._grids, axis=None), []
        counts = np.bincount(cells, minlength=len(terrain.kinds))
        for step in SIDES:
            is_open = np.concatenate([shifted(terrain.is_ground[kinds], *step, False) for kinds in self._kinds], None)
            leans = terrain.is_thing & (np.bincount(cells[is_open], minlength=len(counts)) == 0)
            if terrain.is_top_down or step != BELOW:
                leans &= counts >= FEWEST_LEANING
                leans[self._game.pieces] = False
            found += [(tile, step) for tile in np.flatnonzero(leans & (counts > 0)).tolist()]
        return found

    @cached_property
    def _tiles_in_reach(self) -> dict[int, bool]:
        """The things and other sprites that the examples have only in reach, and whether that is always safely."""
        game, legend = self._game, self._game.legend
        chosen = np.unique(np.linspace(0, len(self._grids) - 1, MOST_EXAMPLES_PLAYED).astype(int))
        played = [(self._grids[at], reach) for at in chosen if (reach := self._reach_in(self._grids[at]))]
        found = {}
        for tile, (character, look) in enumerate(zip(legend.characters, legend.looks, strict=True)):
            is_sprite = not check_look(look).is_ground and character not in legend.special_terrain
            if count := sum(int((grid == tile).sum()) for grid, _ in played):
                missed = sum(int((~reach.nearly[grid == tile]).sum()) for grid, reach in played)
                fatal = sum(int((reach.at_all & ~reach.safely)[grid == tile].sum()) for grid, reach in played)
                if (is_sprite or self._terrain.is_thing[tile]) and missed <= SLIPS * count:
                    found[tile] = fatal <= SLIPS * count
            # Only a game's own rules could give a reason to put out of reach what no example has.
            elif self._terrain.is_thing[tile] and not game.play and character not in legend.pieces:
                found[tile] = character not in legend.special_terrain
        return found

    def _reach_in(self, grid: np.ndarray) -> Reach | None:
        if self._moving_metric is None:
            return None
        return reach_in(self._moving_metric, JudgedLevel(grid, self._game.legend.tile_names, {}))
