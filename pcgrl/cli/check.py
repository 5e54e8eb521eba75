"""`pcgrl check`."""

import json
import logging
import os
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Argument, Exit, Option

from pcgrl.cli import options
from pcgrl.cli.check_pictures import CheckPictures
from pcgrl.errors import InputError, PcgrlError
from pcgrl.levels.level import Legend, grid_from_rows, spell_steps
from pcgrl.levels.pictures import draw_rows, png_bytes
from pcgrl.levels.terminal import ansi_level, plain_level, printable

if TYPE_CHECKING:
    from pcgrl.generation.checker import CheckedLevel, Checker
    from pcgrl.levels.folders import FolderSearch


def check(
    files: Annotated[list[Path] | None, Argument(metavar="FILE", help="Level files, or folders of them.")] = None,
    game: Annotated[str | None, Option(help="The levels' game. Needed unless each file tells its own.")] = None,
    targets: Annotated[
        list[str] | None,
        Option("--target", metavar="NAME=40..50", help="Also exit 1 unless every level meets it."),
    ] = None,
    distinct: Annotated[
        bool, Option("--distinct", help="Also exit 1 if a level repeats another, though turned, mirrored or padded.")
    ] = False,
    order: Annotated[
        str | None, Option(metavar="METRIC", help="Also exit 1 if this metric falls from one level to the next.")
    ] = None,
    like: options.ScoredLike = None,
    tile_map: options.TileMap = None,
    render: Annotated[bool, Option("--render", help="Draw each level, with its solution.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="With --render, also save each level here as a PNG.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the pictures that an earlier check put in --out.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Measure the levels in files: their metrics, whether they are playable and why not, and their solutions.

    A folder gets a table of the levels that are broken, already won, repeats or out of order.
    Exits with 1 unless every level is playable and on target.
    """
    # Several targets may follow one --target, so files that come after it arrive among them.
    stray = [text for text in (targets or [])[1:] if "=" not in text or os.path.lexists(text)]
    files, targets = [*(files or []), *map(Path, stray)], [text for text in targets or [] if text not in stray]
    if not files:
        raise InputError("Give the files to check, as in: pcgrl check level.txt")
    if out and not render:
        raise InputError("--out is where --render saves its pictures. To save the results, use --json > results.jsonl.")
    from pcgrl.cli.check_table import AuditTable
    from pcgrl.generation.checker import Checker

    checker, table = Checker(game, targets, tile_map, like or None, distinct, order), AuditTable()
    checker.check_tile_map_use(files)
    tally: Counter[str] = Counter()
    searches = [_searched(checker, path) for path in files]
    pictures = CheckPictures(out, [path for found in searches for path in found.levels], overwrite) if out else None
    with pictures or nullcontext():
        for level in _readable_levels(checker, searches, tally):
            tally.update(levels=1, playable=int(level.playable), passed=int(level.passed))
            tally["on target"] += _is_on_target(level)
            table.add(level)
            tally["unknown"] += level.unknown and not level.playable
            legend = checker.legends[level.game]
            _print(level, legend, render, as_json)
            if pictures:
                pictures.add(level.file, png_bytes(draw_rows(level.rows, legend, level.path)))
    if tally["levels"]:
        checker.finish()
        logging.getLogger("pcgrl").info("%s", _summary(tally, has_targets=bool(targets)))
        for _, style in checker.styles.values():
            logging.getLogger("pcgrl").info("Style, over all levels: %s.", style.scores())
        has_folder = any(found.levels and found.levels != [path] for path, found in zip(files, searches, strict=True))
        if has_folder or distinct or order or table.has_repeats:
            logging.getLogger("pcgrl").info("\n%s", table.text())
    if tally["unreadable"]:
        raise Exit(InputError.exit_status)
    if tally["passed"] < tally["levels"]:
        raise Exit(PcgrlError.exit_status)


def _searched(checker: "Checker", path: Path) -> "FolderSearch":
    from pcgrl.levels.folders import FolderSearch

    try:
        return checker.search(path)
    except InputError as error:
        return FolderSearch(unread=[error])


def _readable_levels(
    checker: "Checker", searches: list["FolderSearch"], tally: Counter[str]
) -> Iterator["CheckedLevel"]:
    """The checked levels of all the files. A file that cannot be read is reported and counted, and is skipped."""

    def report(error: InputError) -> None:
        print(f"pcgrl: {printable(error)}", file=sys.stderr, flush=True)
        tally["unreadable"] += 1

    for found in searches:
        for path in found.levels:
            try:
                yield from checker.levels(path)
            except InputError as error:
                report(error)
        for unread in found.unread:
            report(unread)
        for note in found.notes():
            print(note, file=sys.stderr, flush=True)
        tally["passed over"] += len(found.passed_over)


def _print(level: "CheckedLevel", legend: Legend, render: bool, as_json: bool) -> None:
    stream = sys.stderr if as_json else sys.stdout
    if as_json:
        print(json.dumps(level.to_json()), flush=True)
    if render or not as_json:
        drawing = [_drawing(level, legend, stream)] if render else []
        text, encoding = "\n".join([_heading(level), *drawing, *_details(level), ""]), stream.encoding or "utf-8"
        print(text.encode(encoding, "replace").decode(encoding), file=stream, flush=True)


def _is_on_target(level: "CheckedLevel") -> bool:
    """Its place among the other levels does not count."""
    return level.playable and set(level.problems) <= set(level.audit.values())


def _heading(level: "CheckedLevel") -> str:
    verdict = "playable" if level.playable else "unknown" if level.unknown else "not playable"
    if level.playable and level.targets:
        verdict += ", on target" if _is_on_target(level) else ", off target"
    title, size = f' "{level.title}"' if level.title else "", f"{len(level.rows[0])}x{len(level.rows)}"
    return printable(f"{level.file}:{level.line}{title} ({level.game}, {size}): {verdict}")


def _drawing(level: "CheckedLevel", legend: Legend, stream: TextIO) -> str:
    draw = ansi_level if stream.isatty() and not os.environ.get("NO_COLOR") else plain_level
    text = draw(grid_from_rows(level.rows, legend.characters), legend.characters, legend.looks, level.path)
    return textwrap.indent(text, "  ")


def _details(level: "CheckedLevel") -> list[str]:
    lines = [f"- {problem}" for problem in level.problems]
    lines.append("  ".join(f"{name}={'unknown' if value is None else value}" for name, value in level.metrics.items()))
    if level.style:
        lines.append(f"style: {level.style}")
    if level.moves is not None:
        label = "solution, perhaps not the shortest" if level.unknown else "solution"
        lines.append(f"{label}: {level.moves or 'it starts solved'}")
    elif len(level.path) > 1:
        cells = [(x + level.border, y + level.border) for x, y in level.path]
        if all(abs(x1 - x0) + abs(y1 - y0) == 1 for (x0, y0), (x1, y1) in pairwise(cells)):
            lines.append(f"solution: from x={cells[0][0]}, y={cells[0][1]}: {spell_steps(cells)}")
        else:
            lines.append(f"solution: through x,y = {' '.join(f'{x},{y}' for x, y in cells)}")
    return [f"  {line}" for line in lines]


def _summary(tally: Counter[str], has_targets: bool) -> str:
    parts = [f"{tally['playable']} of {tally['levels']} playable"]
    parts += [f"{tally['on target']} on target"] if has_targets else []
    parts += [f"{tally['unknown']} unknown"] if tally["unknown"] else []
    unreadable = f" {tally['unreadable']} of the files could not be read." if tally["unreadable"] else ""
    passed_over = f" {tally['passed over']} other file(s) passed over." if tally["passed over"] else ""
    return f"{', '.join(parts)}.{unreadable}{passed_over}"
