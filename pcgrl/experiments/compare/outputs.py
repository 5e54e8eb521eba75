"""The files of a comparison: their names, and the archive."""

import io
import os
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from pcgrl.eval.figure_files import figure_names

REPORT, BEST, ZIP = "report.html", "best.json", "results.zip"
FIGURES = {
    "ranking": "Each method's score",
    "curves_frames": "Learning curves against frames",
    "curves_time": "Learning curves against time",
    "curves_cost": "Measurements a level, as training goes on",
    "settings": "Score against each setting",
}
TABLES = ("table.csv", "table.md", "table.tex", "costs.csv", "costs.tex", "runs.csv", "differences.csv")
NAMES = (REPORT, BEST, *TABLES, *(name for figure in FIGURES for name in figure_names(figure)))
"""Every file that a comparison may hold, but for the archive."""


def is_comparison(folder: Path) -> bool:
    return (folder / REPORT).is_file() and (folder / "table.csv").is_file()


def archive_of(files: Mapping[str, bytes | str], sources: Sequence[Path]) -> bytes:
    """A zip of the comparison's files, with those that it was made from under runs/."""
    paths = list(dict.fromkeys(Path(os.path.abspath(path)) for path in sources if path.is_file()))  # noqa: PTH100
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for path, name in zip(paths, names_in_archive(paths), strict=True):
            archive.write(path, name)
    return buffer.getvalue()


def names_in_archive(paths: Sequence[PurePath]) -> list[str]:
    """Each path's name in the zip, relative to the folder that all share. Windows drives become folders."""
    parts = [(re.sub(r"\W+", "_", path.drive), *path.parts[1:]) for path in paths]
    shared = len(os.path.commonprefix([own[:-1] for own in parts]))  # noqa: RUF071 (it is given parts)
    return ["/".join(("runs", *own[shared:])) for own in parts]
