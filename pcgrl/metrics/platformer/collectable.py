"""Whether a platformer's coins can be taken."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field, PrivateAttr

from pcgrl.levels.cells import cells_of
from pcgrl.metrics.judged_level import JudgedLevel, any_of
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.metric import GameContext, GameRules, Metric, TileRoles, Tiles
from pcgrl.metrics.outputs import Follower
from pcgrl.metrics.platformer.kinds import Platformer
from pcgrl.metrics.platformer.reach import JumpSearch, find_touched_cells
from pcgrl.metrics.probe import SOLVED, UNSOLVED, Probe, Reading
from pcgrl.metrics.reach import SAFE, UNPLAYABLE, tile_flags
from pcgrl.metrics.solvable import SolvableMetric
from pcgrl.runtime.jit import kernel


class _Collection(NamedTuple):
    search: JumpSearch
    layer: int
    is_wanted: np.ndarray
    """(tiles,)"""
    reach: np.ndarray
    """(height, width)"""


@kernel
def _collect(level: Probe, collection: _Collection, _before: Reading) -> Reading:
    wanted, taken = level.counts[collection.layer], 0
    if wanted == 0:
        return Reading(100, SOLVED)
    find_touched_cells(collection.search, level.grid, collection.reach)
    for y in range(level.layout.height):
        for x in range(level.layout.width):
            taken += collection.is_wanted[level.grid[y, x]] and collection.reach[y, x] == SAFE
    return Reading(100 * taken // wanted, SOLVED if taken == wanted else UNSOLVED)


class Collectable(Follower, SolvableMetric):
    """The percentage of `tiles` that the player of the earlier platformer metric `of` can touch, and still finish.

    It is rounded down, is 100 if there are none, and is solved at 100.
    """

    source_kind = "platformer"

    kind: Literal["collectable"]
    of: str
    tiles: Tiles = Field(min_length=1)

    _source: Platformer | None = PrivateAttr(None)

    def take_rules(self, rules: "GameRules | None", metrics: Sequence[Metric]) -> None:
        self._source = next((each for each in metrics if isinstance(each, Platformer) and each.name == self.of), None)

    def tile_roles(self) -> TileRoles:
        return TileRoles(to_reach=self.tiles)

    def ceiling(self, area: int) -> int:
        return 100

    def least_if_solved(self, game: GameContext) -> int:
        return 100

    def kernels(self, context: KernelContext) -> MetricKernels:
        assert self._source
        context.follow(self.of)
        width, height, names = context.layout.width, context.layout.height, context.tile_names
        search = self._source.reach_finder(names, width, height).arguments._replace(may_drop_in=context.is_judge)
        reach = np.zeros((height, width), np.uint8)
        return MetricKernels(
            _collect, _Collection(search, context.layer(self.tiles), tile_flags(names, self.tiles), reach)
        )

    def why_unsolved(self, value: int, level: JudgedLevel) -> list[str]:
        assert self._source
        if value == 100:
            return []
        finder, reach = self._source.reach_finder(level.tile_names, *level.size), np.zeros(level.tiles.shape, np.uint8)
        finder.find(finder.arguments, np.array(level.tiles, np.uint8), reach)
        if UNPLAYABLE in reach:
            return self._source.why_unsolved(0, level)
        (x, y), *others = cells_of(level.holding(self.tiles) & (reach != SAFE))
        more = f", nor {len(others)} more" if others else ""
        return [f"no run to the flag touches the {any_of(self.tiles)} at x={x}, y={y}{more}"]
