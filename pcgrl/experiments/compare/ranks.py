"""Means over seeds with confidence intervals, and the ranked table."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from pcgrl.eval.attainment import is_attained, is_share, score_text, score_titles
from pcgrl.eval.costs import NOT_REACHED, NOT_RECORDED, SHARE, SHARE_TEXT, TO_TARGET, UNITS, cost_text
from pcgrl.experiments.compare.results import Results, TrialResult
from pcgrl.experiments.compare.scored import COMPARED_SCORES, COSTS, Scored

TABLE_FORMAT_VERSION = 1
CONFIDENCE = 0.95
_READ_SCORES = ("on_target", "exact", "playable", "diversity")


def mean_and_interval(values: np.ndarray, most: float = 1) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean of scores from 0 to `most` over the first axis, and the ends of its interval by Student's t.

    A bootstrap of three seeds would only give their range, which holds the true mean three times in four.
    """
    count, mean = len(values), values.mean(axis=0)
    if count == 1:
        return mean, mean, mean
    # Sorted, so that the order in which runs were found changes nothing.
    error = np.sort(values, axis=0).std(axis=0, ddof=1) / np.sqrt(count)
    margin = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * error
    return mean, np.maximum(0, mean - margin), np.minimum(most, mean + margin)


def ranked_trials(results: Results, score: str) -> list[TrialResult]:
    attained = results.attained
    return sorted(results.trials, key=lambda trial: _order(_row(trial.name, "trial", trial.scored, score, attained)))


def ranking(results: Results, score: str) -> list[dict[str, Any]]:
    """The table's rows, best first. A suite with several cases has one ranking after another."""
    cases, attained = results.by_case().items(), results.attained
    return [row | {"case": case or None} for case, own in cases for row in _ranked(own, score, attained)]


def _ranked(results: Results, score: str, attained: Sequence[str]) -> list[dict[str, Any]]:
    rows = [
        _row(trial.name, "pruned" if trial.pruned else "trial", trial.scored, score, attained)
        | {"settings": trial.labels}
        for trial in results.trials
    ]
    for name, scored in results.baselines:
        # The blind agent's evaluation records the frames of the run that it stands beside.
        own = {"seeds": len(scored) if len(scored) > 1 else None, "frames": None}
        rows.append(_row(name, "baseline", scored, score, attained) | own)
    rows.sort(key=_order)
    return [row | {"rank": None if row[score] is None else rank} for rank, row in enumerate(rows, 1)]


def for_reading(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The rows with fewer columns and readable headings, for the terminal, Markdown, LaTeX and HTML."""
    costs = [name for name in ("measurements", "cpu_ms") if any(row[name] is not None for row in rows)]
    score, attained = rows[0]["score"], _attained_in(rows[0])
    to_target = [name for name in TO_TARGET.values() if not attained and any(row[name] is not None for row in rows)]
    shown, has_frames = [], any(row["frames"] for row in rows)
    others = [name for name in (*attained, *_READ_SCORES) if name != score and name in score_titles(attained)]
    for row in rows:
        unscored = "pruned" if row["kind"] == "pruned" else "no score"
        shown.append(
            _case(row)
            | {"Rank": row["rank"], "Trial": row["trial"], "Seeds": row["seeds"] or None}
            | ({"Frames": row["frames"]} if has_frames else {})
            | _costs(row, to_target)
            | {score_heading(row, score): unscored if row[score] is None else score_text(score, row[score])}
            | {"95% interval": None if row["low"] is None else _interval_text(row)}
            | {score_heading(row, name): score_text(name, row[name]) for name in others}
            | _costs(row, costs)
        )
    return shown


def costs_for_reading(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    hidden = ("share_reached", *(TO_TARGET.values() if _attained_in(rows[0]) else ()))
    score, shown = rows[0]["score"], [name for name in COSTS if name not in hidden]
    return [
        _case(row)
        | {"Trial": row["trial"], score_heading(row, score): score_text(score, row[score])}
        | _costs(row, shown)
        for row in rows
    ]


def _interval_text(row: dict[str, Any]) -> str:
    return " to ".join(score_text(row["score"], row[end]) for end in ("low", "high"))


def _attained_in(row: dict[str, Any]) -> list[str]:
    return [name for name in row if is_attained(name)]


def score_heading(row: dict[str, Any], score: str) -> str:
    """The heading of one of this row's scores."""
    return score_titles(_attained_in(row))[score] if is_attained(score) else heading(score)


def _case(row: dict[str, Any]) -> dict[str, Any]:
    return {"Case": row["case"]} if row["case"] else {}


def _costs(row: dict[str, Any], names: Sequence[str]) -> dict[str, str | None]:
    return {heading(name): _cost_cell(row, name) for name in names}


def _cost_cell(row: dict[str, Any], name: str) -> str | None:
    if row[name] is not None:
        return cost_text(row[name])
    if name not in TO_TARGET.values():
        return None
    return NOT_RECORDED if row["share_reached"] is None else NOT_REACHED


def heading(score: str) -> str:
    costs = UNITS | {TO_TARGET[unit]: f"{words} to {SHARE_TEXT}" for unit, words in UNITS.items()}
    return costs.get(score) or score.replace("ctrl", "controlled").replace("_", " ").capitalize()


def _row(name: str, kind: str, scored: Sequence[Scored], score: str, attained: Sequence[str]) -> dict[str, Any]:
    values = {
        key: np.array([one.scores[key] for one in scored if one.scores[key] is not None])
        for key in (*COMPARED_SCORES, *attained)
    }
    low = high = frames = None
    if len(values[score]) > 1:
        most = 1 if is_share(score) else math.inf
        _, low, high = (round(float(value), 6) for value in mean_and_interval(values[score], most))
    if scored:
        frames = round(sum(one.frames for one in scored) / len(scored)) or None
    return {
        "format_version": TABLE_FORMAT_VERSION,
        "rank": None,
        "trial": name,
        "kind": kind,
        "seeds": len(scored),
        "frames": frames,
        "score": score,
        "low": low,
        "high": high,
        **{key: round(float(known.mean()), 6) if len(known) else None for key, known in values.items()},
        **{key: _mean_cost([one.costs[key] for one in scored]) for key in COSTS},
        "case": None,
        "settings": {},
    }


def _mean_cost(costs: Sequence[float | None]) -> float | None:
    """The mean over seeds. None unless every seed has the cost."""
    known = [cost for cost in costs if cost is not None]
    return round(sum(known) / len(known), 3) if known and len(known) == len(costs) else None


def _order(row: dict[str, Any]) -> tuple[Any, ...]:
    """A row's sort key. Ties are broken by the measurements to target, and then by the other scores, in their order."""
    names = (row["score"], *_attained_in(row), *COMPARED_SCORES)
    first, *others = (1 if row[name] is None else -row[name] for name in names)
    # Training records only the mean, which counts for a row that gets on target, since giving up is cheap too.
    costs = row[TO_TARGET["measurements"]], row["measurements"] if (row["on_target"] or 0) >= SHARE else None
    return first, *(math.inf if cost is None else cost for cost in costs), *others, row["trial"]
