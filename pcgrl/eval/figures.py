"""The figures of an evaluation, by name. They use no pyplot, so they need no display."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from pcgrl.eval.data import EvalData
from pcgrl.eval.expressive_range import expressive_range_figure
from pcgrl.eval.figure_choices import MOSAICS, FigureChoices
from pcgrl.eval.heatmaps import heatmap
from pcgrl.eval.mosaic_figures import mosaic_figure
from pcgrl.eval.scores import TITLES
from pcgrl.eval.target_plots import asked_achieved_figure, fixed_metrics_figure
from pcgrl.eval.terms import Terms

ALL_FIGURES = ("levels", *(f"levels_{which}" for which in MOSAICS), "asked_achieved", "expressive_range", *TITLES)


def planned_figures(terms: Terms, choices: FigureChoices) -> dict[str, Callable[[EvalData], Figure]]:
    """The figures that an evaluation on these terms gets, each with the function that draws it."""
    choices.check(terms.game)
    usual = "best" if terms.ctrl_targets else "first"
    figures: dict[str, Callable[[EvalData], Figure]] = {"levels": partial(mosaic_figure, which=usual)}
    figures |= {f"levels_{which}": partial(mosaic_figure, which=which) for which in choices.mosaics if which != usual}
    targets_vary = terms.ctrl_names and (terms.ctrl_targets or terms.drawn_targets)
    figures["asked_achieved"] = asked_achieved_figure if targets_vary else fixed_metrics_figure
    if len(terms.game.metrics) > 1:
        figures["expressive_range"] = partial(expressive_range_figure, names=choices.expressive_range)
    return figures | {name: partial(heatmap, name=name) for name in TITLES if terms.ctrl_targets}
