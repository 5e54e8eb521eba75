"""The scores that training, evaluation and the docs share."""

import numpy as np

from pcgrl.envs.episodes import Episodes
from pcgrl.envs.task import Task
from pcgrl.metrics.targets import UNKNOWN_VALUE, GapRule

TOLERANCE = 0.1
PER_EPISODE = (
    "on_target",
    "exact",
    "playable",
    "progress",
    "ctrl_progress",
    "fixed_progress",
    "loss",
    "ctrl_loss",
    "fixed_loss",
    "unknown",
    "steps",
    "edits",
)
TITLES = {
    "on_target": "On target",
    "playable": "Playable",
    "exact": "Exact",
    "progress": "Overall progress",
    "ctrl_progress": "Controlled progress",
    "fixed_progress": "Fixed progress",
    "diversity": "Diversity, different starts",
    "shared_start_diversity": "Diversity, shared start",
    "solution_diversity": "Solution diversity",
    "metric_coverage": "Metric coverage",
}
"""The scores that an evaluation shows."""


def accepted_values(
    targets: np.ndarray, weights: np.ndarray | float, is_control: np.ndarray | bool
) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest value that count as on target, for `targets` of shape (..., 2).

    A control may miss by a tenth of its range's nearer end, or by 1. A metric without weight may have any value.
    """
    low, high = targets[..., 0], targets[..., 1]
    below, above = (
        np.where(weights == 0, np.inf, is_control * np.maximum(1, np.floor(TOLERANCE * end + 1e-9)))
        for end in (low, high)
    )
    return low - below, high + above


def are_accepted(episodes: Episodes, weights: np.ndarray, is_control: np.ndarray, rule: GapRule) -> np.ndarray:
    """A mask (..., metrics) of the values that count as on target. An unknown one counts only if any value would."""
    values, (low, high) = episodes.values, accepted_values(episodes.targets, weights, is_control)
    is_free = rule.distances(values, episodes.targets) * weights == 0
    return np.where(values == UNKNOWN_VALUE, is_free, (low <= values) & (values <= high))


def are_on_target(episodes: Episodes, task: Task, is_control: np.ndarray) -> np.ndarray:
    return episodes.playable & are_accepted(episodes, task.weights, is_control, task.gap_rule()).all(axis=-1)


def metric_mean(values: np.ndarray) -> float:
    """The mean of a metric's known values. NaN if all are unknown."""
    known = values[values != UNKNOWN_VALUE]
    return float(known.mean()) if known.size else float("nan")


def value_in_words(value: int) -> str:
    return "unknown" if value == UNKNOWN_VALUE else str(value)


def _progress(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return np.where(start > 0, np.clip(1 - end / np.where(start > 0, start, 1), 0, 1), end == 0)


def score_episodes(
    episodes: Episodes, weights: np.ndarray, is_control: np.ndarray, rule: GapRule
) -> dict[str, np.ndarray]:
    """Each of PER_EPISODE for each episode. `weights` and `is_control` have shape (metrics,)."""
    errors = rule.distances(episodes.values, episodes.targets)
    scores = {
        "on_target": episodes.playable & are_accepted(episodes, weights, is_control, rule).all(axis=-1),
        "exact": episodes.playable & (errors @ weights == 0),
        "playable": episodes.playable,
        "unknown": episodes.unknown,
        "steps": episodes.steps,
        "edits": episodes.edits,
    }
    for prefix, part in (("", weights), ("ctrl_", weights * is_control), ("fixed_", weights * ~is_control)):
        scores[f"{prefix}loss"] = errors @ part
        scores[f"{prefix}progress"] = _progress(np.abs(episodes.start_gaps) @ part, errors @ part)
    return {name: scores[name].astype(float) for name in PER_EPISODE}


def diversity(grids: np.ndarray) -> float:
    """The mean share of tiles that differ between two of these (levels, height, width); NaN for fewer than two."""
    count = len(grids)
    if count < 2:
        return float("nan")
    same = sum(int(((grids == tile).sum(axis=0) ** 2).sum()) for tile in range(int(grids.max()) + 1))
    return (count**2 * grids[0].size - same) / (count * (count - 1) * grids[0].size)


def mean_scores(episodes: Episodes, task: Task) -> dict[str, float]:
    """The scores of a flat set of episodes, and the mean error of each metric. NaN if the set is empty."""
    rule = task.gap_rule()
    scores = score_episodes(episodes, task.weights, np.isin(task.names, task.controls), rule)
    errors = rule.distances(episodes.values, episodes.targets)
    scores |= {f"error/{name}": errors[:, index] for index, name in enumerate(task.names)}
    means = {name: float(values.mean()) if len(values) else float("nan") for name, values in scores.items()}
    return means | {"diversity": diversity(episodes.grids)}
