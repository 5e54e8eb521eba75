"""An evaluation in words and numbers: the contents of scores.json and scores.csv, and the printed summary."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pcgrl.eval.costs import NOT_RECORDED, SHARE_TEXT, UNITS, cost_record, cost_text
from pcgrl.eval.data import EvalData
from pcgrl.eval.recipe_agent import GENERATE, MOST_ATTEMPTS
from pcgrl.eval.scores import metric_mean
from pcgrl.eval.shown_scores import leading_scores, missed_targets, shown_scores
from pcgrl.eval.tables import aligned
from pcgrl.levels.terminal import printable
from pcgrl.migrations.digests import digest, game_digest
from pcgrl.migrations.evaluations import EVAL_FORMAT_VERSION
from pcgrl.styles.scores import StyleScores

# The settings that change what a score means, where they replace the game's own.
_OVERRIDES = ("targets", "weights", "max_steps", "change_percentage", "solver_budget", "start_maps", "pinned")
_BUDGET_UNITS = {"steps": "steps", "edits": "changed cells", "measurements": "measurements"}


def summary(data: EvalData) -> dict[str, Any]:
    """The terms, the costs and the mean scores, ready for JSON. None is unknown."""
    terms, task = data.terms, data.task
    maps, trials = data.levels.shape[-4:-2]
    style = {"like": _style_in_words(terms.settings.like, terms.game.examples)} if terms.settings.like else {}
    record: dict[str, Any] = {
        "format_version": EVAL_FORMAT_VERSION,
        "game": terms.game.name,
        "name": data.name,
        "agent": data.agent,
        "aids": data.aids,
        "without": terms.without,
        "run": terms.run,
        "checkpoint": terms.checkpoint,
        "frames": terms.frames,
        "suite": data.suite,
        "suite_version": data.suite_version,
        "suite_changes": terms.suite_changes,
        "representation": terms.settings.representation,
        "observation": terms.settings.observation,
        "swaps": terms.settings.swaps,
        "rules": terms.settings.rules,
        "width": task.width,
        "height": task.height,
        "max_steps": task.max_steps,
        "seed": terms.seed,
        "maps": maps,
        "trials": trials,
        "levels": data.episodes.playable.size,
        "unreadable": terms.unreadable,
        "fixed_targets": data.fixed_targets,
        "drawn_targets": data.drawn_targets,
        "controls": data.ctrl_names,
        "control_ranges": data.ctrl_ranges,
        "bins": [len(axis) for axis in data.ctrl_targets],
        "game_digest": game_digest(terms.game),
        "overrides": {name: value for name in _OVERRIDES if (value := getattr(terms.settings, name))} | style,
        "budgets": data.budgets,
        "costs": {name: json_number(value) for name, value in data.costs.items()},
        "cost_to_target": cost_record(data.level_costs),
        "scores": {name: json_number(value) for name, value in data.scores.items()},
        "attained": {name: json_number(score.value) for name, score in leading_scores(data).items()},
    }
    if data.style_scores:
        record["style"] = {name: json_number(value) for name, value in data.style_scores.items()}
    return record | ({"archive": data.archive.record()} if data.archive else {})


def cell_rows(data: EvalData) -> list[dict[str, Any]]:
    """A row for each cell: its targets, its scores, its metrics' means, and its measurements a level."""
    rows = []
    for cell in np.ndindex(data.cell_scores.shape):
        axes = zip(data.ctrl_names, data.ctrl_targets, cell, strict=False)
        row: dict[str, Any] = {f"target/{name}": targets[index] for name, targets, index in axes}
        row |= {name: json_number(scores[cell]) for name, scores in data.cells.items()}
        if data.attainment.differs_from_on_target:
            levels = data.targets_met[cell]
            row["targets_met"] = json_number(levels.sum() / (levels.size + len(data.terms.unreadable)))
        row |= {f"mean/{name}": json_number(metric_mean(values[cell])) for name, values in data.metrics.items()}
        is_counted = data.costs["measurements"] is not None
        rows.append(
            row | {"measurements": json_number(data.episodes.measurements[cell].mean()) if is_counted else None}
        )
    return rows


def csv_rows(data: EvalData) -> list[dict[str, Any]]:
    """The rows of scores.csv. Each cell's row also names the agent, so that several tables can be joined."""
    whole = {"cpu_ms": json_number(data.costs["cpu_ms"]), "name": data.name, "agent": data.agent}
    return [row | whole | {"aids": " ".join(data.aids)} for row in cell_rows(data)]


def subject(data: EvalData) -> str:
    """Which targets the levels had, in a few words."""
    if data.suite:
        return f"the {data.suite} suite"
    if data.drawn_targets:
        return "their own targets" if data.agent == "levels" else f"drawn {' and '.join(data.ctrl_names)} targets"
    return "the fixed targets" if data.fixed_targets else " by ".join(data.ctrl_names)


def budget_in_words(data: EvalData) -> str:
    """The most that a level could use. Empty if that is unknown."""
    budgets = [f"{most:,} {_BUDGET_UNITS[name]}" for name, most in data.budgets.items() if most is not None]
    return ", ".join(budgets + [f"{MOST_ATTEMPTS} attempts"] * (data.agent == GENERATE))


def headline_costs(data: EvalData) -> dict[str, str]:
    """The cost to target, as text by heading. Empty where on target cannot be had, as at an upper bound."""
    if data.agent == "levels" or data.attainment.differs_from_on_target:
        return {}
    return {
        f"{heading} to {SHARE_TEXT}": str(data.cost_to_target.get(unit, NOT_RECORDED))
        for unit, heading in UNITS.items()
    }


def agent_facts(data: EvalData) -> dict[str, str]:
    """The agent's name, aids, budgets and costs, as text by heading."""
    measurements, cpu_ms = data.costs["measurements"], data.costs["cpu_ms"]
    is_outside = data.agent == "levels"
    kind = "levels from files" if is_outside else data.agent
    facts = {
        "Agent": data.name if data.name == kind else f"{data.name} ({kind})",
        "Aids": "unknown" if is_outside else ", ".join(data.aids) or "none",
        "Budget a level": budget_in_words(data) or "unknown",
        **headline_costs(data),
        "Measurements a level": "unknown" if measurements is None else cost_text(measurements),
        "CPU time a level": "unknown" if cpu_ms is None else f"{cost_text(cpu_ms)} ms",
    } | ({"Style": str(StyleScores(**data.style_scores))} if data.style_scores else {})
    return facts | (data.archive.facts() if data.archive else {})


def summary_text(data: EvalData) -> str:
    """The mean scores and `agent_facts`, for a terminal."""
    lines = headline_costs(data) | {score.title: score.text for score in shown_scores(data).values()}
    lines |= {score.title: f"{score.text} ({score.meaning})" for score in leading_scores(data).values()}
    lines |= missed_targets(data) | agent_facts(data)
    table = aligned([("", f"{title:28}", printable(text)) for title, text in lines.items()])
    count = data.episodes.playable.size
    levels = "1 level" if count == 1 else f"{count:,} levels"
    return f"{data.terms.game.name}, {levels} over {subject(data)}\n{table}"


def notes(data: EvalData) -> list[str]:
    """Warnings that keep a reader from misreading the scores."""
    found = []
    for need in data.attainment.playability_in_words(data.task.problem):
        found.append(
            f"A level is {need}, so one that obeys another target for it is neither playable nor on target. "
            f'"{data.attainment.title}" counts such levels.'
        )
    if unknown := data.level_scores["unknown"].mean():
        found.append(f"The solver ran out of budget on {unknown:.1%} of levels. An unknown metric meets no target.")
    known = ~np.isnan(data.cells["solution_diversity"])
    if known.any() and not known.all():
        found.append(
            f"Diversity among on-target levels is a mean over {known.sum()} of {known.size} cells: "
            "the others have fewer than two such levels."
        )
    return found


def _style_in_words(examples: Sequence[Any], games_own: object) -> str:
    return "the game's examples" if examples == games_own else f"{len(examples)} examples, {digest(examples, 6)}"


def json_number(value: Any, digits: int = 6) -> float | None:
    """The value rounded, or None if it is unknown."""
    return None if value is None or math.isnan(value) else round(float(value), digits)
