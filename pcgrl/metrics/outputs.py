"""Metrics that show a further output of an earlier metric's search, and so cost nothing."""

from typing import TYPE_CHECKING, ClassVar, NamedTuple

from pcgrl.errors import InputError
from pcgrl.grid.jit import kernel
from pcgrl.metrics.metric import Context, Metric
from pcgrl.metrics.plan import Plan, Planner
from pcgrl.metrics.probe import SOLVED, Probe, Reading, reading_class


class _Place(NamedTuple):
    metric: int
    column: int


@kernel
def _copy_output(level: Probe, place: _Place, _before: Reading) -> Reading:
    return Reading(level.readings[place.metric, place.column], SOLVED)


class OutputOf(Metric):
    """A kind adds the key `of`, which names the earlier metric."""

    if TYPE_CHECKING:
        of: str = ""

    source_kind: ClassVar[str]
    output: ClassVar[str]
    """A field of the reading of `source_kind`."""

    def shown_output(self) -> tuple[str, str]:
        return self.of, self.output

    def check(self, game: Context) -> None:
        if self.of not in game.earlier or game.earlier[self.of].kind != self.source_kind:
            raise InputError(f"of: name an earlier {self.source_kind} metric, not {self.of!r}.")

    def plan(self, planner: Planner) -> Plan:
        outputs = reading_class(planner.plans[self.of].measure)._fields
        return Plan(_copy_output, _Place(planner.follow(self.of), outputs.index(self.output)))
