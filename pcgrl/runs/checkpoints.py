"""Checkpoints: safetensors files of named arrays, with a JSON record and a checksum in their header."""

import hashlib
import json
import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import safetensors.numpy

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, read_bytes, write_atomically
from pcgrl.validation import check_format_version

if TYPE_CHECKING:
    import torch

CHECKPOINT_FORMAT_VERSION = 1
MAX_CHECKPOINT_BYTES = 4096 * MEGABYTE
LATEST, PREVIOUS, BEST = "latest.safetensors", "previous.safetensors", "best.safetensors"
MAX_KEPT = 1000

Arrays = dict[str, np.ndarray]
log = logging.getLogger("pcgrl")


class DamagedCheckpoint(InputError):
    pass


class Checkpoint(NamedTuple):
    path: Path
    arrays: Arrays
    record: dict[str, Any]

    @property
    def name(self) -> str:
        """latest, previous, best, weights, or a numbered checkpoint's frames."""
        return self.path.name.partition(".")[0]

    @property
    def frames(self) -> int:
        return self.record["frames"]

    @property
    def weights(self) -> Arrays:
        return without_prefix("policy", self.arrays)


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def without_prefix(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {name[len(prefix) + 1 :]: array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def weights_of(network: "torch.nn.Module") -> Arrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_weights(network: "torch.nn.Module", weights: Mapping[str, np.ndarray]) -> None:
    import torch

    expected = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    if {name: array.shape for name, array in weights.items()} != expected:
        raise ValueError("its weights do not fit the network that settings.json describes")
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def _checksum(arrays: Mapping[str, np.ndarray], record: str) -> str:
    digest = hashlib.sha256(record.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def write_checkpoint(path: Path, arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> None:
    """Writing LATEST turns the one before it into PREVIOUS."""
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    text = json.dumps({"format_version": CHECKPOINT_FORMAT_VERSION, **record})
    data = safetensors.numpy.save(arrays, {"pcgrl": text, "sha256": _checksum(arrays, text)})
    write_atomically(path, data, keep_old_as=path.with_name(PREVIOUS) if path.name == LATEST else None)


def read_checkpoint(path: Path) -> Checkpoint:
    if not path.exists():
        raise DamagedCheckpoint(f"{path} is missing.")
    # Read once: a trainer may replace the file at any moment.
    data = read_bytes(path, MAX_CHECKPOINT_BYTES)
    try:
        arrays = safetensors.numpy.load(data)
        metadata = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]
        if metadata["sha256"] != _checksum(arrays, metadata["pcgrl"]):
            raise ValueError("its checksum does not match")
        record = json.loads(metadata["pcgrl"])
        version, record["frames"] = record["format_version"], int(record["frames"])
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise DamagedCheckpoint(f"{path} is damaged ({error}).") from None
    check_format_version(version, CHECKPOINT_FORMAT_VERSION, path)
    return Checkpoint(path, arrays, record)


def has_checkpoint(folder: Path) -> bool:
    return any((folder / name).exists() for name in (LATEST, PREVIOUS, BEST))


def kept_path(folder: Path, frames: int) -> Path:
    return folder / f"{frames:012d}.safetensors"


def kept_checkpoints(folder: Path) -> dict[int, Path]:
    """The numbered checkpoints by their frames, in order."""
    paths = [path for path in folder.glob("*.safetensors") if re.fullmatch("[0-9]{12,13}", path.stem)]
    return dict(sorted((int(path.stem), path) for path in paths))


def choose_kept(folder: Path, which: str | int | tuple[int, int]) -> list[Path]:
    """`which` is "all", or frames: a number, or an inclusive range such as "1e5..5e5" or "1e5.."."""
    text = "..".join(map(str, which)) if isinstance(which, tuple | list) else str(which)
    first, dots, last = ("0.." if text == "all" else text).partition("..")
    try:
        low, high = float(first or (0 if dots else "")), float(last or ("inf" if dots else first))
    except ValueError:
        raise InputError(f"--checkpoints takes all, or frames such as 1e5..5e5 or 1e5.., not {text!r}.") from None
    if not (kept := kept_checkpoints(folder)):
        raise InputError(f"{folder.parent} has no numbered checkpoints. Train with --keep-every FRAMES to keep them.")
    if not (chosen := [path for frames, path in kept.items() if low <= frames <= high]):
        listing = ", ".join(map(str, kept)) if len(kept) <= 12 else f"{min(kept)} to {max(kept)}"
        raise InputError(f"No checkpoint lies in {text}. {folder.parent} has them at frames {listing}.")
    return chosen


def read_latest(folder: Path) -> Checkpoint:
    """LATEST, or with a warning PREVIOUS."""
    try:
        return read_checkpoint(folder / LATEST)
    except DamagedCheckpoint as error:
        try:
            previous = read_checkpoint(folder / PREVIOUS)
        except DamagedCheckpoint:
            raise InputError(
                f"{error} There is no sound earlier checkpoint. Restore a copy, or train again with --overwrite."
            ) from None
        log.warning("%s Falling back to %s, from frame %s.", error, PREVIOUS, f"{previous.record['frames']:,}")
        return previous
