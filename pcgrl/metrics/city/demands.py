"""The demand for each kind of zone, which follows the balance of workers and jobs."""

from pcgrl.metrics.city.tables import COMMERCIAL, INDUSTRIAL, RESIDENTIAL, City
from pcgrl.runtime.jit import int64, kernel

RESIDENTS_PER_WORKER = 8
# By kind of zone.
MOST_DEMAND = (2000, 1500, 1500)
MOST_LABOUR, MOST_RATIO, DEMAND_PER_RATIO = 1.3, 2.0, 600
EARLIER, LATEST = range(2)
WORKERS, JOBS = range(2)


@kernel
def record_census(city: City) -> None:
    records, census = city.records, city.census
    records[EARLIER, WORKERS], records[EARLIER, JOBS] = records[LATEST, WORKERS], records[LATEST, JOBS]
    records[LATEST, WORKERS] = census[RESIDENTIAL] // RESIDENTS_PER_WORKER
    records[LATEST, JOBS] = census[COMMERCIAL] + census[INDUSTRIAL]


@kernel
def _change_demand(city: City, kind: int, ratio: float) -> None:
    """`ratio` is the population that the city could use, over the one that it has."""
    demand = city.demands[kind] + int64(DEMAND_PER_RATIO * (min(ratio, MOST_RATIO) - 1))
    city.demands[kind] = min(max(demand, -MOST_DEMAND[kind]), MOST_DEMAND[kind])


@kernel
def update_demands(city: City) -> None:
    workers, jobs = city.records[EARLIER, WORKERS], city.records[EARLIER, JOBS]
    labour = min(workers / jobs, MOST_LABOUR) if jobs else 1.0
    households = city.census[RESIDENTIAL] / RESIDENTS_PER_WORKER
    commerce, industry = city.census[COMMERCIAL], city.census[INDUSTRIAL]
    _change_demand(city, RESIDENTIAL, jobs / households + 0.02 if households else 1.3)
    _change_demand(city, COMMERCIAL, labour * (households + commerce + industry) / 3.7 / max(commerce, 1))
    _change_demand(city, INDUSTRIAL, max(5.0, 1.2 * labour * industry) / max(industry, 1))
