"""Several evaluations as one table: the agents of a suite, or one agent at several budgets."""

from collections.abc import Mapping, Sequence
from typing import Any

from pcgrl.eval.data import EvalData
from pcgrl.eval.shown_scores import leading_scores, scores_among
from pcgrl.eval.summaries import json_number
from pcgrl.eval.tables import csv_text, latex_table, plain_table
from pcgrl.metrics.targets import format_target

SCORES = ("on_target", "exact", "playable", "diversity", "solution_diversity", "metric_coverage")
ENDINGS = ("_table.csv", "_table.tex")
# Terms that every row may share. Those that it does share are said once, above the table, in these words.
_TERMS = {
    "size": "{}",
    "targets": "{}",
    "levels": "{:,} levels a row",
    "max_steps": "at most {:,} steps",
    "max_edits": "at most {:,} changed cells",
    "max_measurements": "at most {:,} measurements",
}
_HEADINGS = {
    "cpu_ms": "CPU ms",
    "max_edits": "Max changes",
    "solution_diversity": "Solutions",
    "metric_coverage": "Coverage",
}


def table_text(results: Sequence[EvalData]) -> str:
    heading, rows = _readable(results)
    return f"{heading}\n{plain_table(rows)}"


def table_files(stem: str, results: Sequence[EvalData]) -> dict[str, str]:
    """The CSV has every term and score in each row. The LaTeX is the table as it is printed."""
    attained = [leading_scores(data) for data in results]
    leading = dict.fromkeys(name for scores in attained for name in scores)
    whole = [
        {"game": data.terms.game.name, "suite": data.suite, "suite_version": data.suite_version}
        | {"suite_changes": " ".join(data.terms.suite_changes), "seed": data.terms.seed, "kind": data.agent}
        | _terms(data)
        | {name: json_number(score) for name, score in (data.scores | data.style_scores).items()}
        | {name: json_number(scores[name].value) if name in scores else None for name in leading}
        | {name: json_number(cost, 3) for name, cost in data.costs.items()}
        for data, scores in zip(results, attained, strict=True)
    ]
    heading, rows = _readable(results)
    texts = (csv_text(whole), f"% {heading}\n{latex_table(rows)}")
    return {stem + ending: text for ending, text in zip(ENDINGS, texts, strict=True)}


def case_of(data: EvalData) -> dict[str, str]:
    """An evaluation's map size and targets, in words."""
    ranges = [f"{name} {format_target(span)}" for name, span in zip(data.ctrl_names, data.ctrl_ranges, strict=True)]
    return {
        "size": f"{data.task.width}x{data.task.height}",
        "targets": "fixed targets" if data.fixed_targets else ", ".join(ranges),
    }


def title_of(results: Sequence[EvalData]) -> str:
    """A table's title: the game, and any suite with the terms that the user changed."""
    first = results[0]
    if first.suite is None:
        return first.terms.game.name
    changes = dict.fromkeys(key.replace("_", " ") for data in results for key in data.terms.suite_changes)
    changed = f" with other {', '.join(changes)}" if changes else ""
    return f"{first.terms.game.name}, {first.suite} suite version {first.suite_version}{changed}"


def _terms(data: EvalData) -> dict[str, Any]:
    budgets = {f"max_{unit}": most for unit, most in data.budgets.items()}
    who = {"agent": data.name, "aids": ", ".join(data.aids) or "none"}
    return case_of(data) | who | {"levels": data.episodes.playable.size} | budgets


def _readable(results: Sequence[EvalData]) -> tuple[str, list[dict[str, Any]]]:
    """A heading, and rows for people to read. Costs are means for one level."""
    rows, shown = [], [scores_among(data, SCORES) for data in results]
    titles = {name: score.title for scores in shown for name, score in scores.items()}
    for data, own in zip(results, shown, strict=True):
        scores = {name: own[name].text if name in own else "n/a" for name in titles}
        style = {name: "n/a" if score is None else score for name, score in data.style_scores.items()}
        rows.append(_terms(data) | scores | style | _costs(data))
    shared = {name: rows[0][name] for name in _TERMS if all(row[name] == rows[0][name] for row in rows)}
    words = [_TERMS[name].format(value) for name, value in shared.items() if value is not None]
    headings = {name: _heading(name, titles) for name in rows[0] if name not in shared}
    return (
        f"{title_of(results)}: {', '.join(words)}",
        [{heading: row[name] for name, heading in headings.items()} for row in rows],
    )


def _heading(name: str, titles: Mapping[str, str]) -> str:
    if name in titles and name not in SCORES:
        return titles[name]
    return _HEADINGS.get(name, name.replace("_", " ").capitalize())


def _costs(data: EvalData) -> dict[str, str]:
    digits = {"measurements": 0, "cpu_ms": 1}
    return {name: "unknown" if data.costs[name] is None else f"{data.costs[name]:,.{digits[name]}f}" for name in digits}
