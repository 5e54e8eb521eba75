"""A run's folder: its name, its settings.json and its lock."""

import platform
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.files import PARTIAL_SUFFIX, read_table, write_json, writing
from pcgrl.games.catalog import parse_game
from pcgrl.games.game import Game
from pcgrl.runs.defaults import complete
from pcgrl.runs.settings import RUN_FORMAT_VERSION, TrainSettings
from pcgrl.validation import check_format_version
from pcgrl.version import __version__

RUNS = Path("rl_runs")
SETTINGS, CHECKPOINTS, TENSORBOARD, EVAL = "settings.json", "checkpoints", "tensorboard", "eval"
TRAIN_CSV, EVAL_CSV, CONSOLE_LOG, GIF, LOCK = "train.csv", "eval.csv", "console.log", "infer.gif", ".lock"
_RECORDED_PACKAGES = ("torch", "stable-baselines3", "gymnasium", "numpy", "numba")


class RunSpec(NamedTuple):
    """What settings.json holds."""

    settings: TrainSettings
    game: Game
    given: frozenset[str]
    """The settings that the user chose. The rest were defaults."""

    @property
    def task(self) -> Task:
        return Task(self.settings, self.game)


def default_folder(spec: RunSpec) -> Path:
    settings, controls = spec.settings, "-".join(spec.task.controls) or "none"
    return RUNS / f"{settings.game}_{settings.representation}_{controls}_{settings.experiment_id}_log"


def write_spec(folder: Path, spec: RunSpec) -> None:
    versions = {"pcgrl": __version__, "python": platform.python_version()}
    table = {
        "format_version": RUN_FORMAT_VERSION,
        "settings": spec.settings.model_dump(mode="json"),
        "given": sorted(spec.given),
        "game": spec.game.model_dump(mode="json"),
        "versions": versions | {name: metadata.version(name) for name in _RECORDED_PACKAGES},
    }
    write_json(folder / SETTINGS, table)


def read_spec(folder: Path) -> RunSpec:
    path = folder / SETTINGS
    if not path.is_file():
        problem = f"it has no {SETTINGS}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a run: {problem}. Make one with `pcgrl train`.")
    table = read_table(path)
    check_format_version(table.get("format_version"), RUN_FORMAT_VERSION, path)
    values, given = table.get("settings"), table.get("given")
    if not isinstance(values, dict) or not isinstance(given, list):
        raise InputError(f"{path} is damaged: it holds no settings.")
    game, settings = parse_game(table.get("game"), path), TrainSettings.parse(values, path)
    try:
        return RunSpec(complete(settings, game), game, frozenset(map(str, given)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Hold the folder for one trainer. If that fails before its first checkpoint, a new folder is removed again."""
    try:
        is_new = not (folder / SETTINGS).exists()
        made = [path for path in (folder, *folder.parents) if not path.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        if is_new and set(folder.iterdir()) - {folder / LOCK, *_partial_files(folder)}:
            raise InputError(f"{folder} holds other files and is not a run. Give --run a new or empty folder.")
        lock = FileLock(folder / LOCK, timeout=0)
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another trainer is working in {folder}. Stop it, or start a separate run with --experiment-id."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot use {folder} as a run folder: {error.strerror}.") from None
    try:
        _remove([*_partial_files(folder), *_partial_files(folder / CHECKPOINTS)])
        yield
    finally:
        half_made = is_new and not any((folder / CHECKPOINTS).glob("*.safetensors"))
        if half_made:
            clear(folder)
            _remove([folder / SETTINGS])
        lock.release()
        with suppress(OSError):
            if half_made:
                (folder / LOCK).unlink(missing_ok=True)
                for path in made:
                    path.rmdir()


def clear(folder: Path) -> None:
    """Delete what training and evaluation wrote. Files that the user put beside those stay."""
    _remove(folder / name for name in (CHECKPOINTS, TENSORBOARD, EVAL, TRAIN_CSV, EVAL_CSV, CONSOLE_LOG, GIF))


def _partial_files(folder: Path) -> list[Path]:
    return list(folder.glob(f".*{PARTIAL_SUFFIX}"))


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with writing(path):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
