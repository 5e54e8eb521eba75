"""The files of a comparison: their names, how to know them from a stranger's, and the archive."""

import base64
import io
import os
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from pcgrl.errors import InputError
from pcgrl.eval.figure_files import figure_names
from pcgrl.files import MEGABYTE, read_bytes
from pcgrl.output_folder import OutputFolder

REPORT, BEST, ZIP = "report.html", "best.json", "results.zip"
FIGURES = {
    "ranking": "Each method's score",
    "curves_frames": "Learning curves against frames",
    "curves_time": "Learning curves against time",
    "settings": "Score against each setting",
}
MAX_FILE_BYTES = 256 * MEGABYTE
# How each text file starts.
_STARTS = {
    REPORT: rb"<!doctype html>.*<p class=\"run\">[\d,]+ run\(s\) in [\d,]+ trial\(s\)\.",
    BEST: rb'\{\s+"format_version": \d+,\s+"settings": \{(?!.*"given")',
    "table.csv": rb"format_version,rank,trial,kind,",
    "table.md": rb"\| (Case \| )?Rank \| Trial \| Seeds \| .*?\| 95% interval \|",
    "table.tex": rb"\\begin\{tabular\}\{l+\}\s\\toprule\s(Case & )?Rank & Trial & Seeds & .*?& 95\\% interval &",
    "costs.csv": rb"format_version,case,trial,",
    "costs.tex": rb"\\begin\{tabular\}\{l+\}\s\\toprule\s(Case & )?Trial & .*?& Measurements & CPU ms ",
    "runs.csv": rb"format_version,trial,seed,frames,seconds,",
}
NAMES = (*_STARTS, *(name for figure in FIGURES for name in figure_names(figure)))
"""Every file that a comparison may hold, but for the archive."""


def comparison_folder(path: Path) -> OutputFolder:
    return OutputFolder(path, _is_ours)


def is_comparison(folder: Path) -> bool:
    return any(_is_ours(folder / name) for name in (REPORT, "table.csv"))


def _is_ours(path: Path) -> bool:
    """By its contents, for a comparison that has no ledger."""
    report = path.with_name(REPORT)
    try:
        data = read_bytes(path, MAX_FILE_BYTES)
        if path.name in _STARTS:
            return re.match(_STARTS[path.name], data[:20_000], re.DOTALL) is not None
        if path.suffix == ".png":
            return _is_ours(report) and b'base64,%s"' % base64.b64encode(data) in read_bytes(report, MAX_FILE_BYTES)
        if path.suffix == ".pdf":
            return (
                _is_ours(report)
                and bool(re.search(rb"/Creator \((Matplotlib|pcgrl)", data))
                and b"/CreationDate" not in data
            )
        with zipfile.ZipFile(path) as archive, archive.open("table.csv") as table:
            return table.read(200).startswith(_STARTS["table.csv"])
    except (InputError, KeyError, zipfile.BadZipFile, RuntimeError):
        return False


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
    """Each absolute path below the folder that all share. On several Windows drives, each drive becomes a folder."""
    parts = [(re.sub(r"\W+", "_", path.drive), *path.parts[1:]) for path in paths]
    shared = len(os.path.commonprefix([own[:-1] for own in parts]))  # noqa: RUF071 (it is given parts)
    return ["/".join(("runs", *own[shared:])) for own in parts]
