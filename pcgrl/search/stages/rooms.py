"""Drawing a dungeon's terrain in three searches: the bare rooms, their interiors, and the doors that join them."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.bound_calls import call_for_int
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import entry_point
from pcgrl.search.anneal import Proposal, Schedule, anneal, new_progress
from pcgrl.search.compose import FAIL, PASS, Stage, all_of, assign, if_else, optional, stage
from pcgrl.search.costs.loss import Loss, loss_cost
from pcgrl.search.costs.rooms import room_cost
from pcgrl.search.costs.style import prices_of, style_cost
from pcgrl.search.proposals import ProposalContext, proposals_for
from pcgrl.search.readings import is_on_target, measure_level
from pcgrl.search.stages.terrain import draw_once
from pcgrl.search.styled.palettes import palette_redraw_call
from pcgrl.search.styled.rooms import GRAVE, NOW, RoomTable, measure_rooms
from pcgrl.search.styled.state import lack_of, measure_style_stage, take_up_terrain
from pcgrl.search.styled.tables import UNSEEN, UNSEEN_AT_EDGE, UNSEEN_AT_PIN, StyleTable
from pcgrl.search.tables import NO_CAP
from pcgrl.styles.rooms.habits import Layout

if TYPE_CHECKING:
    from pcgrl.search.stages.prefabs import PrefabStages

# Prices are in windows that differ from the examples' shares. In those, one unit of the habits and of the loss is:
HABIT_PRICE, LOSS_PRICE = 60.0, 200.0
UNSEEN_PRICE, ISLAND_PRICE, LACK_PRICE, TEMPERATURE = 600.0, 10.0, 40.0, 6.0
FEWEST_CELLS = 800
# Where few edits are possible, a cooling ends after this many draws for each of its tries.
MOST_DRAWS = 10
# Examples may allow few rooms like their own. One more may be misshapen for each cooling past so many, and for each so
# many terrains that gave no level.
STRICT_COOLINGS, STRICT_DRAWINGS = 1, 3


class _Effort(NamedTuple):
    tries_per_cell: float
    """In one cooling."""
    coolings: int


BARE, FURNISHING, JOINING = _Effort(0.4, 5), _Effort(0.7, 3), _Effort(0.25, 5)


class RoomStages:
    """Each stage fails if it leaves a misshapen room, or a pattern that no example has.

    The bare rooms are drawn under the windows of `wide`, which is a `StyleTable`, and the rest under the context's.
    """

    def __init__(self, context: ProposalContext, wide: LaidOut, prefabs: "PrefabStages | None" = None) -> None:
        batch, style, rooms = context.batch, context.style, context.rooms
        assert style and rooms and batch.problem.style and batch.problem.style.habits
        terrain, layout = (
            batch.problem.style.terrain,
            batch.problem.style.habits.layout(batch.problem.width, batch.problem.height),
        )
        context, least_amounts = _with_layout(context, layout), style.value.least_amounts.copy()
        least_amounts[terrain.kinds[terrain.doors]] = 0
        unjoined = layout._replace(least_dead_ends=0, least_loops=0, most_loops=NO_CAP, most_components=NO_CAP)
        drawings = np.zeros(1, np.int64)
        self.reset = assign(drawings, 0)
        self.draw_bare = all_of(stage(_count, drawings), _draw_bare(context._replace(style=wide), unjoined, drawings))
        if prefabs:
            measure = all_of(stage(measure_level, batch.table), stage(take_up_terrain, batch.table, style))
            restore = all_of(prefabs.show_as_drawn, measure)
            around_shells = if_else(self.draw_bare, restore, all_of(restore, FAIL))
            self.draw_bare = all_of(prefabs.place_anew, prefabs.show_shells, around_shells)

        context = context._replace(prices=prices_of(mismatch=1.0, unseen=UNSEEN_PRICE, lack=LACK_PRICE))
        apart = _with_layout(context, unjoined)._replace(
            style=LaidOut(style.value._replace(least_amounts=least_amounts))
        )
        proposals = [*proposals_for("interiors", apart), *proposals_for("rooms", apart._replace(redraw=None), 0.3)]
        # Blocks spoil an interior's symmetry, but they fit rooms of any shape.
        proposals += (
            _mending(apart, 0.2) if batch.problem.style.habits.has_rectangles else proposals_for("terrain", apart, 0.1)
        )
        self.furnish = all_of(measure_style_stage(batch.table, style), _search(apart, proposals, FURNISHING, drawings))

        # To the graph, a door behind a statue is as good as any.
        context = context._replace(
            prices=prices_of(mismatch=1.0, unseen=UNSEEN_PRICE, lack=LACK_PRICE, island=ISLAND_PRICE)
        )
        pushes = proposals_for("rooms", context._replace(redraw=None), 0.3)
        proposals = [*proposals_for("doors", context), *_mending(context, 0.3), *pushes]
        self.join = _search(context, proposals, JOINING, drawings)

        self.draw_well = all_of(self.draw_bare, self.furnish, self.join)
        self.draw_anyhow = all_of(optional(self.draw_bare), optional(self.furnish), optional(self.join))


def _draw_bare(context: ProposalContext, unjoined: Layout, drawings: np.ndarray) -> Stage:
    """From the few kinds that most rooms have. Corridors wind from door to door, so they are drawn here too."""
    batch, wide, style = context.batch, context.style, context.batch.problem.style
    assert wide and context.rooms and style and style.habits
    (structure, companions), has_corridors = style.habits.palettes, style.habits.has_corridors
    layout = context.rooms.value.layout if has_corridors else unjoined
    if has_corridors:
        structure |= sum(1 << int(kind) for kind in style.terrain.kinds[style.terrain.doors])
    shapes = layout.shapes.copy()
    shapes["ground"] = 0
    bare = _with_layout(context, layout._replace(ground_kinds=0, shapes=shapes, quotas=layout.quotas[-1:]))._replace(
        style=LaidOut(wide.value._replace(drawable_kinds=wide.value.drawable_kinds & structure)),
        redraw=(redraw := palette_redraw_call(batch.table, wide, structure, companions)),
        prices=prices_of(unseen=UNSEEN_PRICE, island=ISLAND_PRICE * has_corridors),
    )
    proposals = proposals_for("rooms", bare)
    if has_corridors:
        proposals += [*proposals_for("terrain", bare, 0.3), *proposals_for("doors", bare._replace(style=wide), 0.6)]
    else:
        proposals += _mending(bare, 0.2, at_pins=True)
    return all_of(draw_once(batch, wide, redraw), _search(bare, proposals, BARE, drawings))


def _mending(context: ProposalContext, share: float, at_pins: bool = False) -> list[Proposal]:
    """Blocks, but only while some pattern is one that no example has."""
    redraw = CallAddress(_redraw_if_unseen, 0, 0, 0, 0, 0, 0, 0, context.style, at_pins, context.redraw)
    return proposals_for("terrain", context._replace(redraw=redraw), share)


def _with_layout(context: ProposalContext, layout: Layout) -> ProposalContext:
    assert context.rooms
    rooms = LaidOut(context.rooms.value._replace(layout=layout))
    return context._replace(rooms=rooms, measure_rooms=CallAddress(measure_rooms, 0, context.batch.table, rooms))


def _search(context: ProposalContext, proposals: list[Proposal], effort: _Effort, drawings: np.ndarray) -> Stage:
    """It has the game's targets for its rooms, such as their number, and no others."""
    batch, style, rooms, progress = context.batch, context.style, context.rooms, new_progress()
    assert style and rooms and context.prices is not None
    cycle = int(effort.tries_per_cell * max(FEWEST_CELLS, batch.problem.area))
    costs = [style_cost(batch, style, context.prices, False), room_cost(context.measure_rooms, rooms, HABIT_PRICE)]
    until, measure = [_is_done.bind(0, style, rooms, context.prices, progress, cycle, drawings)], PASS
    weights = batch.problem.weights * [metric.kind == "rooms" for metric in batch.problem.game.metrics]
    if weights.any():
        costs.append(loss_cost(batch, Loss(LOSS_PRICE * weights)))
        until.append(is_on_target.bind(0, batch.table, weights))
        measure = stage(measure_level, batch.table, work=batch.work_of_measuring)
    schedule, prepare = Schedule(effort.coolings * cycle, TEMPERATURE, cycle), stage(measure_rooms, batch.table, rooms)
    return anneal(batch, proposals, costs, schedule, until=until, progress=progress, prepare=all_of(measure, prepare))


@entry_point
def _count(_level: int, drawings: np.ndarray) -> None:
    drawings[0] += 1


@entry_point
def _is_done(
    level: int,
    style: StyleTable,
    rooms: RoomTable,
    prices: np.ndarray,
    progress: np.ndarray,
    cycle: int,
    drawings: np.ndarray,
) -> bool:
    """The first cooling is always finished, since it does more than is checked here. A lack gets one more."""
    flaws, unseen = rooms.flaws[NOW], style.tallies[level, UNSEEN] + style.tallies[level, UNSEEN_AT_EDGE]
    least = 2 * cycle if prices[0].lack * lack_of(style, level) else cycle
    is_cool = progress[0].tries >= least or progress[0].draws >= MOST_DRAWS * least
    excused = max(0, progress[0].tries // cycle - STRICT_COOLINGS) + (drawings[0] - 1) // STRICT_DRAWINGS
    return is_cool and flaws.firm + unseen == 0 and flaws.misshapen <= min(excused, GRAVE - 1)


@entry_point
def _redraw_if_unseen(
    level: int,
    x: int,
    y: int,
    width: int,
    height: int,
    kind: int,
    more: int,
    style: StyleTable,
    at_pins: bool,
    redraw: int,
) -> int:
    tallies = style.tallies[level]
    if tallies[UNSEEN] + tallies[UNSEEN_AT_EDGE] + at_pins * tallies[UNSEEN_AT_PIN] == 0:
        return 0
    return call_for_int(redraw, (level, x, y, width, height, kind, more))
