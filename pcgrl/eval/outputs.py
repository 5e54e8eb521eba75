"""The files of an evaluation. All are made from its EvalData alone, and their names start with one stem."""

import json
import logging
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.eval.archive import fill_archive
from pcgrl.eval.data import EvalData
from pcgrl.eval.figure_files import figure_files, figure_names
from pcgrl.eval.figures import ALL_FIGURES, USUAL_FIGURES, FigureChoices, planned_figures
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
    outputs = OutputFolder(folder)
    names = _drawn_names(stem, list(planned_figures(terms, figures))) if drawn else []
    outputs.claim([pickle_name(stem, terms.fixed_targets), f"{stem}_scores.json", *names])
    return outputs


def save_with_outputs(
    data: EvalData, outputs: OutputFolder, stem: str, *, drawn: bool = True, figures: FigureChoices = USUAL_FIGURES
) -> Path:
    """Write the EvalData and its scores.json, whose path is returned. If `drawn`, add the CSV, figures and report.

    `outputs` is what `claim_outputs` returned before the work.
    """
    files: dict[str, bytes | str] = {pickle_name(stem, data.fixed_targets): data.to_bytes()}
    files[f"{stem}_scores.json"] = _scores_text(_with_archive(data, figures))
    try:
        if drawn:
            files |= _drawn_files(data, stem, figures)
    finally:
        # The results are kept even if drawing is interrupted. An earlier evaluation's figures would pass for theirs.
        outputs.replace(files, [pickle_name(stem, not data.fixed_targets), *_drawn_names(stem, list(ALL_FIGURES))])
    if drawn:
        _announce(data, outputs.path, stem)
    return outputs.path / f"{stem}_scores.json"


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
    outputs = OutputFolder(folder)
    for stem, data in stored:
        names = [f"{stem}_scores.json", *_drawn_names(stem, list(planned_figures(data.terms, figures)))]
        # With --vis-only, --out is also where the evaluations are read from.
        outputs.claim(names, way_out="copy the *_eval_data*.pkl files into a new folder, and give that as --out")
    for stem, data in stored:
        scores = _scores_text(_with_archive(data, figures))
        outputs.replace({f"{stem}_scores.json": scores} | _drawn_files(data, stem, figures))
        _announce(data, folder, stem)
    return [data for _, data in stored]


def _with_archive(data: EvalData, figures: FigureChoices) -> EvalData:
    if figures.archive:
        data.archive = fill_archive(figures.archive, data.terms, data.episodes, data.sizes)
    return data


def _drawn_names(stem: str, figures: list[str]) -> list[str]:
    names = [name for figure in figures for name in figure_names(figure)]
    return [f"{stem}_{name}" for name in (*names, "scores.csv", "report.html")]


def _scores_text(data: EvalData) -> str:
    return json.dumps(summary(data) | {"cells": cell_rows(data)}, indent=2, allow_nan=False) + "\n"


def _drawn_files(data: EvalData, stem: str, figures: FigureChoices) -> dict[str, bytes | str]:
    files: dict[str, bytes | str] = {f"{stem}_scores.csv": csv_text(csv_rows(data))}
    pictures = {}
    for name, draw in planned_figures(data.terms, figures).items():
        figure = figure_files(f"{stem}_{name}", draw(data))
        pictures[name] = figure[f"{stem}_{name}.png"]
        files |= figure
    files[f"{stem}_report.html"] = html_report(data, pictures)
    return files


def _announce(data: EvalData, folder: Path, stem: str) -> None:
    for note in notes(data):
        log.info("%s", note)
    log.info("Report: %s", folder / f"{stem}_report.html")
