"""The search in a style: simulated annealing over random blocks and moves of things."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.kernels.loss import log_gaps
from pcgrl.envs.kernels.readings import judge_level
from pcgrl.envs.kernels.tables import Meter, Scratch, Setup, State
from pcgrl.envs.styled.blocks import LARGEST_BLOCK, plan_some_redraw, relabel
from pcgrl.envs.styled.engine import GUARD_PRICES, StyledEngine
from pcgrl.envs.styled.style_cost import lack_of, spare_islands, try_writes
from pcgrl.envs.styled.tables import BARRED, CHANGES, FOREIGN, FOREIGN_AT_EDGE, ISLANDS, MISPLACED, Prices, StyleState
from pcgrl.envs.styled.things import plan_some_move
from pcgrl.envs.task import Task
from pcgrl.generators import budget as budgets
from pcgrl.generators.mender import settle
from pcgrl.grid.rng import uniform
from pcgrl.runtime.jit import entry_point

UNLIMITED = 1 << 40
BLOCK_SHARE = 0.5
# Draws between two pauses, over which the temperature stays the same.
STRIDE = 50
# Each cooling charges this share of what the last did for straying from the examples' shares.
FADING, WIDE_GAP = 0.5, 20
CYCLE_PER_CELL, SHORTEST_CYCLE, LONGEST_CYCLE = 2, 1000, 4000


class Tolerance(NamedTuple):
    """The most flaws that a finished level may have."""

    foreign: int = UNLIMITED
    """Windows, not counting those over pins."""
    islands: int = UNLIMITED
    misplaced: int = UNLIMITED
    changes: int = UNLIMITED
    lack: float = math.inf


@entry_point
def anneal_blocks(
    meter: Meter,
    setup: Setup,
    state: State,
    scratch: Scratch,
    level: int,
    style_state: StyleState,
    prices: Prices,
    tolerance: Tolerance,
    largest_block: int,
    temperature: float,
    draws: int,
) -> bool:
    """Try up to `draws` edits, each of which is a step. Returns whether the targets are met within the tolerance.

    With a `largest_block` of 0, only things are edited.
    """
    readings, flaws, tallies, is_met = (
        state.readings[level],
        style_state.flaws[level],
        style_state.tallies[level],
        False,
    )
    relabel(state, style_state, level)
    for draw in range(draws + 1):
        is_met = (
            log_gaps(meter, setup, readings, state.targets[level]) == 0
            and tallies[FOREIGN] + tallies[FOREIGN_AT_EDGE] <= tolerance.foreign
            and spare_islands(state, style_state, level, flaws[ISLANDS]) <= tolerance.islands
            and flaws[MISPLACED] <= tolerance.misplaced
            and flaws[BARRED] == 0
            and lack_of(style_state, level) <= tolerance.lack
            and flaws[CHANGES] <= tolerance.changes
        )
        if is_met or draw == draws:
            break
        state.steps[level] += 1
        is_block = largest_block > 0 and (
            not len(style_state.styling.groups) or uniform(state.streams, level) < BLOCK_SHARE
        )
        if is_block:
            writes = scratch.writes[
                : plan_some_redraw(state, style_state, level, prices, largest_block, scratch.writes)
            ]
        else:
            writes = scratch.writes[: plan_some_move(meter, state, style_state, level, scratch.writes)]
        scratch.measurements[level] += is_block or len(writes) > 0
        allowed = -temperature * math.log(1 - uniform(state.streams, level))
        if len(writes) and try_writes(meter, setup, state, scratch, style_state, level, writes, prices, allowed):
            state.edits[level] += len(writes)
            if is_block:
                relabel(state, style_state, level)
    judge_level(meter, state, level)
    return is_met


def block_cycle(task: Task) -> int:
    """The draws in one cooling."""
    return min(LONGEST_CYCLE, max(SHORTEST_CYCLE, CYCLE_PER_CELL * task.area)) // STRIDE * STRIDE


def cool_blocks(
    engine: StyledEngine,
    level: int,
    draws: int,
    tolerance: Tolerance,
    prices: Prices = GUARD_PRICES,
    largest_block: int = LARGEST_BLOCK,
    patience: int = UNLIMITED,
) -> Generator[None, None, bool]:
    """Cool again and again, for up to `draws` in all, or until `patience` coolings in a row have come no nearer.

    Yields where it can be paused, and returns whether the level is finished.
    """
    cycle, nearest, idle = min(block_cycle(engine.task), -(-draws // STRIDE) * STRIDE), math.inf, 0
    for drawn in range(0, draws, STRIDE):
        # The logarithm of a wide gap hardly notices an edit, so all else must count for less beside it.
        known_gaps = engine.gaps[level][~engine.unknown[level]]
        scale = 1 / max(1.0, float(np.abs(known_gaps).max(initial=0)) / WIDE_GAP)
        faded = prices._replace(mismatch=scale * prices.mismatch * FADING ** (drawn // cycle))
        warmth = 1 - (drawn % cycle + STRIDE) / cycle
        terms = (faded, tolerance, largest_block, scale * engine.task.game.search_temperature * warmth)
        if engine.run_kernel(anneal_blocks, level, engine.laid_style_state, *terms, min(STRIDE, draws - drawn)):
            return True
        if not warmth:
            gap = float(np.abs(engine.gaps[level]) @ engine.task.weights)
            nearest, idle = min(gap, nearest), 0 if gap < nearest else idle + 1
            if idle >= patience:
                break
        yield
    return False


@dataclass(frozen=True)
class BlockAnnealing:
    """The search baseline of the `blocks` representation. Like a policy, it stops as soon as the targets are met."""

    tries: int = 20_000
    takes_actions: ClassVar[bool] = False

    def edit(self, engine: Engine, streams: np.ndarray, budget: budgets.Budget = budgets.UNLIMITED) -> Iterator[float]:
        assert isinstance(engine, StyledEngine)
        tries = min(int(most) for most in (self.tries, budget.steps, budget.measurements) if most is not None)
        engine.set_streams(streams[: engine.size])
        search = _cool_freely if engine.task.max_edits is None else _cool_near_start
        for level in range(engine.size):
            yield level
            for _ in search(engine, level, tries):
                yield level + int(engine.steps[level]) / tries
        yield engine.size


def _cool_freely(engine: StyledEngine, level: int, tries: int) -> Iterator[None]:
    return cool_blocks(engine, level, tries, Tolerance(), engine.guard_prices)


def _cool_near_start(engine: StyledEngine, level: int, tries: int) -> Iterator[None]:
    """Among the levels that differ from the start in no more cells than the task's edit budget."""
    style_state, prices = (
        engine.style_state,
        engine.guard_prices._replace(most_changes=float(engine.task.max_edits or 0)),
    )
    style_state.drawing[:] = engine.grids[level]
    engine.measure_style(np.array([level]))
    try:
        yield from cool_blocks(engine, level, tries, Tolerance(), prices)
        engine.run_kernel(settle, level, int(engine.steps[level]), int(style_state.flaws[level, CHANGES]))
    finally:
        style_state.drawing[:] = -1
