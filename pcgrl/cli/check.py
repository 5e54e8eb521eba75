"""`pcgrl check`."""

import json
import logging
import os
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Argument, Exit, Option

from pcgrl.cli import options
from pcgrl.errors import InputError, PcgrlError
from pcgrl.files import write_atomically
from pcgrl.levels.level import Legend, grid_from_rows, spell_steps
from pcgrl.levels.pictures import draw_rows, png_bytes
from pcgrl.levels.terminal import PATH_MARK, ansi_level, printable, without_colour

if TYPE_CHECKING:
    from pcgrl.generation.checker import CheckedLevel, Checker


def check(
    files: Annotated[list[Path] | None, Argument(metavar="FILE", help="Level files, or folders of them.")] = None,
    game: Annotated[str | None, Option(help="The levels' game. By default it is worked out from each file.")] = None,
    targets: Annotated[
        list[str] | None,
        Option("--target", metavar="NAME=40..50", help="Exit 1 unless every level is playable and meets it."),
    ] = None,
    tile_map: Annotated[Path | None, Option(metavar="FILE", help="Says what your own Tiled tiles stand for.")] = None,
    render: Annotated[bool, Option("--render", help="Draw each level, with its solution.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="With --render, also save each level here as a PNG.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace pictures that are already in --out.")] = False,
    as_json: options.Json = False,
) -> None:
    """Measure the levels in files: their metrics, whether they are playable and why not, and their solutions."""
    # Several targets may follow one --target, so files that come after it arrive among them.
    stray = [text for text in (targets or [])[1:] if "=" not in text or os.path.lexists(text)]
    files, targets = [*(files or []), *map(Path, stray)], [text for text in targets or [] if text not in stray]
    if not files:
        raise InputError("Give the files to check, as in: pcgrl check level.txt")
    if out and not render:
        raise InputError("--out is where --render saves its pictures. To save the results, use --json > results.jsonl.")
    if out and not overwrite and (earlier := next(out.glob("[0-9][0-9][0-9][0-9]*_*.png"), None)):
        raise InputError(f"{earlier} exists already. Choose another --out, or pass --overwrite.")
    from pcgrl.generation.checker import Checker

    checker = Checker(game, targets, tile_map)
    tally: Counter[str] = Counter()
    for level in _readable_levels(checker, files, tally):
        tally.update(levels=1, playable=int(level.playable), unknown=int(level.unknown), passed=int(level.passed))
        legend, stream = checker.legends[level.game], sys.stderr if as_json else sys.stdout
        if as_json:
            print(json.dumps(level.to_json()), flush=True)
        if render or not as_json:
            drawing = [_drawing(level, legend, stream)] if render else []
            text, encoding = "\n".join([_heading(level), *drawing, *_details(level), ""]), stream.encoding or "utf-8"
            print(text.encode(encoding, "replace").decode(encoding), file=stream, flush=True)
        if out:
            picture = png_bytes(draw_rows(level.rows, legend, level.path))
            write_atomically(out / f"{tally['levels']:04}_{Path(level.file).stem[:40]}.png", picture, sync=False)
    if tally["levels"]:
        logging.getLogger("pcgrl").info("%s", _summary(tally, gated=bool(targets)))
    if tally["unreadable"]:
        raise Exit(InputError.exit_status)
    if targets and tally["passed"] < tally["levels"]:
        raise Exit(PcgrlError.exit_status)


def _readable_levels(checker: "Checker", files: list[Path], tally: Counter[str]) -> Iterator["CheckedLevel"]:
    """A file that cannot be read is reported and counted, and the others go on."""
    from pcgrl.levels.formats import level_files

    def report(error: InputError) -> None:
        print(f"pcgrl: {printable(error)}", file=sys.stderr, flush=True)
        tally["unreadable"] += 1

    for given in files:
        try:
            paths = list(level_files([given]))
        except InputError as error:
            report(error)
            continue
        for path in paths:
            try:
                yield from checker.levels(path)
            except InputError as error:
                report(error)


def _heading(level: "CheckedLevel") -> str:
    verdict = "playable" if level.playable else "unknown" if level.unknown else "not playable"
    if level.playable and level.targets:
        verdict += ", on target" if level.passed else ", off target"
    title, size = f' "{level.title}"' if level.title else "", f"{len(level.rows[0])}x{len(level.rows)}"
    return printable(f"{level.file}:{level.line}{title} ({level.game}, {size}): {verdict}")


def _drawing(level: "CheckedLevel", legend: Legend, stream: TextIO) -> str:
    text = ansi_level(grid_from_rows(level.rows, legend.characters), legend.characters, legend.looks, level.path)
    if not stream.isatty() or os.environ.get("NO_COLOR"):
        # Without colour, a dot beside the floor's own mark is too faint.
        text = without_colour(text).replace(legend.floor + PATH_MARK, "\N{BULLET} ").replace(PATH_MARK, " ")
    return textwrap.indent(text, "  ")


def _details(level: "CheckedLevel") -> list[str]:
    lines = [f"- {problem}" for problem in level.problems]
    lines.append("  ".join(f"{name}={'unknown' if value is None else value}" for name, value in level.metrics.items()))
    if level.moves is not None:
        lines.append(f"solution: {level.moves or 'it starts solved'}")
    elif len(level.path) > 1:
        x, y = (coordinate + level.border for coordinate in level.path[0])
        lines.append(f"solution: from x={x}, y={y}: {spell_steps(level.path)}")
    return [f"  {line}" for line in lines]


def _summary(tally: Counter[str], gated: bool) -> str:
    parts = [f"{tally['playable']} of {tally['levels']} playable"]
    parts += [f"{tally['passed']} on target"] if gated else []
    parts += [f"{tally['unknown']} unknown"] if tally["unknown"] else []
    unreadable = f" {tally['unreadable']} of the files could not be read." if tally["unreadable"] else ""
    return f"{', '.join(parts)}.{unreadable}"
