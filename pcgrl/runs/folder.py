"""A run's folder. Its files are named, read, written and deleted here, and through the parts that it hands out."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.files import PARTIAL_SUFFIX, read_table, write_atomically, write_json, writing
from pcgrl.output_folder import FileInTheWay
from pcgrl.runs import signatures
from pcgrl.runs.checkpoint_folder import BEST, LATEST, PREVIOUS, CheckpointFolder
from pcgrl.runs.checkpoints import Arrays, Checkpoint, checkpoint_bytes, prefixed, read_checkpoint
from pcgrl.runs.console_log import copying_messages
from pcgrl.runs.event_log import EventLog
from pcgrl.runs.score_logs import ScoreLog
from pcgrl.runs.settings import RUN_FORMAT_VERSION
from pcgrl.runs.spec import RunSpec
from pcgrl.shell import command_line
from pcgrl.validation import check_format_version

RUNS = Path("rl_runs")
SETTINGS, CHECKPOINTS, TENSORBOARD, EVAL = "settings.json", "checkpoints", "tensorboard", "eval"
TRAIN_CSV, EVAL_CSV, CONSOLE_LOG, GIF, LOCK = "train.csv", "eval.csv", "console.log", "infer.gif", ".lock"
SHIPPED_WEIGHTS, SHIPPED_SCORES = "weights.safetensors", "scores.json"
_LEFT_BY_A_KILL = r"\.(settings\.json|(train|eval)\.csv|\w+\.safetensors)\.\d+" + re.escape(PARTIAL_SUFFIX)


def default_folder(spec: RunSpec) -> Path:
    settings, controls = spec.settings, "-".join(spec.task.controls) or "none"
    return RUNS / f"{settings.game}_{settings.representation}_{controls}_{settings.experiment_id}_log"


class RunFolder:
    """The folder of a run, or of a shipped generator. Making one touches nothing on disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings_file = path / SETTINGS
        self.training_log, self.evaluation_log = ScoreLog(path / TRAIN_CSV), ScoreLog(path / EVAL_CSV)
        self.checkpoints, self.events = CheckpointFolder(path / CHECKPOINTS), EventLog(path / TENSORBOARD)
        self.evaluations = path / EVAL
        """Where `evaluate` writes."""
        self.animation = path / GIF
        """Where `infer --render` writes."""

    @property
    def has_settings(self) -> bool:
        """Whether it has a settings.json, which may yet be damaged or someone else's."""
        return os.path.isfile(self.settings_file)  # noqa: PTH113 (Path.is_file raises for a long or forbidden name)

    @property
    def has_checkpoint(self) -> bool:
        return self.checkpoints.has(LATEST, PREVIOUS, BEST)

    @property
    def is_shipped(self) -> bool:
        """Whether it is a shipped generator or a copy of one: weights alone, which nobody has trained over."""
        return (self.path / SHIPPED_WEIGHTS).exists() and not self.has_checkpoint

    def generator_files(self) -> list[Path]:
        """The files that opening its generator may read."""
        paths = (self.settings_file, self.path / SHIPPED_WEIGHTS, *self.checkpoints.files())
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
            return read_checkpoint(self.path / SHIPPED_WEIGHTS)
        if not self.has_checkpoint:
            command = command_line("pcgrl", "train", "--run", self.path)
            raise InputError(f"{self.path} has no checkpoint. Train it with `{command}`.")
        if not best:
            return self.checkpoints.read_latest()
        if not self.checkpoints.has(BEST):
            raise InputError(
                f"{self.path} has no best checkpoint yet: it comes with the first evaluation. Omit --load-best."
            )
        return self.checkpoints.read_best()

    def kept(self) -> dict[int, Path]:
        """The numbered checkpoints by their frames, in order."""
        return self.checkpoints.kept()

    def choose_kept(self, which: str | int | tuple[int, int]) -> list[Path]:
        """`which` is "all", or frames: a number, or an inclusive range such as "1e5..5e5" or "1e5.."."""
        return self.checkpoints.choose_kept(which)

    def read_kept(self, path: Path) -> Checkpoint:
        """One of `choose_kept`. Raises DamagedCheckpoint."""
        return read_checkpoint(path)

    def write_shipped(self, spec: RunSpec, weights: Arrays, frames: int, scores: dict[str, Any]) -> None:
        """Make this a shipped generator."""
        write_atomically(self.path / SHIPPED_WEIGHTS, checkpoint_bytes(prefixed("policy", weights), {"frames": frames}))
        write_json(self.path / SHIPPED_SCORES, scores)
        self.write_spec(spec)

    def copying_messages(self) -> AbstractContextManager[None]:
        """Meanwhile, the package's messages are added to console.log."""
        return copying_messages(self.path / CONSOLE_LOG)

    def check_ours(self, replacing: bool = False) -> None:
        """Raise InputError unless this is free, or a run in which training would touch no one else's file."""
        if not os.path.lexists(self.settings_file):
            others = {*self.path.glob("*")} - {self.path / LOCK, *self._left_by_a_kill()}
            if others and not (replacing and any(map(signatures.is_checkpoint, self.checkpoints.files()))):
                raise InputError(
                    f"{self.path} holds other files, such as {min(others).name}, and is not a run. "
                    "Give --run a new or empty folder."
                )
        known_by = {
            SETTINGS: signatures.is_settings,
            TRAIN_CSV: signatures.is_score_log,
            EVAL_CSV: signatures.is_score_log,
            CONSOLE_LOG: signatures.is_console_log,
            LOCK: signatures.is_lock,
            # Emptying a link's folder would empty someone else's.
            **dict.fromkeys(
                (CHECKPOINTS, TENSORBOARD), lambda path: path.is_dir() and not (replacing and path.is_symlink())
            ),
        }
        for path in (self.path / name for name in known_by):
            if os.path.lexists(path) and not known_by[path.name](path):
                raise _in_the_way(path)
        for path in self.checkpoints.files():
            if signatures.is_other_safetensors(path) or path.is_symlink() or path.is_dir():
                raise _in_the_way(path)

    @contextmanager
    def claim(self, replacing: bool = False) -> Iterator[None]:
        """Hold the folder for one trainer. If that fails before its first checkpoint, a new run is removed again."""
        # Imported here, since opening a generator should be quick.
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / LOCK, timeout=0)
        try:
            made = [path for path in (self.path, *self.path.parents) if not path.exists()]
            self.check_ours(replacing)
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another trainer is working in {self.path}. Stop it, or start a separate run with --experiment-id."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot use {self.path} as a run folder: {error.strerror}.") from None
        is_new = not self.has_settings and not self.checkpoints.files()
        try:
            _remove(self._left_by_a_kill())
            yield
        finally:
            half_made = is_new and not self.checkpoints.files()
            if half_made:
                self._delete()
            lock.release()
            with suppress(OSError):
                if half_made:
                    (self.path / LOCK).unlink(missing_ok=True)
                    for path in made:
                        path.rmdir()

    def clear(self) -> None:
        """Delete what training wrote, but for the settings, and the empty folders in eval/. Others' files stay."""
        self.check_ours(replacing=True)
        self._clear()

    def delete(self) -> None:
        """As `clear`, and the settings too, so that it is no longer a run."""
        self.check_ours(replacing=True)
        self._delete()

    def _clear(self) -> None:
        if self.is_shipped:
            shipped = {SHIPPED_WEIGHTS: signatures.is_checkpoint, SHIPPED_SCORES: signatures.is_shipped_scores}
            _remove(self.path / name for name, is_ours in shipped.items() if is_ours(self.path / name))
        for folder, _, _ in () if self.evaluations.is_symlink() else os.walk(self.evaluations, topdown=False):
            _remove_if_empty(Path(folder))
        self.checkpoints.clear()
        self.events.cut({})
        _remove(self.path / name for name in (TRAIN_CSV, EVAL_CSV, CONSOLE_LOG))

    def _delete(self) -> None:
        self._clear()
        _remove([*self.events.files(), self.settings_file])
        _remove_if_empty(self.checkpoints.path)
        _remove_if_empty(self.events.path)

    def _left_by_a_kill(self) -> list[Path]:
        paths = (*self.path.glob(".*"), *self.checkpoints.path.glob(".*"))
        return [path for path in paths if re.fullmatch(_LEFT_BY_A_KILL, path.name)]


def named_run(path: Path) -> RunFolder:
    """The folder that a user means: `path`, or failing that the one of this name under rl_runs/."""
    return RunFolder(RUNS / path if not os.path.lexists(path) and os.path.lexists(RUNS / path) else path)


def _in_the_way(path: Path) -> FileInTheWay:
    return FileInTheWay(path, "is in the way, and was not written by pcgrl. Move it, or give --run another folder.")


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with writing(path):
            path.unlink(missing_ok=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
