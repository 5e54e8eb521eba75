"""The kind of metric `city`."""

from typing import ClassVar, Literal

from pcgrl.metrics.city import tables
from pcgrl.metrics.city.simulation import mark_city, measure_city
from pcgrl.metrics.city.trips import MOST_TRAFFIC
from pcgrl.metrics.city.zones import MOST_PEOPLE
from pcgrl.metrics.simulated.kind import Figure, SimulatedMetric

_ZONE_CELLS = tables.ZONE_SIDE**2


def _population(kind: int) -> Figure:
    return Figure(kind, needs_runs=True, most_per_cell=MOST_PEOPLE[kind] / _ZONE_CELLS)


class CityMetric(SimulatedMetric):
    """A `figure` of the level as a simulated city, such as its residents or its traffic, times `scale`."""

    figures: ClassVar = {
        "residential": _population(tables.RESIDENTIAL),
        "commercial": _population(tables.COMMERCIAL),
        "industrial": _population(tables.INDUSTRIAL),
        "traffic": Figure(tables.TRAFFIC, needs_runs=True, most_per_cell=MOST_TRAFFIC / 2),
        "rating": Figure(tables.RATING, needs_runs=True, most=100),
        "plants": Figure(tables.PLANTS, needs_runs=False, most_per_cell=1),
        "strays": Figure(tables.STRAYS, needs_runs=False, most_per_cell=1),
        "unpowered": Figure(tables.UNPOWERED, needs_runs=False, most_per_cell=1 / _ZONE_CELLS, hint="powered"),
        "no-exit": Figure(tables.NO_EXIT, needs_runs=False, most_per_cell=1 / _ZONE_CELLS, hint="zones"),
        "networks": Figure(tables.NETWORKS, needs_runs=False, most_per_cell=1),
        "streets": Figure(tables.STREETS, needs_runs=False, most_per_cell=1, hint="largest"),
    }
    own_tiles = tables.SIDES
    usual_runs = 2
    measure = measure_city
    fill_hints = mark_city

    kind: Literal["city"]
    figure: str

    def new_world(self, width: int, height: int) -> tables.City:
        return tables.new_city(width, height)
