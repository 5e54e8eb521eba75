"""Reading a run's train.csv and eval.csv, which a trainer may be adding to."""

import math
import os
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, read_text
from pcgrl.runs.folder import EVAL_CSV, TRAIN_CSV

MAX_LOG_BYTES = 64 * MEGABYTE
_TAIL_BYTES = 8192


def evaluations(run: Path) -> list[dict[str, float]]:
    """The rows of eval.csv. An empty cell is NaN, and a last line that is only half written is left out."""
    path = run / EVAL_CSV
    lines = (
        [line.split(",") for line in read_text(path, MAX_LOG_BYTES).split("\n")[:-1] if line] if path.exists() else []
    )
    try:
        rows = [{name: float(cell or "nan") for name, cell in zip(lines[0], line, strict=True)} for line in lines[1:]]
        if not all(math.isfinite(row["frames"] + row["seconds"]) for row in rows):
            raise ValueError
    except (ValueError, KeyError):
        raise InputError(f"{path} is damaged: it is not the table of numbers that training wrote.") from None
    return rows


def frames_trained(run: Path) -> int:
    try:
        with (run / TRAIN_CSV).open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            return int(file.read().split(b"\n")[-2].split(b",")[0])
    except (OSError, ValueError, IndexError):
        return 0
