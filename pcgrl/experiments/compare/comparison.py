"""`pcgrl.compare`: from the files of runs, sweeps and evaluations to tables, figures and a report."""

import json
import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from pcgrl.errors import InputError, unknown_name
from pcgrl.eval.attainment import is_attained, score_in_place_of
from pcgrl.eval.figure_files import figure_files, figure_names
from pcgrl.eval.tables import csv_text, latex_table, markdown_table, markdown_text
from pcgrl.experiments.compare.differences import differences, unnamed_differences
from pcgrl.experiments.compare.fairness import fairness_warnings
from pcgrl.experiments.compare.outputs import BEST, NAMES, REPORT, ZIP, archive_of
from pcgrl.experiments.compare.plots import curves_figure, ranking_figure, settings_figure
from pcgrl.experiments.compare.ranks import (
    TABLE_FORMAT_VERSION,
    costs_for_reading,
    for_reading,
    ranked_trials,
    ranking,
    score_heading,
)
from pcgrl.experiments.compare.report import html_report
from pcgrl.experiments.compare.results import INCIDENTAL, Results, RunResult, read_results
from pcgrl.experiments.compare.scored import COMPARED_SCORES, COSTS
from pcgrl.experiments.sweep.jobs import beside
from pcgrl.experiments.sweep.manifest import COMPARISON, MANIFEST
from pcgrl.files import PathLike, as_path
from pcgrl.games.catalog import is_builtin, parse_game
from pcgrl.migrations.runs import RUN_FORMAT_VERSION
from pcgrl.output_folder import OutputFolder
from pcgrl.runs.defaults import complete
from pcgrl.runs.folder import RUNS, RunFolder
from pcgrl.runs.settings import TrainSettings

MOST_NAMED_IN_AN_ERROR = 10

log = logging.getLogger("pcgrl")


class Comparison(NamedTuple):
    rows: list[dict[str, Any]]
    """The rows of table.csv. If only sweeps are compared they hold no CPU time, so that the table repeats exactly."""
    timed_rows: list[dict[str, Any]]
    left_out: dict[Path, str]


def compare(
    *folders: PathLike | Iterable[PathLike],
    score: str | None = None,
    suite: str | None = None,
    out: PathLike | None = None,
    zip: bool = False,
) -> list[dict[str, Any]]:
    """Compare runs, sweeps, evaluations or folders of them, write the results into `out`, and return the table.

    Folders may be given one by one or in lists. The best row comes first. A folder that cannot be used is named in a
    warning, here and in the report.
    """
    listed: list[Any] = []
    for given in folders:
        is_several = isinstance(given, Iterable) and not isinstance(given, str | bytes)
        listed += given if is_several else [given]  # type: ignore[arg-type]
    return write_comparison(listed, score=score, suite=suite, out=out, zip=zip).rows


def write_comparison(
    folders: Sequence[PathLike],
    *,
    score: str | None = None,
    suite: str | None = None,
    out: PathLike | None = None,
    zip: bool = False,
) -> Comparison:
    if not folders:
        raise InputError("Give at least one run or sweep to compare.")
    results = read_results(folders, suite)
    score = _ranking_score(results, score)
    left_out = [f"Leaving out {path}. {why}" for path, why in results.left_out.items()]
    if not any(run.scored for run in results.runs) and (results.trials or not results.baselines):
        reasons = "".join(f"\n  {line}" for line in left_out[:MOST_NAMED_IN_AN_ERROR])
        raise InputError(f"There is no run with a score to compare.{reasons}")
    timed_rows = rows = ranking(results, score)
    if results.sweeps and all(run.folder.parent.parent in results.sweeps for run in results.runs):
        rows = [row | {"cpu_ms": None, "cpu_ms_to_target": None} for row in rows]
    unfair = [doubt for case in results.by_case().values() for doubt in fairness_warnings(case)]
    warnings = list(dict.fromkeys([*left_out, *results.warnings, *unfair]))

    folder = OutputFolder(as_path(out, "out") if out is not None else _default_folder(folders, results))
    figures = _figures(results, rows, score)
    texts = _tables(rows, warnings) | _cost_tables(timed_rows) | {"runs.csv": _runs_table(results, rows)}
    if differing := differences(results.trials):
        texts["differences.csv"] = csv_text([{"format_version": TABLE_FORMAT_VERSION} | row for row in differing])
    trained = [run for trial in ranked_trials(results, score) for run in trial.runs if run.settings and run.scored]
    best = _best_settings(trained[0]) if trained else {}
    if best:
        texts[BEST] = json.dumps(best, indent=2) + "\n"
    names = [REPORT, *texts, *(name for figure in figures for name in figure_names(figure))]
    folder.claim([*names, ZIP] if zip else names)

    files: dict[str, bytes | str] = dict(texts)
    for name, figure in figures.items():
        files |= figure_files(name, figure)
    files[REPORT] = html_report(results, timed_rows, warnings, differing, files, best.get("settings"))
    if zip:
        files[ZIP] = archive_of(files, _sources(results))
    # Left by an earlier comparison, any other would pass for part of this one.
    folder.replace(files, outdated=NAMES)
    for warning in warnings:
        log.warning("%s", warning)
    if unnamed := unnamed_differences(results.trials, differing):
        log.info("The runs also differ in %s. The values: %s", ", ".join(unnamed), folder.path / "differences.csv")
    if not results.baselines and not results.sweeps:
        log.info("For baseline rows, evaluate each with --suite, or once more with --agent greedy.")
    if rows != timed_rows:
        log.info("CPU time a level: %s", folder.path / "costs.csv")
    log.info("Report: %s%s", folder.path / REPORT, f"\nTo share: {folder.path / ZIP}" if zip else "")
    return Comparison(rows, timed_rows, results.left_out)


def _ranking_score(results: Results, asked: str | None) -> str:
    if asked is None:
        usual = next((manifest.score for manifest in results.sweeps.values()), "on_target")
        return score_in_place_of(usual, results.attained)
    known = (*COMPARED_SCORES, *results.attained)
    if (score := asked if asked in known else str(asked).replace("-", "_")) not in known:
        raise unknown_name("score", score, known)
    return score


def _default_folder(given: Sequence[PathLike], results: Results) -> Path:
    sweep = next(iter(results.sweeps), RUNS)
    is_one_sweep = len(given) == len(results.sweeps) == 1 and Path(given[0]).name == sweep.name
    return (sweep if is_one_sweep else RUNS) / COMPARISON


def _figures(results: Results, rows: Sequence[dict[str, Any]], score: str) -> dict[str, Figure]:
    """The figures for which there is data. The curves and the settings use a suite's first case."""
    first = next(iter(results.by_case().values()))
    # Training's evaluations have their own targets, and log no attained score.
    logged, baselines = score, first.baselines
    if is_attained(score):
        was_on_target = any(row.get("on_target") for run in first.runs for row in run.curve)
        logged, baselines = "on_target" if was_on_target else "progress", []
    ranked = ranked_trials(first, score)
    with_curves = [trial for trial in ranked if any(_logs(run, logged) for run in trial.runs)]
    figures = {}
    if len(with_curves) < sum(bool(trial.scored) for trial in first.trials) or not with_curves or logged != score:
        figures["ranking"] = ranking_figure(rows)
    if with_curves:
        figures["curves_frames"] = curves_figure(with_curves, baselines, "frames", logged)
        figures["curves_time"] = curves_figure(with_curves, baselines, "seconds", logged)
    if with_costs := [trial for trial in ranked if any(_logs(run, "measurements") for run in trial.runs)]:
        figures["curves_cost"] = curves_figure(with_costs, [], "frames", "measurements")
    if settings := settings_figure(first.trials, score, score_heading(rows[0], score)):
        figures["settings"] = settings
    return figures


def _logs(run: RunResult, column: str) -> bool:
    return bool(run.curve) and column in run.curve[0]


def _tables(rows: Sequence[dict[str, Any]], warnings: Sequence[str]) -> dict[str, str]:
    swept = list(dict.fromkeys(name for row in rows for name in row["settings"]))
    flat = [
        {name: value for name, value in row.items() if name != "settings"}
        | {f"setting/{name}": row["settings"].get(name) for name in swept}
        for row in rows
    ]
    notes = "".join(f"\nWarning: {markdown_text(warning)}\n" for warning in warnings)
    return {
        "table.csv": csv_text(flat),
        "table.md": markdown_table(for_reading(rows)) + notes,
        "table.tex": latex_table(for_reading(rows)),
    }


def _cost_tables(rows: Sequence[dict[str, Any]]) -> dict[str, str]:
    if all(row[name] is None for row in rows for name in COSTS):
        return {}
    columns = ("format_version", "case", "trial", rows[0]["score"], *COSTS)
    return {
        "costs.csv": csv_text([{name: row[name] for name in columns} for row in rows]),
        "costs.tex": latex_table(costs_for_reading(rows)),
    }


def _runs_table(results: Results, rows: Sequence[dict[str, Any]]) -> str:
    seeds = [
        (trial.name, run.settings.get("seed"), run.curve[-1]["seconds"] if run.curve else None, run.folder, one)
        for trial in results.trials
        for run in trial.runs
        for one in run.chosen
    ] or [(row.name, None, None, one.path.parent, one) for row in results.baselines for one in row.scored]
    scores = (*COMPARED_SCORES, *results.attained)
    return csv_text(
        [
            {"format_version": rows[0]["format_version"], "trial": name, "seed": seed}
            | {"frames": one.frames, "seconds": seconds}
            | {name: one.scores[name] for name in scores}
            | {"run": str(folder), "case": one.case}
            | one.costs
            for name, seed, seconds, folder, one in seeds
        ]
    )


def _best_settings(run: RunResult) -> dict[str, Any]:
    """The contents of best.json: the settings that the user chose, and any others that are not today's defaults."""
    name = run.game.get("name")
    # The defaults below follow from the preset, which a run may have without having been given it.
    chosen = {*run.given, *(["preset"] if run.settings["preset"] else [])} - INCIDENTAL
    settings = {key: value for key, value in run.settings.items() if key in chosen}
    settings["game"] = name
    table = {"format_version": RUN_FORMAT_VERSION, "settings": settings}
    with suppress(InputError):
        game = parse_game(run.game, run.folder)
        today = complete(TrainSettings.parse(settings), game).model_dump(mode="json", exclude=INCIDENTAL)
        settings |= {key: run.settings[key] for key, value in today.items() if value != run.settings[key]}
        if is_builtin(game):
            return table
    return table | {"game": run.game}


def _sources(results: Results) -> list[Path]:
    """The files that the comparison was made from, so that it can be made again. Weights are left out."""
    sources = [sweep / MANIFEST for sweep in results.sweeps]
    for run in results.runs:
        files = RunFolder(run.folder)
        sources += [files.settings_file, files.evaluation_log.path, files.training_log.path]
        sources += [one.path for one in run.chosen]
        if run.folder.parent.parent in results.sweeps and run.folder.match("*/seed*"):
            sources.append(beside(run.folder, ".json"))
    return sources + [one.path for row in results.baselines for one in row.scored]
