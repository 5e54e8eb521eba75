"""The files of an evaluation. All are drawn from its EvalData alone, and lie beside that file."""

import hashlib
import json
import logging
import math
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from pcgrl.errors import InputError
from pcgrl.eval.data import EVAL_FORMAT_VERSION, EvalData
from pcgrl.eval.figure_files import figure_files, figure_names
from pcgrl.eval.figures import draw_figures, figure_list
from pcgrl.eval.own_files import evaluation_folder
from pcgrl.eval.report import html_report, notes
from pcgrl.eval.tables import csv_text
from pcgrl.output_folder import OutputFolder

_GRID_ENDING, _FIXED_ENDING = "_eval_data.pkl", "_eval_data_fixTrgs.pkl"
# The settings that change what a score means, where they replace the game's own.
_OVERRIDES = ("targets", "weights", "max_steps", "change_percentage", "solver_budget", "start_maps", "pinned")
log = logging.getLogger("pcgrl")


def pickle_name(stem: str, fixed: bool) -> str:
    return stem + (_FIXED_ENDING if fixed else _GRID_ENDING)


def claim_outputs(folder: Path, stem: str, fixed: bool) -> OutputFolder:
    """Check, before any work, that no file of someone else's has the name of one that this evaluation writes."""
    outputs = evaluation_folder(folder)
    outputs.claim([pickle_name(stem, fixed), *_output_names(stem, fixed)])
    return outputs


def save_with_outputs(data: EvalData, folder: Path, stem: str) -> Path:
    """Write the EvalData and everything that is drawn from it. Returns the path of its scores.json."""
    outputs = claim_outputs(folder, stem, data.fixed_targets)
    outputs.write(pickle_name(stem, data.fixed_targets), pickle.dumps(data, protocol=4))
    _write_outputs(data, outputs, stem)
    return folder / f"{stem}_scores.json"


def redraw(folder: Path, only_fixed: bool = False) -> list[EvalData]:
    """Write the outputs of every EvalData in `folder` again."""
    endings = [_FIXED_ENDING] if only_fixed else [_GRID_ENDING, _FIXED_ENDING]
    stored = [
        (path.name.removesuffix(ending), EvalData.load(path))
        for ending in endings
        for path in sorted(folder.glob(f"*{ending}"))
    ]
    if not stored:
        raise InputError(f"There is no *{endings[0]} in {folder} to redraw. Evaluate once without --vis-only.")
    outputs = evaluation_folder(folder)
    outputs.claim(name for stem, data in stored for name in _output_names(stem, data.fixed_targets))
    for stem, data in stored:
        _write_outputs(data, outputs, stem)
    return [data for _, data in stored]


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


def _output_names(stem: str, fixed: bool) -> list[str]:
    figures = [name for figure in figure_list(fixed) for name in figure_names(figure)]
    return [f"{stem}_{name}" for name in (*figures, "scores.json", "scores.csv", "report.html")]


def _write_outputs(data: EvalData, outputs: OutputFolder, stem: str) -> None:
    files: dict[str, bytes] = {}
    for name, figure in draw_figures(data).items():
        files |= figure_files(name, figure)
    pictures = {name.removesuffix(".png"): contents for name, contents in files.items() if name.endswith(".png")}
    cells = _cell_rows(data)
    texts = {
        "scores.json": json.dumps(summary(data) | {"cells": cells}, indent=2, allow_nan=False) + "\n",
        "scores.csv": csv_text(cells),
        # Last, because older figures are recognised by the report that holds them.
        "report.html": html_report(data, summary(data), pictures),
    }
    for name, contents in (files | texts).items():
        outputs.write(f"{stem}_{name}", contents)
    for note in notes(data):
        log.info("%s", note)
    log.info("Report: %s", outputs.path / f"{stem}_report.html")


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
