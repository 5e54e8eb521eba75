"""A run's learning curve and evaluation heatmaps, from its CSV and JSON files."""

import csv
import math
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.eval.data import EVAL_FORMAT_VERSION, MAX_BINS
from pcgrl.eval.figures import TITLES
from pcgrl.files import MEGABYTE, read_table, read_text
from pcgrl.runs.folder import EVAL, EVAL_CSV, TRAIN_CSV
from pcgrl.studio.menu import lies_in
from pcgrl.validation import check_format_version

MAX_CSV_BYTES, MAX_POINTS, MAX_HEATMAPS = 64 * MEGABYTE, 200, 16
FEWEST_EVALUATIONS = 5
CURVES = {"on_target": "On target", "playable": "Playable", "progress": "Progress", "diversity": "Diversity"}
_ENDING = "_scores.json"


def charts_of(folder: Path) -> dict[str, Any]:
    """A damaged file is named among the problems, and the others are still shown."""
    curves, heatmaps, problems = [], [], []
    evaluations = sorted((folder / EVAL).glob(f"*{_ENDING}"), key=lambda path: (len(path.name), path.name))
    for path in (folder / EVAL_CSV, folder / TRAIN_CSV, *evaluations[:MAX_HEATMAPS]):
        if not lies_in(path, folder):
            continue
        try:
            if path.suffix == ".csv":
                curves.append(_curve(path))
            else:
                heatmaps += _heatmaps(path)
        except InputError as error:
            problems.append(str(error))
        except (ValueError, KeyError, TypeError, OverflowError, csv.Error):
            problems.append(f"{path} is damaged, so it is not shown.")
    # A few evaluations make no curve, so a young run shows its training scores.
    long_enough = (curve for curve in curves if len(curve["frames"]) >= FEWEST_EVALUATIONS)
    curve = next(long_enough, curves[-1] if curves else None)
    return {"curve": curve, "heatmaps": heatmaps, "problems": problems}


def _score(value: Any) -> float | None:
    return float(value) if value not in (None, "") and math.isfinite(float(value)) else None


def _curve(path: Path) -> dict[str, Any]:
    # A trainer may be halfway through the last line.
    rows = list(csv.DictReader(read_text(path, MAX_CSV_BYTES).split("\n")[:-1]))
    rows = rows[:: -max(1, math.ceil(len(rows) / MAX_POINTS))][::-1]
    lines = {title: [_score(row[name]) for row in rows] for name, title in CURVES.items()}
    return {"file": path.name, "frames": [int(row["frames"]) for row in rows], "lines": lines}


def _heatmaps(path: Path) -> list[dict[str, Any]]:
    """None for an evaluation of the fixed targets."""
    table = read_table(path)
    check_format_version(table.get("format_version"), EVAL_FORMAT_VERSION, path)
    if table["fixed_targets"]:
        return []
    controls = [str(name) for name in table["controls"]]
    if len(controls) not in (1, 2) or not 0 < len(table["cells"]) <= MAX_BINS**2:
        raise ValueError("no grid")
    cells = [
        {
            "targets": [int(cell[f"target/{name}"]) for name in controls],
            "scores": {title: _score(cell[name]) for name, title in TITLES.items()},
        }
        for cell in table["cells"]
    ]
    return [{"name": path.name.removesuffix(_ENDING), "controls": controls, "cells": cells}]
