"""The yearly election, which moves the mayor's score."""

from pcgrl.metrics.city.demands import RESIDENTS_PER_WORKER
from pcgrl.metrics.city.tables import COMMERCIAL, INDUSTRIAL, RESIDENTIAL, City
from pcgrl.metrics.city.trips import total_traffic
from pcgrl.runtime.jit import kernel

FIRST_SCORE, BEST_SCORE = 500.0, 1000.0
TAX_TROUBLE, TAX_RATE = 70, 7
SLUMP, SLUMP_FACTOR = -1000, 0.85


@kernel
def _troubles(city: City, households: float, jobs: int) -> float:
    """Tax, crime, the cost of housing, pollution, traffic and unemployment."""
    blocks, developed = city.blocks, city.totals[0].developed_blocks
    crime = land_value = pollution = polluted = 0
    for block in range(len(blocks.crime)):
        crime += blocks.crime[block]
        land_value += blocks.land_value[block]
        pollution += blocks.pollution[block]
        polluted += blocks.pollution[block] > 0
    troubles = TAX_TROUBLE + crime / developed + 0.7 * (land_value / developed) + pollution / max(polluted, 1)
    troubles += 2.4 * (total_traffic(city) // (developed + 1))
    return troubles + (min(255.0, 255 * (households / jobs - 1)) if jobs else 0.0)


@kernel
def hold_election(city: City) -> None:
    totals, census = city.totals[0], city.census
    households, jobs = census[RESIDENTIAL] / RESIDENTS_PER_WORKER, census[COMMERCIAL] + census[INDUSTRIAL]
    if households + jobs < 1:
        totals.score, totals.size = FIRST_SCORE, 0
        return
    mark = min(max(4 * (256 - _troubles(city, households, jobs) / 3), 0.0), BEST_SCORE)
    for demand in city.demands:
        if demand < SLUMP:
            mark *= SLUMP_FACTOR
    size = census[RESIDENTIAL] + RESIDENTS_PER_WORKER * jobs
    if 0 < totals.size < size:
        mark *= 2 - totals.size / size
    elif size < totals.size:
        mark *= size / totals.size - 0.05
    mark = min(max((mark - TAX_RATE) * totals.powered_share, 0.0), BEST_SCORE)
    totals.score, totals.size = (totals.score + mark) / 2, size
