"""Several evaluations as one table: the agents of a suite, or one agent at several budgets."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pcgrl.eval.costs import SHARE_TEXT, TO_TARGET, cost_text, share_within
from pcgrl.eval.data import EvalData
from pcgrl.eval.shown_scores import leading_scores, scores_among
from pcgrl.eval.summaries import budget_in_words, headline_costs, json_number
from pcgrl.eval.tables import csv_text, latex_table, plain_table
from pcgrl.metrics.targets import format_target

SCORES = ("on_target", "exact", "playable", "diversity", "solution_diversity", "metric_coverage")
ENDINGS = ("_table.csv", "_table.tex")
CURVE_COLUMNS = 8
_COSTS_TITLE = (
    f"Budget for a level within which {SHARE_TEXT} of levels are on target (95% interval), and the mean spent"
)
_CURVE_TITLE = "Share of levels on target within so many measurements"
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
    "max_edits": "Max changes",
    "solution_diversity": "Solutions",
    "metric_coverage": "Coverage",
}


def table_text(results: Sequence[EvalData]) -> str:
    heading, tables = _readable(results)
    return heading + "".join(f"\n\n{title}\n{plain_table(rows)}" for title, rows in tables.items())


def table_files(stem: str, results: Sequence[EvalData]) -> dict[str, str]:
    """The CSV has every term and score in each row. The LaTeX has the tables as they are printed."""
    attained = [leading_scores(data) for data in results]
    leading = dict.fromkeys(name for scores in attained for name in scores)
    whole = [
        {"game": data.terms.game.name, "suite": data.suite, "suite_version": data.suite_version}
        | {"suite_changes": " ".join(data.terms.suite_changes), "seed": data.terms.seed, "kind": data.agent}
        | _terms(data)
        | {name: json_number(score) for name, score in (data.scores | data.style_scores).items()}
        | {name: json_number(scores[name].value) if name in scores else None for name in leading}
        | {name: json_number(cost, 3) for name, cost in data.costs.items()}
        | _cost_columns(data)
        for data, scores in zip(results, attained, strict=True)
    ]
    heading, tables = _readable(results)
    latex = "".join(f"\n% {title}\n{latex_table(rows)}" for title, rows in tables.items())
    texts = (csv_text(whole), f"% {heading}\n{latex}")
    return {stem + ending: text for ending, text in zip(ENDINGS, texts, strict=True)}


def case_of(data: EvalData) -> dict[str, str]:
    """An evaluation's map size and targets, in words."""
    ranges = [f"{name} {format_target(span)}" for name, span in zip(data.ctrl_names, data.ctrl_ranges, strict=True)]
    return {
        "size": f"{data.task.width}x{data.task.height}",
        "targets": "fixed targets" if data.fixed_targets else ", ".join(ranges),
    }


def cap_of(data: EvalData) -> str:
    return f"at most {budget_in_words(data)}"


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


def _readable(results: Sequence[EvalData]) -> tuple[str, dict[str, list[dict[str, Any]]]]:
    """A heading, and by their titles the tables for people to read: costs, the curve behind them, and scores."""
    terms = [_terms(data) for data in results]
    shared = {name: terms[0][name] for name in _TERMS if all(row[name] == terms[0][name] for row in terms)}
    words = [_TERMS[name].format(value) for name, value in shared.items() if value is not None]
    own = [{_heading(name, {}): value for name, value in row.items() if name not in shared} for row in terms]
    # Only the first table has the budgets, unless they are what tells an agent's rows apart.
    names: list[dict[str, Any]]
    names = [{name: row[name] for name in ("Size", "Targets", "Agent") if name in row} for row in own]
    if any(names.count(name) > 1 for name in names):
        names = [{name: value for name, value in row.items() if name != "Aids"} for row in own]
    aids = [{"Aids": row.pop("Aids")} for row in own]
    scores = {"Scores at the end": _joined(names, aids, _scores(results))}
    if all(map(headline_costs, results)):
        costs = _joined(own, map(headline_costs, results), map(_costs, results))
        tables = {_COSTS_TITLE: costs, _CURVE_TITLE: _joined(names, _curves(results))} | scores
    else:
        tables = scores | {"Mean cost of a level": _joined(own, map(_costs, results))}
    return f"{title_of(results)}: {', '.join(words)}", tables


def _joined(*parts: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{name: value for part in row for name, value in part.items()} for row in zip(*parts, strict=True)]


def _scores(results: Sequence[EvalData]) -> list[dict[str, Any]]:
    rows, shown = [], [scores_among(data, SCORES) for data in results]
    titles = {name: score.title for scores in shown for name, score in scores.items()}
    for data, own in zip(results, shown, strict=True):
        row: dict[str, Any] = {name: own[name].text if name in own else "n/a" for name in titles}
        row |= {name: "n/a" if score is None else score for name, score in data.style_scores.items()}
        rows.append({_heading(name, titles): value for name, value in row.items()})
    return rows


def _curves(results: Sequence[EvalData]) -> list[dict[str, Any]]:
    """At round budgets, up to the most that any level took."""
    most = max(data.episodes.measurements.max() for data in results)
    budgets = [digit * 10**power for power in range(10) for digit in (1, 3)]
    budgets = budgets[: sum(budget < most for budget in budgets) + 1][-CURVE_COLUMNS:]
    costs = [data.level_costs[TO_TARGET["measurements"]] for data in results]
    return [{f"{budget:,}": share_within(each, budget) for budget in budgets} for each in costs]


def _cost_columns(data: EvalData) -> dict[str, float | None]:
    """An empty cell is beyond the cap."""
    return {
        TO_TARGET[unit] + ending: round(value, 3) if math.isfinite(value) else None
        for unit, cost in data.cost_to_target.items()
        for ending, value in zip(("", "_low", "_high"), cost, strict=True)
    }


def _heading(name: str, titles: Mapping[str, str]) -> str:
    if name in titles and name not in SCORES:
        return titles[name]
    return _HEADINGS.get(name, name.replace("_", " ").capitalize())


def _costs(data: EvalData) -> dict[str, str]:
    means = {"Mean measurements": data.costs["measurements"], "Mean CPU ms": data.costs["cpu_ms"]}
    return {name: "unknown" if mean is None else cost_text(mean) for name, mean in means.items()}
