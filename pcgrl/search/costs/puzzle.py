"""What a designer of push puzzles would dislike, as two costs: one before the solver runs, and one after.

They also refuse any edit that leaves the puzzle with no solution.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from pcgrl.grid.bitboard import NO_CELL, Layout, cell_at, clear, copy, flip, has, lowest_bit, next_cell, popcount
from pcgrl.grid.logarithms import LOG_OF_2, log
from pcgrl.metrics.probe import EFFORT_LIMIT, EFFORT_SPENT, SOLVED
from pcgrl.metrics.trace import CELL_COUNT
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.accept import Cost
from pcgrl.search.puzzle_table import CRATE, GOAL, KEPT, TRIAL, PuzzleTable
from pcgrl.search.tables import NO_CAP, OUTCOME, VALUE, BatchTable
from pcgrl.search.tracing import trace_readings

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch

# One open cell in this many may be a corridor's before that is a flaw.
CELLS_PER_CORRIDOR = 6
IDLE_CRATE_FLAWS = 3
# An edit may take the solver this many times the work that the level does, and this much more.
EFFORT_GROWTH, EFFORT_SLACK = 2, 1000


def shape_cost(batch: "Batch", puzzle: LaidOut, flaw_price: float) -> Cost:
    """It goes before the loss, since the solver is most of the work. It also limits the solver's effort."""
    table = batch.table
    return Cost(_price_shape.bind(0, 0, 0.0, table, puzzle, flaw_price), _settle.bind(0, 0, 0, table, puzzle))


def play_cost(batch: "Batch", puzzle: LaidOut, flaw_price: float, effort_price: float) -> Cost:
    """It goes after the loss. Without a price on each doubling of the solver's work, rooms would sprawl."""
    return Cost(_price_play.bind(0, 0, 0.0, batch.table, puzzle, flaw_price, effort_price))


@kernel
def _shape_flaws(layout: Layout, floor: np.ndarray, goals: np.ndarray) -> int:
    """Corridors past their share, dead ends without a goal, and the middles of open 3x3 halls."""
    flaws, corridors, cells, down, cell = 0, 0, 0, layout.stride, next_cell(floor, NO_CELL)
    while cell != NO_CELL:
        squares = exits = 0
        for across in (-1, 1):
            exits += has(floor, cell + across) + has(floor, cell + across * down)
            for along in (-down, down):
                squares += has(floor, cell + across) and has(floor, cell + along) and has(floor, cell + across + along)
        flaws += squares == 4 or (exits < 2 and not has(goals, cell))
        corridors, cells, cell = corridors + (squares == 0), cells + 1, next_cell(floor, cell)
    return flaws + max(0, corridors - cells // CELLS_PER_CORRIDOR)


@kernel
def _judge_shape(batch: BatchTable, puzzle: PuzzleTable, level: int, which: int) -> None:
    floor, goals = batch.boards[level, puzzle.floor], batch.boards[level, puzzle.parts[GOAL]]
    puzzle.standings[which].shape_flaws = _shape_flaws(batch.layout, floor, goals)


@kernel
def _judge_play(batch: BatchTable, puzzle: PuzzleTable, level: int, readings: np.ndarray, which: int) -> None:
    """Just after solving. The flaws are crates that are never pushed, unused floor past one cell, and no stack."""
    trace, walked, boards = puzzle.tracer.trace, puzzle.walked[which], batch.boards[level]
    trace_readings(batch, level, readings, puzzle.tracer)
    clear(walked)
    for index in range(min(trace.sizes[CELL_COUNT], len(trace.cells))):
        cell = cell_at(batch.layout, int64(trace.cells[index, 0]), int64(trace.cells[index, 1]))
        if not has(walked, cell):
            flip(walked, cell)
    idle = unused = stacks = 0
    for index in range(len(walked)):
        crates, goals = boards[puzzle.parts[CRATE], index], boards[puzzle.parts[GOAL], index]
        idle += popcount(crates & ~walked[index])
        unused += popcount(boards[puzzle.floor, index] & ~(walked[index] | goals))
        stacks += popcount(crates & goals)
    flaws = IDLE_CRATE_FLAWS * idle + (puzzle.wants_stack[0] and stacks == 0)
    puzzle.standings[which].play_flaws = flaws + (max(0, unused - 1) if puzzle.dislikes_unused else 0)
    puzzle.standings[which].effort = batch.effort[EFFORT_SPENT]


@kernel
def _spoils_a_count(batch: BatchTable, level: int) -> bool:
    """More crates make any long solution easier, and the search would never get rid of them again."""
    for metric in range(len(batch.metrics)):
        if batch.metrics[metric].is_count:
            count = batch.counts[level, lowest_bit(np.uint64(batch.metrics[metric].depends_on))]
            gap = max(batch.targets[level, metric, 0] - count, count - batch.targets[level, metric, 1])
            if gap > abs(batch.gaps[level, metric]):
                return True
    return False


@entry_point
def judge_puzzle(level: int, batch: BatchTable, puzzle: PuzzleTable) -> None:
    """Before a search: right after the level was measured, with no effort spent before that."""
    _judge_shape(batch, puzzle, level, KEPT)
    _judge_play(batch, puzzle, level, batch.readings[level], KEPT)


@entry_point
def has_few_flaws(_level: int, puzzle: PuzzleTable, most: int) -> bool:
    return puzzle.standings[KEPT].shape_flaws + puzzle.standings[KEPT].play_flaws <= most


@entry_point
def _price_shape(level: int, count: int, _room: float, batch: BatchTable, puzzle: PuzzleTable, price: float) -> float:
    if count == 0:
        return price * puzzle.standings[KEPT].shape_flaws
    if _spoils_a_count(batch, level):
        return math.inf
    _judge_shape(batch, puzzle, level, TRIAL)
    batch.effort[EFFORT_LIMIT] = EFFORT_GROWTH * puzzle.standings[KEPT].effort + EFFORT_SLACK
    batch.effort[EFFORT_SPENT] = 0
    return price * puzzle.standings[TRIAL].shape_flaws


@entry_point
def _price_play(
    level: int, count: int, _room: float, batch: BatchTable, puzzle: PuzzleTable, flaw_price: float, effort_price: float
) -> float:
    readings, solved_by = batch.trials[0], puzzle.tracer.metric
    if count and batch.changed[0] & batch.metrics[solved_by].depends_on:
        if readings[solved_by, OUTCOME] != SOLVED or readings[solved_by, VALUE] == 0:
            return math.inf
        _judge_play(batch, puzzle, level, readings, TRIAL)
    elif count:
        # The edit was of some other tile, such as a coin.
        puzzle.standings[TRIAL] = puzzle.standings[KEPT]
        copy(puzzle.walked[KEPT], puzzle.walked[TRIAL])
    standing = puzzle.standings[TRIAL if count else KEPT]
    return flaw_price * standing.play_flaws + effort_price * log(1 + standing.effort / EFFORT_SLACK) / LOG_OF_2


@entry_point
def _settle(_level: int, _count: int, is_kept: int, batch: BatchTable, puzzle: PuzzleTable) -> None:
    batch.effort[EFFORT_LIMIT] = NO_CAP
    if is_kept:
        puzzle.standings[KEPT] = puzzle.standings[TRIAL]
        copy(puzzle.walked[TRIAL], puzzle.walked[KEPT])
