"""Keeping the fields behind the hint planes up to date."""

import numpy as np

from pcgrl.envs.kernels.readings import probe_of
from pcgrl.envs.kernels.tables import Hints, Meter, Scratch, State
from pcgrl.grid.bitboard import NO_CELL
from pcgrl.runtime.addresses import address_of, call_bound
from pcgrl.runtime.jit import entry_point, int64

NO_RESULT = 0


@entry_point
def refresh_hints(meter: Meter, state: State, hints: Hints, scratch: Scratch, which: np.ndarray) -> None:
    for level in which:
        stale, readings = hints.stale_layers[level], state.readings[level]
        grid, boards, counts = state.grids[level], state.boards[level], state.counts[level]
        probe = probe_of(meter, stale, NO_CELL, grid, boards, counts, readings, scratch)
        for metric in range(len(meter.metrics)):
            row = meter.metrics[metric]
            if row.fill_hints and stale & row.depends_on:
                fields = address_of(hints.fields[level, row.first_field :])
                reading = int64(readings[metric].ctypes.data)
                call_bound(address_of((row.fill_hints, NO_RESULT, probe, row.arguments, reading, fields)))
        hints.stale_layers[level] = 0
