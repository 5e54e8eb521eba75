"""Metrics that build on an earlier metric's search, and so need none of their own."""

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pcgrl.errors import InputError
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.metric import GameContext, Metric
from pcgrl.metrics.probe import SOLVED, Probe, Reading, reading_class
from pcgrl.metrics.trace import Solution
from pcgrl.runtime.jit import kernel


class _Place(NamedTuple):
    metric: int
    column: int


@kernel
def _copy_output(level: Probe, place: _Place, _before: Reading) -> Reading:
    return Reading(level.readings[place.metric, place.column], SOLVED)


class Follower(Metric):
    """A metric that reads the search of an earlier one. A subclass declares the key `of`, which names that."""

    if TYPE_CHECKING:
        of: str = ""

    source_kind: ClassVar[str]

    @property
    def source_name(self) -> str:
        return self.of

    def check(self, game: GameContext) -> None:
        if self.of not in game.earlier or game.earlier[self.of].kind != self.source_kind:
            raise InputError(f"of: name an earlier {self.source_kind} metric, not {self.of!r}.")

    def value_for(self, source: Metric, level: JudgedLevel, reading: Any, solution: Solution) -> int | None:
        """Its value, given what the `any_solution` of its source returned. None if that does not tell."""
        raise NotImplementedError


class OutputOf(Follower):
    """A metric whose value is a further output of the earlier metric's reading."""

    output: ClassVar[str]
    """A field of the reading of `source_kind`."""

    def shown_output(self) -> tuple[str, str]:
        return self.of, self.output

    def value_for(self, source: Metric, level: JudgedLevel, reading: Any, solution: Solution) -> int:
        return getattr(reading, self.output)

    def kernels(self, context: KernelContext) -> MetricKernels:
        outputs = reading_class(context.kernels[self.of].measure)._fields
        return MetricKernels(_copy_output, _Place(context.follow(self.of), outputs.index(self.output)))
