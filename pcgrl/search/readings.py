"""Measuring a batch's levels. Each metric's own kernel is called by its address."""

import numpy as np

from pcgrl.grid.bitboard import NO_CELL, cell_at, clear, count_of, flip
from pcgrl.metrics.probe import ALL_LAYERS, SOLVED, UNKNOWN, Probe
from pcgrl.runtime.addresses import address_of, call_bound
from pcgrl.runtime.jit import entry_point, inlined, int64, kernel
from pcgrl.search.tables import ANYTHING, IF_SOLVED, OUTCOME, VALUE, BatchTable

NO_RESULT = 0
"""In a block that `call_bound` is given, for a kernel that returns nothing."""


@kernel
def build_layers(batch: BatchTable, level: int) -> None:
    """The tiles' own layers come from the map, and the others are their unions."""
    grid, boards, counts = batch.grids[level], batch.boards[level], batch.counts[level]
    clear(boards)
    clear(counts)
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            flip(boards[grid[y, x]], cell_at(batch.layout, x, y))
    for tile in range(len(batch.tile_layers)):
        counts[tile] = count_of(boards[tile])
        for layer in range(len(batch.tile_layers), len(counts)):
            if batch.tile_layers[tile] >> layer & 1:
                counts[layer] += counts[tile]
                for index in range(boards.shape[1]):
                    boards[layer, index] |= boards[tile, index]


@inlined
def probe_of(batch: BatchTable, level: int, changed: int, edited: int, readings: np.ndarray) -> int:
    """The address of a Probe, after the cell `edited` changed these layers. With NO_CELL, metrics start afresh."""
    grid, boards, counts = batch.grids[level], batch.boards[level], batch.counts[level]
    return address_of(
        Probe(batch.layout, grid, boards, counts, readings, batch.work, int64(edited), int64(changed), batch.effort)
    )


@kernel
def read_metric(batch: BatchTable, metric: int, probe: int, readings: np.ndarray) -> None:
    """Update readings[metric]."""
    row, reading = batch.metrics[metric], int64(readings[metric].ctypes.data)
    call_bound(address_of((row.measure, reading, probe, row.arguments, reading)))


@kernel
def is_playable(batch: BatchTable, readings: np.ndarray) -> bool:
    playable = True
    for metric in range(len(readings)):
        needed = batch.metrics[metric].playable_if
        if needed == IF_SOLVED:
            playable &= readings[metric, OUTCOME] == SOLVED
        elif needed != ANYTHING:
            playable &= needed <= readings[metric, VALUE] <= batch.metrics[metric].playable_up_to
            playable &= readings[metric, OUTCOME] != UNKNOWN
    return playable


@kernel
def gap_of(batch: BatchTable, metric: int, readings: np.ndarray, targets: np.ndarray) -> int:
    """How far a metric must rise to meet its target; negative if it must fall. See `metrics.targets.GapRule`."""
    row, value, low, high = batch.metrics[metric], readings[metric, VALUE], targets[metric, 0], targets[metric, 1]
    if readings[metric, OUTCOME] != UNKNOWN:
        return max(max(low - value, 0) + min(high - value, 0), -row.largest_excess)
    if low > 0:
        return max(low, row.largest_excess) + 1
    return 0 if high >= row.ceiling else -row.largest_excess - 1


@kernel
def judge_level(level: int, batch: BatchTable) -> None:
    """Work out a level's gaps, and whether it is playable, from its readings."""
    readings, targets = batch.readings[level], batch.targets[level]
    for metric in range(len(readings)):
        batch.gaps[level, metric] = gap_of(batch, metric, readings, targets)
    batch.playable[level] = is_playable(batch, readings)


@entry_point
def measure_level(level: int, batch: BatchTable) -> None:
    """Measure a level from its tiles alone."""
    build_layers(batch, level)
    readings = batch.readings[level]
    probe = probe_of(batch, level, ALL_LAYERS, NO_CELL, readings)
    for metric in range(len(readings)):
        read_metric(batch, metric, probe, readings)
    judge_level(level, batch)


@entry_point
def is_on_target(level: int, batch: BatchTable, weights: np.ndarray) -> bool:
    """Whether the level meets the target of every metric that has a weight."""
    missed = 0
    for metric in range(len(weights)):
        if weights[metric]:
            missed |= batch.gaps[level, metric]
    return missed == 0


@kernel
def weighted_distance(batch: BatchTable, level: int, targets: np.ndarray, weights: np.ndarray) -> float:
    distance = 0.0
    for metric in range(len(weights)):
        distance += weights[metric] * abs(gap_of(batch, metric, batch.readings[level], targets))
    return distance
