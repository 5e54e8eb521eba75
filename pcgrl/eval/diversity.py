"""Two scores of diversity that noise cannot raise: how solutions differ, and how far the free metrics spread.

Each is a mean over pairs of on-target levels that were asked for the same thing. So neither grows with the number of
levels or the spread of targets, and each is NaN (unknown) where there is no such pair.
"""

import logging
from collections.abc import Hashable, Sequence
from itertools import combinations, pairwise
from math import isqrt, nan

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.errors import PcgrlError
from pcgrl.levels.edit_distance import edit_distance
from pcgrl.metrics.targets import BOUNDLESS
from pcgrl.search.measurement import describe_level

Solution = Sequence[Hashable]

ON_TARGET_DIVERSITY = ("solution_diversity", "metric_coverage")
# Two solutions that differ in less than this share of their steps count as one. So do two values of a metric that are
# closer than this share of its range.
NOTICEABLE = 0.1
# Bounds on the cost. Beyond them a fixed random sample is compared.
MOST_PAIRS, MOST_GROUPS, MOST_IN_GROUP, MOST_STEPS = 5000, 1024, 64, 1000

log = logging.getLogger("pcgrl")


def on_target_diversity(
    task: Task,
    grids: np.ndarray,
    values: np.ndarray,
    targets: np.ndarray,
    on_target: np.ndarray,
    sizes: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Each of ON_TARGET_DIVERSITY for each cell, with shape (cells,).

    `on_target` is (cells, levels). The others start with those axes, and end with (height, width) for `grids`,
    (metrics,) for `values`, (metrics, 2) for `targets`, and a width and a height for `sizes`, which crops the grids.
    """
    least_gaps = noticeable_gaps(task)
    is_free = _free_metrics(task, targets) & np.isfinite(least_gaps)
    by_cell: list[list[np.ndarray]] = [[] for _ in on_target]
    try:
        for cell, members in _groups(task, targets, on_target):
            shapes = [grids.shape[-2:]] * len(members) if sizes is None else sizes[cell, members, ::-1]
            solutions = [
                solution_steps(task, grids[cell, level, :height, :width])
                for level, (height, width) in zip(members, shapes, strict=True)
            ]
            by_cell[cell].append(compare_pairs(solutions, values[cell, members][:, is_free], least_gaps[is_free]))
    except PcgrlError as error:
        log.warning("Diversity among on-target levels is unknown, since they cannot be measured here. %s", error)
        by_cell = [[] for _ in on_target]
    pairs = [np.concatenate([np.zeros((0, 2)), *groups]) for groups in by_cell]
    return {
        name: np.array([known_mean(rows[:, column]) for rows in pairs])
        for column, name in enumerate(ON_TARGET_DIVERSITY)
    }


def compare_pairs(solutions: Sequence[Solution], values: np.ndarray, least_gaps: np.ndarray) -> np.ndarray:
    """For each pair of levels, the difference of their solutions and the share of metrics in which they differ.

    `values` is (levels, metrics). Returns (pairs, 2), with NaN where a solution is empty or there is no metric.
    """
    first, second = np.array(list(combinations(range(len(solutions)), 2))).T
    differences = np.array([solution_difference(*pair) for pair in combinations(solutions, 2)])
    if not len(least_gaps):
        return np.stack([differences, np.full(len(first), nan)], axis=1)
    shares = (np.abs(values[first] - values[second]) >= least_gaps).mean(axis=1)
    # Levels that play alike are one level decorated twice, whatever the decoration does to their metrics.
    return np.stack([differences, np.where(differences < NOTICEABLE, 0, shares)], axis=1)


def solution_steps(task: Task, grid: np.ndarray) -> Solution:
    """A level's moves, or else the (dx, dy) of each step along its path. Empty if it has no solution."""
    if task.game.solution_metric is None:
        return ()
    level = describe_level(task.game, grid, task.settings.rules, solver_budgets=[task.problem.solver_budget])
    return (level.moves or [(x1 - x0, y1 - y0) for (x0, y0), (x1, y1) in pairwise(level.path)])[:MOST_STEPS]


def solution_difference(first: Solution, second: Solution) -> float:
    """The edit distance of two solutions as a share of the longer one. NaN if either is empty."""
    return edit_distance(first, second) / max(len(first), len(second)) if first and second else nan


def noticeable_gaps(task: Task) -> np.ndarray:
    """For each metric, the least difference that counts: a tenth of the range that its game gives it, or 1.

    It is infinite for a metric without a range. A run's own ranges are ignored, so that runs can be compared.
    """
    low, high = np.array(task.changed(controls=[], control_ranges={}).control_ranges).T
    return np.where(high < BOUNDLESS, np.maximum(1, np.ceil(NOTICEABLE * (high - low) - 1e-9)), np.inf)


def known_mean(scores: np.ndarray) -> float:
    """The mean of the scores that are not NaN. NaN if there are none."""
    known = scores[~np.isnan(scores)]
    return float(known.mean()) if known.size else nan


def _free_metrics(task: Task, targets: np.ndarray) -> np.ndarray:
    """A mask of the metrics that have no requested target, and can vary among on-target levels."""
    has_room = (targets[..., 0] < targets[..., 1]).all(axis=(0, 1))
    is_left_alone = [
        metric.name not in task.settings.targets and not isinstance(metric.playable, int)
        for metric in task.game.metrics
    ]
    return np.logical_and(has_room, is_left_alone)


def _groups(task: Task, targets: np.ndarray, on_target: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """The sets of two or more on-target levels with the same targets, each as (cell, the levels' indices)."""
    # A target that follows from a level's start map is the same request, whatever its value.
    is_asked = [not metric.from_start for metric in task.game.metrics]
    groups = []
    for cell, marks in enumerate(on_target):
        levels = np.flatnonzero(marks)
        asked = targets[cell, levels][:, is_asked].reshape(len(levels), 2 * sum(is_asked))
        _, labels, counts = np.unique(asked, axis=0, return_inverse=True, return_counts=True)
        members = np.split(levels[np.argsort(labels.ravel(), kind="stable")], np.cumsum(counts)[:-1])
        groups += [(cell, group) for group in members if len(group) > 1]
    random = np.random.default_rng(0)
    kept = [groups[index] for index in sorted(random.permutation(len(groups))[:MOST_GROUPS])]
    most = min(MOST_IN_GROUP, isqrt(2 * MOST_PAIRS // max(1, len(kept))))
    return [(cell, random.permutation(group)[:most]) for cell, group in kept]
