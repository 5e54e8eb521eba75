"""A run's folder: its name, its settings.json and its lock."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pcgrl.errors import InputError
from pcgrl.files import PARTIAL_SUFFIX, read_table, write_json, writing
from pcgrl.runs import checkpoints
from pcgrl.runs.checkpoints import Checkpoint
from pcgrl.runs.score_logs import ScoreLog
from pcgrl.runs.settings import RUN_FORMAT_VERSION
from pcgrl.runs.spec import RunSpec
from pcgrl.shell import command_line
from pcgrl.validation import check_format_version

RUNS = Path("rl_runs")
SETTINGS, CHECKPOINTS, TENSORBOARD, EVAL = "settings.json", "checkpoints", "tensorboard", "eval"
TRAIN_CSV, EVAL_CSV, CONSOLE_LOG, GIF, LOCK = "train.csv", "eval.csv", "console.log", "infer.gif", ".lock"
SHIPPED_WEIGHTS = "weights.safetensors"


def default_folder(spec: RunSpec) -> Path:
    settings, controls = spec.settings, "-".join(spec.task.controls) or "none"
    return RUNS / f"{settings.game}_{settings.representation}_{controls}_{settings.experiment_id}_log"


class RunFolder:
    """The folder of a run, or of a shipped generator. Making one touches nothing on disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings_file = path / SETTINGS
        self.training_log, self.evaluation_log = ScoreLog(path / TRAIN_CSV), ScoreLog(path / EVAL_CSV)
        self.evaluations = path / EVAL
        """Where `evaluate` writes."""
        self.animation = path / GIF
        """Where `infer --render` writes."""
        self._checkpoints = path / CHECKPOINTS

    @property
    def has_settings(self) -> bool:
        """Whether it has a settings.json, which may yet be damaged or someone else's."""
        return self.settings_file.is_file()

    @property
    def has_checkpoint(self) -> bool:
        return checkpoints.has_checkpoint(self._checkpoints)

    @property
    def is_shipped(self) -> bool:
        """Whether it is a shipped generator or a copy of one: weights alone, which nobody has trained over."""
        return (self.path / SHIPPED_WEIGHTS).exists() and not self.has_checkpoint

    def generator_files(self) -> list[Path]:
        """The files that opening its generator may read."""
        paths = (self.settings_file, self.path / SHIPPED_WEIGHTS, *self._checkpoints.glob("*.safetensors"))
        return [path for path in paths if path.exists()]

    def trained_at(self) -> float:
        times = [0.0]
        for path in self.generator_files():
            with suppress(OSError):
                times.append(path.stat().st_mtime)
        return max(times)

    def read_table(self) -> dict[str, Any]:
        """settings.json as plain data, with `settings`, `given` and `game`. It needs none of the game's plugins."""
        path = self.settings_file
        if not self.has_settings:
            problem = f"it has no {SETTINGS}" if self.path.is_dir() else "there is no such folder"
            raise InputError(f"{self.path} is not a run: {problem}. Make one with `pcgrl train`.")
        table = read_table(path)
        check_format_version(table.get("format_version"), RUN_FORMAT_VERSION, path)
        for key, kind in (("settings", dict), ("given", list), ("game", dict)):
            if not isinstance(table.get(key), kind):
                raise InputError(f"{path} is damaged: it holds no {'game' if key == 'game' else 'settings'}.")
        return table

    def read_spec(self) -> RunSpec:
        return RunSpec.from_table(self.read_table(), self.settings_file)

    def write_spec(self, spec: RunSpec) -> None:
        write_json(self.settings_file, spec.as_table())

    def read_weights(self, best: bool = False) -> Checkpoint:
        """The checkpoint that a generator is made from: the latest, the best, or the shipped weights."""
        if self.is_shipped:
            return checkpoints.read_checkpoint(self.path / SHIPPED_WEIGHTS)
        if not self.has_checkpoint:
            command = command_line("pcgrl", "train", "--run", self.path)
            raise InputError(f"{self.path} has no checkpoint. Train it with `{command}`.")
        if not best:
            return checkpoints.read_latest(self._checkpoints)
        if not (self._checkpoints / checkpoints.BEST).exists():
            raise InputError(
                f"{self.path} has no best checkpoint yet: it comes with the first evaluation. Omit --load-best."
            )
        return checkpoints.read_checkpoint(self._checkpoints / checkpoints.BEST)

    def kept(self) -> dict[int, Path]:
        """The numbered checkpoints by their frames, in order."""
        return checkpoints.kept_checkpoints(self._checkpoints)

    def choose_kept(self, which: str | int | tuple[int, int]) -> list[Path]:
        """`which` is "all", or frames: a number, or an inclusive range such as "1e5..5e5" or "1e5.."."""
        return checkpoints.choose_kept(self._checkpoints, which)

    def read_kept(self, path: Path) -> Checkpoint:
        """One of `choose_kept`. Raises DamagedCheckpoint."""
        return checkpoints.read_checkpoint(path)


def read_spec(folder: Path) -> RunSpec:
    return RunFolder(folder).read_spec()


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
