"""Simulated annealing over a setter's edits, on the log loss plus a charge for what a setter would dislike."""

import math
from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.edits import copy_readings, exchange, remeasure
from pcgrl.envs.kernels.readings import gap_of, gap_to, judge_level
from pcgrl.envs.kernels.tables import OUTCOME, VALUE, Meter, Scratch, Setup, State
from pcgrl.generators.annealer import draw_edit
from pcgrl.generators.setter_edits import CRATE, GOAL, PuzzleEditState, edit_puzzle, take_back
from pcgrl.grid.bitboard import NO_CELL, Layout, copy, first_cell, has, lowest_bit, next_cell, popcount
from pcgrl.grid.flood import SPARE
from pcgrl.grid.rng import uniform
from pcgrl.metrics.probe import ALL_LAYERS, EFFORT_LIMIT, EFFORT_SPENT, SOLVED
from pcgrl.metrics.push.kinds import Puzzle
from pcgrl.metrics.push.solution_measures import mark_walked
from pcgrl.runtime.jit import entry_point, kernel

# The share of edits that are the usual search's, which also places a game's other tiles.
PLAIN_SHARE = 0.05
# One open cell in this many may be a corridor's before that is a flaw.
CELLS_PER_CORRIDOR = 6
IDLE_CRATE_FLAWS = 3
# The logarithm of a wide gap hardly notices one edit.
GAP_SLOPE = 0.15
# An edit may take the solver this many times the work that the level does, and this much more.
EFFORT_GROWTH, EFFORT_SLACK = 2, 1000


class Cooling(NamedTuple):
    """The terms of one search."""

    solved_by: int
    """The number of the metric that solves the puzzle."""
    tries: int
    temperature: float
    """At the start. It falls to half."""
    effort_cost: float
    """Of each doubling of the solver's work. Rooms would otherwise sprawl, until every try was slow."""
    flaw_cost: float
    allowed_flaws: int
    dislikes_unused: int
    """1 if floor that the solution leaves unused is a flaw."""
    wants_stack: int
    """1 if it is a flaw that no crate starts on a goal."""


@kernel
def _shape_flaws(layout: Layout, floor: np.ndarray, goals: np.ndarray) -> int:
    """Corridors past their share, dead ends without a goal, and the middles of open 3x3 halls."""
    flaws, corridors, cells, down, cell = 0, 0, 0, layout.stride, first_cell(floor)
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
def _play_flaws(boards: np.ndarray, edit_state: PuzzleEditState, walked: np.ndarray, cooling: Cooling) -> int:
    """Crates that are never pushed, unused floor past one cell, and the lack of a crate on a goal."""
    idle = unused = stacks = 0
    for index in range(len(walked)):
        idle += popcount(boards[edit_state.parts[CRATE], index] & ~walked[index])
        unused += popcount(boards[edit_state.floor, index] & ~(walked[index] | boards[edit_state.parts[GOAL], index]))
        stacks += popcount(boards[edit_state.parts[CRATE], index] & boards[edit_state.parts[GOAL], index])
    return IDLE_CRATE_FLAWS * idle + cooling.dislikes_unused * max(0, unused - 1) + cooling.wants_stack * (stacks == 0)


@kernel
def _target_loss(meter: Meter, setup: Setup, readings: np.ndarray, targets: np.ndarray) -> float:
    loss = 0.0
    for metric in range(len(readings)):
        gap = abs(gap_of(meter, metric, readings, targets))
        if gap:
            loss += setup.weights[metric] * (math.log(1 + gap) + GAP_SLOPE * gap)
    return loss


@kernel
def _effort_loss(cooling: Cooling, spent: int) -> float:
    return cooling.effort_cost * math.log2(1 + spent / EFFORT_SLACK)


@kernel
def _spoils_a_count(meter: Meter, counts: np.ndarray, readings: np.ndarray, targets: np.ndarray) -> bool:
    """More crates make any long solution easier, and the search would never get rid of them again."""
    for metric in range(len(readings)):
        if meter.metrics[metric].is_count:
            count = counts[lowest_bit(np.uint64(meter.metrics[metric].depends_on))]
            if abs(gap_to(targets[metric], count)) > abs(gap_to(targets[metric], readings[metric, VALUE])):
                return True
    return False


@entry_point
def set_puzzle(
    meter: Meter,
    setup: Setup,
    state: State,
    scratch: Scratch,
    level: int,
    streams: np.ndarray,
    edit_odds: np.ndarray,
    puzzle: Puzzle,
    edit_state: PuzzleEditState,
    cooling: Cooling,
    draws: int,
) -> bool:
    """Edit a solvable level, keeping it so, for up to `draws` edits. Returns whether the search is over.

    That is when the tries are spent, or the targets are met with no more than the allowed flaws.
    """
    grid, boards, counts, readings = state.grids[level], state.boards[level], state.counts[level], state.readings[level]
    trial, targets, walked = scratch.trials[0], state.targets[level], scratch.work[SPARE]
    floor, goals = boards[edit_state.floor], boards[edit_state.parts[GOAL]]
    effort = scratch.effort
    effort[EFFORT_SPENT] = 0
    remeasure(meter, ALL_LAYERS, NO_CELL, grid, boards, counts, readings, scratch)
    mark_walked(puzzle, edit_state.walked)
    loss, budget, spent = _target_loss(meter, setup, readings, targets), effort[EFFORT_LIMIT], effort[EFFORT_SPENT]
    flaws = _shape_flaws(meter.layout, floor, goals) + _play_flaws(boards, edit_state, edit_state.walked, cooling)
    for _ in range(draws):
        if (loss == 0 and flaws <= cooling.allowed_flaws) or state.steps[level] >= cooling.tries:
            break
        edit_state.written[0] = 0
        if uniform(streams, level) < PLAIN_SHARE:
            edit_state.written[0] = draw_edit(meter, setup, state, streams, level, edit_odds, edit_state.writes)
            exchange(meter, edit_state.writes[: edit_state.written[0]], grid, boards, counts)
        elif not edit_puzzle(meter, state, level, edit_state, streams):
            take_back(meter, state, level, edit_state)
        if not edit_state.written[0]:
            continue
        state.steps[level] += 1
        temperature = cooling.temperature * (1 - state.steps[level] / (2 * cooling.tries))
        most = loss + cooling.flaw_cost * flaws + _effort_loss(cooling, spent)
        most -= temperature * math.log(1 - uniform(streams, level))
        new_flaws = _shape_flaws(meter.layout, floor, goals)
        # The solver is most of the work, and an edit whose shape alone is too bad does not need it.
        if cooling.flaw_cost * new_flaws <= most and not _spoils_a_count(meter, counts, readings, targets):
            effort[EFFORT_LIMIT] = min(budget, EFFORT_GROWTH * spent + EFFORT_SLACK)
            effort[EFFORT_SPENT] = 0
            scratch.measurements[level] += 1
            copy_readings(readings, trial)
            remeasure(meter, ALL_LAYERS, NO_CELL, grid, boards, counts, trial, scratch)
            if trial[cooling.solved_by, OUTCOME] == SOLVED and trial[cooling.solved_by, VALUE]:
                mark_walked(puzzle, walked)
                new_loss = _target_loss(meter, setup, trial, targets)
                new_flaws += _play_flaws(boards, edit_state, walked, cooling)
                if new_loss + cooling.flaw_cost * new_flaws + _effort_loss(cooling, effort[EFFORT_SPENT]) <= most:
                    loss, flaws, spent = new_loss, new_flaws, effort[EFFORT_SPENT]
                    state.edits[level] += edit_state.written[0]
                    copy_readings(trial, readings)
                    copy(walked, edit_state.walked)
                    continue
        take_back(meter, state, level, edit_state)
    effort[EFFORT_LIMIT] = budget
    judge_level(meter, state, level)
    return (loss == 0 and flaws <= cooling.allowed_flaws) or state.steps[level] >= cooling.tries
