"""The grids of the Moving AI Lab's pathfinding benchmarks, whose cells are passable or not."""

import re
from functools import partial

from pcgrl.levels.formats.format import Contents, Format, Source
from pcgrl.levels.formats.prose import looks_like_row
from pcgrl.levels.formats.stored import BadFile, Line, StoredLevel, check_rows, check_size
from pcgrl.levels.level import Legend

# Ground and swamp; then out of bounds, trees, and water, which cannot be entered from land.
_PASSABLE, _BLOCKED = ".GS", "@OTW"
_HEADER = re.compile(r"^[ \t]*type[:\s]+\w+(?:\s+(?:height|width)[:\s]+[0-9]{1,9}){2}(?:\s+map)?[ \t]*$", re.M | re.I)
_HEADER_WITHIN = 2000


def _read(source: Source, header: re.Match[str] | None, legend: Legend, _blank: str) -> list[StoredLevel]:
    assert header and legend.wall
    path, first, last = source.path, *(source.text.count("\n", 0, place) + 1 for place in header.span())
    size = {key: int(value) for key, value in re.findall(r"(height|width)[:\s]+(\d+)", header[0].lower())}
    width, height = size.get("width", 0), size.get("height", 0)
    check_size(path, first, width, height)
    for number, line in source.lines[:first]:
        if number < first and line and (looks_like_row(line, False) or not line.strip(_PASSABLE + _BLOCKED)):
            raise BadFile(path, number, "this looks like a row, but lies above the MovingAI header.")
    rows = [Line(number, line.strip()) for number, line in source.lines if number > last and line]
    check_rows(path, rows, _PASSABLE + _BLOCKED, "a MovingAI grid")
    if (found := (len(rows[0].text) if rows else 0, len(rows))) != (width, height):
        raise BadFile(path, first, f"the MovingAI header says {width}x{height}, but the grid is {found[0]}x{found[1]}.")
    ours = str.maketrans(dict.fromkeys(_PASSABLE, legend.floor) | dict.fromkeys(_BLOCKED, legend.wall))
    return [StoredLevel([row.text.translate(ours) for row in rows], "", rows[0].number)]


def _header(source: Source) -> re.Match[str] | None:
    return _HEADER.search(source.text, 0, _HEADER_WITHIN)


MOVINGAI = Format(
    "MovingAI",
    needs="floor and walls, seen from above",
    suits=lambda legend: legend.wall is not None,
    parse=lambda source: Contents(partial(_read, source, _header(source))),
    recognises=lambda source: bool(_header(source)),
)
