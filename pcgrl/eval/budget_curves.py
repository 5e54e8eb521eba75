"""Evaluating at several budgets at once, and the figure of score against budget."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter, StrMethodFormatter

from pcgrl.errors import InputError
from pcgrl.eval.data import EvalData
from pcgrl.eval.scoreboard import case_of, title_of
from pcgrl.eval.shown_scores import scores_among

MAX_BUDGETS = 32
MOST_LABELLED_BUDGETS = 7
DRAWN_SCORES = ("on_target", "exact")
_AXIS_LABELS = {
    "max_steps": "Steps allowed for a level",
    "change_percentage": "Share of the map allowed to change",
    "max_measurements": "Measurements allowed for a level",
}


class Budgets(NamedTuple):
    """The budgets that a user asked for."""

    each: list[dict[str, Any]]
    """The budget keywords of each evaluation."""
    varied: str | None
    """The keyword that was given as a list."""

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Budgets":
        """`given` has a number, a list of numbers, or None for each budget keyword."""
        lists = [keyword for keyword, value in given.items() if isinstance(value, list | tuple | range | np.ndarray)]
        flags = [f"--{keyword.replace('_', '-')}" for keyword in lists]
        if not lists:
            return cls([dict(given)], None)
        if len(lists) > 1:
            raise InputError(f"Only one budget can have several values, not both {flags[0]} and {flags[1]}.")
        values = given[lists[0]]
        if not 1 <= len(values) <= MAX_BUDGETS or not all(
            isinstance(value, int | float | np.number) for value in values
        ):
            raise InputError(f"{flags[0]} takes from 1 to {MAX_BUDGETS} numbers, not {values!r:.60}.")
        plain = [value.item() if isinstance(value, np.number) else value for value in values]
        return cls([{**given, lists[0]: value} for value in sorted(set(plain))], lists[0])


def budget_figure(results: Sequence[EvalData], varied: str) -> Figure:
    """A row of panels for each size and range of targets, with a line for each agent."""
    cases: dict[str, dict[tuple[str, str], list[EvalData]]] = {}
    for data in results:
        cases.setdefault(", ".join(case_of(data).values()), {}).setdefault((data.agent, data.name), []).append(data)
    figure = Figure((9, 1 + 3 * len(cases)), layout="constrained")
    panels = figure.subplots(len(cases), len(DRAWN_SCORES), squeeze=False)
    for row, (case, lines) in zip(panels, cases.items(), strict=True):
        drawn_scores = scores_among(next(iter(lines.values()))[0], DRAWN_SCORES)
        for axes, (name, score) in zip(row, drawn_scores.items(), strict=False):
            for line, marker in zip(lines.values(), "os^Dv", strict=False):
                budgets, label = [_budget(data, varied) for data in line], _label(line[0])
                values = [scores_among(data, DRAWN_SCORES)[name].value for data in line]
                axes.plot(budgets, values, marker=marker, fillstyle="none", label=label)
            _mark_budgets(axes, budgets, varied)
            axes.set(title=case, xlabel=_AXIS_LABELS[varied], ylabel=score.title)
            axes.set_ylim((-0.03, 1.03) if score.is_share else (0, 1.03 * max(1, axes.get_ylim()[1])))
            axes.title.set_fontsize(10)
            axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(title_of(results))
    # Given outright, since Matplotlib would leave out a label that starts with an underscore.
    drawn = panels[0, 0].get_lines()
    figure.legend(drawn, [line.get_label() for line in drawn], loc="outside lower center", ncols=2, frameon=False)
    return figure


def _budget(data: EvalData, varied: str) -> Any:
    return data.terms.max_measurements if varied == "max_measurements" else getattr(data.terms.settings, varied)


def _label(data: EvalData) -> str:
    return f"{data.name} ({', '.join(data.aids) or 'no aids'})"


def _mark_budgets(axes: Axes, budgets: Sequence[float], varied: str) -> None:
    is_share = varied == "change_percentage"
    if not is_share:
        axes.set_xscale("log")
    axes.set_xticks(budgets[:: math.ceil(len(budgets) / MOST_LABELLED_BUDGETS)])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(PercentFormatter(1) if is_share else StrMethodFormatter("{x:,.0f}"))
