"""Writing observations into arrays, one row for each level in `which`. They overwrite all that is there."""

from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.shading import Shading, shade, shading_of
from pcgrl.envs.kernels.tables import CELLULAR, HEIGHT, MAX_EDITS, MAX_STEPS, NOT_OBSERVED, WIDE, WIDTH, EnvTable, Hints
from pcgrl.grid.bitboard import NO_CELL, Layout, cell_at, clear, non_negative
from pcgrl.grid.flood import FAR
from pcgrl.grid.vectors import LANES
from pcgrl.metrics.kernels import DISTANCE
from pcgrl.runtime.addresses import address_of, call_bound
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.readings import NO_RESULT, probe_of
from pcgrl.search.tables import VALUE, BatchTable

# After the one-hot tiles in a view.
OUTSIDE_PLANE, PINNED_PLANE, FIRST_HINT_PLANE = range(3)
BRIGHTEST = np.iinfo(np.int8).max
STATUS_PER_METRIC, STATUS_SHARED = 3, 3


@kernel
def squash(value: float, half_at: float) -> float:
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
def refresh_hints(batch: BatchTable, env: EnvTable, hints: Hints, which: np.ndarray) -> None:
    for level in which:
        stale, readings = env.stale_layers[level], batch.readings[level]
        probe = probe_of(batch, level, stale, NO_CELL, readings)
        for metric in range(len(batch.metrics)):
            row = batch.metrics[metric]
            if hints.addresses[metric] and stale & row.depends_on:
                fields = address_of(hints.fields[level, hints.first_fields[metric] :])
                reading = int64(readings[metric].ctypes.data)
                call_bound(address_of((hints.addresses[metric], NO_RESULT, probe, row.arguments, reading, fields)))
        env.stale_layers[level] = 0


@entry_point
def observe_view(batch: BatchTable, env: EnvTable, hints: Hints, which: np.ndarray, views: np.ndarray) -> None:
    """views: (levels, height, width, planes). The cursor is at [height // 2, width // 2]; wide sees the whole map."""
    layout, tiles = batch.layout, len(batch.tile_layers)
    wide = env.representation in (WIDE, CELLULAR)
    rows, columns = views.shape[1], views.shape[2]
    clear(views)
    for row in range(len(which)):
        level = non_negative(which[row])
        view, grid, pinned = views[row], batch.grids[level], batch.pinned[level]
        width, height = env.shapes[env.shape_numbers[level], WIDTH], env.shapes[env.shape_numbers[level], HEIGHT]
        cursor_x, cursor_y = env.cursors[level, 0], env.cursors[level, 1]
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
def observe_status(batch: BatchTable, env: EnvTable, which: np.ndarray, statuses: np.ndarray) -> None:
    """For each metric the sign of its gap, the gap and the value; the budgets used; playable; each tile's share."""
    # Divisions are most of the work. This rounds to the same float32 as dividing each count would.
    share_of_a_cell = 1 / (batch.layout.width * batch.layout.height)
    for row in range(len(which)):
        level = non_negative(which[row])
        status, shape, at = statuses[row], env.shapes[env.shape_numbers[level]], 0
        for metric, gap in enumerate(batch.gaps[level]):
            if env.observed_as[metric] == NOT_OBSERVED:
                continue
            status[at] = np.sign(gap)
            status[at + 1] = squash(float(gap), 8.0)
            status[at + 2] = squash(float(batch.readings[level, metric, VALUE]), 32.0)
            at += STATUS_PER_METRIC
        status[at] = min(1.0, batch.steps[level] / shape[MAX_STEPS])
        status[at + 1] = min(1.0, batch.edits[level] / shape[MAX_EDITS]) if shape[MAX_EDITS] else 0.0
        status[at + 2] = batch.playable[level]
        for tile in range(len(batch.tile_layers)):
            status[at + STATUS_SHARED + tile] = batch.counts[level, tile] * share_of_a_cell


@entry_point
def observe_map(batch: BatchTable, env: EnvTable, which: np.ndarray, maps: np.ndarray, cursors: np.ndarray) -> None:
    """maps: (levels, height, width), the tiles' numbers. cursors: (levels, 2), x and y."""
    for row, level in enumerate(which):
        grid, shown = batch.grids[level], maps[row]
        for y in range(grid.shape[0]):
            for x in range(grid.shape[1]):
                shown[y, x] = grid[y, x]
        cursors[row, 0], cursors[row, 1] = env.cursors[level, 0], env.cursors[level, 1]


@entry_point
def observe_tour(env: EnvTable, tours: np.ndarray, which: np.ndarray, moves: np.ndarray) -> None:
    """tours: (shapes, height, width), the move to make from each cell. moves: (levels, moves), one-hot."""
    for row, level in enumerate(which):
        for move in range(moves.shape[1]):
            moves[row, move] = move == tours[env.shape_numbers[level], env.cursors[level, 1], env.cursors[level, 0]]
