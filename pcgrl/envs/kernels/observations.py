"""Writing observations into arrays, one row for each level in `which`. They overwrite all that is there."""

import math
from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.edits import edited_cell, exchange, is_banned, plan_edit
from pcgrl.envs.kernels.readings import gap_of, is_playable, probe_of, read_metric
from pcgrl.envs.kernels.shading import Shading, shade, shading_of
from pcgrl.envs.kernels.step import BLOCK_SIDE
from pcgrl.envs.kernels.tables import (
    CELLULAR,
    HEIGHT,
    MAX_EDITS,
    MAX_STEPS,
    NARROW_MULTI,
    NOT_OBSERVED,
    VALUE,
    WIDE,
    WIDTH,
    Hints,
    Meter,
    Scratch,
    Setup,
    State,
)
from pcgrl.grid.bitboard import Layout, cell_at, clear, non_negative
from pcgrl.grid.flood import FAR
from pcgrl.grid.vectors import LANES
from pcgrl.metrics.kernels import DISTANCE
from pcgrl.metrics.probe import READING_COLUMNS
from pcgrl.runtime.jit import entry_point, int64, kernel

# After the one-hot tiles in a view.
OUTSIDE_PLANE, PINNED_PLANE, FIRST_HINT_PLANE = range(3)
BRIGHTEST = np.iinfo(np.int8).max
STATUS_PER_METRIC, STATUS_SHARED = 3, 3
LOOKAHEAD_PER_METRIC, LOOKAHEAD_SHARED = 2, 4


@kernel
def _squash(value: float, half_at: float) -> float:
    return value / (half_at + abs(value))


class _Window(NamedTuple):
    """The part of a view that shows the map: its size, and where it starts in the view and in the map."""

    columns: int
    rows: int
    column: int
    row: int
    x: int
    y: int


@kernel
def _show_tiles(grid: np.ndarray, pinned: np.ndarray, window: _Window, view: np.ndarray, tiles: int) -> None:
    """Into a view of zeros. Indices without a sign spare numba's test for a negative one."""
    outside, pin = np.uint64(tiles + OUTSIDE_PLANE), np.uint64(tiles + PINNED_PLANE)
    if window.rows < view.shape[0] or window.columns < view.shape[1]:
        for j in range(view.shape[0]):
            for i in range(view.shape[1]):
                view[j, i, outside] = view[j, i, pin] = 1
    for j in range(window.rows):
        y, row = np.uint64(window.y + j), np.uint64(window.row + j)
        for i in range(np.uint64(window.columns)):
            x, column = np.uint64(window.x) + i, np.uint64(window.column) + i
            view[row, column, grid[y, x]], view[row, column, outside], view[row, column, pin] = 1, 0, pinned[y, x]


@kernel
def _show_field(
    layout: Layout, field: np.ndarray, shading: Shading, window: _Window, view: np.ndarray, plane: int
) -> None:
    down, across = view.strides[0], view.strides[1]
    for i in range(0, window.columns, LANES):
        source = int64(field.ctypes.data) + field.itemsize * cell_at(layout, window.x + i, window.y)
        destination = int64(view.ctypes.data) + window.row * down + (window.column + i) * across + plane
        for j in range(window.rows):
            shade(
                source + j * field.itemsize * layout.stride, window.columns - i, shading, destination + j * down, across
            )


@kernel
def _show_scaled_distances(layout: Layout, field: np.ndarray, window: _Window, view: np.ndarray, plane: int) -> None:
    """In a view of the whole map: from 1 at the field's seed, to the most that a byte holds at its farthest cell."""
    farthest = 1
    for distance in field:
        farthest = max(farthest, distance if distance != FAR else 0)
    for y in range(window.rows):
        for x in range(window.columns):
            value = int64(field[cell_at(layout, x, y)])
            view[y, x, plane] = 0 if value == FAR else 1 + value * (BRIGHTEST - 1) // farthest


@entry_point
def observe_view(meter: Meter, setup: Setup, state: State, hints: Hints, which: np.ndarray, views: np.ndarray) -> None:
    """views: (levels, height, width, planes). The cursor is at [height // 2, width // 2]; wide sees the whole map."""
    layout, tiles = meter.layout, len(meter.tile_layers)
    wide = setup.representation in (WIDE, CELLULAR)
    rows, columns = views.shape[1], views.shape[2]
    clear(views)
    for row in range(len(which)):
        level = non_negative(which[row])
        view, grid, pinned = views[row], state.grids[level], state.pinned[level]
        width, height = setup.shapes[state.shapes[level], WIDTH], setup.shapes[state.shapes[level], HEIGHT]
        cursor_x, cursor_y = state.cursors[level, 0], state.cursors[level, 1]
        left, top = (0, 0) if wide else (cursor_x - columns // 2, cursor_y - rows // 2)
        x, y = max(left, 0), max(top, 0)
        across, down = max(min(left + columns, width) - x, 0), min(top + rows, height) - y
        window, cursor = _Window(across, down, x - left, y - top, x, y), cell_at(layout, cursor_x, cursor_y)
        _show_tiles(grid, pinned, window, view, tiles)
        for hint in range(len(hints.planes)):
            field, mode = hints.fields[level, hints.planes[hint, 0]], hints.planes[hint, 1]
            plane = tiles + FIRST_HINT_PLANE + hint
            if wide and mode == DISTANCE:
                _show_scaled_distances(layout, field, window, view, plane)
            else:
                _show_field(layout, field, shading_of(layout, mode, field, cursor), window, view, plane)


@entry_point
def observe_status(meter: Meter, setup: Setup, state: State, which: np.ndarray, statuses: np.ndarray) -> None:
    """For each metric the sign of its gap, the gap and the value; the budgets used; playable; each tile's share."""
    # Divisions are most of the work. This rounds to the same float32 as dividing each count would.
    share_of_a_cell = 1 / (meter.layout.width * meter.layout.height)
    for row in range(len(which)):
        level = non_negative(which[row])
        status, shape, at = statuses[row], setup.shapes[state.shapes[level]], 0
        for metric, gap in enumerate(state.gaps[level]):
            if meter.metrics[metric].observed_as == NOT_OBSERVED:
                continue
            status[at] = np.sign(gap)
            status[at + 1] = _squash(float(gap), 8.0)
            status[at + 2] = _squash(float(state.readings[level, metric, VALUE]), 32.0)
            at += STATUS_PER_METRIC
        status[at] = min(1.0, state.steps[level] / shape[MAX_STEPS])
        status[at + 1] = min(1.0, state.edits[level] / shape[MAX_EDITS]) if shape[MAX_EDITS] else 0.0
        status[at + 2] = state.playable[level]
        for tile in range(len(meter.tile_layers)):
            status[at + STATUS_SHARED + tile] = state.counts[level, tile] * share_of_a_cell


@kernel
def _look_ahead(meter: Meter, setup: Setup, state: State, scratch: Scratch, level: int, lookahead: np.ndarray) -> None:
    """lookahead: (edits, features): what each edit at the cursor would do.

    If there is room, for each metric the change in its value and the fall in its log gap; then the fall in the weighted
    log loss, the change in being playable, whether every target would be met, and 1. All are 0 for an edit that changes
    nothing.
    """
    trials, tile_layers = scratch.trials, meter.tile_layers
    shared, tiles = lookahead.shape[1] - LOOKAHEAD_SHARED, len(tile_layers)
    grid, boards, counts, readings = state.grids[level], state.boards[level], state.counts[level], state.readings[level]
    for edit in range(len(lookahead)):
        writes = scratch.writes[: plan_edit(meter, setup, state, level, edit, scratch.writes)]
        if len(writes) == 0:
            continue
        scratch.measurements[level] += 1
        changed, edited = exchange(meter, writes, grid, boards, counts), edited_cell(meter, writes)
        features, trial, total, met = lookahead[edit], trials[min(edit, tiles)], 0.0, True
        probe = probe_of(meter, changed, edited, grid, boards, counts, trial, scratch)
        for metric in range(len(readings)):
            depends_on = meter.metrics[metric].depends_on
            affected = changed & depends_on != 0
            # Placed tiles that a metric cannot tell apart share one reading.
            twin = 0 if affected and edit < tiles else edit
            while twin < edit and ((tile_layers[twin] ^ tile_layers[edit]) & depends_on or is_banned(setup, twin)):
                twin += 1
            known = trials[twin, metric] if twin < edit else readings[metric]
            for column in range(READING_COLUMNS):
                trial[metric, column] = known[column]
            if affected and twin == edit:
                read_metric(meter, metric, probe, trial)

            gap = gap_of(meter, metric, trial, state.targets[level])
            met &= gap == 0 or setup.weights[metric] == 0
            rise = trial[metric, VALUE] - readings[metric, VALUE]
            if rise or gap != state.gaps[level, metric]:
                before, after = abs(state.gaps[level, metric]), abs(gap)
                fall = (
                    float(before - after) if meter.metrics[metric].is_linear else math.log((1 + before) / (1 + after))
                )
                total += setup.log_weights[metric] * fall
                if shared and meter.metrics[metric].observed_as != NOT_OBSERVED:
                    at = meter.metrics[metric].observed_as * LOOKAHEAD_PER_METRIC
                    features[at], features[at + 1] = _squash(float(rise), 3.0), _squash(fall, 0.25)
        features[shared] = _squash(total, 0.25)
        features[shared + 1] = int(is_playable(meter, trial)) - int(state.playable[level])
        features[shared + 2], features[shared + 3] = met, 1
        exchange(meter, writes, grid, boards, counts)


@entry_point
def observe_lookahead(
    meter: Meter, setup: Setup, state: State, scratch: Scratch, which: np.ndarray, lookaheads: np.ndarray
) -> None:
    """lookaheads: (levels, edits, features). Without a cursor the edits are every tile at every cell, and with
    narrowmulti every tile at each cell of the block.
    """
    (height, width), tiles = state.grids.shape[1:], len(meter.tile_layers)
    edits = tiles if setup.representation in (WIDE, CELLULAR, NARROW_MULTI) else lookaheads.shape[1]
    clear(lookaheads)
    for row, level in enumerate(which):
        cursor = state.cursors[level]
        x, y = cursor[0], cursor[1]
        for place in range(lookaheads.shape[1] // edits):
            if setup.representation == NARROW_MULTI:
                cursor[0], cursor[1] = x + place % BLOCK_SIDE - 1, y + place // BLOCK_SIDE - 1
            elif setup.representation in (WIDE, CELLULAR):
                cursor[1], cursor[0] = divmod(place, width)
            if 0 <= cursor[0] < width and 0 <= cursor[1] < height:
                _look_ahead(meter, setup, state, scratch, level, lookaheads[row, place * edits : (place + 1) * edits])
        cursor[0], cursor[1] = x, y


@entry_point
def observe_tour(state: State, tours: np.ndarray, which: np.ndarray, moves: np.ndarray) -> None:
    """tours: (shapes, height, width), the move to make from each cell. moves: (levels, moves), one-hot."""
    for row, level in enumerate(which):
        for move in range(moves.shape[1]):
            moves[row, move] = move == tours[state.shapes[level], state.cursors[level, 1], state.cursors[level, 0]]
