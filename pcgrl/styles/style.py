"""What is learned from example levels: their patterns of terrain, and where and how densely entities stand."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.levels.level import grid_from_rows
from pcgrl.styles.clusters import touching
from pcgrl.styles.constraints import Constraints
from pcgrl.styles.islands import count_islands, make_runs
from pcgrl.styles.orientations import Orientations
from pcgrl.styles.rooms.doors import are_made_of_rooms
from pcgrl.styles.rooms.variants import variants_of
from pcgrl.styles.scores import ExampleStatistics, StyleScorer, StyleScores
from pcgrl.styles.terrain import Terrain, bit_mask
from pcgrl.styles.windows import Index, Windows, index_of, keys_of, learn_windows

if TYPE_CHECKING:
    from pcgrl.styles.rooms.habits import Habits

MAX_EXAMPLE_CELLS = 500_000
SMALLEST_EXAMPLE = 3
SITE_SIDE = 3
# Each site is counted as if it had this many more empty cells, so that one entity in a rare spot is not the rule.
SPARE_CELLS = 2
# Where no two entities of the examples touch, a cell beside one still keeps this share of its odds.
LEAST_CROWDING = 0.02
_MOST_CACHED_STYLES = 8
_cached_styles: dict[object, "Style"] = {}


class Sites(NamedTuple):
    """Where entities stand. A site is the 3x3 window of terrain around a cell."""

    by_key: Index
    odds: np.ndarray
    """(sites, tiles): how likely such a cell is to hold this entity, as a share of the likeliest."""
    placed: int
    """A bit mask of the entities that the examples have. The others may stand on any floor."""
    crowding: float
    """Multiplies the odds of a cell beside another entity."""
    roomy_key: int
    """The key of the site that is all floor. It is 0 in a game seen from the side, where that site is open sky."""


class Style:
    """A game's style, from the rows of its examples. Raises InputError if they are too large or too small."""

    def __init__(self, game: Game, examples: Sequence[Sequence[str]]) -> None:
        self.rows = [list(rows) for rows in examples]
        cells = sum(len(row) for rows in examples for row in rows)
        if cells > MAX_EXAMPLE_CELLS:
            raise InputError(f"The examples have {cells:,} cells, and the limit is {MAX_EXAMPLE_CELLS:,}. Give fewer.")
        self.grids = [grid_from_rows(rows, game.legend.characters) for rows in self.rows]
        self.terrain = Terrain(game, self.grids)
        self.kinds = [self.terrain.of(grid) for grid in self.grids]
        height, width = max((grid.shape for grid in self.grids), key=min)
        self.shortest_side = min(width, height)
        """The longest of the examples' shorter sides. No larger window fits in any example."""
        if self.shortest_side < SMALLEST_EXAMPLE:
            raise InputError(
                f"The examples are too small to have a style: the largest is {width}x{height}, and one must be at "
                f"least {SMALLEST_EXAMPLE}x{SMALLEST_EXAMPLE}."
            )
        self.kind_counts = np.bincount(np.concatenate(self.kinds, axis=None), minlength=self.terrain.outside)
        self.tile_counts = np.bincount(np.concatenate(self.grids, axis=None), minlength=len(self.terrain.kinds))
        self.constraints = Constraints(game, self.terrain, self.grids, self.kinds)
        self._windows: dict[int, Windows] = {}
        self._game = game

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the example that is in the middle by area."""
        height, width = sorted(self.grids, key=np.size)[len(self.grids) // 2].shape
        return width, height

    @cached_property
    def orientations(self) -> Orientations:
        return Orientations(self.kinds, self.terrain)

    def windows(self, side: int) -> Windows:
        if side not in self._windows:
            vary = partial(variants_of, self.terrain, self.orientations, self.kinds) if self.has_rooms else None
            self._windows[side] = learn_windows(self.orientations, self.terrain, side, vary)
        return self._windows[side]

    @cached_property
    def sites(self) -> Sites:
        terrain, tiles = self.terrain, len(self.terrain.kinds)
        images = [image for grid in self.grids for image in terrain.images(grid)]
        padded = [image.kinds for own in self.orientations.images for image in own]
        keys = np.concatenate([keys_of(kinds, SITE_SIDE) for kinds in padded], axis=None)
        unique, sites, cells = np.unique(keys, return_inverse=True, return_counts=True)
        held = np.zeros((len(unique), tiles))
        np.add.at(held, (sites, np.concatenate(images, axis=None)), 1)
        held[:, ~terrain.is_entity] = 0
        # A gate may go in any doorway.
        held[:, terrain.gates if self._is_dungeon else []] = 0
        odds = held / (cells[:, None] + SPARE_CELLS * len(images) / len(self.grids))
        used, best = odds.any(axis=1), odds.max(axis=0)
        placed = bit_mask(best)
        entities = [terrain.is_entity[grid] for grid in self.grids]
        crowded = np.concatenate([touching(each)[each] for each in entities])
        crowding = min(1.0, LEAST_CROWDING + 2 * crowded.sum() / max(1, len(crowded)))
        all_floor = keys_of(np.full((SITE_SIDE, SITE_SIDE), terrain.kinds[terrain.floor]), SITE_SIDE)
        roomy = int(all_floor.view(np.int64).item()) if terrain.is_top_down else 0
        return Sites(index_of(unique[used]), odds[used] / np.where(best, best, 1), placed, float(crowding), roomy)

    @cached_property
    def grounds(self) -> np.ndarray:
        """(tiles,): a bit mask of the kinds that each entity stands on in the examples, or of the floor if in none."""
        grounds = np.zeros(len(self.terrain.kinds), np.int64)
        np.bitwise_or.at(grounds, np.concatenate(self.grids, axis=None), 1 << np.concatenate(self.kinds, axis=None))
        return np.where(grounds, grounds, 1 << self.terrain.kinds)

    @cached_property
    def habits(self) -> "Habits | None":
        """What the examples show of rooms. None unless it `has_rooms`, or the game names locks or doors."""
        if not self._is_dungeon:
            return None
        # Imported only here, so that other styles need not load it.
        from pcgrl.styles.rooms.habits import Habits

        return Habits(self._game, self)

    @cached_property
    def has_rooms(self) -> bool:
        """Whether its terrain is drawn room by room: the examples are made of rooms, and doors or locks part them."""
        terrain = self.terrain
        if not (terrain.doors or self._has_locks or self.tile_counts[terrain.gates].any()):
            return False
        is_shut = ~terrain.is_open[terrain.kinds]
        is_shut[[*terrain.doors, *terrain.gates]] = True
        return are_made_of_rooms(self.grids, is_shut)

    @property
    def _has_locks(self) -> bool:
        return bool(self.terrain.gates) and any(metric.kind == "lock" for metric in self._game.metrics)

    @property
    def _is_dungeon(self) -> bool:
        return self.has_rooms or self._has_locks or bool(self.terrain.doors)

    @property
    def open_kinds(self) -> int:
        """A bit mask of the kinds that are not walls."""
        return bit_mask(self.terrain.is_open)

    @cached_property
    def _island_counts(self) -> list[int]:
        """How many each example has."""
        return [
            count_islands(self.terrain.as_choices(kinds), self.open_kinds, make_runs(*kinds.shape[::-1]))
            for kinds in self.kinds
        ]

    @property
    def is_joined(self) -> bool:
        """Whether the open cells of most examples are all one area. Always false for a game seen from the side."""
        return self.terrain.is_top_down and 2 * self._island_counts.count(1) >= len(self._island_counts)

    def pockets(self, area: int) -> int:
        """How many sealed areas, such as closets, the examples would have beside the main one on a map this large."""
        if self.is_joined:
            return 0
        return math.ceil(area * (sum(self._island_counts) - len(self._island_counts)) / self.kind_counts.sum())

    @cached_property
    def statistics(self) -> ExampleStatistics:
        return ExampleStatistics(self.kinds, self.terrain, self.orientations)

    def scorer(self) -> StyleScorer:
        return StyleScorer(self.statistics)

    def scores(self, grids: Sequence[np.ndarray]) -> StyleScores:
        scorer = self.scorer()
        for grid in grids:
            scorer.add(grid)
        return scorer.scores()


def style_of(game: Game, examples: Sequence[Sequence[str]]) -> Style:
    """A `Style`, which is reused for the same game and examples, since learning one takes time."""
    terrain, rules = Terrain(game), repr((game.tiles, game.metrics, game.play))
    key = game.legend, terrain.kinds.tobytes(), terrain.is_open.tobytes(), terrain.is_top_down, rules, repr(examples)
    if (style := _cached_styles.get(key)) is None:
        style = _cached_styles[key] = Style(game, examples)
        for old in list(_cached_styles)[:-_MOST_CACHED_STYLES]:
            _cached_styles.pop(old, None)
    return style
