"""Drawing a level's terrain in a style, which measures none of its metrics."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.bound_calls import call_for_int
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import Bound, entry_point, int64, kernel
from pcgrl.search.anneal import Schedule, anneal, new_progress
from pcgrl.search.compose import PASS, Stage, all_of, assign, optional, repeat, retry, stage
from pcgrl.search.costs.style import prices_of, style_cost
from pcgrl.search.edits import apply_edit
from pcgrl.search.proposals import ProposalContext, proposals_for
from pcgrl.search.readings import build_layers
from pcgrl.search.styled.formations import entity_table
from pcgrl.search.styled.placing import place_entities
from pcgrl.search.styled.redrawing import ANY_KIND, redraw_call
from pcgrl.search.styled.state import count_unseen, is_entity, measure_style_stage, spare_islands
from pcgrl.search.styled.tables import UNSEEN, UNSEEN_AT_EDGE, StyleTable
from pcgrl.search.tables import BatchTable
from pcgrl.styles.terrain import infer_terrain

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch

# Blocks heal most unseen patterns, in this many draws each. A lattice that does not fit the map must be drawn again.
HEALING_DRAWS, HEALING_TEMPERATURE, MOST_DRAWINGS = 25, 0.3, 16
# If this many drawings each leave this share of unseen patterns, more will not help.
FEWEST_DRAWINGS, HOPELESS_SHARE = 3, 0.03
# A drawing that has too little of something is made again this many times, which costs far less than healing it.
REDRAWINGS = 12

# In windows that differ from the examples' shares.
PRICES, TEMPERATURE = {"mismatch": 1.0, "unseen": 8.0, "island": 12.0, "stray_cell": 0.3, "lack": 16.0}, 3.0
# The terrain is cooled for this many draws a cell. If it is still in pieces, it gets up to this many more.
SETTLING_DRAWS, JOINING_DRAWS, FEWEST_DRAWS = 1, 6, 50
# Unseen patterns that have lasted for this share of those are there to stay.
HEALING_SHARE = 0.1
WANDERING_STEPS = 100

_DRAWINGS = np.dtype([("count", np.int64), ("fewest_inside", np.int64), ("fewest_elsewhere", np.int64)])


def draw_terrain(batch: "Batch", style: LaidOut, has_enough: Stage = PASS, tolerated: int = 0) -> Stage:
    """Draw all that is not pinned, and keep the one of several drawings that has the fewest unseen patterns.

    It stops at the first with no more than are `tolerated`, other than at pins.
    """
    table, measure = batch.table, measure_style_stage(batch.table, style)
    draw, progress = draw_once(batch, style, redraw_call(table, style)), new_progress()
    heal = _anneal_terrain(
        batch,
        style,
        prices_of(unseen=1),
        Schedule(batch.problem.area, HEALING_TEMPERATURE, last_temperature=HEALING_TEMPERATURE),
        until=[_has_no_unseen.bind(0, style)],
        progress=progress,
        prepare=stage(_allow_healing, style, progress),
    )
    drawings, best = np.zeros(1, _DRAWINGS), np.zeros_like(batch.grids[0])
    is_done = stage(_keep_best_drawing, table, style, tolerated, drawings, best)
    one_drawing = all_of(optional(retry(REDRAWINGS, all_of(draw, has_enough))), optional(heal))
    return all_of(assign(drawings, 0), repeat(MOST_DRAWINGS, one_drawing, until=is_done), measure)


def draw_once(batch: "Batch", style: LaidOut, redraw: CallAddress) -> Stage:
    """All that is not pinned, in one pass."""
    measure = measure_style_stage(batch.table, style)
    draw = stage(_draw_whole_map, batch.table, redraw, work=10 * batch.problem.area)
    return all_of(stage(_clear_to_floor, batch.table, style), measure, draw, measure)


def draw_start_in_style(batch: "Batch") -> Stage:
    """A start map for an episode: one drawing of terrain, with entities on it. It is left to be measured."""
    place = stage(place_entities, batch.table, batch.style_table, entity_table(batch.problem, places_formations=False))
    return all_of(draw_terrain(batch, batch.style_table), place)


def settle_terrain(batch: "Batch", style: LaidOut) -> Stage:
    """Cool a drawing toward the examples' shares, which then give way to whatever joins it up. It always passes."""
    area, prices, progress = batch.problem.area, prices_of(**PRICES), new_progress()
    settling = Schedule(max(FEWEST_DRAWS, SETTLING_DRAWS * area), TEMPERATURE)
    joining = Schedule(max(FEWEST_DRAWS, JOINING_DRAWS * area), TEMPERATURE / 2, last_temperature=TEMPERATURE / 2)
    until = [_is_joined.bind(0, batch.table, style, progress)]
    fade = _fade_shares.bind(0, progress, prices, PRICES["mismatch"], PRICES["lack"])
    return all_of(
        optional(_anneal_terrain(batch, style, prices_of(**PRICES), settling)),
        optional(_anneal_terrain(batch, style, prices, joining, until=until, reviews=[fade], progress=progress)),
    )


def wander_terrain(batch: "Batch", style: LaidOut, until: Stage) -> Stage:
    """Redraw blocks with no regard for the examples' shares. With room for half a statue, those favour having none."""
    draws = max(1, batch.problem.area // WANDERING_STEPS)
    schedule = Schedule(draws, TEMPERATURE / 2, last_temperature=TEMPERATURE / 2)
    step = _anneal_terrain(batch, style, prices_of(**PRICES | {"mismatch": 0.0}), schedule)
    return repeat(WANDERING_STEPS, optional(step), until)


def _anneal_terrain(
    batch: "Batch",
    style: LaidOut,
    prices: np.ndarray,
    schedule: Schedule,
    until: Sequence[Bound] = (),
    reviews: Sequence[Bound] = (),
    progress: np.ndarray | None = None,
    prepare: Stage = PASS,
) -> Stage:
    proposals = proposals_for("terrain", ProposalContext(batch, style, prices=prices))
    costs = [style_cost(batch, style, prices, is_measurement=False)]
    return anneal(batch, proposals, costs, schedule, until=until, reviews=reviews, progress=progress, prepare=prepare)


@kernel
def _is_beside_pinned_ground(batch: BatchTable, style: StyleTable, level: int, x: int, y: int) -> bool:
    for row in range(max(0, y - 1), min(batch.layout.height, y + 2)):
        for column in range(max(0, x - 1), min(batch.layout.width, x + 2)):
            tile = int64(batch.grids[level, row, column])
            is_ground = not is_entity(style, tile) and style.kind_bits[tile] & style.ground_kinds
            if (row == y or column == x) and batch.pinned[level, row, column] and is_ground:
                return True
    return False


@entry_point
def _clear_to_floor(level: int, batch: BatchTable, style: StyleTable) -> None:
    """A pinned entity stands on the ground that is pinned beside it, or else on some that it has in the examples."""
    for y in range(batch.layout.height):
        for x in range(batch.layout.width):
            style.barred[y, x] = 0
            if not batch.pinned[level, y, x]:
                batch.grids[level, y, x] = batch.floor_tile
    build_layers(batch, level)
    infer_terrain(style.ground, batch.grids[level], style.choices[level])
    for y in range(batch.layout.height):
        for x in range(batch.layout.width):
            tile = int64(batch.grids[level, y, x])
            is_misgrounded = is_entity(style, tile) and not style.grounds[tile] & style.choices[level, y + 1, x + 1]
            if is_misgrounded and not _is_beside_pinned_ground(batch, style, level, x, y):
                style.choices[level, y + 1, x + 1] = style.grounds[tile] & -style.grounds[tile]


@entry_point
def _draw_whole_map(level: int, batch: BatchTable, redraw: CallAddress) -> None:
    """In one pass, which may leave unseen patterns and islands."""
    width, height = batch.layout.width, batch.layout.height
    any_number = (width + 2) * (height + 2)
    apply_edit(batch, level, call_for_int(redraw, (level, 0, 0, 2 * width, 2 * height, ANY_KIND, any_number)))


@entry_point
def _has_no_unseen(level: int, style: StyleTable) -> bool:
    return count_unseen(style, level) == 0


@entry_point
def _allow_healing(level: int, style: StyleTable, progress: np.ndarray) -> None:
    progress[0].most_tries = min(progress[0].most_tries, HEALING_DRAWS * count_unseen(style, level))


@entry_point
def _keep_best_drawing(
    level: int, batch: BatchTable, style: StyleTable, tolerated: int, drawings: np.ndarray, best: np.ndarray
) -> bool:
    """Returns whether there have been enough drawings. The level then has the best one's tiles and layers."""
    so_far, inside = drawings[0], style.tallies[level, UNSEEN]
    elsewhere = count_unseen(style, level) - inside
    if inside + style.tallies[level, UNSEEN_AT_EDGE] <= tolerated:
        return True
    is_better = inside < so_far.fewest_inside or (
        inside == so_far.fewest_inside and elsewhere < so_far.fewest_elsewhere
    )
    is_best = so_far.count == 0 or is_better
    if is_best:
        so_far.fewest_inside, so_far.fewest_elsewhere = inside, elsewhere
    so_far.count += 1
    is_hopeless = so_far.count >= FEWEST_DRAWINGS and so_far.fewest_inside > HOPELESS_SHARE * best.size
    for y in range(best.shape[0]):
        for x in range(best.shape[1]):
            if is_best:
                best[y, x] = batch.grids[level, y, x]
            batch.grids[level, y, x] = best[y, x]
    build_layers(batch, level)
    return is_hopeless or so_far.count == MOST_DRAWINGS


@entry_point
def _fade_shares(_level: int, progress: np.ndarray, prices: np.ndarray, mismatch: float, lack: float) -> None:
    left = 1 - progress[0].tries / progress[0].most_tries
    fading = left * left * left * left
    prices[0].mismatch, prices[0].lack = fading * mismatch, fading * lack


@entry_point
def _is_joined(level: int, batch: BatchTable, style: StyleTable, progress: np.ndarray) -> bool:
    is_healing = count_unseen(style, level) > 0 and progress[0].tries <= HEALING_SHARE * progress[0].most_tries
    return spare_islands(batch, style, level) == 0 and not is_healing
