"""The figure behind a table's headline: the share of levels on target, against the budget."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from pcgrl.eval.costs import SHARE, TO_TARGET, UNITS, cost_text
from pcgrl.eval.data import EvalData
from pcgrl.eval.scoreboard import cap_of, case_of, title_of

_LINES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))


def cost_curves_figure(results: Sequence[EvalData]) -> Figure:
    """A row of panels for each size and range of targets. An agent's line ends at the most that a level cost it."""
    cases: dict[str, list[EvalData]] = {}
    for data in results:
        cases.setdefault(", ".join(case_of(data).values()), []).append(data)
    figure = Figure((11, 0.4 + 3.2 * len(cases)), layout="constrained")
    panels = figure.subplots(len(cases), len(UNITS), squeeze=False, sharey=True)
    for row, (case, agents) in zip(panels, cases.items(), strict=True):
        for axes, (unit, heading) in zip(row, UNITS.items(), strict=True):
            curves = [_curve(data, unit) for data in agents]
            # A level that starts on target costs nothing, which a logarithmic axis cannot show.
            least = min((budgets[budgets > 0].min() for budgets, _ in curves if budgets.any()), default=1) / 1.2
            for number, (budgets, shares) in enumerate(curves):
                axes.step(np.maximum(least, budgets), shares, where="post", linestyle=_LINES[number % len(_LINES)])
            axes.axhline(SHARE, color="0.6", linewidth=0.6, zorder=0)
            axes.set(xscale="log", xlabel=f"{heading} for a level", ylim=(-0.03, 1.03))
            axes.xaxis.set_major_formatter(FuncFormatter(lambda cost, _: cost_text(cost)))
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.spines[["top", "right"]].set_visible(False)
        row[0].set_ylabel("Share of levels on target")
        row[0].set_title(case, fontsize=10, loc="left")
        labels = [f"{data.name}\n{cap_of(data)}" for data in agents]
        row[-1].legend(
            row[-1].get_lines()[:-1], labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8
        )
    figure.suptitle(title_of(results))
    return figure


def _curve(data: EvalData, unit: str) -> tuple[np.ndarray, np.ndarray]:
    costs = np.sort(data.level_costs[TO_TARGET[unit]], axis=None)
    reached = costs[np.isfinite(costs)]
    shares = np.arange(len(reached) + 1) / len(costs)
    return np.array([0, *reached, data.level_costs[unit].max()]), np.append(shares, shares[-1])
