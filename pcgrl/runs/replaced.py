"""A run's replaced/, where files go that are in training's way, and that its record does not list."""

import itertools
import logging
import os
from collections.abc import Sequence
from pathlib import Path

from pcgrl.files import replace_file, writing

REPLACED = "replaced"

log = logging.getLogger("pcgrl")


def move_aside(run: Path, paths: Sequence[Path]) -> None:
    """Move these files of the run into a new folder, such as replaced/1/."""
    if not paths:
        return
    folders = (run / REPLACED / str(number) for number in itertools.count(1))
    folder = next(folder for folder in folders if not os.path.lexists(folder))
    for path in paths:
        with writing(folder):
            destination = folder / path.relative_to(run)
            destination.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, destination)
    note = "Moved %d file(s), such as %s, to %s, since the run has no record that they are as pcgrl wrote them."
    log.warning(note, len(paths), paths[0].name, folder)
