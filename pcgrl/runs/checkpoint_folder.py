"""A run's checkpoints/ folder: listing, reading, writing and removing its files."""

import itertools
import logging
import os
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError, PcgrlError
from pcgrl.files import replace_file, write_atomically, writing
from pcgrl.runs.checkpoints import Arrays, Checkpoint, DamagedCheckpoint, checkpoint_bytes, prefixed, read_checkpoint
from pcgrl.runs.record import RunRecord

LATEST, PREVIOUS, BEST = "latest", "previous", "best"
MAX_KEPT = 1000

_KEPT = r"[0-9]{12,13}"
_NAME = rf"((latest|best)(\.[0-9]{{19}})?|previous|{_KEPT})\.safetensors"

log = logging.getLogger("pcgrl")


class CheckpointFolder:
    """Holds latest, previous, best and the numbered checkpoints.

    Windows cannot replace a file that another program has open. The new checkpoint then goes into a spare file, such as
    latest.<time>.safetensors, and readers take whichever is newer.
    """

    def __init__(self, path: Path, record: RunRecord) -> None:
        self.path, self._record = path, record

    def files(self) -> list[Path]:
        """The files whose names are those of checkpoints."""
        return sorted(path for path in self.path.glob("*.safetensors") if re.fullmatch(_NAME, path.name))

    def in_use(self) -> list[Path]:
        """The checkpoints that training overwrites as it goes: all but the numbered ones."""
        return [path for path in self.files() if not re.fullmatch(_KEPT, path.stem)]

    def has(self, *names: str) -> bool:
        return any(path.name.partition(".")[0] in names for path in self.files())

    def kept(self) -> dict[int, Path]:
        """The numbered checkpoints by their frames, in order."""
        return dict(sorted((int(path.stem), path) for path in self.files() if re.fullmatch(_KEPT, path.stem)))

    def choose_kept(self, which: str | int | tuple[int, int]) -> list[Path]:
        """The numbered checkpoints in `which`: "all", a frame, or an inclusive range such as "1e5..5e5" or "1e5.."."""
        text = "..".join(map(str, which)) if isinstance(which, tuple | list) else str(which)
        first, dots, last = ("0.." if text == "all" else text).partition("..")
        try:
            low, high = (float(first or 0), float(last or "inf")) if dots else (float(first), float(first))
        except ValueError:
            raise InputError(f"--checkpoints takes all, or frames such as 1e5..5e5 or 1e5.., not {text!r}.") from None
        run = self.path.parent
        if not (kept := self.kept()):
            raise InputError(f"{run} has no numbered checkpoints. Train with --keep-every FRAMES to keep them.")
        if not (chosen := [path for frames, path in kept.items() if low <= frames <= high]):
            listing = ", ".join(map(str, kept)) if len(kept) <= 12 else f"{min(kept)} to {max(kept)}"
            raise InputError(f"No checkpoint lies in {text}. {run} has them at frames {listing}.")
        return chosen

    def read_best(self) -> Checkpoint:
        return self._read(BEST)

    def read_latest(self) -> Checkpoint:
        """Read the latest checkpoint. If it is damaged, warn and read the previous one."""
        try:
            return self._read(LATEST)
        except DamagedCheckpoint as error:
            try:
                previous = self._read(PREVIOUS)
            except DamagedCheckpoint:
                raise InputError(
                    f"{error} There is no sound earlier checkpoint. Restore a copy, or train again with --overwrite."
                ) from None
            log.warning("%s Falling back to %s, from frame %s.", error, previous.path.name, f"{previous.frames:,}")
            return previous

    def save_latest(self, arrays: Arrays, record: Mapping[str, Any]) -> None:
        """Write the latest checkpoint, and rename the one that it replaces to previous."""
        self._write(LATEST, checkpoint_bytes(arrays, record), keep_old_as=self._file(PREVIOUS))

    def save_best(self, weights: Arrays, frames: int, score: float) -> None:
        self._write(BEST, checkpoint_bytes(prefixed("policy", weights), {"frames": frames, "score": score}))

    def keep(self, weights: Arrays, frames: int) -> None:
        """Write a numbered checkpoint, unless the run already wrote it before it was stopped and resumed."""
        path, data = self._file(f"{frames:012d}"), checkpoint_bytes(prefixed("policy", weights), {"frames": frames})
        with suppress(InputError):
            if read_checkpoint(path).frames == frames:
                return
        self._remove([path] if path.exists() else [])
        self._record.enter([path])
        write_atomically(path, data)

    def rewind(self, checkpoint: Checkpoint, has_best: bool) -> None:
        """Before resuming from `checkpoint`, remove the checkpoints written after it, and rename damaged ones."""
        if checkpoint.name == PREVIOUS and self._file(LATEST).exists():
            self._set_aside(self._file(LATEST))
        for path in self.in_use():
            if not _is_sound(path):
                self._set_aside(path)
        self._remove(path for frames, path in self.kept().items() if frames > checkpoint.frames)
        if not has_best:
            self._remove(path for path in self.files() if path.name.startswith(BEST))

    def clear(self) -> list[Path]:
        """Delete the checkpoints that the run's record lists, and return the others."""
        return self._remove_listed(self.files())

    def _file(self, name: str) -> Path:
        return self.path / f"{name}.safetensors"

    def _spares(self, name: str) -> list[Path]:
        return [path for path in self.files() if path.stem.startswith(f"{name}.")]

    def _read(self, name: str) -> Checkpoint:
        sound = []
        for path in self._spares(name):
            # A kill may have cut it short.
            with suppress(DamagedCheckpoint):
                sound.append(read_checkpoint(path))
        try:
            sound.append(read_checkpoint(self._file(name)))
        except DamagedCheckpoint:
            if not sound:
                raise
        return max(reversed(sound), key=lambda checkpoint: (checkpoint.frames, checkpoint.record.get("seconds", 0)))

    def _write(self, name: str, data: bytes, keep_old_as: Path | None = None) -> None:
        outdated = self._spares(name)
        self._record.enter(filter(None, (self._file(name), keep_old_as)))
        try:
            write_atomically(self._file(name), data, keep_old_as=keep_old_as)
        except PcgrlError as error:
            spare = self._file(f"{name}.{time.time_ns():019d}")
            try:
                self._record.enter([spare])
                with spare.open("xb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
            except (OSError, PcgrlError):
                with suppress(OSError):
                    spare.unlink()
                raise error from None
            if not outdated:
                log.warning("%s Saved as %s instead, which every command will find.", error, spare.name)
        for path in outdated:
            with suppress(OSError):
                path.unlink()

    def _remove(self, paths: Iterable[Path]) -> None:
        self._record.move_aside(self._remove_listed(paths))

    def _remove_listed(self, paths: Iterable[Path]) -> list[Path]:
        """Delete those that the run's record lists, set damaged ones aside, and return the rest."""
        paths, ours = list(paths), self._record.files()
        for path in paths:
            if not _is_sound(path):
                self._set_aside(path)
            elif path in ours:
                with writing(path):
                    path.unlink()
        self._record.forget(paths)
        return [path for path in paths if path.exists()]

    def _set_aside(self, path: Path) -> None:
        """Rename a damaged file to *.damaged. It is never deleted, since someone may be able to recover it."""
        names = (path.with_suffix(f".{number}.damaged" if number > 1 else ".damaged") for number in itertools.count(1))
        with writing(path):
            replace_file(path, next(name for name in names if not os.path.lexists(name)))


def _is_sound(path: Path) -> bool:
    try:
        read_checkpoint(path)
    except InputError:
        return False
    return True
