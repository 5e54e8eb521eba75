"""Reading one level's metrics from its layers."""

import numpy as np

from pcgrl.envs.kernels import platformer, tables, texture
from pcgrl.envs.kernels.calling import call_function
from pcgrl.envs.kernels.diameter import diameter
from pcgrl.envs.kernels.patterns import count_matches
from pcgrl.envs.kernels.push import SOLVED, UNSOLVED, find_live_cells, solve
from pcgrl.envs.kernels.push_small import fits_one_word, solve_small
from pcgrl.envs.kernels.regions import regions_around, survey_regions
from pcgrl.envs.kernels.tables import (
    ANYTHING,
    ARGUMENT_COUNT,
    ARGUMENTS,
    IF_SOLVED,
    KIND,
    NOTE,
    OUTCOME,
    PLAYABLE_IF,
    SECOND_NOTE,
    THIRD_NOTE,
    VALUE,
    Meter,
    Scratch,
)
from pcgrl.grid.bitboard import NO_CELL, ZERO, Layout, cell_at, copy, first_cell, flip, has, popcount
from pcgrl.grid.flood import FARTHEST, NEAREST, NO_LIMIT, SPARE, UNSEEN, flood, spread
from pcgrl.grid.jit import inlined, int64, kernel


@inlined
def arguments_of(meter: Meter, metric: int) -> np.ndarray:
    return meter.metrics[metric, ARGUMENTS : ARGUMENTS + meter.metrics[metric, ARGUMENT_COUNT]]


@kernel
def flip_layers(layers: int, cell: int, boards: np.ndarray, counts: np.ndarray) -> None:
    for layer in range(len(counts)):
        if layers >> layer & 1:
            flip(boards[layer], cell)
            counts[layer] += 1 if has(boards[layer], cell) else -1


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


@kernel
def _route(
    meter: Meter, layers: np.ndarray, boards: np.ndarray, counts: np.ndarray, work: np.ndarray
) -> tuple[int, int]:
    """`layers` alternates stops and the floor between them."""
    for stop in range(0, len(layers), 2):
        if counts[layers[stop]] != 1:
            return 0, UNSOLVED
    length, outcome = 0, SOLVED
    for stop in range(0, len(layers) - 1, 2):
        start, floor, end = boards[layers[stop]], boards[layers[stop + 1]], boards[layers[stop + 2]]
        leg = flood(meter.layout, floor, first_cell(start), end, NO_LIMIT, NEAREST, work)[0]
        if leg < 0:
            if meter.exact:
                return 0, UNSOLVED
            outcome = UNSOLVED
        length += leg
    return length, outcome


@kernel
def _reach(
    layout: Layout, layers: np.ndarray, boards: np.ndarray, counts: np.ndarray, work: np.ndarray
) -> tuple[int, int]:
    """The percentage of the sought cells that a walk from the source reaches. It is solved if that is all of them."""
    floor, source, sought, unseen = boards[layers[0]], boards[layers[1]], boards[layers[2]], work[UNSEEN]
    if counts[layers[1]] != 1:
        return 0, UNSOLVED
    copy(floor, unseen)
    spread(layout, unseen, first_cell(source), floor, NO_LIMIT, FARTHEST, work, None)
    total, missed = counts[layers[2]], 0
    for index in range(layout.words):
        missed += popcount(sought[index] & unseen[index])
    return (100 * (total - missed) // total, UNSOLVED) if missed else (100, SOLVED)


@kernel
def _run_and_jump(layout: Layout, blocks: np.ndarray, strip: np.ndarray, reading: np.ndarray) -> tuple[int, int]:
    """The notes get the columns left to the flag, the take-offs, and the longest stretch without one."""
    front = platformer.search(layout, blocks, strip)
    x = int64(strip[front, platformer.COLUMN])
    reading[NOTE] = layout.width + platformer.PADDING + 1 - x
    reading[SECOND_NOTE] = strip[front, platformer.TAKE_OFFS]
    reading[THIRD_NOTE] = platformer.trace(layout, strip, front, None)
    if reading[NOTE]:
        return 0, UNSOLVED
    return x - platformer.START_COLUMN + int64(strip[front, platformer.DELAY]), SOLVED


@kernel
def solve_pushes(
    meter: Meter, layers: np.ndarray, boards: np.ndarray, counts: np.ndarray, scratch: Scratch
) -> tuple[int, int, int, int]:
    """The fewest moves, the outcome, the distance from a win, and the solver's winning position."""
    layout = meter.layout
    floor, player, crates, goals = boards[layers[0]], boards[layers[1]], boards[layers[2]], boards[layers[3]]
    if counts[layers[1]] != 1 or counts[layers[2]] != counts[layers[3]] or counts[layers[2]] == 0:
        return 0, UNSOLVED, layout.width * layout.height, -1
    live = scratch.work[SPARE]
    find_live_cells(layout, floor, goals, scratch.solver, live)
    stuck = 0
    for index in range(layout.words):
        stuck += popcount(crates[index] & ~live[index])
    if stuck:
        return 0, UNSOLVED, 1 + stuck, -1
    if fits_one_word(layout):
        outcome, moves, winner = solve_small(layout, floor[1], player[1], crates[1], goals[1], live[1], scratch.solver)
    else:
        outcome, moves, winner = solve(layout, floor, first_cell(player), crates, goals, live, scratch.solver)
    return moves, outcome, int(outcome != SOLVED), winner


@kernel
def read_metric(
    meter: Meter,
    metric: int,
    edited: int,
    changed: int,
    grid: np.ndarray,
    boards: np.ndarray,
    counts: np.ndarray,
    readings: np.ndarray,
    scratch: Scratch,
) -> None:
    """Update readings[metric] after the cell `edited` changed these layers, or afresh if that is NO_CELL."""
    layout, work, reading = meter.layout, scratch.work, readings[metric]
    kind, layers = meter.metrics[metric, KIND], arguments_of(meter, metric)
    value, outcome = 0, SOLVED
    if kind == tables.COUNT:
        value = counts[layers[0]]
    elif kind == tables.DIFFERENCE:
        value = abs(counts[layers[0]] - counts[layers[1]])
    elif kind == tables.REGIONS:
        floor = boards[layers[0]]
        if edited == NO_CELL:
            value = survey_regions(layout, floor, work)[0]
        else:
            joined = regions_around(layout, floor, edited, work) - 1
            value = reading[VALUE] + (-joined if has(floor, edited) else joined)
    elif kind == tables.DIAMETER:
        before = (reading[VALUE], reading[NOTE], reading[SECOND_NOTE])
        value, reading[NOTE], reading[SECOND_NOTE] = diameter(
            layout, boards[layers[0]], before, edited, meter.exact, work
        )
    elif kind == tables.NEAREST_TILE:
        floor, source, sought = boards[layers[0]], boards[layers[1]], boards[layers[2]]
        outcome, reading[NOTE] = UNSOLVED, NO_CELL
        if counts[layers[1]] == 1 and counts[layers[2]] > 0:
            distance, reading[NOTE] = flood(layout, floor, first_cell(source), sought, NO_LIMIT, NEAREST, work)
            if distance >= 0:
                value, outcome = distance, SOLVED
    elif kind == tables.ROUTE:
        value, outcome = _route(meter, layers, boards, counts, work)
    elif kind == tables.PUSH_MOVES:
        value, outcome, reading[NOTE], _ = solve_pushes(meter, layers, boards, counts, scratch)
    elif kind == tables.NOTE_OF:
        value = readings[layers[0], layers[1]]
    elif kind == tables.LARGEST:
        value = survey_regions(layout, boards[layers[0]], work)[1]
    elif kind == tables.REACH:
        value, outcome = _reach(layout, layers, boards, counts, work)
    elif kind == tables.PLATFORMER:
        value, outcome = _run_and_jump(layout, boards[layers[0]], scratch.strip, reading)
    elif kind == tables.DEAD_ENDS:
        value = texture.dead_ends(layout, boards[layers[0]])
    elif kind == tables.SYMMETRY:
        value = texture.symmetry(meter.tile_layers, grid, layers[0], meter.metrics[metric, tables.DEPENDS_ON])
    elif kind == tables.NOISE:
        tiles = boards[: len(meter.tile_layers)]
        value = (
            texture.noise(layout, tiles)
            if edited == NO_CELL
            else reading[VALUE] + texture.noise_rise(layout, tiles, edited, changed)
        )
    elif kind == tables.DROP:
        value = texture.total_drop(layout, boards[layers[0]], boards[layers[1]])
    elif kind == tables.BROKEN_RUNS:
        value = texture.broken_runs(boards[layers[0]], layers[1], meter.exact)
    elif kind == tables.PATTERNS:
        table = meter.patterns[layers[0] : layers[1]]
        value = count_matches(layout, table, boards, edited, tables.ALL_LAYERS if edited == NO_CELL else changed, None)
        if edited != NO_CELL:
            flip_layers(changed, edited, boards, counts)
            value += reading[VALUE] - count_matches(layout, table, boards, edited, changed, None)
            flip_layers(changed, edited, boards, counts)
    elif kind == tables.FUNCTION:
        value = call_function(layers, grid)
    else:
        # A simulator has reported it.
        value = reading[VALUE]
    reading[VALUE], reading[OUTCOME] = value, outcome


@kernel
def is_playable(meter: Meter, readings: np.ndarray) -> bool:
    for metric in range(len(readings)):
        needed = meter.metrics[metric, PLAYABLE_IF]
        if needed == IF_SOLVED:
            if readings[metric, OUTCOME] != SOLVED:
                return False
        elif needed != ANYTHING and readings[metric, VALUE] != needed:
            return False
    return True


@kernel
def gap_to(target: np.ndarray, value: int) -> int:
    return max(target[0] - value, 0) + min(target[1] - value, 0)
