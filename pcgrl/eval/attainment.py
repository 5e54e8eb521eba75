"""Judging levels where the on-target score is 0 by construction, whatever the generator does.

That happens in two ways. A target of "top" asks for as much as possible, and the score wants the upper bound itself.
And a target such as `regions=3` may rule out a playable level, while the score wants both.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from pcgrl.envs.episodes import Episodes
from pcgrl.eval.scores import TITLES
from pcgrl.eval.terms import Terms
from pcgrl.metrics.targets import Target
from pcgrl.search.problem import Problem

REACHED, TARGETS_MET = "reached/", "targets_met"
"""The names of the *attained* scores, which lead in these cases. A maximised metric's name follows the first."""


def is_attained(score: str) -> bool:
    return score == TARGETS_MET or score.startswith(REACHED)


def is_share(score: str) -> bool:
    """Whether it runs from 0 to 1, as all do but a metric's value."""
    return not score.startswith(REACHED)


def score_text(score: str, value: float | None) -> str:
    return "" if value is None else f"{value:.{3 if is_share(score) else 1}f}"


def score_titles(attained: Collection[str]) -> dict[str, str]:
    """By name, the scores to show where an evaluation has these attained ones. The first is the one to rank by.

    Where a metric was maximised, the scores that would need it at its upper bound are left out.
    """
    titles = {name: f"{name.removeprefix(REACHED)} reached" for name in attained if name.startswith(REACHED)}
    needing_bound = ("on_target", "exact") if titles else ()
    if TARGETS_MET in attained:
        titles[TARGETS_MET] = "Other targets met" if titles else "Targets met"
    return titles | {name: title for name, title in TITLES.items() if name not in needing_bound}


def score_in_place_of(score: str, attained: Collection[str]) -> str:
    """The score itself, or the leading attained one where the score would be 0 by construction."""
    titles = score_titles(attained)
    return next(iter(titles)) if score == "on_target" or score not in titles else score


class Attainment(NamedTuple):
    """Which of an evaluation's demands no level is expected to meet."""

    maximised: list[str]
    """The metrics that were to be as high as possible."""
    playable_only_at: dict[str, Target]
    """For each metric with a target that rules out a playable level, the values that such a level needs."""

    @classmethod
    def of(cls, terms: Terms) -> "Attainment":
        task, maximised, playable_only_at = terms.task(), [], {}
        swept = dict(zip(terms.ctrl_names, terms.ctrl_targets, strict=False))
        for index, metric in enumerate(task.game.metrics):
            name, asked = metric.name, [task.fixed_targets[index]]
            if name in terms.ctrl_names and not terms.fixed_targets:
                asked = [(value, value) for value in swept.get(name, task.control_ranges[index])]
            elif metric.target == "top" and task.weights[index] and name not in {*task.settings.targets, *task.lifted}:
                maximised.append(name)
            needed = metric.needed_values(task.width, task.height)
            if needed and _excludes(np.array(asked), needed).any():
                playable_only_at[name] = needed
        return cls(maximised, playable_only_at)

    @property
    def differs_from_on_target(self) -> bool:
        return bool(self.maximised or self.playable_only_at)

    @property
    def score_names(self) -> list[str]:
        """Those of the attained scores. Usually there are none."""
        return [REACHED + name for name in self.maximised] + [TARGETS_MET] * self.differs_from_on_target

    @property
    def title(self) -> str:
        """The name of the share of levels that pass `targets_met`."""
        return score_titles(self.score_names).get(TARGETS_MET, TITLES["on_target"])

    def playability_in_words(self, problem: Problem) -> list[str]:
        needs = self.playable_only_at.items()
        return [f"playable only with {name} {problem.describe_target(name, needed)}" for name, needed in needs]

    def asked_unplayable(self, episodes: Episodes, names: list[str]) -> np.ndarray:
        """A mask of the levels whose own targets rule out being playable. `names` are the metrics'."""
        mask = np.zeros(np.shape(episodes.playable), bool)
        for name, needed in self.playable_only_at.items():
            mask |= _excludes(episodes.targets[..., names.index(name), :], needed)
        return mask

    def targets_met(self, episodes: Episodes, names: list[str], accepted: np.ndarray) -> np.ndarray:
        """A mask of the levels that are on target, but for these demands. `accepted` is (..., metrics)."""
        are_met = (accepted | np.isin(names, self.maximised)).all(axis=-1)
        return are_met & (episodes.playable | self.asked_unplayable(episodes, names))


def _excludes(targets: np.ndarray, needed: Target) -> np.ndarray:
    """A mask of the `targets` (..., 2) that share no value with `needed`."""
    return (targets[..., 0] > needed[1]) | (targets[..., 1] < needed[0])
