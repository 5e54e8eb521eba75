"""Having a metric spell out the solution that it has just found."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import NO_CELL
from pcgrl.metrics.probe import ALL_LAYERS, SOLVED
from pcgrl.metrics.trace import NO_LETTERS, Trace, new_trace, set_sizes
from pcgrl.runtime.addresses import address_of, call_bound
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.readings import NO_RESULT, probe_of
from pcgrl.search.tables import OUTCOME, BatchTable

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch


class Tracer(NamedTuple):
    metric: int
    address: np.ndarray
    """(1,): of the kind's `trace` kernel."""
    trace: Trace


def new_tracer(batch: "Batch", metric: int, capacity: int | None = None) -> Tracer:
    """By default it has room for nearly any solution."""
    return Tracer(metric, batch.metrics.trace_address(metric), new_trace(capacity or 64 + 2 * batch.problem.area))


@kernel
def trace_readings(batch: BatchTable, level: int, readings: np.ndarray, tracer: Tracer) -> None:
    """These readings must be the last that were measured. An unsolved level has an empty trace."""
    set_sizes(tracer.trace, 0, NO_LETTERS)
    if readings[tracer.metric, OUTCOME] == SOLVED:
        probe, reading = probe_of(batch, level, ALL_LAYERS, NO_CELL, readings), readings[tracer.metric]
        arguments = batch.metrics[tracer.metric].arguments
        call_bound(
            address_of((tracer.address[0], NO_RESULT, probe, arguments, int64(reading.ctypes.data), tracer.trace))
        )


@entry_point
def trace_level(level: int, batch: BatchTable, tracer: Tracer) -> None:
    """Right after `measure_level`."""
    trace_readings(batch, level, batch.readings[level], tracer)
