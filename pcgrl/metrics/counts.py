"""Kinds of metric that count tiles."""

from typing import Literal, NamedTuple

from pcgrl.metrics.judged_level import JudgedLevel, any_of, number_of
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.limits import Drawing, Limits, Obstacle
from pcgrl.metrics.metric import Metric, TileRoles, Tiles
from pcgrl.metrics.probe import SOLVED, OneLayer, Probe, Reading
from pcgrl.metrics.targets import Target
from pcgrl.runtime.jit import kernel


class _Compared(NamedTuple):
    tiles: int
    versus: int


@kernel
def _count(level: Probe, counted: OneLayer, _before: Reading) -> Reading:
    return Reading(level.counts[counted.layer], SOLVED)


@kernel
def _difference(level: Probe, layers: _Compared, _before: Reading) -> Reading:
    return Reading(abs(level.counts[layers.tiles] - level.counts[layers.versus]), SOLVED)


class Count(Metric):
    """How many cells hold one of `tiles`."""

    kind: Literal["count"]
    tiles: Tiles

    def tile_roles(self) -> TileRoles:
        return TileRoles(counted=self.tiles, needed=self.tiles)

    def takes_for_outside(self, tile: str) -> bool:
        return tile not in self.tiles

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_count, OneLayer(context.layer(self.tiles)))

    def sketch_obstacle(self, allowed: Target, sketch: Drawing) -> str | None:
        drawn, blanks = int(sketch.holding(self.tiles).sum()), int((~sketch.drawn).sum())
        has = "{sketch} has " + number_of(drawn, f"{any_of(self.tiles)} tile")
        if drawn + blanks < allowed[0]:
            room = number_of(blanks, "{blank} cell")
            return f"{has}, and only {room}" if blanks else f"{has}, and {room}"
        return has if drawn > allowed[1] else None

    def faults(self, value: int, level: JudgedLevel) -> list[str]:
        needed = self.needed_values(*level.size)
        return level.miscounts(self.tiles, *needed) if needed else []


class Difference(Metric):
    """How far the count of `tiles` is from that of `versus`."""

    kind: Literal["difference"]
    tiles: Tiles
    versus: Tiles

    def takes_for_outside(self, tile: str) -> bool:
        return tile not in self.tiles + self.versus

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_difference, _Compared(context.layer(self.tiles), context.layer(self.versus)))

    def obstacle(self, limits: Limits) -> Obstacle | None:
        if any(least > limits.ranges[name][1] for name, least in self.least_counts(limits).items()):
            counts = [name for tiles in (self.tiles, self.versus) if (name := limits.count_of(tiles))]
            return Obstacle([*counts, self.name], f"{self.name} is the difference between the two counts")
        return None

    def least_counts(self, limits: Limits) -> dict[str, int]:
        """By the name of each count that it compares: the least value that keeps the difference in its range."""
        first, second, most = limits.count_of(self.tiles), limits.count_of(self.versus), limits.ranges[self.name][1]
        if not (first and second):
            return {}
        return {second: limits.ranges[first][0] - most, first: limits.ranges[second][0] - most}

    def faults(self, value: int, level: JudgedLevel) -> list[str]:
        return level.mismatches(self.tiles, self.versus) if self.playable == 0 else super().faults(value, level)


def overfull_map(limits: Limits) -> Obstacle | None:
    """An obstacle, if the counts of tiles need more cells between them than the map has."""
    least: dict[str, int] = {}
    for name, metric in limits.metrics.items():
        if name in limits.counted:
            least[name] = max(least.get(name, 0), limits.ranges[name][0])
        elif isinstance(metric, Difference):
            for compared, count in metric.least_counts(limits).items():
                least[compared] = max(least.get(compared, 0), count)
    # Only counts that share no tile add up.
    apart: dict[str, int] = {}
    for name, count in least.items():
        if count and all(limits.counted[name].isdisjoint(limits.counted[other]) for other in apart):
            apart[name] = count
    needed, area = sum(apart.values()), limits.width * limits.height
    return Obstacle(apart, f"those take {needed} cells, and the map has {area}") if needed > area else None
