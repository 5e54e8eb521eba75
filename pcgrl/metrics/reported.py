"""The kind of metric that an outside simulator measures."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Literal

import numpy as np
from pydantic import Field

from pcgrl.errors import InputError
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


def reported_values(metrics: Sequence[Metric], info: Mapping[str, Any], simulator: str) -> list[int]:
    """The value of each metric of a simulator's game, from the `info` of a reset or step."""
    reported, values = info.get("metrics"), []
    for metric in metrics:
        assert isinstance(metric, Reported)
        value = reported.get(metric.name) if isinstance(reported, Mapping) else None
        if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
            raise InputError(
                f'{simulator} must put a number in info["metrics"]["{metric.name}"] on every reset and step, '
                f"but gave {value!r:.40}."
            )
        values.append(round((float(value) + metric.offset) * metric.scale))
        if not 0 <= values[-1] <= BOUNDLESS:
            raise InputError(
                f"{simulator} reported {metric.name} = {value}. Set the metric's `offset` and `scale` so that "
                f"it lies within 0..{BOUNDLESS:,}."
            )
    return values
