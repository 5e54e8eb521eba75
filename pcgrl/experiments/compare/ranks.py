"""Means over seeds with bootstrap intervals, and the ranked table."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from pcgrl.experiments.compare.results import Results, Scored, TrialResult
from pcgrl.runs.settings import SCORES

TABLE_FORMAT_VERSION = 1
RESAMPLES, CONFIDENCE = 10_000, 0.95
_READ_SCORES = ("on_target", "exact", "playable", "diversity")


def mean_and_interval(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Over the first axis: the mean, and the ends of its percentile bootstrap interval."""
    # Sorted, so that the order in which runs were found changes nothing.
    means = _resampling(len(values)) @ np.sort(values, axis=0)
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0)
    return values.mean(axis=0), low, high


@cache
def _resampling(count: int) -> np.ndarray:
    """Each resample as the weight that it gives to each value."""
    return np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES) / count


def ranked_trials(results: Results, score: str) -> list[TrialResult]:
    return sorted(results.trials, key=lambda trial: _order(_row(trial.name, "trial", trial.scored, score), score))


def ranking(results: Results, score: str) -> list[dict[str, Any]]:
    """Best first. It holds no times, so the same runs always give the same table."""
    rows = [
        _row(trial.name, "pruned" if trial.pruned else "trial", trial.scored, score) | {"settings": trial.labels}
        for trial in results.trials
    ]
    for baseline in results.baselines:
        name = f"{baseline.checkpoint} baseline"
        others = [other.terms for other in results.baselines if other.checkpoint == baseline.checkpoint]
        varied = [term for term, value in baseline.terms.items() if any(other[term] != value for other in others)]
        if varied:
            shown = [term for term in varied if term != "game_digest"][:2] or varied
            name += f" ({', '.join(f'{term} {baseline.terms[term]}' for term in shown)})"
        rows.append(_row(name, "baseline", [baseline], score) | {"seeds": None, "frames": None})
    rows.sort(key=lambda row: _order(row, score))
    for rank, row in enumerate(rows, 1):
        row["rank"] = None if row[score] is None else rank
    return rows


def for_reading(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Fewer columns, under headings for people."""
    shown = []
    for row in rows:
        score = row["score"]
        unscored = "pruned" if row["kind"] == "pruned" else "no score"
        shown.append(
            {"Rank": row["rank"], "Trial": row["trial"], "Seeds": row["seeds"] or None, "Frames": row["frames"]}
            | {heading(score): unscored if row[score] is None else row[score]}
            | {"95% interval": None if row["low"] is None else f"{row['low']:.3f} to {row['high']:.3f}"}
            | {heading(name): row[name] for name in _READ_SCORES if name != score}
        )
    return shown


def heading(score: str) -> str:
    return score.replace("ctrl", "controlled").replace("_", " ").capitalize()


def _row(name: str, kind: str, scored: Sequence[Scored], score: str) -> dict[str, Any]:
    values = {key: np.array([one.scores[key] for one in scored if one.scores[key] is not None]) for key in SCORES}
    low, high = (
        (round(float(end), 6) for end in mean_and_interval(values[score])[1:])
        if len(values[score]) > 1
        else (None, None)
    )
    return {
        "format_version": TABLE_FORMAT_VERSION,
        "rank": None,
        "trial": name,
        "kind": kind,
        "seeds": len(scored),
        "frames": round(sum(one.frames for one in scored) / len(scored)) if scored else None,
        "score": score,
        "low": low,
        "high": high,
        **{key: round(float(known.mean()), 6) if len(known) else None for key, known in values.items()},
        "settings": {},
    }


def _order(row: dict[str, Any], score: str) -> tuple[Any, ...]:
    """Ties go to the other scores, in their order."""
    return *(1 if row[name] is None else -row[name] for name in (score, *SCORES)), row["trial"]
