"""EvalData: every level of an evaluation, the scores that follow from them, and its file."""

import io
import json
import pickle
import zipfile
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from pcgrl.envs.episodes import NOT_COUNTED, Episodes
from pcgrl.errors import InputError
from pcgrl.eval.archive import Archive
from pcgrl.eval.attainment import Attainment
from pcgrl.eval.costs import TO_TARGET, CostToTarget, cost_to_target
from pcgrl.eval.diversity import ON_TARGET_DIVERSITY, known_mean, on_target_diversity
from pcgrl.eval.mosaics import COLUMNS, level_pictures
from pcgrl.eval.scores import are_accepted, diversity, score_episodes, value_in_words
from pcgrl.eval.terms import AgentKind, Terms, aids_of
from pcgrl.files import MEGABYTE, PathLike, as_path, read_bytes, write_atomically
from pcgrl.levels.level import rows_from_grid
from pcgrl.levels.palette import INK, VERMILION
from pcgrl.levels.pictures import captioned, is_strip, mosaic
from pcgrl.metrics.targets import GapRule
from pcgrl.migrations.evaluations import EVAL_FORMAT_VERSION, migrate_episodes, migrate_terms
from pcgrl.styles.style import style_of
from pcgrl.validation import check_format_version

MAX_UNPACKED_BYTES = 2048 * MEGABYTE
MAX_BINS = 32
# Where there is no grid of targets, a mosaic has this many levels.
SHOWN_LEVELS = 10
# The shares in which a file that could not be read counts as one failed level.
_VERDICTS = ("on_target", "exact", "playable")
# The names of `level_costs` that a file holds beside its episodes, each after "level_".
_STORED_COSTS = ("cpu_ms", *TO_TARGET.values())

LevelIndex = tuple[int, ...]
"""A level's place in an EvalData: (*cell, map, trial)."""


class EvalData:
    """The levels of one evaluation, with their scores.

    A cell is one point of the grid of targets. Cell arrays have one axis for each control, in the order of
    `ctrl_names`, or shape (1,) where there is no grid. Scores are means over a cell's levels, from 0 to 1, or NaN where
    they have no meaning.
    """

    # Stored pickles name the class by its public home, so that they outlive this file's.
    __module__ = "pcgrl"

    def __init__(
        self,
        terms: Terms,
        episodes: Episodes,
        repeats: np.ndarray,
        cpu_ms: float | None = None,
        sizes: np.ndarray | None = None,
        stored_diversity: dict[str, np.ndarray] | None = None,
        level_costs: dict[str, np.ndarray] | None = None,
    ) -> None:
        """`episodes` has the axes (*cells, maps, trials); `repeats` holds grids that share their start likewise."""
        self.terms, self.episodes, self.repeats = terms, episodes, repeats
        self.task = task = terms.task()
        self.name: str = terms.shown_name
        self.agent: AgentKind = terms.agent
        self.aids: list[str] = [aid for aid in aids_of(terms.agent, task) if aid not in terms.without]
        self.suite: str | None = terms.suite
        self.suite_version: int | None = terms.suite_version

        self.ctrl_names: list[str] = terms.ctrl_names
        self.ctrl_targets: list[list[int]] = terms.ctrl_targets
        self.drawn_targets: bool = terms.drawn_targets
        self.fixed_targets: bool = terms.fixed_targets
        spans = task.control_ranges if terms.drawn_targets else task.fixed_targets
        self.ctrl_ranges: list[tuple[int, int]] = [(axis[0], axis[-1]) for axis in terms.ctrl_targets] or [
            spans[terms.game.metric_index(name)] for name in terms.ctrl_names
        ]
        self.levels: np.ndarray = episodes.grids
        """Tile ids, (*cells, maps, trials, height, width). `rows` spells one out."""
        whole = np.broadcast_to((task.width, task.height), (*episodes.playable.shape, 2))
        self.sizes: np.ndarray = whole if sizes is None else sizes
        """(*cells, maps, trials, 2): width and height. A smaller level from a file lies at its array's top left."""
        self.metrics: dict[str, np.ndarray] = dict(zip(task.names, np.moveaxis(episodes.values, -1, 0), strict=True))
        """By name, (*cells, maps, trials). An unknown value is -1."""
        is_control, rule = np.isin(task.names, self.ctrl_names), task.gap_rule(int(self.sizes.prod(-1).min()))
        self.accepted: np.ndarray = are_accepted(episodes, task.weights, is_control, rule)
        """(*cells, maps, trials, metrics): whether each value counts as on target."""

        self.level_scores: dict[str, np.ndarray] = self._level_scores(is_control, rule)
        cells = self._plain_cells = self._cell_scores()
        self._stored_diversity = stored_diversity
        self.cell_scores, self.cell_ctrl_scores = cells["progress"], cells["ctrl_progress"]
        self.cell_static_scores, self.div_scores = cells["fixed_progress"], cells["diversity"]

        counters = {"steps": episodes.steps, "edits": episodes.edits, "measurements": episodes.measurements}
        self.costs: dict[str, float | None] = {
            name: None if (counts == NOT_COUNTED).any() else float(counts.mean()) for name, counts in counters.items()
        } | {"cpu_ms": cpu_ms}
        """The mean for one level of steps, edits (changed cells), measurements and cpu_ms. None is unknown."""
        is_counted = self.costs["measurements"] is not None
        self.level_costs: dict[str, np.ndarray] = {"measurements": episodes.measurements} if is_counted else {}
        """Each level's `measurements` and `cpu_ms`, and `measurements_to_target` and `cpu_ms_to_target`, which are
        infinite if it never was on target. Those that were not recorded are left out."""
        self.level_costs |= level_costs or {}
        self.cost_to_target: dict[str, CostToTarget] = {
            unit: cost_to_target(self.level_costs[name]) for unit, name in TO_TARGET.items() if name in self.level_costs
        }
        """The `measurements` and `cpu_ms` within which .95 of the levels were on target. Empty if not recorded."""
        steps = {"search": terms.tries, "generate": None, "levels": None}.get(terms.agent, task.max_steps)
        self.budgets: dict[str, int | None] = {
            "steps": steps,
            "edits": task.max_edits,
            "measurements": terms.max_measurements,
        }
        """The most that one level could use. None where no limit is recorded."""
        self.archive: Archive | None = None
        """The levels as an archive, if `evaluate` was asked for one. It is not stored, since it follows from them."""

    @cached_property
    def cells(self) -> dict[str, np.ndarray]:
        """Each score's array of cells. This solves the on-target levels, unless their diversity was stored."""
        if self._stored_diversity:
            return self._plain_cells | self._stored_diversity
        shape, episodes = self.cell_scores.shape, self.episodes
        arrays = self.levels, episodes.values, episodes.targets, self.level_scores["on_target"], self.sizes
        by_cell = (array.reshape(self.cell_scores.size, -1, *array.shape[len(shape) + 2 :]) for array in arrays)
        found = on_target_diversity(self.task, *by_cell)
        return self._plain_cells | {name: scores.reshape(shape) for name, scores in found.items()}

    @cached_property
    def scores(self) -> dict[str, float]:
        """Each score's mean over the cells in which it is known."""
        return {name: known_mean(cells) for name, cells in self.cells.items()}

    @cached_property
    def attainment(self) -> Attainment:
        return Attainment.of(self.terms)

    @cached_property
    def targets_met(self) -> np.ndarray:
        """(*cells, maps, trials): on target, but for a maximised metric, and for playability where it is ruled out."""
        return self.attainment.targets_met(self.episodes, self.task.names, self.accepted)

    @cached_property
    def style_scores(self) -> dict[str, float | None]:
        """The style scores `foreign`, `distance` and `novelty` over all levels. Empty without examples."""
        style = style_of(self.task.game, self.terms.like) if self.terms.like else self.task.style
        grids = [self.grid(*index) for index in np.ndindex(self.episodes.playable.shape)] if style else []
        return style.scores(grids)._asdict() if style else {}

    @cached_property
    def levels_image(self) -> Image.Image:
        """A picture of each cell's best level, or of the first ten levels where there is no grid."""
        is_grid = bool(self.ctrl_targets)
        chosen = self.choose_levels("best" if is_grid else "first")
        columns, pixels = (len(self.ctrl_targets[-1]), 205) if is_grid else (COLUMNS, 350)
        pictures, columns = level_pictures(self.task, [self.grid(*index) for index in chosen], columns, pixels)
        # Long levels are stacked, so their place does not show their targets.
        form = "{0} {1}" if self.fixed_targets else "{0} {1} (asked {2})"
        if is_grid and not is_strip(self.levels.shape[-2:]):
            form = "{1}"
        for number, index in enumerate(chosen):
            level = self.episodes.take(index)
            text = ", ".join(form.format(*reading) for reading in self.readings(index))
            if not level.playable and "unknown" not in text:
                text += " (unknown)" if level.unknown else " (unplayable)"
            pictures[number] = captioned(pictures[number], text, INK if level.playable else VERMILION)
        return mosaic(pictures, columns)

    def choose_levels(self, which: str) -> list[LevelIndex]:
        """The first, best, worst or random level of each cell of a grid, in reading order; without a grid, ten such.

        A level is better if its targets are met, then if it is playable, then by its loss. Of two controls, the first
        rises upward. The random choice follows from the evaluation's seed.
        """
        *cells, maps, trials = self.episodes.playable.shape
        random, chosen = np.random.default_rng(self.terms.seed), []
        count = 1 if self.ctrl_targets else SHOWN_LEVELS
        for cell in sorted(np.ndindex(*cells), key=lambda cell: -cell[0] if len(cells) == 2 else 0):
            if which == "first":
                order = np.arange(maps) * trials
            elif which == "random":
                order = random.permutation(maps * trials)
            else:
                scores = {name: values[cell].ravel() for name, values in self.level_scores.items()}
                badness = np.array([scores["loss"], -scores["playable"], ~self.targets_met[cell].ravel()])
                order = np.lexsort(badness if which == "best" else -badness)
            chosen += [(*cell, *divmod(int(level), trials)) for level in order[:count]]
        return chosen

    def readings(self, index: LevelIndex) -> list[tuple[str, str, str]]:
        """For each control, or else the game's headline metric: its name, the level's value, and its target."""
        task, found = self.task, []
        for name in self.ctrl_names or [task.game.headline]:
            target = self.episodes.targets[index][task.names.index(name)]
            found.append(
                (name, value_in_words(self.metrics[name][index]), task.problem.describe_target(name, tuple(target)))
            )
        return found

    def grid(self, *index: int) -> np.ndarray:
        """The tile ids of the level at (*cell, map, trial), at its own size."""
        width, height = self.sizes[index]
        return self.levels[index][:height, :width]

    def rows(self, *index: int) -> list[str]:
        """The level at (*cell, map, trial), as rows of text."""
        return rows_from_grid(self.grid(*index), self.task.game.characters)

    def _level_scores(self, is_control: np.ndarray, rule: GapRule) -> dict[str, np.ndarray]:
        scores = score_episodes(self.episodes, self.task.weights, is_control, rule)
        if self.agent == "levels":
            for name in ("progress", "ctrl_progress", "fixed_progress", "steps", "edits"):
                scores[name] = np.full_like(scores[name], np.nan)
        return scores

    def _cell_scores(self) -> dict[str, np.ndarray]:
        cells = {name: scores.mean((-2, -1)) for name, scores in self.level_scores.items()}
        if self.agent != "levels":
            starts = {"diversity": self.levels.swapaxes(-4, -3), "shared_start_diversity": self.repeats}
            return cells | {name: _mean_diversity(grids) for name, grids in starts.items()}
        count = self.episodes.playable.size
        cells |= {name: cells[name] * (count / (count + len(self.terms.unreadable))) for name in _VERDICTS}
        within_sizes = _diversity_within_sizes(self.levels[0, :, 0], self.sizes[0, :, 0])
        return cells | {"diversity": np.array([within_sizes]), "shared_start_diversity": np.array([np.nan])}

    def save(self, path: PathLike) -> None:
        write_atomically(as_path(path, "path"), self.to_bytes())

    def to_bytes(self) -> bytes:
        return pickle.dumps(self, protocol=4)

    @classmethod
    def load(cls, path: PathLike) -> "EvalData":
        """Read a file. Unlike pickle.load, this never imports or calls anything that the file names."""
        path = as_path(path, "path")
        data = read_bytes(path, MAX_UNPACKED_BYTES)
        try:
            stored = _Unpickler(io.BytesIO(data)).load()
            if type(stored) is not _Stored:
                raise ValueError("it holds something else")
            check_format_version(stored.state["format_version"], EVAL_FORMAT_VERSION, path)
        except InputError:
            raise
        except Exception as error:  # A broken pickle can raise anything.
            raise InputError(f"{path} is damaged or is not EvalData: {error}.") from None
        try:
            return cls(*_unpack(stored.state))
        except Exception as error:  # So can NumPy's reader of array headers.
            raise InputError(f"{path} is damaged: {str(error).rstrip('.')}.") from None

    def __getstate__(self) -> dict[str, Any]:
        """The state as plain bytes, so that the pickle names no class but this one."""
        terms = np.frombuffer(self.terms.model_dump_json().encode(), np.uint8)
        stored = {"terms": terms, "repeats": self.repeats, "sizes": self.sizes, **self.episodes._asdict()}
        stored |= {name: self.cells[name] for name in ON_TARGET_DIVERSITY}
        stored |= {f"level_{name}": self.level_costs[name] for name in _STORED_COSTS if name in self.level_costs}
        if self.costs["cpu_ms"] is not None:
            stored["cpu_ms"] = np.array(self.costs["cpu_ms"])
        arrays = io.BytesIO()
        np.savez_compressed(arrays, **stored)
        return {"format_version": EVAL_FORMAT_VERSION, "arrays": arrays.getvalue()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format_version(state["format_version"], EVAL_FORMAT_VERSION, "This EvalData")
        EvalData.__init__(self, *_unpack(state))


def _mean_diversity(grids: np.ndarray) -> np.ndarray:
    """Each cell's diversity, as a mean over its groups. `grids` is (*cells, groups, levels, height, width)."""
    groups = grids.reshape(-1, *grids.shape[-3:])
    return np.array([diversity(group) for group in groups]).reshape(grids.shape[:-3]).mean(-1)


def _diversity_within_sizes(grids: np.ndarray, sizes: np.ndarray) -> float:
    """Diversity over all pairs of levels that have the same size. NaN if there is no such pair."""
    groups = [grids[(sizes == (width, height)).all(-1), :height, :width] for width, height in np.unique(sizes, axis=0)]
    groups = [group for group in groups if len(group) > 1]
    pairs = [len(group) * (len(group) - 1) for group in groups]
    return float(np.average([diversity(group) for group in groups], weights=pairs)) if groups else np.nan


def _unpack(
    state: dict[str, Any],
) -> tuple[Terms, Episodes, np.ndarray, float | None, np.ndarray, dict[str, np.ndarray], dict[str, np.ndarray]]:
    data, version = state["arrays"], state["format_version"]
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // MEGABYTE} MB")
    with np.load(io.BytesIO(data), allow_pickle=False) as file:
        arrays = dict(file)
    terms = Terms.parse(migrate_terms(json.loads(arrays["terms"].tobytes()), version))
    task = terms.task()
    arrays = migrate_episodes(arrays, version, [metric.can_be_unknown for metric in task.game.metrics])
    episodes, repeats = Episodes.from_arrays(arrays), arrays["repeats"]
    cpu_ms, sizes = float(arrays["cpu_ms"]) if "cpu_ms" in arrays else None, arrays["sizes"]
    stored_diversity = {name: arrays[name] for name in ON_TARGET_DIVERSITY if ON_TARGET_DIVERSITY[0] in arrays}
    level_costs = {name: arrays[f"level_{name}"] for name in _STORED_COSTS if "level_cpu_ms" in arrays}
    cells = tuple(map(len, terms.ctrl_targets)) or (1,)
    levels, size, metrics = episodes.playable.shape, (task.height, task.width), len(task.names)
    tails = Episodes(size, (metrics,), (metrics, 2), (metrics,), (), (), (), (), ())  # type: ignore[arg-type]
    fits = (
        levels[:-2] == repeats.shape[:-4] == cells
        and all(scores.shape == cells and scores.dtype == float for scores in stored_diversity.values())
        and all(costs.shape == levels and costs.dtype == float and (costs >= 0).all() for costs in level_costs.values())
        and max(cells) <= MAX_BINS
        and len(terms.ctrl_targets) in (0, len(terms.ctrl_names))
        and set(terms.ctrl_names) <= set(task.names)
        and all(array.shape == (*levels, *tail) for array, tail in zip(episodes, tails, strict=True))
        and episodes.grids.dtype == repeats.dtype == np.uint8
        and max(episodes.grids.max(), repeats.max(initial=0)) < len(task.game.tiles)
        and sizes.shape == (*levels, 2)
        and ((sizes >= 1) & (sizes <= size[::-1])).all()
    )
    if not fits:
        raise ValueError("its arrays do not fit together")
    return terms, episodes, repeats, cpu_ms, sizes, stored_diversity, level_costs


class _Stored:
    """Stands in for EvalData until its state has been checked."""

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) != ("pcgrl", "EvalData"):
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which was not run")
        return _Stored
