"""Having a metric write out a level's solution."""

from pcgrl.envs.kernels.readings import probe_of
from pcgrl.envs.kernels.tables import Meter, Scratch, State
from pcgrl.grid.bitboard import NO_CELL
from pcgrl.metrics.probe import ALL_LAYERS
from pcgrl.runtime.addresses import address_of, call_bound
from pcgrl.runtime.jit import entry_point, int64

NO_RESULT = 0


@entry_point
def trace_solution(
    meter: Meter, state: State, scratch: Scratch, level: int, metric: int, address: int, trace: int
) -> None:
    """`address` is that of the metric's `trace` kernel, and `trace` that of a `Trace` that has been laid out."""
    grid, boards, counts, readings = state.grids[level], state.boards[level], state.counts[level], state.readings[level]
    probe = probe_of(meter, ALL_LAYERS, NO_CELL, grid, boards, counts, readings, scratch)
    arguments, reading = meter.metrics[metric].arguments, int64(readings[metric].ctypes.data)
    call_bound(address_of((address, NO_RESULT, probe, arguments, reading, trace)))
