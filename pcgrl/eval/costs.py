"""The headline of an evaluation: the budget within which an agent gets .95 of its levels on target.

A level's *cost to target* is what had been spent on it when it was first on target, and is infinite if it never was.
Over all levels that is a run-length distribution, and the headline is one of its quantiles. This needs only NumPy.
"""

import math
from typing import Any, NamedTuple

import numpy as np

SHARE, CONFIDENCE = 0.95, 0.95
UNITS = {"measurements": "Measurements", "cpu_ms": "CPU ms"}
"""Those of a cost, with their headings."""
TO_TARGET = {unit: f"{unit}_to_target" for unit in UNITS}
"""By unit: the name of the cost to target, in `EvalData.level_costs` and in tables."""
SHARE_TEXT = f"{SHARE:.2f}".lstrip("0")
NOT_REACHED, NOT_RECORDED = "not reached", "not recorded"
CURVE_SHARES = (*(step / 20 for step in range(1, 20)), 0.99, 1.0)


class CostToTarget(NamedTuple):
    """A budget for one level, with its confidence interval. Each is infinite if it is beyond the evaluation's cap."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if math.isinf(self.value):
            return NOT_REACHED
        high = "or more" if math.isinf(self.high) else f"to {cost_text(self.high)}"
        return f"{cost_text(self.value)} ({cost_text(self.low)} {high})"


def budget_for(costs: np.ndarray, share: float) -> float:
    """The least budget that is enough for this share of the levels."""
    return float(np.sort(costs, axis=None)[math.ceil(share * costs.size - 1e-9) - 1])


def share_within(costs: np.ndarray, budget: float) -> float:
    return float(np.mean(np.isfinite(costs) & (costs <= budget)))


def cost_to_target(costs: np.ndarray) -> CostToTarget:
    """From each level's own. The interval lies between two order statistics, so it assumes no distribution.

    Under 72 levels are too few to bound it from above.
    """
    count, tail = costs.size, (1 - CONFIDENCE) / 2
    # The number of levels that cost less than the true quantile is binomial.
    below = np.arange(count + 1)
    log_ways = np.concatenate([[0], np.cumsum(np.log((count - below[:-1]) / below[1:]))])
    at_most = np.cumsum(np.exp(log_ways + below * math.log(SHARE) + (count - below) * math.log(1 - SHARE)))
    ranked = np.concatenate([[0], np.sort(costs, axis=None), [np.inf]])
    low, high = np.searchsorted(at_most, [tail, 1 - tail])
    return CostToTarget(budget_for(costs, SHARE), float(ranked[low]), float(ranked[high + 1]))


def cost_record(level_costs: dict[str, np.ndarray]) -> dict[str, Any] | None:
    """For a *_scores.json, where null stands for infinity. None if costs to target were not recorded."""
    if TO_TARGET["measurements"] not in level_costs:
        return None

    def finite(cost: float) -> float | None:
        return round(cost, 6) if math.isfinite(cost) else None

    costs = {unit: level_costs[name] for unit, name in TO_TARGET.items()}
    return {
        "share": SHARE,
        "share_reached": round(share_within(costs["measurements"], math.inf), 6),
        **{
            unit: dict(zip(CostToTarget._fields, map(finite, cost_to_target(each)), strict=True))
            for unit, each in costs.items()
        },
        "curve": [
            {"share": share} | {unit: finite(budget_for(each, share)) for unit, each in costs.items()}
            for share in CURVE_SHARES
        ],
    }


def cost_text(cost: float) -> str:
    return f"{cost:,.0f}" if cost >= 100 else f"{cost:.3g}"
