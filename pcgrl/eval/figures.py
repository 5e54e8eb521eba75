"""Which figures an evaluation gets, by name. They use no pyplot, so they need no display."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure

from pcgrl.envs.settings import split_names
from pcgrl.errors import InputError, unknown_name
from pcgrl.eval.archive import ArchiveChoice
from pcgrl.eval.archive_figures import archive_heatmap, archive_mosaic
from pcgrl.eval.attainment import Attainment
from pcgrl.eval.cost_plots import cost_figure
from pcgrl.eval.data import EvalData
from pcgrl.eval.descriptors import descriptor_names
from pcgrl.eval.expressive_range import expressive_range_figure
from pcgrl.eval.heatmaps import heatmap, reached_heatmap
from pcgrl.eval.mosaic_figures import mosaic_figure
from pcgrl.eval.scores import TITLES
from pcgrl.eval.target_plots import asked_achieved_figure, fixed_metrics_figure
from pcgrl.eval.terms import Terms

MOSAICS = ("best", "random", "worst")
ALL_FIGURES = (
    *("levels", *(f"levels_{which}" for which in MOSAICS)),
    *("asked_achieved", "cost_by_target", "expressive_range", "reached", "targets_met", *TITLES),
    *("archive", "archive_levels"),
)


class FigureChoices(NamedTuple):
    """The figures that the user asked for with --mosaic, --expressive-range and --archive."""

    mosaics: tuple[str, ...] = ()
    """The mosaics to draw beside the usual one."""
    expressive_range: tuple[str, ...] = ()
    """The metric across and the metric upward, or neither for the default pair."""
    archive: ArchiveChoice | None = None

    @classmethod
    def parse(
        cls, mosaic: str | Sequence[str] | None = None, expressive_range: str | Sequence[str] | None = None
    ) -> "FigureChoices":
        mosaics, metrics = _names(mosaic, "--mosaic"), _names(expressive_range, "--expressive-range")
        if unknown := [name for name in mosaics if name not in MOSAICS]:
            raise InputError(f"--mosaic takes best, random or worst, not {unknown[0]!r}.")
        if metrics and not len(metrics) == len(set(metrics)) == 2:
            raise InputError(f"--expressive-range takes two different metrics, not {' '.join(metrics)}.")
        return cls(tuple(name for name in MOSAICS if name in mosaics), tuple(metrics))


USUAL_FIGURES = FigureChoices()


def _names(value: object, flag: str) -> list[str]:
    names = [] if value is None else split_names(value)
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{flag} takes a list of names, not {value!r:.60}.")
    return names


def planned_figures(terms: Terms, choices: FigureChoices) -> dict[str, Callable[[EvalData], Figure]]:
    """The figures that an evaluation on these terms gets, each with the function that draws it."""
    for name in choices.expressive_range:
        if name not in (known := descriptor_names(terms.game)):
            raise unknown_name(f"{terms.game.name} metric", name, known)
    usual = "best" if terms.ctrl_targets else "first"
    figures: dict[str, Callable[[EvalData], Figure]] = {"levels": partial(mosaic_figure, which=usual)}
    figures |= {f"levels_{which}": partial(mosaic_figure, which=which) for which in choices.mosaics if which != usual}
    targets_vary = terms.ctrl_names and not terms.fixed_targets
    figures["asked_achieved"] = asked_achieved_figure if targets_vary else fixed_metrics_figure
    if targets_vary and terms.agent != "levels":
        figures["cost_by_target"] = cost_figure
    figures["expressive_range"] = partial(expressive_range_figure, names=choices.expressive_range)
    if choices.archive and choices.archive.axes(terms):
        figures |= {"archive": archive_heatmap, "archive_levels": archive_mosaic}
    if not terms.ctrl_targets:
        return figures
    attainment = Attainment.of(terms)
    if attainment.maximised:
        figures["reached"] = reached_heatmap
    scores = ["targets_met", *TITLES] if attainment.differs_from_on_target else TITLES
    return figures | {name: partial(heatmap, name=name) for name in scores}
