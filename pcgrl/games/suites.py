"""The `suites` key of a game file: named, versioned benchmarks on which generators are scored."""

from typing import Annotated

from pydantic import Field

from pcgrl.metrics.formula import Formula, Span
from pcgrl.validation import StrictModel

MAX_CASES = 32

_Positive = Annotated[int, Field(ge=1, strict=True)]


class Case(StrictModel):
    """The size, targets and budgets of one evaluation. What it leaves out is the suite's, or else the game's."""

    width: _Positive | None = None
    height: _Positive | None = None
    control_ranges: dict[str, Formula | Span] | None = None
    """The metrics whose targets are drawn, each with its range. By default the headline control, over its own."""
    targets: dict[str, Formula | Span] | None = None
    """Held in place of the game's fixed targets."""
    max_steps: Formula | None = None
    change_percentage: float | None = Field(default=None, gt=0, le=1)
    max_measurements: Formula | None = None
    maps: _Positive | None = None
    """How many levels are made, each from its own start map."""


class Suite(Case):
    """Its own keys hold for each of its `cases`. Without cases, they are its only one."""

    version: _Positive = 1
    """Raised whenever its keys change, since only scores of one version can be compared."""
    cases: list[Case] = Field(default_factory=list, max_length=MAX_CASES)

    def whole_cases(self) -> list[Case]:
        """Each case, with the suite's keys filled in."""
        shared = self.model_dump(exclude={"version", "cases"})
        return [Case(**shared | case.model_dump(exclude_none=True)) for case in self.cases or [Case()]]
