"""The fields behind the hint planes, and the paths that solve a level."""

import numpy as np

from pcgrl.envs.kernels import platformer
from pcgrl.envs.kernels.metrics import arguments_of, solve_pushes
from pcgrl.envs.kernels.patterns import count_matches
from pcgrl.envs.kernels.push import ARRANGEMENT, PARENT, PLAYER, SOLVED, find_live_cells
from pcgrl.envs.kernels.regions import label_regions
from pcgrl.envs.kernels.tables import (
    ALL_LAYERS,
    DEPENDS_ON,
    DIAMETER,
    FIRST_FIELD,
    KIND,
    LARGEST,
    NEAREST_TILE,
    NOTE,
    OUTCOME,
    PATTERNS,
    PLATFORMER,
    PUSH_MOVES,
    REACH,
    REGIONS,
    ROUTE,
    SECOND_NOTE,
    Hints,
    Meter,
    Scratch,
    State,
)
from pcgrl.grid.bitboard import NO_CELL, Layout, cell_at, first_cell, has, neighbour_offsets
from pcgrl.grid.flood import FAR, SPARE, downhill, fill_distances
from pcgrl.grid.jit import entry_point, int64, kernel


@kernel
def _clear(field: np.ndarray) -> None:
    for cell in range(len(field)):
        field[cell] = 0


@kernel
def _mark_path(layout: Layout, distances: np.ndarray, end: int, marks: np.ndarray, trodden: np.ndarray) -> None:
    """Number the cells of a shortest path from 1 at `end` to the seed of `distances`; the rest are 0.

    Where there is a choice it keeps to `trodden`, so that a route returns the way that it came.
    """
    _clear(marks)
    if end == NO_CELL or min(distances[end], distances[downhill(layout, distances, end)]) == FAR:
        return
    cell, number = end, 1
    marks[cell] = number
    while distances[cell] != 0:
        step = downhill(layout, distances, cell)
        for offset in neighbour_offsets(layout):
            if trodden[cell + offset] and distances[cell + offset] == distances[step]:
                step = cell + offset
        cell, number = step, number + 1
        marks[cell] = number


@kernel
def _only_cell(boards: np.ndarray, counts: np.ndarray, layer: int) -> int:
    return first_cell(boards[layer]) if counts[layer] == 1 else NO_CELL


@kernel
def _find_route(layout: Layout, blocks: np.ndarray, strip: np.ndarray, steps: np.ndarray) -> int:
    """Write a platformer's route, as far as it gets, into `steps`. Returns how many rows it takes."""
    front = platformer.search(layout, blocks, strip)
    platformer.trace(layout, strip, front, steps)
    return int64(strip[front, platformer.COLUMN] + strip[front, platformer.DELAY]) + 1 - platformer.START_COLUMN


@kernel
def _fill_fields(
    meter: Meter,
    metric: int,
    boards: np.ndarray,
    counts: np.ndarray,
    reading: np.ndarray,
    scratch: Scratch,
    fields: np.ndarray,
) -> None:
    """Fill one metric's fields, in the order that `envs.compiler` names them."""
    layout, work = meter.layout, scratch.work
    kind, layers = meter.metrics[metric, KIND], arguments_of(meter, metric)
    if kind in (REGIONS, LARGEST):
        label_regions(layout, boards[layers[0]], work, fields[0])
    elif kind == DIAMETER:
        fill_distances(layout, boards[layers[0]], reading[NOTE], work, fields[1])
        fill_distances(layout, boards[layers[0]], reading[SECOND_NOTE], work, fields[2])
        _mark_path(layout, fields[2], reading[NOTE], fields[0], fields[0])
    elif kind == NEAREST_TILE:
        source = _only_cell(boards, counts, layers[1]) if reading[NOTE] != NO_CELL else NO_CELL
        fill_distances(layout, boards[layers[0]], source, work, scratch.distances)
        _mark_path(layout, scratch.distances, reading[NOTE], fields[0], fields[0])
    elif kind == ROUTE:
        legs = len(layers) // 2
        for stop in range(legs + 1):
            floor = boards[layers[max(2 * stop - 1, 1)]]
            fill_distances(layout, floor, _only_cell(boards, counts, layers[2 * stop]), work, fields[legs + stop])
        for leg in range(legs):
            start = _only_cell(boards, counts, layers[2 * leg])
            _mark_path(layout, fields[legs + leg + 1], start, fields[leg], fields[max(leg - 1, 0)])
    elif kind == REACH:
        fill_distances(layout, boards[layers[0]], _only_cell(boards, counts, layers[1]), work, fields[0])
        for cell in range(fields.shape[1]):
            fields[0, cell] = fields[0, cell] != FAR
    elif kind == PATTERNS:
        _clear(fields[0])
        count_matches(layout, meter.patterns[layers[0] : layers[1]], boards, NO_CELL, ALL_LAYERS, fields[0])
    elif kind == PLATFORMER:
        _clear(fields[0])
        steps = scratch.solver.positions
        for step in range(_find_route(layout, boards[layers[0]], scratch.strip, steps)):
            x, y = steps[step, platformer.X], steps[step, platformer.Y]
            if 0 <= x < layout.width and y >= 0:
                fields[0, cell_at(layout, x, y)] = 1
    elif kind == PUSH_MOVES:
        walked, pushed, live = fields[0], fields[1], fields[2]
        _clear(walked)
        _clear(pushed)
        positions = scratch.solver.positions
        at = solve_pushes(meter, layers, boards, counts, scratch)[3] if reading[OUTCOME] == SOLVED else -1
        while at >= 0:
            cell, parent = positions[at, PLAYER], positions[at, PARENT]
            walked[cell] = 1
            if parent >= 0 and positions[parent, ARRANGEMENT] != positions[at, ARRANGEMENT]:
                pushed[cell] = pushed[2 * cell - positions[parent, PLAYER]] = 1
            at = parent
        find_live_cells(layout, boards[layers[0]], boards[layers[3]], scratch.solver, work[SPARE])
        for cell in range(len(live)):
            live[cell] = has(work[SPARE], cell)


@entry_point
def refresh_hints(meter: Meter, state: State, hints: Hints, scratch: Scratch, which: np.ndarray) -> None:
    for level in which:
        for metric in range(len(meter.metrics)):
            if hints.stale_layers[level] & meter.metrics[metric, DEPENDS_ON]:
                fields = hints.fields[level, meter.metrics[metric, FIRST_FIELD] :]
                reading = state.readings[level, metric]
                _fill_fields(meter, metric, state.boards[level], state.counts[level], reading, scratch, fields)
        hints.stale_layers[level] = 0


@entry_point
def search_pushes(meter: Meter, state: State, scratch: Scratch, level: int, metric: int) -> int:
    """Solve a level again, and return its winning row in the solver's positions, or -1."""
    return solve_pushes(meter, arguments_of(meter, metric), state.boards[level], state.counts[level], scratch)[3]


@entry_point
def find_route(meter: Meter, state: State, scratch: Scratch, level: int, metric: int) -> int:
    """Write a platformer's route into the solver's positions, and return its length in rows."""
    blocks = state.boards[level, arguments_of(meter, metric)[0]]
    return _find_route(meter.layout, blocks, scratch.strip, scratch.solver.positions)
