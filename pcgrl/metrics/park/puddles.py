"""The puddles that sick guests leave, which disgust the others."""

from pcgrl.metrics.park.tables import Park
from pcgrl.runtime.jit import kernel

DRYING_TICKS, SIGHT = 40, 16
# An oddity of the game that the park follows.
UNNOTICED_COUNT = 4


@kernel
def leave_puddle(park: Park, cell: int, tick: int) -> None:
    totals = park.totals[0]
    if park.dry_from[cell] <= tick:
        park.puddles[totals.puddles] = cell
        totals.puddles += 1
    park.dry_from[cell] = tick + DRYING_TICKS


@kernel
def dry_puddles(park: Park, tick: int) -> None:
    totals, wet = park.totals[0], 0
    for index in range(totals.puddles):
        park.puddles[wet] = park.puddles[index]
        wet += park.dry_from[park.puddles[index]] > tick
    totals.puddles = wet


@kernel
def sees_puddles(park: Park, cell: int) -> bool:
    x, y, seen = park.columns[cell], park.rows[cell], 0
    for index in range(park.totals[0].puddles):
        puddle = park.puddles[index]
        seen += abs(park.columns[puddle] - x) + abs(park.rows[puddle] - y) <= SIGHT
    return seen > 0 and seen != UNNOTICED_COUNT
