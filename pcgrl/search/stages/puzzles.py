"""The Sokoban search, for push puzzles that are asked for by their solutions.

It grows a compact room around a solution, and never lets go of having one.
"""

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.grid.rng import between, uniform
from pcgrl.metrics.probe import SOLVED, new_effort
from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.search.anneal import Schedule, anneal
from pcgrl.search.compose import Stage, all_of, assign, equals, first_of, optional, stage
from pcgrl.search.costs.loss import Loss, loss_cost
from pcgrl.search.costs.puzzle import has_few_flaws, judge_puzzle, play_cost, shape_cost
from pcgrl.search.proposals import ProposalContext, proposals_for
from pcgrl.search.puzzle_table import ADD, CRATE, GOAL, NO_TILE, PLAYER, WALL, PuzzleTable, puzzle_table
from pcgrl.search.readings import is_on_target
from pcgrl.search.stages.cells import anneal_cells, drop_surplus
from pcgrl.search.tables import NO_CAP, OUTCOME, VALUE, BatchTable

if TYPE_CHECKING:
    from pcgrl.search.stages.attempt import AttemptState


class _Cooling(NamedTuple):
    tries: int
    temperature: float
    """At the start. It falls to half."""
    effort_price: float
    flaw_price: float
    allowed_flaws: int


# Each is less choosy than the one before. The first aims at one point of each range, so that levels spread over it.
COOLINGS = (
    _Cooling(tries=6000, temperature=0.27, effort_price=0.35, flaw_price=0.35, allowed_flaws=0),
    _Cooling(tries=6000, temperature=0.13, effort_price=0.2, flaw_price=0.2, allowed_flaws=1),
    _Cooling(tries=12000, temperature=0.28, effort_price=0.1, flaw_price=0.25, allowed_flaws=2),
    _Cooling(tries=12000, temperature=0.2, effort_price=0.05, flaw_price=0.1, allowed_flaws=4),
    _Cooling(tries=6000, temperature=0.1, effort_price=0.05, flaw_price=0.0, allowed_flaws=NO_CAP),
)
# The share of edits that are of single cells, which also place a game's other tiles.
CELLS_SHARE = 0.05
GAP_SLOPE = 0.15
FIRST_ROOM_SIDE = 4
PUSHES_PER_CRATE = 2
# The share of levels in which a crate should start on a goal, if the game has a tile for that.
STACKED_SHARE = 0.25


class _Aims(NamedTuple):
    """Lists of metrics, by their numbers."""

    measures: np.ndarray
    """Those of the puzzle's solution."""
    push_counts: np.ndarray
    """Those of them that count pushes, and were asked for."""
    crate_counts: np.ndarray
    control_ranges: np.ndarray
    """(metrics, 2)"""


def search_puzzle(attempt: "AttemptState", asked: Collection[str]) -> Stage:
    """Make the level in hand meet the batch's targets. `asked` names the measures of its solution that have one."""
    batch, metrics = attempt.batch, attempt.batch.problem.game.metrics
    measures = [index for index, metric in enumerate(metrics) if metric.puzzle_measure]
    kinds_asked = {index: metrics[index].puzzle_measure for index in measures if metrics[index].name in asked}
    solved_by = next(index for index, metric in enumerate(metrics) if metric.push_parts())
    puzzle = LaidOut(puzzle_table(batch, solved_by, dislikes_unused="unused-floor" not in kinds_asked.values()))
    parts = metrics[solved_by].push_parts()
    assert parts
    crates = [index for index, metric in enumerate(metrics) if set(metric.tile_roles().counted) == set(parts.crates)]
    pushes = [index for index, kind in kinds_asked.items() if kind == "pushes"]
    lists = (np.array(numbers, np.int64) for numbers in (measures, pushes, crates, batch.problem.control_ranges))
    aims, table, wanted = _Aims(*lists), batch.table, np.zeros_like(batch.targets[0])

    has_no_pins, is_puzzle = equals(batch.pinned[0], False), all_of(batch.measure, stage(_is_puzzle, table, solved_by))
    aim_at_wanted = assign(batch.targets[0], wanted)
    # Around pinned cells, the edits of single cells first find any puzzle at all.
    find_any = all_of(stage(_aim_at_any_puzzle, table, aims, solved_by), batch.measure, optional(anneal_cells(batch)))
    begin = first_of(
        is_puzzle, all_of(has_no_pins, stage(_draw_first_room, table, puzzle), is_puzzle), all_of(find_any, is_puzzle)
    )
    first, *others = (_cool(attempt, puzzle, cooling) for cooling in COOLINGS)
    coolings = first_of(
        all_of(stage(_aim_at_points, table, aims, puzzle), first), *(all_of(aim_at_wanted, each) for each in others)
    )
    return all_of(
        assign(wanted, batch.targets[0]),
        drop_surplus(batch),
        optional(begin, aim_at_wanted, coolings),
        optional(has_no_pins, stage(_centre_room, table, puzzle, np.zeros_like(attempt.grid))),
        aim_at_wanted,
        batch.measure,
        batch.on_target,
    )


def _cool(attempt: "AttemptState", puzzle: LaidOut, cooling: _Cooling) -> Stage:
    batch, weights = attempt.batch, attempt.batch.problem.weights
    context = ProposalContext(batch, puzzle=puzzle)
    costs = [
        shape_cost(batch, puzzle, cooling.flaw_price),
        loss_cost(batch, Loss(weights, GAP_SLOPE)),
        play_cost(batch, puzzle, cooling.flaw_price, cooling.effort_price),
    ]
    search = anneal(
        batch,
        proposals_for("puzzles", context, 1 - CELLS_SHARE) + proposals_for("cells", context, CELLS_SHARE),
        costs,
        Schedule(cooling.tries, cooling.temperature, last_temperature=cooling.temperature / 2),
        until=[is_on_target.bind(0, batch.table, weights), has_few_flaws.bind(0, puzzle, cooling.allowed_flaws)],
        reviews=[attempt.watch],
    )
    return all_of(assign(batch.effort, new_effort()), batch.measure, stage(judge_puzzle, batch.table, puzzle), search)


@entry_point
def _is_puzzle(level: int, batch: BatchTable, solved_by: int) -> bool:
    return batch.readings[level, solved_by, OUTCOME] == SOLVED and batch.readings[level, solved_by, VALUE] > 0


@entry_point
def _aim_at_any_puzzle(level: int, batch: BatchTable, aims: _Aims, solved_by: int) -> None:
    for index in range(len(aims.measures)):
        batch.targets[level, aims.measures[index], 0], batch.targets[level, aims.measures[index], 1] = 0, NO_CAP
    batch.targets[level, solved_by, 0], batch.targets[level, solved_by, 1] = 1, NO_CAP


@kernel
def _aim_at_point(batch: BatchTable, level: int, metric: int, least: int, most: int) -> None:
    """Narrow a target to one of its values, which is from `least` to `most` if it can be."""
    target = batch.targets[level, metric]
    high = max(target[0], min(target[1], most))
    target[0] = target[1] = between(batch.streams, level, min(max(target[0], least), high), high)


@entry_point
def _aim_at_points(level: int, batch: BatchTable, aims: _Aims, puzzle: PuzzleTable) -> None:
    """Draw the number of pushes, the number of crates, and whether one is to start on a goal."""
    ranges, most_crates = aims.control_ranges, NO_CAP
    for index in range(len(aims.push_counts)):
        metric = aims.push_counts[index]
        # Values that were drawn apart for two counts of pushes might contradict each other.
        if len(aims.push_counts) == 1:
            _aim_at_point(batch, level, metric, ranges[metric, 0], ranges[metric, 1])
        most_crates = min(most_crates, batch.targets[level, metric, 1] // PUSHES_PER_CRATE)
    for index in range(len(aims.crate_counts)):
        metric = aims.crate_counts[index]
        _aim_at_point(batch, level, metric, ranges[metric, 0], min(ranges[metric, 1], most_crates))
    goal = puzzle.changes[GOAL, ADD, batch.floor_tile]
    can_stack = goal != NO_TILE and puzzle.changes[CRATE, ADD, goal] != NO_TILE
    puzzle.wants_stack[0] = can_stack and uniform(batch.streams, level) < STACKED_SHARE


@entry_point
def _draw_first_room(level: int, batch: BatchTable, puzzle: PuzzleTable) -> bool:
    """A small room in the middle of the map, solved by one push. It fails if the map or the game rules that out."""
    width, height, floor = batch.layout.width, batch.layout.height, batch.floor_tile
    is_upright = width < 3 or (height >= 3 and uniform(batch.streams, level) < 0.5)
    rows, columns = (width, height) if is_upright else (height, width)
    can_be_drawn = columns >= 3
    for part in (PLAYER, CRATE, GOAL, WALL):
        can_be_drawn &= puzzle.changes[part, ADD, floor] != NO_TILE
    if not can_be_drawn:
        return False
    room_rows, room_columns = min(rows, FIRST_ROOM_SIDE - 1), min(columns, FIRST_ROOM_SIDE)
    pushed_row, is_mirrored = between(batch.streams, level, 0, room_rows - 1), uniform(batch.streams, level) < 0.5
    for y in range(height):
        for x in range(width):
            row = (x if is_upright else y) - (rows - room_rows) // 2
            column = (y if is_upright else x) - (columns - room_columns) // 2
            part = room_columns - 1 - column if is_mirrored else column
            if not (0 <= row < room_rows and 0 <= column < room_columns):
                batch.grids[level, y, x] = puzzle.changes[WALL, ADD, floor]
            elif row == pushed_row and part <= GOAL:
                batch.grids[level, y, x] = puzzle.changes[part, ADD, floor]
            else:
                batch.grids[level, y, x] = floor
    return True


@entry_point
def _centre_room(level: int, batch: BatchTable, puzzle: PuzzleTable, before: np.ndarray) -> None:
    width, height, wall = batch.layout.width, batch.layout.height, puzzle.changes[WALL, ADD, batch.floor_tile]
    left, top, right, bottom = width - 1, height - 1, 0, 0
    for y in range(height):
        for x in range(width):
            before[y, x] = batch.grids[level, y, x]
            if before[y, x] != wall:
                left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    across, down = int((width - 1 - left - right) / 2), int((height - 1 - top - bottom) / 2)
    for y in range(height):
        for x in range(width):
            batch.grids[level, (y + down) % height, (x + across) % width] = before[y, x]
