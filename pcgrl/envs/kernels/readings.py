"""Keeping a level's layers, and its metrics' readings. Each metric's own kernel is called by its address."""

import numpy as np

from pcgrl.envs.kernels.tables import ANYTHING, IF_SOLVED, OUTCOME, VALUE, Meter, Scratch
from pcgrl.grid.addresses import address_of, call_bound
from pcgrl.grid.bitboard import ZERO, cell_at
from pcgrl.grid.jit import inlined, int64, kernel
from pcgrl.metrics.probe import SOLVED, Probe


@kernel
def build_layers(meter: Meter, grid: np.ndarray, boards: np.ndarray, counts: np.ndarray) -> None:
    for layer in range(len(counts)):
        board = boards[layer]
        for index in range(len(board)):
            board[index] = ZERO
        counts[layer] = 0
        for y in range(grid.shape[0]):
            for x in range(grid.shape[1]):
                member, cell = meter.tile_layers[grid[y, x]] >> layer & 1, cell_at(meter.layout, x, y)
                board[cell >> 6] |= np.uint64(member) << np.uint64(cell & 63)
                counts[layer] += member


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
    for metric in range(len(readings)):
        needed = meter.metrics[metric].playable_if
        if needed == IF_SOLVED:
            if readings[metric, OUTCOME] != SOLVED:
                return False
        elif needed != ANYTHING and readings[metric, VALUE] != needed:
            return False
    return True


@kernel
def gap_to(target: np.ndarray, value: int) -> int:
    """How far a value must rise to lie in a range; negative if it must fall."""
    return max(target[0] - value, 0) + min(target[1] - value, 0)
