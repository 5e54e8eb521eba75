"""Planning a dungeon on its graph of rooms: which doors it has, and what is where."""

from collections.abc import Sequence

import numpy as np

from pcgrl.runtime.jit import Bound, entry_point
from pcgrl.search.accept import Cost
from pcgrl.search.anneal import Proposal, Schedule, anneal, new_progress
from pcgrl.search.compose import FAIL, Stage, all_of, assign, if_else, stage
from pcgrl.search.costs.loss import Loss, loss_cost
from pcgrl.search.costs.rooms import room_cost
from pcgrl.search.costs.style import editing_prices, style_cost
from pcgrl.search.costs.weights import with_priorities
from pcgrl.search.proposals import ProposalContext, proposals_for
from pcgrl.search.readings import is_on_target, measure_level
from pcgrl.search.styled.rooms import GRAVE, NOW, RoomTable, measure_rooms

# The tries in one cooling: for each cell of the map, and at least.
PLANNING_TRIES, FEWEST_TRIES = 2.0, 1500
TEMPERATURE = 0.5
# While a plan is only adjusted, its flaws cost this many times more. Most edits are then refused before any solving.
ADJUSTING_SCALE = 3.5
# Each step of a gap also costs this much, or a far target would count for less than a key's place in its room.
SLOPE = 0.02
# With less, a target would count for less than a preference.
LEAST_WEIGHT = 0.6
# The price of the preferences that a plan may give up, for each cooling that it has taken.
PREFERENCES_PER_COOLING = 0.3


def plan_dungeon(
    context: ProposalContext, until: Sequence[Bound], reviews: Sequence[Bound], lack_price: float
) -> Stage:
    """Move doors, gates and entities of a measured level, until it meets its targets and has no firm flaw."""
    batch, style, rooms = context.batch, context.style, context.rooms
    assert style and rooms
    problem, progress, prices = batch.problem, new_progress(), editing_prices(lack=lack_price, unseen=2.0)
    context, cycle = context._replace(prices=prices), max(FEWEST_TRIES, int(PLANNING_TRIES * problem.area))
    on_graph, others = proposals_for("contents", context, 0.45), proposals_for("entities", context, 0.15)
    if rooms.value.edits_terrain:
        on_graph += proposals_for("doors", context, 0.4)
        # A new passage is straight, and only a block makes one that winds, or narrows a cave.
        assert problem.style and problem.style.habits
        if problem.style.habits.has_corridors or not problem.style.terrain.doors:
            others += proposals_for("terrain", context, 0.1)
    flaws = [style_cost(batch, style, prices), room_cost(context.measure_rooms, rooms)]
    loss = loss_cost(batch, Loss(np.maximum(with_priorities(batch, problem.weights), LEAST_WEIGHT), SLOPE))
    on_target, survey = is_on_target.bind(0, batch.table, problem.weights), stage(measure_rooms, batch.table, rooms)

    def search(proposals: list[Proposal], costs: list[Cost], schedule: Schedule, *checks: Bound) -> Stage:
        checks = (*checks, *until)
        return anneal(
            batch, proposals, costs, schedule, until=checks, reviews=reviews, progress=progress, prepare=survey
        )

    is_planned = _is_planned.bind(0, rooms, progress, cycle, 0.0)
    if not any(metric.can_be_unknown for metric in problem.game.metrics):
        return search(on_graph + others, [*flaws, loss], Schedule(4 * cycle, TEMPERATURE, cycle), on_target, is_planned)
    # A solver takes many times longer than the graph. So the graph is arranged first, and then only adjusted.
    arrange = search(on_graph, flaws, Schedule(2 * cycle, TEMPERATURE, cycle), is_planned)
    measure = stage(measure_level, batch.table, work=batch.work_of_measuring)
    is_still_planned = _is_planned.bind(0, rooms, progress, cycle, 1.0)
    costs = [flaws[0], room_cost(context.measure_rooms, rooms, ADJUSTING_SCALE), loss]
    adjust = search(on_graph + others, costs, Schedule(2 * cycle, TEMPERATURE, cycle // 2), on_target, is_still_planned)
    return if_else(arrange, all_of(measure, adjust), all_of(measure, FAIL))


class FlawLimit:
    """How dear the firm flaws of a finished level may be."""

    def __init__(self, context: ProposalContext) -> None:
        assert context.rooms
        most, measure = np.zeros(1), stage(measure_rooms, context.batch.table, context.rooms)
        self.holds = _is_within.bind(0, context.rooms, most)
        self.allow_none, self.allow_any = assign(most, 0.0), assign(most, np.inf)
        self.allow_no_worse = all_of(measure, stage(_allow_no_worse, context.rooms, most))
        self.has_none = all_of(measure, stage(_has_none, context.rooms))
        """Nor any sliver."""


@entry_point
def _allow_no_worse(_level: int, rooms: RoomTable, most: np.ndarray) -> None:
    most[0] = rooms.flaws[NOW].firm


@entry_point
def _is_within(_level: int, rooms: RoomTable, most: np.ndarray) -> bool:
    return rooms.flaws[NOW].firm <= most[0]


@entry_point
def _has_none(_level: int, rooms: RoomTable) -> bool:
    return rooms.flaws[NOW].firm == 0 and rooms.flaws[NOW].misshapen < GRAVE


@entry_point
def _is_planned(_level: int, rooms: RoomTable, progress: np.ndarray, cycle: int, earlier: float) -> bool:
    """`earlier` counts the coolings before this search."""
    flaws, coolings = rooms.flaws[NOW], earlier + progress[0].tries / cycle
    return flaws.firm == 0 and flaws.rest <= PREFERENCES_PER_COOLING * coolings * coolings
