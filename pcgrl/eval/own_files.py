"""The folders that `evaluate` and `infer` write into, and how their files are known when no ledger lists them.

That is so in folders written before there were ledgers, and in copies that left the ledger behind.
"""

import base64
import json
import os
import re
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageColor, ImageSequence

from pcgrl.errors import InputError
from pcgrl.eval.data import EvalData
from pcgrl.eval.figure_files import CREATOR
from pcgrl.eval.scenes import END_MILLISECONDS, FRAME_MILLISECONDS, MARGIN
from pcgrl.files import MEGABYTE, read_bytes
from pcgrl.levels.palette import WALL, WHITE
from pcgrl.output_folder import OutputFolder

MAX_BYTES = 256 * MEGABYTE
OLDEST_DPI = 130
_SCORES_HEADER = (
    rb"(target/[^,\n]+,)*on_target,exact,playable,progress,ctrl_progress,[^\n]*,(mean/[^,\n]+|name,agent,aids)\n"
)
_CHECKPOINTS_HEADER = rb"frames,on_target,playable,exact,progress,ctrl_progress,fixed_progress,diversity,[a-z_,]+\n"
_REPORT = rb'(?s)<!doctype html>\n<html lang="en">\n.{0,9000}<p class="run">.*<h2>Terms</h2>\n<table>.*</html>\n\Z'


def evaluation_folder(path: Path) -> OutputFolder:
    """A folder for scores, figures, reports and EvalData, those of `--checkpoints` included, and for infer's GIF."""
    return OutputFolder(path, is_our_output)


def remove_outputs(path: Path) -> None:
    """Delete every output of ours in a folder of evaluations and the folders within it, and leave all other files."""
    for parent, _, names in os.walk(path):
        evaluation_folder(Path(parent)).remove(names)


def is_our_output(path: Path) -> bool:
    """Whether the contents of a file show that `evaluate` or `infer` wrote it."""
    check = next((check for ending, check in _CHECKS.items() if path.name.endswith(ending)), None)
    try:
        return check is not None and bool(check(path))
    # Pillow raises SyntaxError and others for a broken picture.
    except (InputError, OSError, ValueError, LookupError, TypeError, SyntaxError, Image.DecompressionBombError):
        return False


def _starts_with(pattern: bytes) -> Callable[[Path], object]:
    return lambda path: re.match(pattern, read_bytes(path, MAX_BYTES))


def _is_scores_json(path: Path) -> bool:
    return {"format_version", "game_digest", "scores", "cells"} <= set(json.loads(read_bytes(path, MAX_BYTES)))


def _is_png(path: Path) -> bool:
    with Image.open(path, formats=["PNG"]) as image:
        if image.info.get("Software") == CREATOR:
            return True
        # The oldest figures carry no mark. Those of checkpoints lie beside their table.
        if found := re.fullmatch(r"(.*_checkpoints)(_levels)?\.png", path.name):
            is_figure = "Matplotlib" in image.info.get("Software", "") and round(image.info["dpi"][0]) == OLDEST_DPI
            looks_right = _is_sheet_of_levels(image) if found[2] else is_figure
            return looks_right and is_our_output(path.with_name(f"{found[1]}.csv"))
    # The others are embedded, byte for byte, in their report.
    embedded = b'"data:image/png;base64,' + base64.b64encode(read_bytes(path, MAX_BYTES)) + b'"'
    stems = [path.name[: found.start()] for found in re.finditer("_", path.name)]
    reports = [path.with_name(f"{stem}_report.html") for stem in stems]
    return any(is_our_output(report) and embedded in read_bytes(report, MAX_BYTES) for report in reports)


def _is_sheet_of_levels(image: Image.Image) -> bool:
    """Whether the top left corner is a white margin, and then a level's frame."""
    diagonal = [image.getpixel((at, at)) for at in range(min(*image.size, 40))]
    return list(dict.fromkeys(diagonal))[:2] == [ImageColor.getrgb(WHITE), ImageColor.getrgb(WALL)]


def _is_animation(path: Path) -> bool:
    """Whether it has the timing of `infer --render`, and a level's frame where a scene has it."""
    with Image.open(path, formats=["GIF"]) as gif:
        first = gif.convert("RGB")
        # Identical frames are merged, and their times added.
        *earlier, last = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    pauses = (0, END_MILLISECONDS % FRAME_MILLISECONDS)
    is_timed = last >= END_MILLISECONDS and all(time % FRAME_MILLISECONDS in pauses for time in (*earlier, last))
    corner = [first.crop((at, at, at + 1, at + 1)).tobytes() for at in (MARGIN - 1, MARGIN)]
    colours = zip(b"".join(corner), ImageColor.getrgb(WHITE) + ImageColor.getrgb(WALL), strict=True)
    # The palette shifts colours a little.
    return is_timed and all(abs(found - drawn) <= 24 for found, drawn in colours)


_CHECKS: dict[str, Callable[[Path], object]] = {
    ".pkl": EvalData.load,
    "_scores.json": _is_scores_json,
    "_scores.csv": _starts_with(_SCORES_HEADER),
    "_checkpoints.csv": _starts_with(_CHECKPOINTS_HEADER),
    "_report.html": _starts_with(_REPORT),
    ".png": _is_png,
    ".pdf": lambda path: f"/Creator ({CREATOR})".encode() in read_bytes(path, MAX_BYTES),
    ".gif": _is_animation,
}
