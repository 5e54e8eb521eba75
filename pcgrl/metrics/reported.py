"""The kind of metric that an outside simulator measures."""

from typing import Literal

from pydantic import Field

from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.metric import Metric
from pcgrl.metrics.probe import SOLVED, Probe, Reading
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.runtime.jit import kernel


@kernel
def _keep(_level: Probe, _arguments: tuple[()], before: Reading) -> Reading:
    return Reading(before.value, SOLVED)


class Reported(Metric):
    """What the game's `simulator` reports under this name, plus `offset`, times `scale`."""

    measured_by = "simulator"

    kind: Literal["reported"]
    scale: float = Field(1, gt=0)
    offset: float = 0

    def ceiling(self, area: int) -> int:
        return BOUNDLESS

    def kernels(self, context: KernelContext) -> MetricKernels:
        return MetricKernels(_keep, ())
