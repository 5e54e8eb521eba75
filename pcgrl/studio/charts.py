"""A run's learning curve and evaluation heatmaps, from its CSV and JSON files."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.eval.attainment import REACHED, is_share, score_titles
from pcgrl.eval.data import MAX_BINS
from pcgrl.files import read_table
from pcgrl.migrations.evaluations import migrate_scores
from pcgrl.runs.folder import RunFolder
from pcgrl.runs.score_logs import ScoreLog
from pcgrl.studio.menu import lies_in

MAX_POINTS, MAX_HEATMAPS, MAX_EVALUATIONS = 200, 16, 200
CURVES = {"on_target": "On target", "playable": "Playable", "progress": "Progress", "diversity": "Diversity"}
_ENDING = "_scores.json"


def charts_of(folder: Path) -> dict[str, Any]:
    """A run's curve and heatmaps. A damaged file is named among the problems, and the others are still shown."""
    run, problems = RunFolder(folder), list[str]()
    curve, heatmaps = None, list[dict[str, Any]]()
    if lies_in(run.evaluation_log.path, folder):
        with _noting_damage(run.evaluation_log.path, problems):
            curve = _curve(run.evaluation_log)
    evaluations = sorted(run.evaluations.glob(f"*{_ENDING}"), key=lambda path: (len(path.name), path.name))
    for path in evaluations[:MAX_EVALUATIONS]:
        if len(heatmaps) < MAX_HEATMAPS and lies_in(path, folder):
            with _noting_damage(path, problems):
                heatmaps += _heatmaps(path)
    return {"curve": curve, "heatmaps": heatmaps, "problems": problems}


@contextmanager
def _noting_damage(path: Path, problems: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems.append(str(error))
    except (ValueError, KeyError, TypeError, OverflowError):
        problems.append(f"{path} is damaged, so it is not shown.")


def _score(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(float(value)) else None


def _curve(log: ScoreLog) -> dict[str, Any]:
    rows = log.rows()
    step = max(1, math.ceil(len(rows) / MAX_POINTS))
    # Start where the steps will end on the latest row.
    first = (len(rows) - 1) % step
    rows = rows[first::step]
    lines = {title: [_score(row[name]) for row in rows] for name, title in CURVES.items()}
    return {"file": log.path.name, "frames": [int(row["frames"]) for row in rows], "lines": lines}


def _heatmaps(path: Path) -> list[dict[str, Any]]:
    """An evaluation's heatmap in a list, which is empty if the evaluation has no grid of targets."""
    table = migrate_scores(read_table(path), path)
    if table["fixed_targets"] or not table["bins"]:
        return []
    controls = [str(name) for name in table["controls"]]
    if len(controls) not in (1, 2) or not 0 < len(table["cells"]) <= MAX_BINS**2:
        raise ValueError("no grid")
    titles = score_titles(table["attained"]) | {"measurements": "Measurements a level"}
    # A cell holds the value that a metric reached as that metric's mean.
    keys = {title: name.replace(REACHED, "mean/", 1) for name, title in titles.items()}
    cells: list[dict[str, Any]] = [
        {
            "targets": [int(cell[f"target/{name}"]) for name in controls],
            "scores": {title: _score(cell[key]) for title, key in keys.items() if key in cell},
        }
        for cell in table["cells"]
    ]
    # The scores that are counts, and not shares, each with the top of its scale.
    tops = {
        title: max(1, *(math.ceil(cell["scores"].get(title) or 0) for cell in cells))
        for name, title in titles.items()
        if name == "measurements" or not is_share(name)
    }
    return [{"name": path.name.removesuffix(_ENDING), "controls": controls, "cells": cells, "tops": tops}]
