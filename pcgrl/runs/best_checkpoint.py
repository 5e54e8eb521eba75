"""Which of a run's evaluations is its best: the cheapest of those that score as well as any, within noise."""

import math
from collections.abc import Mapping
from typing import NamedTuple

SUMMED_SCORES = ("on_target", "playable", "progress")


class Merit(NamedTuple):
    score: float
    """The sum of SUMMED_SCORES."""
    cost: float | None = None
    """The measurements of all episodes, for each that ended on target. None if none did, or if that is unknown."""

    @classmethod
    def of(cls, scores: Mapping[str, float]) -> "Merit":
        """From an evaluation's means. A policy that gives up early spends little, so only successes divide the cost."""
        cost = scores["measurements"] / scores["on_target"] if scores["on_target"] else None
        return cls(sum(scores[name] for name in SUMMED_SCORES), cost)


def noise_in_score(score: float, episodes: int) -> float:
    """How far below this score chance would explain another. Near the top, on 100 episodes, that is three misses.

    It is two standard errors of a difference in one of the summed shares, taken at their mean. That share is adjusted
    as by Agresti and Coull, which leaves some doubt even when every episode succeeds.
    """
    share = (score / len(SUMMED_SCORES) * episodes + 2) / (episodes + 4)
    return 2 * math.sqrt(2 * share * (1 - share) / (episodes + 4))


def is_better(new: Merit, best: Merit, top_score: float, episodes: int) -> bool:
    """`top_score` is the highest before `new`. Equals are judged against that, so that the best cannot slide down."""
    top_score = max(top_score, new.score)
    least = top_score - noise_in_score(top_score, episodes)
    if new.score < least:
        return False
    if best.score < least:
        return True
    if new.cost is None and best.cost is None:
        return new.score >= best.score
    return best.cost is None or (new.cost is not None and new.cost <= best.cost)
