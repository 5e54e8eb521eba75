"""The kind of metric `park`."""

from typing import ClassVar, Literal

from pcgrl.metrics.park import tables
from pcgrl.metrics.park.guests import MOST_HAPPINESS
from pcgrl.metrics.park.simulation import mark_park, measure_park
from pcgrl.metrics.simulated.kind import Figure, SimulatedMetric


class ParkMetric(SimulatedMetric):
    """A `figure` of the level as a simulated theme park, such as its income or its guests' happiness, times `scale`."""

    figures: ClassVar = {
        "income": Figure(tables.INCOME, needs_runs=True, most=tables.GUESTS * int(tables.PRICE.max())),
        "happiness": Figure(tables.HAPPINESS, needs_runs=True, most=MOST_HAPPINESS),
        "vomits": Figure(tables.VOMITS, needs_runs=True, most=tables.GUESTS * tables.TICKS),
        "rides": Figure(tables.RIDES, needs_runs=False, most_per_cell=1),
        "strays": Figure(tables.STRAYS, needs_runs=False, most_per_cell=1),
        "unreachable": Figure(tables.UNREACHABLE, needs_runs=False, most_per_cell=1, hint="buildings"),
        "idle-paths": Figure(tables.IDLE_PATHS, needs_runs=False, most_per_cell=1, hint="paths"),
        "paths": Figure(tables.PATHS, needs_runs=False, most_per_cell=1, hint="in reach"),
        "remote": Figure(tables.REMOTE, needs_runs=False, most_per_cell=1, hint="grass"),
    }
    own_tiles: ClassVar = {name: tile.side for name, tile in tables.TILES.items()}
    usual_runs = 8
    measure = measure_park
    fill_hints = mark_park

    kind: Literal["park"]
    figure: str

    def new_world(self, width: int, height: int) -> tables.Park:
        return tables.new_park(width, height)
