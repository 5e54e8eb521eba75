"""Keeping a level's layers, and its metrics' readings. Each metric's own kernel is called by its address."""

import numpy as np

from pcgrl.envs.kernels.tables import ANYTHING, IF_SOLVED, OUTCOME, VALUE, Meter, Scratch
from pcgrl.grid.addresses import address_of, call_bound
from pcgrl.grid.bitboard import cell_at, clear, count_of, flip
from pcgrl.grid.jit import inlined, int64, kernel
from pcgrl.metrics.probe import SOLVED, UNKNOWN, Probe


@kernel
def build_layers(meter: Meter, grid: np.ndarray, boards: np.ndarray, counts: np.ndarray) -> None:
    """The tiles' own layers come from the map, and the others are their unions."""
    clear(boards)
    clear(counts)
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            flip(boards[grid[y, x]], cell_at(meter.layout, x, y))
    for tile in range(len(meter.tile_layers)):
        counts[tile] = count_of(boards[tile])
        for layer in range(len(meter.tile_layers), len(counts)):
            if meter.tile_layers[tile] >> layer & 1:
                counts[layer] += counts[tile]
                for index in range(boards.shape[1]):
                    boards[layer, index] |= boards[tile, index]


@inlined
def probe_of(
    meter: Meter,
    changed: int,
    edited: int,
    grid: np.ndarray,
    boards: np.ndarray,
    counts: np.ndarray,
    readings: np.ndarray,
    scratch: Scratch,
) -> int:
    """The address of a Probe, after the cell `edited` changed these layers. With NO_CELL, metrics start afresh."""
    return address_of(Probe(meter.layout, grid, boards, counts, readings, scratch.work, int64(edited), int64(changed)))


@kernel
def read_metric(meter: Meter, metric: int, probe: int, readings: np.ndarray) -> None:
    """Update readings[metric]."""
    row, reading = meter.metrics[metric], int64(readings[metric].ctypes.data)
    call_bound(address_of((row.measure, reading, probe, row.arguments, reading)))


@kernel
def is_playable(meter: Meter, readings: np.ndarray) -> bool:
    playable = True
    for metric in range(len(readings)):
        needed = meter.metrics[metric].playable_if
        if needed == IF_SOLVED:
            playable &= readings[metric, OUTCOME] == SOLVED
        elif needed != ANYTHING:
            playable &= needed <= readings[metric, VALUE] <= meter.metrics[metric].playable_up_to
            playable &= readings[metric, OUTCOME] != UNKNOWN
    return playable


@kernel
def gap_to(target: np.ndarray, value: int) -> int:
    """How far a value must rise to lie in a range; negative if it must fall."""
    return max(target[0] - value, 0) + min(target[1] - value, 0)
