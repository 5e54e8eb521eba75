"""EvalData: every level of an evaluation, the scores that follow from them, and its file."""

import io
import json
import pickle
import zipfile
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pydantic import Field

from pcgrl.envs.episodes import Episodes
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.eval.mosaics import levels_mosaic
from pcgrl.eval.scores import diversity, score_episodes
from pcgrl.files import MEGABYTE, PathLike, read_bytes, write_atomically
from pcgrl.games.game import Game
from pcgrl.levels.level import rows_from_grid
from pcgrl.validation import StrictModel, check_format_version

EVAL_FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 2048 * MEGABYTE
MAX_BINS = 32


class Terms(StrictModel):
    """What was evaluated, and how."""

    run: str
    checkpoint: str
    frames: int
    seed: int
    settings: EnvSettings
    game: Game
    ctrl_names: list[str]
    ctrl_targets: list[list[int]] = Field(max_length=2)
    """The targets along each control's axis. Empty for the fixed targets."""


class EvalData:
    """Cell arrays have one axis for each control, in the order of `ctrl_names`, or shape (1,) for fixed targets.

    Scores are means over a cell's levels, from 0 to 1.
    """

    # Stored pickles name the class by its public home, so that they outlive this file's.
    __module__ = "pcgrl"

    def __init__(self, terms: Terms, episodes: Episodes, repeats: np.ndarray) -> None:
        """`episodes` has the axes (*cells, maps, trials); `repeats` holds grids that share their start likewise."""
        self._terms, self._episodes, self._repeats = terms, episodes, repeats
        self._task = Task(terms.settings, terms.game)
        self.ctrl_names: list[str] = terms.ctrl_names
        self.ctrl_targets: list[list[int]] = terms.ctrl_targets
        self.fixed_targets: bool = not terms.ctrl_targets
        self.ctrl_ranges: list[tuple[int, int]] = [(axis[0], axis[-1]) for axis in terms.ctrl_targets] or [
            self._task.fixed_targets[terms.game.metric_index(name)] for name in terms.ctrl_names
        ]
        self.levels: np.ndarray = episodes.grids
        """Tile ids, (*cells, maps, trials, height, width). `rows` spells one out."""
        self.metrics: dict[str, np.ndarray] = dict(
            zip(self._task.names, np.moveaxis(episodes.values, -1, 0), strict=True)
        )
        self.level_scores: dict[str, np.ndarray] = score_episodes(
            episodes, self._task.weights, np.array([name in self.ctrl_names for name in self._task.names])
        )
        self.cells: dict[str, np.ndarray] = {name: scores.mean((-2, -1)) for name, scores in self.level_scores.items()}
        self.cells["diversity"] = _mean_diversity(self.levels.swapaxes(-4, -3))
        self.cells["shared_start_diversity"] = _mean_diversity(repeats)
        self.cell_scores, self.cell_ctrl_scores = self.cells["progress"], self.cells["ctrl_progress"]
        self.cell_static_scores, self.div_scores = self.cells["fixed_progress"], self.cells["diversity"]
        self.scores: dict[str, float] = {name: float(cells.mean()) for name, cells in self.cells.items()}

    @cached_property
    def levels_image(self) -> Image.Image:
        """Each cell's best level, or the first ten for fixed targets."""
        return levels_mosaic(self._task, self.ctrl_names, self._episodes, self.level_scores, self.fixed_targets)

    def rows(self, *index: int) -> list[str]:
        """The level at (*cell, map, trial)."""
        return rows_from_grid(self.levels[index], self._terms.game.characters)

    def save(self, path: PathLike) -> None:
        write_atomically(Path(path), pickle.dumps(self, protocol=4))

    @classmethod
    def load(cls, path: PathLike) -> "EvalData":
        """Unlike pickle.load, this never imports or calls anything that the file names."""
        path = Path(path)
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
            return cls(*_unpack(stored.state["arrays"]))
        except Exception as error:  # So can NumPy's reader of array headers.
            raise InputError(f"{path} is damaged: {str(error).rstrip('.')}.") from None

    def __getstate__(self) -> dict[str, Any]:
        """Plain bytes, so that the pickle needs no class but this one."""
        terms = np.frombuffer(self._terms.model_dump_json().encode(), np.uint8)
        arrays = io.BytesIO()
        np.savez_compressed(arrays, terms=terms, repeats=self._repeats, **self._episodes._asdict())
        return {"format_version": EVAL_FORMAT_VERSION, "arrays": arrays.getvalue()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format_version(state["format_version"], EVAL_FORMAT_VERSION, "This EvalData")
        EvalData.__init__(self, *_unpack(state["arrays"]))


def _mean_diversity(grids: np.ndarray) -> np.ndarray:
    """(*cells, groups, levels, height, width) to the mean over each cell's groups."""
    groups = grids.reshape(-1, *grids.shape[-3:])
    return np.array([diversity(group) for group in groups]).reshape(grids.shape[:-3]).mean(-1)


def _unpack(data: bytes) -> tuple[Terms, Episodes, np.ndarray]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // MEGABYTE} MB")
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        terms = Terms.parse(json.loads(arrays["terms"].tobytes()))
        episodes, repeats = Episodes.from_arrays(arrays), arrays["repeats"]
    task = Task(terms.settings, terms.game)
    cells = tuple(map(len, terms.ctrl_targets)) or (1,)
    levels, size, metrics = episodes.playable.shape, (task.height, task.width), len(task.names)
    tails = Episodes(size, (metrics,), (metrics, 2), (metrics,), (), (), (), (), ())  # type: ignore[arg-type]
    fits = (
        levels[:-2] == repeats.shape[:-4] == cells
        and max(cells) <= MAX_BINS
        and len(terms.ctrl_targets) in (0, len(terms.ctrl_names))
        and set(terms.ctrl_names) <= set(task.names)
        and all(array.shape == (*levels, *tail) for array, tail in zip(episodes, tails, strict=True))
        and all(grids.dtype == np.uint8 and grids.max() < len(task.game.tiles) for grids in (episodes.grids, repeats))
    )
    if not fits:
        raise ValueError("its arrays do not fit together")
    return terms, episodes, repeats


class _Stored:
    """Stands in for EvalData until its state has been checked."""

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) != ("pcgrl", "EvalData"):
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which was not run")
        return _Stored
