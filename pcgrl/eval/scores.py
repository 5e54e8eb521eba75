"""The scores that training, evaluation and the docs share."""

from collections.abc import Sequence

import numpy as np

from pcgrl.envs.episodes import Episodes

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


def _progress(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return np.where(start > 0, np.clip(1 - end / np.where(start > 0, start, 1), 0, 1), end == 0)


def score_episodes(episodes: Episodes, weights: np.ndarray, is_control: np.ndarray) -> dict[str, np.ndarray]:
    """Each episode's scores. Their means are the scores of a set."""
    errors = episodes.errors
    allowed = np.where(is_control, np.maximum(1, TOLERANCE * episodes.nearest_targets + 1e-9), 0)
    scores = {
        "on_target": episodes.playable & ((errors <= allowed) | (weights == 0)).all(axis=-1),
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


def mean_scores(
    episodes: Episodes, weights: np.ndarray, names: Sequence[str], controls: Sequence[str]
) -> dict[str, float]:
    """The scores of a flat set of episodes, and the mean error of each metric. NaN if the set is empty."""
    scores = score_episodes(episodes, weights, np.array([name in controls for name in names]))
    scores |= {f"error/{name}": errors for name, errors in zip(names, episodes.errors.T, strict=True)}
    means = {name: float(values.mean()) if len(values) else float("nan") for name, values in scores.items()}
    return means | {"diversity": diversity(episodes.grids)}
