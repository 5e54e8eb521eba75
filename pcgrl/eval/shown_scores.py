"""The scores that a reader is shown first, and in which words, for the terminal, the report and the tables."""

import math
from collections.abc import Collection
from typing import NamedTuple

from pcgrl.eval.attainment import REACHED, TARGETS_MET, score_titles
from pcgrl.eval.data import EvalData
from pcgrl.eval.scores import metric_mean
from pcgrl.metrics.targets import UNKNOWN_VALUE

MEANINGS = {
    "on_target": "playable, every fixed target met, and each control within 10% (or 1) of its target",
    "playable": "can be played to its end",
    "exact": "playable, with every target met exactly",
    "progress": "share of the start map's loss that was removed",
    "ctrl_progress": "the same, over the controls",
    "fixed_progress": "the same, over the other metrics",
    "diversity": "share of tiles that differ between two levels with the same targets",
    "shared_start_diversity": "the same, between levels made from one start map",
    "solution_diversity": "share of steps that differ between the solutions of two on-target levels asked the same",
    "metric_coverage": "share of the uncontrolled metrics in which two such levels differ, unless they play alike",
}
MOST_MISSES_NAMED = 5


class ShownScore(NamedTuple):
    title: str
    value: float
    """NaN is unknown."""
    meaning: str
    is_share: bool = True
    """Whether it runs from 0 to 1."""

    @property
    def text(self) -> str:
        return "n/a" if math.isnan(self.value) else f"{self.value:.{3 if self.is_share else 1}f}"


def leading_scores(data: EvalData) -> dict[str, ShownScore]:
    """The scores that go before on target where that is 0 by construction. Usually there are none."""
    attainment, scores = data.attainment, {}
    titles = score_titles(attainment.score_names)
    for name in attainment.maximised:
        values = data.metrics[name][data.metrics[name] != UNKNOWN_VALUE]
        spread = f", from {values.min()} to {values.max()}" if values.size else ""
        bound = data.episodes.targets[..., data.task.names.index(name), 0].max()
        meaning = f"the mean{spread}; asked to be as high as possible, with upper bound {bound}"
        scores[REACHED + name] = ShownScore(titles[REACHED + name], metric_mean(values), meaning, is_share=False)
    if attainment.differs_from_on_target:
        apart = [*attainment.maximised, *["being playable where that is ruled out"] * bool(attainment.playable_only_at)]
        share = data.targets_met.sum() / (data.targets_met.size + len(data.terms.unreadable))
        scores[TARGETS_MET] = ShownScore(attainment.title, float(share), f"on target, apart from {' and '.join(apart)}")
    return scores


def shown_scores(data: EvalData) -> dict[str, ShownScore]:
    """Every score, in order. Where a metric was maximised, those that would need it at its upper bound are left out."""
    scores = leading_scores(data)
    for name, title in score_titles(list(scores)).items():
        lacks_levels = name in ("solution_diversity", "metric_coverage") and math.isnan(data.scores[name])
        if name not in scores and not (data.attainment.maximised and lacks_levels):
            scores[name] = ShownScore(title, data.scores[name], MEANINGS[name])
    return scores


def scores_among(data: EvalData, names: Collection[str]) -> dict[str, ShownScore]:
    """The leading scores, and then those of `names` that are shown, in that order."""
    shown = shown_scores(data)
    return leading_scores(data) | {name: shown[name] for name in names if name in shown}


def missed_targets(data: EvalData) -> dict[str, str]:
    """By heading, the targets that most levels miss, with how many do. Empty if no target is missed."""
    counts = (~data.accepted).reshape(-1, len(data.task.names)).sum(axis=0).tolist()
    misses = {
        name: count
        for name, count in zip(data.task.names, counts, strict=True)
        if count and name not in data.attainment.maximised
    }
    words = [f"{name} in {misses[name]:,}" for name in sorted(misses, key=lambda name: -misses[name])]
    if more := len(words[MOST_MISSES_NAMED:]):
        words[MOST_MISSES_NAMED:] = [f"and {more} more"]
    return {"Targets missed": f"{', '.join(words)} (of {data.targets_met.size:,} levels)"} if words else {}
