"""Keeping a level's layers, and its metrics' readings. Each metric's own kernel is called by its address."""

import numpy as np

from pcgrl.envs.kernels.tables import ANYTHING, IF_SOLVED, OUTCOME, VALUE, Meter, Scratch, State
from pcgrl.grid.bitboard import cell_at, clear, count_of, flip
from pcgrl.metrics.probe import SOLVED, UNKNOWN, Probe
from pcgrl.runtime.addresses import address_of, call_bound
from pcgrl.runtime.jit import inlined, int64, kernel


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
    work, effort = scratch.work, scratch.effort
    return address_of(Probe(meter.layout, grid, boards, counts, readings, work, int64(edited), int64(changed), effort))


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


@kernel
def gap_of(meter: Meter, metric: int, readings: np.ndarray, targets: np.ndarray) -> int:
    """`gap_to` for a metric that may be unknown, by the rule of `metrics.targets.GapRule`."""
    row, target = meter.metrics[metric], targets[metric]
    if readings[metric, OUTCOME] != UNKNOWN:
        return max(gap_to(target, readings[metric, VALUE]), -row.largest_excess)
    if target[0] > 0:
        return max(target[0], row.largest_excess) + 1
    return 0 if target[1] >= row.ceiling else -row.largest_excess - 1


@kernel
def judge_level(meter: Meter, state: State, level: int) -> None:
    """Work out a level's gaps, and whether it is playable, from its readings."""
    readings = state.readings[level]
    for metric in range(len(readings)):
        state.gaps[level, metric] = gap_of(meter, metric, readings, state.targets[level])
    state.playable[level] = is_playable(meter, readings)
