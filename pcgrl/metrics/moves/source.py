"""The base of the kinds of metric that find a puzzle's fewest moves. The measures of difficulty follow one of these."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pcgrl.metrics.kernels import KernelContext, MetricKernels
from pcgrl.metrics.metric import Metric
from pcgrl.metrics.solvable import SolvableMetric

if TYPE_CHECKING:
    from pcgrl.metrics.moves.way import WayToPlay


class SolutionQuestion(NamedTuple):
    asks: int
    """One of the constants in `tally`."""
    rules: Sequence[int | str] = ()
    moves: Sequence[str] = ()
    """With `rules`: those whose uses are counted."""


class PuzzleSolver(SolvableMetric):
    if TYPE_CHECKING:

        @property
        def way(self) -> WayToPlay:
            """How the breadth-first solver plays the puzzle."""

    def solution_kernels(self, context: KernelContext, question: SolutionQuestion) -> MetricKernels:
        """The kernels of a later metric, which measures the solution that this one reports."""
        raise NotImplementedError


def first_solver(metrics: Sequence[Metric], name: str = "") -> PuzzleSolver | None:
    """The one with this name, or else any."""
    return next((one for one in metrics if isinstance(one, PuzzleSolver) and name in ("", one.name)), None)


def keys_for_rule(word: str, metrics: Sequence[Metric]) -> dict[str, Any] | None:
    """For `Metric.fitted_keys`. The word is a rule's name, a move, or a rule's number or line as in `rule-3`."""
    if re.fullmatch(r"rule-[0-9]{1,9}", word):
        return {"rules": [int(word.removeprefix("rule-"))]}
    if (solver := first_solver(metrics)) is None:
        return None
    return (
        {"rules": [word]} if word in solver.way.named_rules else {"moves": [word]} if word in solver.way.moves else None
    )
