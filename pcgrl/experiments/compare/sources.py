"""Finding what to compare: sweeps, runs and folders of evaluations. Every folder that is skipped is reported."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.experiments.compare.outputs import is_comparison
from pcgrl.experiments.compare.scored import score_files
from pcgrl.experiments.sweep.manifest import MANIFEST, Manifest, read_manifest
from pcgrl.files import PathLike, as_path
from pcgrl.runs.folder import RunFolder, named_run
from pcgrl.training.datasets import DATA, METADATA

MAX_DEPTH = 4

log = logging.getLogger("pcgrl")


@dataclass
class Sources:
    sweeps: dict[Path, Manifest] = field(default_factory=dict)
    folders: list[Path] = field(default_factory=list)
    """Runs, and folders that hold only evaluations."""
    left_out: dict[Path, str] = field(default_factory=dict)
    """What might have held results but gave none, and why."""


def find_sources(paths: Sequence[PathLike]) -> Sources:
    """Look through `paths` and their subfolders. A folder that is reached twice counts once."""
    found: dict[Path, tuple[Path, Manifest | None]] = {}
    left_out: dict[Path, str] = {}
    for path in (as_path(path, "Each folder to compare") for path in paths):
        path = named_run(path).path
        if not path.is_dir():
            problem = "it is a file" if path.exists() else "there is no such folder"
            raise InputError(
                f"{path} is not a run or a sweep: {problem}. Give folders made by train, sweep or evaluate."
            )
        inside = _find_in(path, 0, left_out)
        found |= {folder.resolve(): (folder, manifest) for folder, manifest in inside.items()}
    sweeps = {folder: manifest for folder, manifest in found.values() if manifest}
    return Sources(sweeps, [folder for folder, manifest in found.values() if not manifest], left_out)


def _find_in(folder: Path, depth: int, left_out: dict[Path, str]) -> dict[Path, Manifest | None]:
    try:
        children = sorted(child for child in folder.iterdir() if child.is_dir() and not child.name.startswith("."))
        if (folder / MANIFEST).is_file():
            if (manifest := read_manifest(folder)).dev and depth:
                log.info("Passing over %s: it holds --dev runs.", folder)
                return {}
            return {folder: manifest}
    except OSError as error:
        left_out[folder] = f"It cannot be read: {error.strerror}."
        return {}
    except InputError as error:
        left_out[folder] = str(error)
        return {}
    run = RunFolder(folder)
    if run.has_settings:
        return {folder: None}
    found: dict[Path, Manifest | None] = {folder: None} if score_files(folder) else {}
    if not found and (folder / DATA / METADATA).is_file():
        log.info("Passing over %s: it is a dataset.", folder)
        return {}
    if found:
        children = [child for child in children if child.name not in (run.evaluations.name, "checkpoints")]
    elif run.has_checkpoint or run.evaluation_log.path.exists():
        left_out[folder] = f"It looks like a run, but has no {run.settings_file.name}."
        return {}
    elif not children and not is_comparison(folder):
        left_out[folder] = "It holds no run, sweep or evaluation."
    for child in children:
        if depth < MAX_DEPTH:
            found |= _find_in(child, depth + 1, left_out)
        else:
            left_out[child] = f"The search goes {MAX_DEPTH} folders deep, so name it itself."
    return found
