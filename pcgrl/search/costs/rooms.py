"""The cost of a dungeon that departs from its examples' habits: in its rooms, its doors, or what is where."""

from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.jit import entry_point
from pcgrl.search.accept import Cost
from pcgrl.search.styled.rooms import BEFORE_EDIT, NOW, RoomTable, remeasure

# In the units of the loss, so that no room becomes a sliver for the sake of a target.
MISSHAPEN_PRICE = 0.5


def room_cost(measure: int, rooms: LaidOut, scale: float = 1.0) -> Cost:
    """It has to come after the style's cost, which keeps the terrain up to date. Run `measure_rooms` first."""
    return Cost(_price.bind(0, 0, 0.0, rooms, measure, scale), _settle.bind(0, 0, 0, rooms))


@entry_point
def _price(level: int, count: int, _limit: float, rooms: RoomTable, measure: int, scale: float) -> float:
    if count:
        rooms.flaws[BEFORE_EDIT] = rooms.flaws[NOW]
        remeasure(measure, level)
    flaws = rooms.flaws[NOW]
    return scale * (flaws.shapes + flaws.firm + flaws.rest) + MISSHAPEN_PRICE * flaws.misshapen


@entry_point
def _settle(_level: int, _count: int, is_kept: int, rooms: RoomTable) -> None:
    if not is_kept:
        rooms.flaws[NOW] = rooms.flaws[BEFORE_EDIT]
