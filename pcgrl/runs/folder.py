"""A run's folder. Only this module, and the objects that `RunFolder` holds, read, write or delete its files."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError, PcgrlError
from pcgrl.files import PARTIAL_SUFFIX, read_shipped_table, read_table, write_atomically, write_json, writing
from pcgrl.migrations.runs import migrate_run
from pcgrl.output_folder import LEDGER, FileInTheWay, OutputFolder, is_bookkeeping
from pcgrl.runs.checkpoint_folder import BEST, LATEST, PREVIOUS, CheckpointFolder
from pcgrl.runs.checkpoints import Arrays, Checkpoint, checkpoint_bytes, is_other_programs, prefixed, read_checkpoint
from pcgrl.runs.console_log import copying_messages
from pcgrl.runs.event_log import EventLog
from pcgrl.runs.record import REPLACED, RunRecord
from pcgrl.runs.score_logs import ScoreLog
from pcgrl.runs.shipped import SHIPPED
from pcgrl.runs.spec import RunSpec
from pcgrl.shell import command_line

RUNS = Path("rl_runs")
SETTINGS, CHECKPOINTS, TENSORBOARD, EVAL = "settings.json", "checkpoints", "tensorboard", "eval"
TRAIN_CSV, EVAL_CSV, CONSOLE_LOG, GIF, LOCK = "train.csv", "eval.csv", "console.log", "infer.gif", ".lock"
SHIPPED_WEIGHTS, SHIPPED_SCORES = "weights.safetensors", "scores.json"
_LEFT_BY_A_KILL = r"\.(settings\.json|\.pcgrl-run\.json|(train|eval)\.csv|\w+\.safetensors)\.\d+" + re.escape(
    PARTIAL_SUFFIX
)


def default_folder(spec: RunSpec) -> Path:
    settings, controls = spec.settings, "-".join(spec.task.controls) or "none"
    return RUNS / f"{settings.game}_{settings.representation}_{controls}_{settings.experiment_id}_log"


class RunFolder:
    """The folder of a run, or of a shipped generator. Constructing a RunFolder touches nothing on disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings_file = path / SETTINGS
        self.training_log, self.evaluation_log = ScoreLog(path / TRAIN_CSV), ScoreLog(path / EVAL_CSV)
        self._record, self._logs = RunRecord(path), [path / name for name in (TRAIN_CSV, EVAL_CSV, CONSOLE_LOG)]
        self.checkpoints = CheckpointFolder(path / CHECKPOINTS, self._record)
        self.events = EventLog(path / TENSORBOARD, self._record)
        self.evaluations = path / EVAL
        """Where `evaluate` writes."""
        self.animation = path / GIF
        """Where `infer --render` writes."""

    @property
    def has_settings(self) -> bool:
        """Whether the folder has a settings.json. That file may still be damaged, or another program's."""
        return os.path.isfile(self.settings_file)  # noqa: PTH113 (Path.is_file raises for a long or forbidden name)

    @property
    def has_checkpoint(self) -> bool:
        return self.checkpoints.has(LATEST, PREVIOUS, BEST)

    @property
    def is_shipped(self) -> bool:
        """Whether this is a shipped generator or a copy of one, which has weights but no checkpoint."""
        return (self.path / SHIPPED_WEIGHTS).exists() and not self.has_checkpoint

    def generator_files(self) -> list[Path]:
        """The files that `pcgrl.load` may read from this folder."""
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
        table = migrate_run(read_shipped_table(path) if self.path.parent == SHIPPED else read_table(path), path)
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

    def write_shipped(self, spec: RunSpec, weights: Arrays, frames: int, scores: dict[str, Any]) -> None:
        """Write the files of a shipped generator into this folder."""
        write_atomically(self.path / SHIPPED_WEIGHTS, checkpoint_bytes(prefixed("policy", weights), {"frames": frames}))
        write_json(self.path / SHIPPED_SCORES, scores)
        self.write_spec(spec)

    @contextmanager
    def logging(self) -> Iterator[None]:
        """Inside this block, training may write its logs, and the package's messages are copied to console.log.

        At the end the logs are entered in the run's record, except any that someone else may have added to.
        """
        if not self.has_checkpoint:
            # Training starts afresh, and would cut these back to nothing.
            self._remove_logs([self.training_log.path, self.evaluation_log.path])
        ours = [path for path in self._logs if not path.exists() or self._record.is_as_left(path)]
        self._record.forget(self._logs)
        try:
            with copying_messages(self.path / CONSOLE_LOG):
                yield
        finally:
            # On a full disk they stay unlisted, which is safe.
            with suppress(PcgrlError):
                self._record.enter_logs(ours)

    def check_ours(self, replacing: bool = False) -> None:
        """Raise InputError if training in this folder would touch a file that pcgrl did not write."""
        if os.path.lexists(self.settings_file):
            self._check_settings(replacing)
        elif (others := self.other_files()) and not (replacing and (self._record.path.exists() or self.has_checkpoint)):
            raise InputError(
                f"{self.path} holds other files, such as {others[0].name}, and is not a run. "
                "Give --run a new or empty folder."
            )
        for path in (*self._logs, self.path / LOCK, *self.checkpoints.files()):
            if path.is_symlink() or (path.exists() and not path.is_file()):
                raise _in_the_way(path)
        for path in (self.checkpoints.path, self.events.path):
            # Emptying a link's folder would empty someone else's.
            if os.path.lexists(path) and (not path.is_dir() or (replacing and path.is_symlink())):
                raise _in_the_way(path)
        # Taking a lock empties its file.
        if (self.path / LOCK).exists() and (self.path / LOCK).stat().st_size:
            raise _in_the_way(self.path / LOCK)
        for path in self.checkpoints.in_use():
            if is_other_programs(path):
                raise _in_the_way(path)
        for path in self._logs:
            if path.exists() and self._record.was_rewritten(path):
                raise FileInTheWay(
                    path, "is in the way, and has changed since pcgrl wrote it. Move it, and training starts a new one."
                )
        if replacing:
            self._check_evaluations()
            return
        for table in (self.training_log, self.evaluation_log):
            if not table.can_be_continued():
                raise _in_the_way(table.path)

    def other_files(self) -> list[Path]:
        """The folder's files, except those that a deleted run or a killed start leaves behind."""
        harmless = {self.path / LOCK, self.path / REPLACED, *self._left_by_a_kill()}
        return sorted(path for path in self.path.glob("*") if path not in harmless and not is_bookkeeping(path.name))

    def _check_settings(self, replacing: bool) -> None:
        if self.settings_file.is_symlink() or not self.has_settings:
            raise _in_the_way(self.settings_file)
        try:
            is_a_runs = {"format_version", "settings", "given", "game"} <= read_table(self.settings_file).keys()
        except InputError:
            # It is damaged, and only the run's record says that training wrote one.
            is_a_runs = replacing and self._record.path.exists()
        if not is_a_runs:
            raise _in_the_way(self.settings_file)

    def _check_evaluations(self) -> None:
        """Refuse to replace a run whose evaluations have no ledger: they would pass for the new run's."""
        folder = self.evaluations
        if not folder.is_symlink() and not (folder / LEDGER).exists() and any(folder.glob("*_eval_data*.pkl")):
            raise FileInTheWay(
                folder,
                f"holds evaluations of the run that is to be replaced, and has no {LEDGER} to say which files are "
                "pcgrl's. Move or delete that folder, or give --run another.",
            )

    @contextmanager
    def claim(self, replacing: bool = False) -> Iterator[None]:
        """Lock the folder for one trainer. A new run that ends before its first checkpoint is removed again."""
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
        is_new = not self.has_settings and not self.other_files()
        try:
            _remove(self._left_by_a_kill())
            yield
        finally:
            half_made = is_new and not self.checkpoints.files()
            if half_made:
                _remove(self._logs)
                self._delete()
            lock.release()
            with suppress(OSError):
                if half_made:
                    (self.path / LOCK).unlink(missing_ok=True)
                    for path in made:
                        path.rmdir()

    def clear(self) -> None:
        """Delete what `train`, `evaluate` and `infer` wrote, except settings.json. Other people's files are kept."""
        self.check_ours(replacing=True)
        # Scores go first, so that a kill leaves none beside other weights.
        self.remove_evaluations()
        OutputFolder(self.path).remove([GIF])
        self._clear()

    def delete(self) -> None:
        """Do what `clear` does, and delete settings.json too, so that the folder is no longer a run."""
        self.clear()
        self._delete()

    def remove_evaluations(self) -> None:
        """Delete what the ledgers list in eval/, and in its folder for `evaluate --checkpoints`."""
        for path in (self.evaluations / CHECKPOINTS, self.evaluations):
            if not self.evaluations.is_symlink() and not path.is_symlink() and path.is_dir():
                outputs = OutputFolder(path)
                outputs.remove(outputs.listed())
                _remove_if_empty(path)

    def _clear(self) -> None:
        unlisted = sorted({*self.events.named_like_ours()} - {*self.events.files()})
        if self.is_shipped:
            unlisted += filter(Path.is_file, (self.path / SHIPPED_WEIGHTS, self.path / SHIPPED_SCORES))
        unlisted += self.checkpoints.clear()
        self.events.cut({})
        self._remove_logs(self._logs, unlisted)

    def _remove_logs(self, logs: Iterable[Path], unlisted: Iterable[Path] = ()) -> None:
        """Delete the logs that are as training left them. Move the others, and `unlisted`, into replaced/."""
        present = [path for path in logs if path.exists()]
        _remove([self.training_log.waiting, self.evaluation_log.waiting])
        _remove([path for path in present if not path.stat().st_size or self._record.is_as_left(path)])
        self._record.move_aside([*unlisted, *filter(Path.exists, present)])
        self._record.forget(present)

    def _delete(self) -> None:
        _remove([*self.events.files(), self.settings_file, self._record.path])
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
