"""Checkpoints: safetensors files of named arrays, with a JSON record and a checksum in their header."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, read_bytes
from pcgrl.migrations.runs import CHECKPOINT_FORMAT_VERSION, migrate_checkpoint, migrate_checkpoint_record
from pcgrl.validation import check_format_version

MAX_CHECKPOINT_BYTES = 4096 * MEGABYTE

Arrays = dict[str, np.ndarray]


class DamagedCheckpoint(InputError):
    """The file is missing, cut short, or not as it was written."""


class Checkpoint(NamedTuple):
    """One checkpoint file, read and checked."""

    path: Path
    arrays: Arrays
    record: dict[str, Any]
    sha256: str

    @property
    def name(self) -> str:
        """Its file's name: latest, previous, best, weights, or a numbered checkpoint's frames."""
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


def _checksum(arrays: Mapping[str, np.ndarray], record: str) -> str:
    digest = hashlib.sha256(record.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def checkpoint_bytes(arrays: Mapping[str, np.ndarray], record: Mapping[str, Any]) -> bytes:
    """The contents of a checkpoint file. `record` must be fit for JSON, and hold `frames`."""
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    text = json.dumps({"format_version": CHECKPOINT_FORMAT_VERSION, **record})
    return safetensors.numpy.save(arrays, {"pcgrl": text, "sha256": _checksum(arrays, text)})


def is_other_programs(path: Path) -> bool:
    """Whether this is a valid safetensors file that pcgrl did not write."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return not {"pcgrl", "sha256"} & (file.metadata() or {}).keys()
    except (safetensors.SafetensorError, OSError):
        return False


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
    return Checkpoint(path, migrate_checkpoint(arrays), migrate_checkpoint_record(record, path), metadata["sha256"])
