"""The kind of metric that finds broken large tiles."""

from typing import Literal, NamedTuple

import numpy as np

from pcgrl.levels.large_tiles import LargeTiles, find_owners
from pcgrl.metrics.judged_level import JudgedLevel, number_of
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.metric import Metric
from pcgrl.metrics.probe import SOLVED, Probe, Reading
from pcgrl.runtime.jit import kernel


class _Owners(NamedTuple):
    large: LargeTiles
    owners: np.ndarray


@kernel
def _strays(level: Probe, found: _Owners, _before: Reading) -> Reading:
    return Reading(find_owners(found.large, level.grid, found.owners), SOLVED)


class Strays(Metric):
    """The cells that hold a large tile or filler, and are no part of a whole one."""

    kind: Literal["strays"]

    def counts_strays(self) -> bool:
        return True

    def takes_for_outside(self, tile: str) -> bool:
        return True

    def kernels(self, context: KernelContext) -> MetricKernels:
        large = context.large
        for name, width, height, is_filler in zip(
            context.tile_names, large.widths, large.heights, large.is_filler, strict=True
        ):
            if width * height > 1 or is_filler:
                context.layer([name])
        return MetricKernels(_strays, _Owners(large, np.zeros((context.layout.height, context.layout.width), np.int32)))

    def faults(self, value: int, level: JudgedLevel) -> list[str]:
        is_fault = super().faults(value, level)
        return [f"it has {number_of(value, 'cell')} of a large tile that is not whole"] if is_fault else []
