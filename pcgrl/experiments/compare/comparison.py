"""`pcgrl.compare`: from the files of runs and sweeps to tables, figures, the best settings and a report."""

import io
import json
import logging
import os
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from pcgrl.errors import InputError
from pcgrl.eval.figures import png
from pcgrl.eval.report import embedded, page_head
from pcgrl.eval.tables import csv_text, html_table, latex_table, markdown_table, markdown_text
from pcgrl.experiments.compare.fairness import doubts, terms_in_words
from pcgrl.experiments.compare.plots import curves_figure, settings_figure
from pcgrl.experiments.compare.ranks import RESAMPLES, for_reading, heading, ranked_trials, ranking
from pcgrl.experiments.compare.results import INCIDENTAL, Results, RunResult, read_results
from pcgrl.experiments.sweep.jobs import beside
from pcgrl.experiments.sweep.manifest import COMPARISON, MANIFEST
from pcgrl.files import PathLike, write_atomically, writing
from pcgrl.games.catalog import is_builtin, parse_game
from pcgrl.runs.folder import EVAL_CSV, RUNS, SETTINGS, TRAIN_CSV
from pcgrl.runs.settings import RUN_FORMAT_VERSION, check_score

REPORT, BEST, ZIP = "report.html", "best.json", "results.zip"
FIGURES = {
    "curves_frames": "Learning curves against frames",
    "curves_time": "Learning curves against time",
    "settings": "Score against each setting",
}

log = logging.getLogger("pcgrl")


def compare(
    *folders: PathLike, score: str | None = None, out: PathLike | None = None, zip: bool = False
) -> list[dict[str, Any]]:
    """Compare runs, sweeps or folders of them, write the results into `out`, and return the table, best first."""
    if not folders:
        raise InputError("Give at least one run or sweep to compare.")
    score = check_score(score) if score is not None else None
    results = read_results(folders)
    score = score or next((manifest.score for manifest in results.sweeps.values()), "on_target")
    ranked = ranked_trials(results, score)
    if not (ranked and ranked[0].scored):
        problem = f" {results.warnings[0]}" if results.warnings else ""
        raise InputError(f"There is no run with a score to compare yet. Let training reach an evaluation.{problem}")
    rows, warnings = ranking(results, score), [*results.warnings, *doubts(results)]
    figures = {
        "curves_frames": curves_figure(ranked, results.baselines, "frames", score),
        "curves_time": curves_figure(ranked, results.baselines, "seconds", score),
        "settings": settings_figure(results.trials, score),
    }
    files: dict[str, bytes | str] = {
        f"{name}.{ending}": draw(figure)
        for name, figure in figures.items()
        for ending, draw in (("png", png), ("pdf", _pdf))
        if figure
    }
    best = _best_settings(ranked[0].runs[0])
    files |= _tables(results, rows, warnings) | {BEST: json.dumps(best, indent=2) + "\n"}
    files[REPORT] = _report(results, rows, warnings, files, best["settings"])
    if zip:
        files[ZIP] = _packed(results, files)

    is_one_sweep = len(folders) == len(results.sweeps) == 1 and Path(folders[0]).name == next(iter(results.sweeps)).name
    folder = Path(out) if out is not None else (next(iter(results.sweeps)) if is_one_sweep else RUNS) / COMPARISON
    for name, content in files.items():
        write_atomically(folder / name, content)
    with writing(folder):
        # Left by an earlier comparison, these would pass for part of this one.
        for name in {"settings.png", "settings.pdf"} - files.keys():
            (folder / name).unlink(missing_ok=True)
    for warning in warnings:
        log.warning("%s", warning)
    if not results.baselines and not results.sweeps:
        log.info("For baseline rows, run `pcgrl evaluate` on each run, and on one with --agent greedy too.")
    log.info("Report: %s%s", folder / REPORT, f"\nTo share: {folder / ZIP}" if zip else "")
    return rows


def _pdf(figure: Figure) -> bytes:
    from matplotlib import rc_context

    buffer = io.BytesIO()
    # Publishers refuse the default Type 3 fonts.
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(buffer, format="pdf", bbox_inches="tight", metadata={"CreationDate": None})
    return buffer.getvalue()


def _tables(results: Results, rows: Sequence[dict[str, Any]], warnings: Sequence[str]) -> dict[str, str]:
    swept = list(dict.fromkeys(name for row in rows for name in row["settings"]))
    flat = [
        {name: value for name, value in row.items() if name != "settings"}
        | {f"setting/{name}": row["settings"].get(name) for name in swept}
        for row in rows
    ]
    each = [
        {"format_version": rows[0]["format_version"], "trial": trial.name, "seed": run.settings["seed"]}
        | {"frames": run.scored.frames, "seconds": run.curve[-1]["seconds"] if run.curve else None}
        | run.scored.scores
        | {"run": str(run.folder)}
        for trial in results.trials
        for run in trial.runs
        if run.scored
    ]
    notes = "".join(f"\nWarning: {markdown_text(warning)}\n" for warning in warnings)
    return {
        "table.csv": csv_text(flat),
        "table.md": markdown_table(for_reading(rows)) + notes,
        "table.tex": latex_table(for_reading(rows)),
        "runs.csv": csv_text(each),
    }


def _best_settings(run: RunResult) -> dict[str, Any]:
    """Only those that were chosen, so that the defaults still follow a flag that overrides one of them."""
    name = run.game.get("name")
    settings = {key: value for key, value in run.settings.items() if key in run.given and key not in INCIDENTAL}
    table = {"format_version": RUN_FORMAT_VERSION, "settings": settings | {"game": name}}
    with suppress(InputError):
        if is_builtin(parse_game(run.game, run.folder)):
            return table
    return table | {"game": run.game}


def _report(
    results: Results,
    rows: Sequence[dict[str, Any]],
    warnings: Sequence[str],
    files: Mapping[str, bytes | str],
    best: Mapping[str, Any],
) -> str:
    title = " and ".join(manifest.name for manifest in results.sweeps.values()) or "Runs compared"
    pictures = "\n".join(
        f"<h2>{caption}</h2>{embedded(picture, caption)}"
        for name, caption in FIGURES.items()
        if isinstance(picture := files.get(f"{name}.png"), bytes)
    )
    chosen = [{"Setting": name, "Value": json.dumps(value)} for name, value in best.items()]
    return f"""{page_head(title)}
<p class="run">{len(results.runs):,} run(s) in {len(results.trials):,} trial(s). {escape(terms_in_words(results))}</p>
{"".join(f'<p class="note">{escape(warning)}</p>' for warning in warnings)}
<h2>Ranking: {heading(rows[0]["score"]).lower()}</h2>
{html_table(for_reading(rows))}
<p><small>Scores are means over seeds. Intervals and bands are 95% percentile bootstraps of that mean, from
{RESAMPLES:,} resamples of the seeds; with under five seeds they are too narrow. Curves show the smaller evaluations
made in training, and times are by the clock.</small></p>
{pictures}
<h2>The best trial's settings</h2>
{html_table(chosen)}
<p><small>Train them with <code>pcgrl train --config {BEST}</code>.</small></p>
</html>
"""


def _packed(results: Results, files: Mapping[str, bytes | str]) -> bytes:
    """The comparison, and under runs/ all that it was made from, so that it can be made again. No weights."""
    sources = [sweep / MANIFEST for sweep in results.sweeps]
    for run in results.runs:
        sources += [run.folder / name for name in (SETTINGS, EVAL_CSV, TRAIN_CSV)]
        if run.folder.parent.parent in results.sweeps and run.folder.match("*/seed*"):
            sources.append(beside(run.folder, ".json"))
    sources += [one.path for one in (*results.baselines, *(run.scored for run in results.runs)) if one]
    paths = list(dict.fromkeys(Path(os.path.abspath(path)) for path in sources if path.is_file()))  # noqa: PTH100
    root = Path(os.path.commonpath([path.parent for path in paths]))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for path in paths:
            archive.write(path, "runs" / path.relative_to(root))
    return buffer.getvalue()
