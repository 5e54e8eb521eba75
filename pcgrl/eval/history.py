"""Evaluating a run's numbered checkpoints, and drawing its scores and levels against frames."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from PIL import Image

from pcgrl.errors import InputError, PcgrlError
from pcgrl.eval.data import EvalData
from pcgrl.eval.figure_files import figure_files, figure_names
from pcgrl.eval.mosaics import level_picture
from pcgrl.eval.outputs import pickle_name
from pcgrl.eval.plans import EvalPlan, part_of
from pcgrl.eval.scores import TITLES
from pcgrl.eval.shown_scores import scores_among
from pcgrl.eval.summaries import summary
from pcgrl.eval.tables import csv_text
from pcgrl.levels.palette import INK, VERMILION
from pcgrl.levels.pictures import captioned, is_strip, mosaic, png_bytes, tile_size
from pcgrl.output_folder import OutputFolder
from pcgrl.progress import Progress
from pcgrl.runs.checkpoints import DamagedCheckpoint
from pcgrl.runs.run import Run, at_checkpoint

DRAWN_SCORES = ("on_target", "exact", "playable", "progress", "diversity")
MOSAIC_COLUMNS, MOSAIC_ROWS = 8, 4
STORED_RESULTS = "checkpoints"

log = logging.getLogger("pcgrl")


def evaluate_kept(run: Run, paths: Sequence[Path], plan: EvalPlan, folder: Path, progress: bool) -> list[EvalData]:
    """Evaluate each checkpoint. Its result is stored at once, and reused while its weights and terms are the same."""
    start, names = f"{plan.stem}_checkpoints", _stored_names(run, paths, plan)
    if not names:
        raise PcgrlError(f"None of those checkpoints of {run.path} could be read.")
    outputs, stored = OutputFolder(folder), OutputFolder(folder / STORED_RESULTS)
    outputs.claim([*figure_names(start), f"{start}_levels.png", f"{start}.csv"])
    results = {}
    for path, name in names.items():
        with suppress(InputError):
            results[path] = EvalData.load(stored.path / name)
    missing = [path for path in names if path not in results]
    stored.claim(names[path] for path in missing)
    with Progress("Evaluating", progress) as bar:
        for done, path in enumerate(missing):
            results[path] = plan.carry_out(at_checkpoint(run, path), part_of(bar, done, len(missing)))
            stored.write(names[path], results[path].to_bytes())
    in_order = [results[path] for path in names]
    files: dict[str, Any] = figure_files(start, _score_figure(in_order))
    files |= {
        f"{start}_levels.png": png_bytes(_levels_picture(in_order)),
        f"{start}.csv": csv_text(history_rows(in_order)),
    }
    outputs.replace(files)
    log.info(
        "Evaluated %d checkpoint(s); %d had been before. See %s and %s.",
        *(len(missing), len(results) - len(missing), folder / f"{start}.png", f"{start}_levels.png"),
    )
    return in_order


def _stored_names(run: Run, paths: Sequence[Path], plan: EvalPlan) -> dict[Path, str]:
    """For each checkpoint that can be read, the name of its result, which holds a digest of its weights and terms."""
    names = {}
    for path in paths:
        try:
            kept = at_checkpoint(run, path)
        except DamagedCheckpoint as error:
            log.warning("%s Going on without it.", error)
            continue
        names[path] = pickle_name(f"{path.stem}_{_digest(kept, plan)}", not (plan.axes or plan.task.controls))
    return names


def history_rows(results: Sequence[EvalData]) -> list[dict[str, Any]]:
    return [
        {"frames": result["frames"], **result["attained"], **{name: result["scores"][name] for name in TITLES}}
        for result in map(summary, results)
    ]


def _digest(run: Run, plan: EvalPlan) -> str:
    terms = plan.terms(run).model_dump_json(exclude={"run": True, "game": {"suites"}})
    text = f"{terms} {len(plan.seeds)} {plan.trials}"
    if plan.starts is not None:
        text += " in turn"
    weights = b"".join(array.tobytes() for array in run.weights().values())
    return hashlib.sha256(text.encode() + weights).hexdigest()[:12]


def _score_figure(results: Sequence[EvalData]) -> Figure:
    figure = Figure((8, 4), layout="constrained")
    first, frames = results[0], [data.terms.frames for data in results]
    scores = [scores_among(data, DRAWN_SCORES) for data in results]
    has_counts = not all(score.is_share for score in scores[0].values())
    panels = figure.subplots(1 + has_counts, squeeze=False, sharex=True)[:, 0]
    for number, ((name, score), marker) in enumerate(zip(scores[0].items(), cycle("os^Dv"))):
        axes, values = panels[-1 if score.is_share else 0], [each[name].value for each in scores]
        axes.plot(frames, values, f"C{number}", marker=marker, markersize=4, label=score.title)
    subject = "the fixed targets" if first.fixed_targets else " by ".join(first.ctrl_names)
    count = first.level_scores["loss"].size
    panels[0].set_title(f"{first.terms.game.name}: {count:,} levels a checkpoint, over {subject}")
    panels[0].set(ylabel="Mean reached", ylim=(0, 1.03 * max(1, panels[0].get_ylim()[1])))
    panels[-1].set(xlabel="Frames", ylabel="Score", ylim=(-0.02, 1.02))
    panels[-1].xaxis.set_major_formatter(EngFormatter(sep=""))
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _levels_picture(results: Sequence[EvalData]) -> Image.Image:
    """Levels with a column for each checkpoint. Each row has one start map and target, chosen without the scores."""
    *cells, maps, _ = results[0].level_scores["loss"].shape
    # Along the grid's diagonal, from low targets to high.
    rows = dict.fromkeys(
        (*(round(row / (MOSAIC_ROWS - 1) * (side - 1)) for side in cells), row % maps, 0) for row in range(MOSAIC_ROWS)
    )
    chosen = np.unique(np.linspace(0, len(results) - 1, MOSAIC_COLUMNS).round().astype(int))
    shape = results[0].levels.shape[-2:]
    order = [(index, results[number]) for index in rows for number in chosen]
    columns, size = len(chosen), tile_size(shape, 205)
    if is_strip(shape):
        # Too long to lie side by side, so frames run downward.
        order = [(index, results[number]) for number in chosen for index in list(rows)[-2:]]
        columns = min(2, len(rows))
    return mosaic([_captioned_level(data, index, size) for index, data in order], columns)


def _captioned_level(data: EvalData, index: tuple[int, ...], size: int) -> Image.Image:
    level = data.episodes.take(index)
    picture = captioned(level_picture(data.task, level.grids, size), f"frame {data.terms.frames:,}")
    if data.ctrl_names:
        for name, value, asked in data.readings(index)[-2:]:
            picture = captioned(picture, f"{name} {value} (asked {asked})")
    if level.playable:
        return captioned(picture, "playable", INK)
    return captioned(picture, "unknown" if level.unknown else "unplayable", VERMILION)
