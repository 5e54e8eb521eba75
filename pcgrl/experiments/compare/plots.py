"""A comparison's figures: the ranking, learning curves, and score against each swept setting."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from pcgrl.eval.attainment import is_share
from pcgrl.eval.tables import one_line
from pcgrl.experiments.compare.baselines import Baseline
from pcgrl.experiments.compare.ranks import heading, mean_and_interval, score_heading
from pcgrl.experiments.compare.results import TrialResult
from pcgrl.experiments.sweep.labels import label_text
from pcgrl.levels.palette import BLUE, GREEN, INK, ORANGE, PURPLE, SKY, VERMILION, WOOD

COLOURS, MARKERS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, WOOD, INK), "os^Dv<>P"
DASHES = {"random": ":", "greedy": "--", "search": "-.", "generate": (0, (5, 1, 1, 1, 1, 1)), "untrained": (0, (8, 3))}
DASHES |= {"blind": (0, (2, 3))}
MAX_POINTS, MAX_PANELS, MAX_TICKS = 100, 12, 12
MAX_BARS = 30


def aligned_curves(trial: TrialResult, across: str, score: str) -> tuple[np.ndarray, np.ndarray]:
    """The seeds' learning curves on shared points: (points,) along the column `across`, and (seeds, points) scores.

    Between two evaluations the score is interpolated. A run that has finished keeps its last.
    """
    curves = [
        (points, run.is_finished)
        for run in trial.runs
        if len(points := np.array([(row[across], row[score]) for row in run.curve if row.get(score, -1) >= 0]))
    ]
    if not curves:
        return np.zeros(0), np.zeros((0, 0))
    start = max(points[0, 0] for points, _ in curves)
    end = min((points[-1, 0] for points, is_finished in curves if not is_finished), default=np.inf)
    places = np.unique(np.concatenate([points[:, 0] for points, _ in curves]))
    places = places[(start <= places) & (places <= end)]
    if len(places) > MAX_POINTS:
        places = np.linspace(places[0], places[-1], MAX_POINTS)
    return places, np.array([np.interp(places, *points.T) for points, _ in curves])


def curves_figure(ranked: Sequence[TrialResult], baselines: Sequence[Baseline], across: str, score: str) -> Figure:
    """Learning curves of a score, or of "measurements". The best trials have colours and bands, and others are grey."""
    figure = Figure((8, 4), layout="constrained")
    axes, most = figure.subplots(), math.inf if score == "measurements" else 1
    for rank, trial in enumerate(ranked):
        places, scores = aligned_curves(trial, across, score)
        if rank >= len(COLOURS):
            label = f"{len(ranked) - rank} more" if rank == len(COLOURS) else None
            axes.plot(places, scores.mean(axis=0) if len(places) else [], c="0.75", lw=0.7, zorder=1, label=label)
        elif len(places):
            mean, low, high = mean_and_interval(scores, most)
            label = _wrapped_label(f"{trial.name} (pruned)" if trial.pruned else trial.name, 34)
            style: dict[str, Any] = {"color": COLOURS[rank], "marker": MARKERS[rank], "zorder": 3 - rank / 10}
            axes.plot(places, mean, ms=4, markevery=math.ceil(len(places) / 12), label=label, **style)
            axes.fill_between(places, low, high, color=COLOURS[rank], alpha=0.18, linewidth=0)
    # With several sets of terms, a line could not say which curves it goes with.
    if len({row.scored[0].key for row in baselines}) == 1:
        for number, (name, scored) in enumerate(baselines):
            if levels := [value for one in scored if (value := one.scores[score]) is not None]:
                agent = scored[0].agent
                shade = ("0.4", "0.7", "0.1")[sum(row.scored[0].agent == agent for row in baselines[:number]) % 3]
                axes.axhline(
                    sum(levels) / len(levels),
                    color=shade,
                    ls=DASHES[agent],
                    linewidth=1,
                    label=_wrapped_label(name, 34),
                )
    axes.set(xlabel="Frames" if across == "frames" else "Seconds of training")
    axes.set_ylim(*((-0.02, 1.02) if most == 1 else (0, None)))
    axes.set_ylabel(f"{heading(score)}, in training's own evaluation")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if across == "frames" else "{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside right center", frameon=False, fontsize=8)
    return figure


def ranking_figure(rows: Sequence[dict[str, Any]]) -> Figure:
    """A bar for each of the best rows of the table, with its interval. Each case of a suite has a panel."""
    score, cases = rows[0]["score"], dict[str | None, list[dict[str, Any]]]()
    for row in rows:
        cases.setdefault(row["case"], [])
        if row[score] is not None:
            cases[row["case"]].append(row)
    heights = [min(MAX_BARS, len(own)) + 1 for own in cases.values()]
    top, digits = 1, 2
    if not is_share(score):
        top, digits = max(1, *(row["high"] or row[score] or 0 for row in rows)), 1
    figure = Figure((7, 0.5 + 0.36 * sum(heights)), layout="constrained")
    panels = figure.subplots(len(cases), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (case, own) in zip(panels, cases.items(), strict=True):
        own = own[:MAX_BARS]
        for place, row in enumerate(own):
            axes.barh(place, row[score], 0.65, color="0.7" if row["kind"] == "baseline" else BLUE)
            if row["low"] is not None:
                axes.plot([row["low"], row["high"]], [place, place], "|-", color=INK, linewidth=1)
            end = max(row[score], row["high"] or 0) + 0.012 * top
            axes.text(end, place, f"{row[score]:.{digits}f}", va="center", fontsize=9)
        axes.set_yticks(range(len(own)), [_wrapped_label(row["trial"], 40) for row in own], fontsize=9)
        axes.set(xlim=(0, 1.08 * top), ylim=(len(own) - 0.4, -0.6), title=_wrapped_label(case or "", 60))
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].set_xlabel(score_heading(rows[0], score))
    return figure


def settings_figure(trials: Sequence[TrialResult], score: str, title: str) -> Figure | None:
    trials = [trial for trial in trials if _scores(trial, score)]
    if not (names := list(dict.fromkeys(name for trial in trials for name in trial.labels))[:MAX_PANELS]):
        return None
    columns = min(3, len(names))
    rows = math.ceil(len(names) / columns)
    figure = Figure((max(5, 3.6 * columns), 3.2 * rows + 0.3), layout="constrained")
    for index, name in enumerate(names):
        axes = figure.add_subplot(rows, columns, index + 1)
        _setting_panel(axes, name, [trial for trial in trials if name in trial.labels], score)
        axes.set(xlabel=_wrapped_label(name, 40), ylabel="" if index % columns else title)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    return figure


def _setting_panel(axes: Axes, name: str, trials: Sequence[TrialResult], score: str) -> None:
    labels: list[Any] = [trial.labels[name] for trial in trials]
    distinct = list(dict.fromkeys(labels))
    texts = [_wrapped_label(label_text(label), 14) for label in distinct]
    if all(type(label) in (int, float) for label in labels):
        places = labels
        _number_axis(axes, distinct, texts)
    else:
        places = [distinct.index(label) for label in labels]
        axes.set_xlim(-0.5, len(distinct) - 0.5)
        every = math.ceil(len(distinct) / MAX_TICKS)
        axes.set_xticks(range(len(distinct))[::every], texts[::every], rotation=30 if len(distinct) > 4 else 0)
    scores = [_scores(trial, score) for trial in trials]
    each = np.array([(place, value) for place, own in zip(places, scores, strict=True) for value in own])
    axes.scatter(each[:, 0], each[:, 1], 16, "0.55", alpha=0.6, linewidths=0, label="a seed")
    axes.scatter(places, [np.mean(own) for own in scores], 260, BLUE, marker="_", label="a trial's mean")


def _number_axis(axes: Axes, values: Sequence[float], texts: Sequence[str]) -> None:
    """Set up a numeric x axis. It is logarithmic if the values span a factor of ten, and has them as ticks."""
    spots = np.sort(values)
    if 0 < 10 * spots[0] <= spots[-1]:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if spots[-1] < 200 * spots[0] else (1,)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
        spots = np.log(spots)
    if (np.diff(spots) > np.ptp(spots) / 5).all():
        axes.set_xticks(values, texts)
    axes.margins(x=0.12)


def _scores(trial: TrialResult, score: str) -> list[float]:
    return [value for one in trial.scored if (value := one.scores[score]) is not None]


def _wrapped_label(text: str, width: int) -> str:
    """Wrap a label. A leading underscore gets a space before it, or Matplotlib's legend would leave it out."""
    lines = textwrap.fill(one_line(text), width, max_lines=4, placeholder="...")
    return f" {lines}" if lines.startswith("_") else lines
