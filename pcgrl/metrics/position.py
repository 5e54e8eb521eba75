"""The kind of metric that says where a tile is."""

from typing import Literal, NamedTuple

from pydantic import Field

from pcgrl.grid.bitboard import NO_CELL, first_cell, next_cell, place_of
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.limits import Limits, Obstacle
from pcgrl.metrics.metric import Metric, TileRoles, Tiles
from pcgrl.metrics.probe import SOLVED, Probe, Reading
from pcgrl.runtime.jit import kernel


class _Axis(NamedTuple):
    layer: int
    is_y: int


@kernel
def _position(level: Probe, axis: _Axis, _before: Reading) -> Reading:
    board, total = level.boards[axis.layer], 0
    cell = first_cell(board)
    while cell != NO_CELL:
        x, y = place_of(level.layout, cell)
        total += y if axis.is_y else x
        cell = next_cell(board, cell)
    return Reading(total // max(1, level.counts[axis.layer]), SOLVED)


class Position(Metric):
    """The mean `axis`, `"x"` or `"y"`, of the `tiles`, rounded down. It counts from 0 at the top left.

    It is 0 if there are none.
    """

    kind: Literal["position"]
    tiles: Tiles = Field(min_length=1)
    axis: Literal["x", "y"] = "x"

    def tile_roles(self) -> TileRoles:
        return TileRoles(needed=self.tiles)

    def obstacle(self, limits: Limits) -> Obstacle | None:
        last = (limits.height if self.axis == "y" else limits.width) - 1
        if limits.ranges[self.name][0] > last:
            return Obstacle([self.name], f"the map ends at {self.axis}={last}")
        return None

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_position, _Axis(context.layer(self.tiles), int(self.axis == "y")))
