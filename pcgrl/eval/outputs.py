"""The files of an evaluation. All are made from its EvalData alone, and their names start with one stem."""

import json
import logging
import pickle
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.eval.data import EvalData
from pcgrl.eval.figure_choices import USUAL_FIGURES, FigureChoices
from pcgrl.eval.figure_files import figure_files, figure_names
from pcgrl.eval.figures import ALL_FIGURES, planned_figures
from pcgrl.eval.own_files import evaluation_folder
from pcgrl.eval.report import html_report
from pcgrl.eval.summaries import cell_rows, csv_rows, notes, summary
from pcgrl.eval.tables import csv_text
from pcgrl.eval.terms import Terms
from pcgrl.output_folder import OutputFolder

_GRID_ENDING, _FIXED_ENDING = "_eval_data.pkl", "_eval_data_fixTrgs.pkl"
log = logging.getLogger("pcgrl")


def pickle_name(stem: str, fixed: bool) -> str:
    return stem + (_FIXED_ENDING if fixed else _GRID_ENDING)


def claim_outputs(
    folder: Path, stem: str, terms: Terms, *, drawn: bool = True, figures: FigureChoices = USUAL_FIGURES
) -> OutputFolder:
    """Check, before any work, that `figures` suit the game, and that nobody else's file has one of our names."""
    outputs = evaluation_folder(folder)
    names = _drawn_names(stem, list(planned_figures(terms, figures))) if drawn else []
    fixed = not terms.ctrl_targets and not terms.drawn_targets
    outputs.claim([pickle_name(stem, fixed), f"{stem}_scores.json", *names])
    return outputs


def save_with_outputs(
    data: EvalData, folder: Path, stem: str, *, drawn: bool = True, figures: FigureChoices = USUAL_FIGURES
) -> Path:
    """Write the EvalData and its scores.json, whose path is returned. If `drawn`, add the CSV, figures and report."""
    outputs = claim_outputs(folder, stem, data.terms, drawn=drawn, figures=figures)
    stored = pickle.dumps(data, protocol=4)
    # What an earlier evaluation left under this stem would pass for this one's.
    outputs.remove([pickle_name(stem, not data.fixed_targets), *_drawn_names(stem, list(ALL_FIGURES))])
    outputs.write(pickle_name(stem, data.fixed_targets), stored)
    scores = _write_scores(data, outputs, stem)
    if drawn:
        _write_drawn(data, outputs, stem, figures)
    return scores


def redraw(folder: Path, only_fixed: bool = False, figures: FigureChoices = USUAL_FIGURES) -> list[EvalData]:
    """Write the other files of every EvalData in `folder` again."""
    endings = [_FIXED_ENDING] if only_fixed else [_GRID_ENDING, _FIXED_ENDING]
    stored = [
        (path.name.removesuffix(ending), EvalData.load(path))
        for ending in endings
        for path in sorted(folder.glob(f"*{ending}"))
    ]
    if not stored:
        raise InputError(f"There is no *{endings[0]} in {folder} to redraw. Evaluate once without --vis-only.")
    outputs = evaluation_folder(folder)
    for stem, data in stored:
        outputs.claim([f"{stem}_scores.json", *_drawn_names(stem, list(planned_figures(data.terms, figures)))])
    for stem, data in stored:
        _write_scores(data, outputs, stem)
        _write_drawn(data, outputs, stem, figures)
    return [data for _, data in stored]


def _drawn_names(stem: str, figures: list[str]) -> list[str]:
    names = [name for figure in figures for name in figure_names(figure)]
    return [f"{stem}_{name}" for name in (*names, "scores.csv", "report.html")]


def _write_scores(data: EvalData, outputs: OutputFolder, stem: str) -> Path:
    text = json.dumps(summary(data) | {"cells": cell_rows(data)}, indent=2, allow_nan=False)
    return outputs.write(f"{stem}_scores.json", text + "\n")


def _write_drawn(data: EvalData, outputs: OutputFolder, stem: str, figures: FigureChoices) -> None:
    outputs.write(f"{stem}_scores.csv", csv_text(csv_rows(data)))
    pictures = {}
    for name, draw in planned_figures(data.terms, figures).items():
        files = figure_files(f"{stem}_{name}", draw(data))
        pictures[name] = files[f"{stem}_{name}.png"]
        for file_name, contents in files.items():
            outputs.write(file_name, contents)
    # Last, because the oldest figures are recognised by the report that holds them.
    report = outputs.write(f"{stem}_report.html", html_report(data, pictures))
    for note in notes(data):
        log.info("%s", note)
    log.info("Report: %s", report)
