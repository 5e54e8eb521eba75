"""Levels as a quality-diversity archive: a grid over two metrics, with the best level of each cell.

The grid is that of Mouret and Clune's MAP-Elites (2015), and the QD score is from Pugh, Soros and Stanley (2016).
"""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from pcgrl.envs.episodes import Episodes
from pcgrl.envs.settings import split_names
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.eval.terms import Terms
from pcgrl.metrics.targets import BOUNDLESS, UNKNOWN_VALUE, Target, parse_target
from pcgrl.search.array_measurement import measure_grids
from pcgrl.search.problem import Problem, refuse_simulator

USUAL_BINS, MOST_BINS = 10, 32
EMPTY = -1


class Axis(NamedTuple):
    """The whole numbers from `low` to `high`, in `bins` runs of about equal length."""

    name: str
    low: int
    high: int
    bins: int

    def bins_of(self, values: np.ndarray) -> np.ndarray:
        """A value beyond an end falls in the bin at that end, as in pyribs."""
        return (np.clip(values, self.low, self.high) - self.low) * self.bins // (self.high - self.low + 1)

    @property
    def ranges(self) -> list[Target]:
        starts = [self.low - (-at * (self.high - self.low + 1) // self.bins) for at in range(self.bins + 1)]
        return [(starts[at], starts[at + 1] - 1) for at in range(self.bins)]


class ArchiveChoice(NamedTuple):
    """What --archive, --archive-bins and --quality ask for."""

    ranges: dict[str, Target | None]
    """The metric across and the metric upward. None stands for its usual range."""
    bins: tuple[int, ...]
    quality: str | None

    @classmethod
    def parse(cls, archive: Any, bins: Any = None, quality: Any = None) -> "ArchiveChoice | None":
        if archive is None:
            if bins is not None or quality is not None:
                raise InputError("--archive-bins and --quality are for an archive, so name its metrics with --archive.")
            return None
        words = split_names(archive)
        if isinstance(archive, Mapping):
            pairs = list(archive.items())
        elif isinstance(words, list) and all(isinstance(word, str) for word in words):
            pairs = [(word.partition("=")[0], word.partition("=")[2] or None) for word in words]
        else:
            pairs = []
        if not len(pairs) == len(dict(pairs)) == 2:
            raise InputError(
                f"--archive takes two different metrics, each with or without a range, not {archive!r:.60}."
            )
        counts = list(bins) if isinstance(bins, list | tuple) else [USUAL_BINS if bins is None else bins]
        if len(counts) not in (1, 2) or not all(
            isinstance(one, Integral) and 1 <= int(one) <= MOST_BINS for one in counts
        ):
            raise InputError(f"--archive-bins takes one or two whole numbers from 1 to {MOST_BINS}, not {bins!r:.40}.")
        ranges = {name: None if span is None else parse_target(span) for name, span in pairs}
        return cls(ranges, (int(counts[0]), int(counts[-1])), quality)

    @property
    def names(self) -> list[str]:
        """The metrics that it needs."""
        return [*self.ranges, *filter(None, [self.quality])]

    def axes(self, terms: Terms) -> list[Axis]:
        """Raises InputError if it does not fit the game. No range follows the levels, so archives compare."""
        task, names = terms.task(), self.names
        for name in names:
            terms.game.check_metric_name(name)
        if set(names) - set(task.names):
            refuse_simulator(terms.game)
        problem, axes = Problem(terms.game.measuring(names), task.width, task.height), []
        for (name, given), bins in zip(self.ranges.items(), self.bins, strict=True):
            usual = problem.control_ranges[problem.game.metric_index(name)]
            low, high = problem.check_targets({name: given})[name] if given else usual
            if high >= BOUNDLESS:
                raise InputError(f"{name} has no upper bound, so give it a range, as in --archive {name}=0..50.")
            axes.append(Axis(name, low, high, min(bins, high - low + 1)))
        return axes


class Archive(NamedTuple):
    """Arrays have a place for each cell, indexed [across, upward]."""

    axes: list[Axis]
    quality_metric: str | None
    elites: np.ndarray
    """The flat index in `EvalData.levels` of the cell's best level, or EMPTY."""
    qualities: np.ndarray
    """NaN where it is empty."""
    playable: np.ndarray

    @property
    def coverage(self) -> float:
        """The share of the cells that hold a level."""
        return float(np.mean(self.elites != EMPTY))

    @property
    def playable_coverage(self) -> float:
        return float(self.playable.mean())

    @property
    def qd_score(self) -> float:
        """The sum of the cells' qualities."""
        return float(np.nansum(self.qualities))

    def record(self) -> dict[str, Any]:
        """For scores.json."""
        scores = {name: round(getattr(self, name), 6) for name in ("coverage", "playable_coverage", "qd_score")}
        return {"axes": [axis._asdict() for axis in self.axes], "quality": self.quality_metric} | scores

    def facts(self) -> dict[str, str]:
        """As text by heading."""
        return {
            "Archive": " by ".join(f"{axis.name} {axis.low}..{axis.high}" for axis in self.axes),
            "Archive's coverage": f"{self.coverage:.3f} of {self.elites.size} cells",
            "Playable coverage": f"{self.playable_coverage:.3f}",
            "QD score": f"{self.qd_score:,.2f}",
        }


def fill_archive(choice: ArchiveChoice, terms: Terms, episodes: Episodes, sizes: np.ndarray) -> Archive:
    """A level's quality is 1 / (1 + loss), or else its value of a metric. Ties go to the first playable level.

    That loss leaves out the archive's own two metrics, and is 1 higher if the level is not playable. An unplayable
    level has 0 of a metric.
    """
    task, axes = terms.task(), choice.axes(terms)
    levels = Episodes(*(array.reshape(-1, *array.shape[episodes.playable.ndim :]) for array in episodes))
    names = choice.names
    values = _values(names, terms, task, levels, sizes.reshape(-1, 2))
    if choice.quality:
        qualities = np.maximum(0, values[choice.quality]) * levels.playable.astype(float)
    else:
        gaps = task.gap_rule(int(sizes.prod(-1).min())).distances(levels.values, levels.targets)
        qualities = 1 / (1 + gaps @ (task.weights * ~np.isin(task.names, names)) + ~levels.playable)
    order = np.lexsort((~levels.playable, -qualities))
    order = order[np.all([values[axis.name][order] != UNKNOWN_VALUE for axis in axes], axis=0)]
    shape = (axes[0].bins, axes[1].bins)
    cells = np.ravel_multi_index([axis.bins_of(values[axis.name][order]) for axis in axes], shape)
    filled, firsts = np.unique(cells, return_index=True)
    elites = np.full(shape, EMPTY)
    elites.flat[filled] = order[firsts]
    is_filled = elites != EMPTY
    best = np.where(is_filled, qualities[elites], np.nan)
    return Archive(axes, choice.quality, elites, best, is_filled & levels.playable[elites])


def _values(
    names: Sequence[str], terms: Terms, task: Task, levels: Episodes, sizes: np.ndarray
) -> dict[str, np.ndarray]:
    """Those that were not stored are measured, each level at its own size."""
    values = {name: levels.values[:, task.names.index(name)] for name in names if name in task.names}
    if missing := [name for name in dict.fromkeys(names) if name not in values]:
        values |= {name: np.zeros(len(sizes), np.int64) for name in missing}
        for width, height in np.unique(sizes, axis=0):
            same = (sizes == (width, height)).all(axis=1)
            found = measure_grids(terms.game, levels.grids[same, :height, :width], missing, task.settings.rules)
            for name in missing:
                values[name][same] = found[name]
    return values
