"""The files of an evaluation. All are drawn from its EvalData alone, and lie beside that file."""

import hashlib
import json
import logging
import math
from pathlib import Path
from typing import Any

import numpy as np

from pcgrl.errors import InputError
from pcgrl.eval.data import EVAL_FORMAT_VERSION, EvalData
from pcgrl.eval.figures import draw_figures
from pcgrl.eval.report import html_report, notes
from pcgrl.eval.tables import csv_text
from pcgrl.files import write_atomically, write_json

_GRID_ENDING, _FIXED_ENDING = "_eval_data.pkl", "_eval_data_fixTrgs.pkl"
# The settings that change what a score means, where they replace the game's own.
_OVERRIDES = ("targets", "weights", "max_steps", "change_percentage", "solver_budget", "start_maps", "pinned")
log = logging.getLogger("pcgrl")


def pickle_name(stem: str, fixed: bool) -> str:
    return stem + (_FIXED_ENDING if fixed else _GRID_ENDING)


def save_with_outputs(data: EvalData, folder: Path, stem: str) -> Path:
    """Returns the path of its scores."""
    path = folder / pickle_name(stem, data.fixed_targets)
    data.save(path)
    write_outputs(data, path)
    return folder / f"{stem}_scores.json"


def redraw(folder: Path, only_fixed: bool = False) -> list[EvalData]:
    """Write the outputs of every EvalData in `folder` again."""
    endings = [_FIXED_ENDING] if only_fixed else [_GRID_ENDING, _FIXED_ENDING]
    paths = [path for ending in endings for path in sorted(folder.glob(f"*{ending}"))]
    if not paths:
        raise InputError(f"There is no *{endings[0]} in {folder} to redraw. Evaluate once without --vis-only.")
    loaded = [EvalData.load(path) for path in paths]
    for data, path in zip(loaded, paths, strict=True):
        write_outputs(data, path)
    return loaded


def summary(data: EvalData) -> dict[str, Any]:
    """The terms and the mean scores, ready for JSON."""
    terms, task = data._terms, data._task
    maps, trials = data.levels.shape[-4:-2]
    # Without defaults, so that a new key in the game format does not make it another game.
    cosmetic: Any = {"description": True, "frames": True, "tiles": {"__all__": {"look"}}}
    game = terms.game.model_dump(mode="json", exclude_defaults=True, exclude=cosmetic)
    return {
        "format_version": EVAL_FORMAT_VERSION,
        "game": terms.game.name,
        "run": terms.run,
        "checkpoint": terms.checkpoint,
        "frames": terms.frames,
        "representation": terms.settings.representation,
        "observation": terms.settings.observation,
        "swaps": terms.settings.swaps,
        "rules": terms.settings.rules,
        "width": task.width,
        "height": task.height,
        "max_steps": task.max_steps,
        "seed": terms.seed,
        "maps": maps,
        "trials": trials,
        "levels": data.level_scores["loss"].size,
        "fixed_targets": data.fixed_targets,
        "controls": data.ctrl_names,
        "control_ranges": data.ctrl_ranges,
        "bins": [len(axis) for axis in data.ctrl_targets],
        "game_digest": hashlib.sha256(json.dumps(game, sort_keys=True).encode()).hexdigest()[:12],
        "overrides": {name: value for name in _OVERRIDES if (value := getattr(terms.settings, name))},
        "scores": {name: _number(value) for name, value in data.scores.items()},
    }


def write_outputs(data: EvalData, pickle_path: Path) -> None:
    stem = pickle_path.name.removesuffix(_GRID_ENDING).removesuffix(_FIXED_ENDING)

    def beside(name: str) -> Path:
        return pickle_path.with_name(f"{stem}_{name}")

    cells, figures = _cell_rows(data), draw_figures(data)
    for name, picture in figures.items():
        write_atomically(beside(f"{name}.png"), picture)
    write_json(beside("scores.json"), summary(data) | {"cells": cells})
    write_atomically(beside("scores.csv"), csv_text(cells))
    write_atomically(beside("report.html"), html_report(data, summary(data), figures))
    for note in notes(data):
        log.info("%s", note)
    log.info("Report: %s", beside("report.html"))


def _cell_rows(data: EvalData) -> list[dict[str, Any]]:
    rows = []
    for cell in np.ndindex(data.cell_scores.shape):
        axes = zip(data.ctrl_names, data.ctrl_targets, cell, strict=False)
        row: dict[str, Any] = {f"target/{name}": targets[index] for name, targets, index in axes}
        row |= {name: _number(scores[cell]) for name, scores in data.cells.items()}
        rows.append(row | {f"mean/{name}": _number(values[cell].mean()) for name, values in data.metrics.items()})
    return rows


def _number(value: Any) -> float | None:
    return None if math.isnan(value) else round(float(value), 6)
