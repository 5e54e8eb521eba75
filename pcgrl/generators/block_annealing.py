"""The search in a style: simulated annealing over random blocks and moves of things."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pcgrl.envs.kernels.loss import log_gaps
from pcgrl.envs.kernels.readings import gap_to, is_playable
from pcgrl.envs.kernels.tables import VALUE, Meter, Scratch, Setup, State
from pcgrl.envs.styled.appraisal import spare_islands, try_writes
from pcgrl.envs.styled.blocks import LARGEST_BLOCK, plan_some_redraw, relabel
from pcgrl.envs.styled.engine import GUARD_PRICES, StyledEngine
from pcgrl.envs.styled.tables import CHANGES, FOREIGN, FOREIGN_AT_EDGE, ISLANDS, MISPLACED, Easel, Prices
from pcgrl.envs.styled.things import plan_some_move
from pcgrl.grid.jit import entry_point
from pcgrl.grid.rng import uniform

UNLIMITED = 1 << 40
BLOCK_SHARE = 0.5
# Draws between two pauses, over which the temperature stays the same.
STRIDE = 50
# Each cooling charges this share of what the last did for straying from the examples' shares.
FADING = 0.5


class Tolerance(NamedTuple):
    """The most flaws that a finished level may have."""

    foreign: int = UNLIMITED
    """Windows, not counting those over pins."""
    islands: int = UNLIMITED
    misplaced: int = UNLIMITED
    changes: int = UNLIMITED


@entry_point
def anneal_blocks(
    meter: Meter,
    setup: Setup,
    state: State,
    scratch: Scratch,
    level: int,
    easel: Easel,
    prices: Prices,
    tolerance: Tolerance,
    block_share: float,
    largest_block: int,
    temperature: float,
    draws: int,
) -> bool:
    """Try up to `draws` edits, each of which is a step. Returns whether the targets are met within the tolerance."""
    readings, flaws, tallies, is_met = state.readings[level], easel.flaws[level], easel.tallies[level], False
    relabel(state, easel, level)
    for draw in range(draws + 1):
        is_met = (
            log_gaps(meter, setup, readings, state.targets[level]) == 0
            and tallies[FOREIGN] + tallies[FOREIGN_AT_EDGE] <= tolerance.foreign
            and spare_islands(state, easel, level, flaws[ISLANDS]) <= tolerance.islands
            and flaws[MISPLACED] <= tolerance.misplaced
            and flaws[CHANGES] <= tolerance.changes
        )
        if is_met or draw == draws:
            break
        state.steps[level] += 1
        is_block = len(easel.styling.groups) == 0 or uniform(state.streams, level) < block_share
        if is_block:
            writes = scratch.writes[: plan_some_redraw(state, easel, level, largest_block, scratch.writes)]
        else:
            writes = scratch.writes[: plan_some_move(meter, state, easel, level, scratch.writes)]
        allowed = -temperature * math.log(1 - uniform(state.streams, level))
        if len(writes) and try_writes(meter, setup, state, scratch, easel, level, writes, prices, allowed):
            state.edits[level] += len(writes)
            if is_block:
                relabel(state, easel, level)
    for metric in range(len(readings)):
        state.gaps[level, metric] = gap_to(state.targets[level, metric], readings[metric, VALUE])
    state.playable[level] = is_playable(meter, readings)
    return is_met


def cool_blocks(
    engine: StyledEngine,
    level: int,
    draws: int,
    cycle: int,
    tolerance: Tolerance,
    prices: Prices = GUARD_PRICES,
    block_share: float = BLOCK_SHARE,
    largest_block: int = LARGEST_BLOCK,
) -> Iterator[bool]:
    """Coolings of `cycle` draws, up to `draws` in all. Yields whether the level is finished, and ends once it is."""
    for drawn in range(0, draws, STRIDE):
        faded = prices._replace(mismatch=prices.mismatch * FADING ** (drawn // cycle))
        temperature = engine.task.game.search_temperature * max(0, 1 - (drawn % cycle + STRIDE) / cycle)
        terms = (faded, tolerance, block_share, largest_block, temperature, min(STRIDE, draws - drawn))
        is_met = engine.run_kernel(anneal_blocks, level, engine.laid_easel, *terms)
        yield is_met
        if is_met:
            return
