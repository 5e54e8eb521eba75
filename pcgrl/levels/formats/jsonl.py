"""JSON Lines: a level a line. One indented record, a JSON list of records, and arrays of numbers are read too."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from pcgrl.files import MEGABYTE
from pcgrl.levels.formats import stored
from pcgrl.levels.formats.format import Contents, Destination, Encoder, Format, Source
from pcgrl.levels.formats.markup import first_json_value, json_values
from pcgrl.levels.formats.numbers import Grid, grid_contents, whole_numbers
from pcgrl.levels.formats.stored import BadFile, Line, NoLevel, StoredLevel, check_rows, check_version, tidy_title
from pcgrl.levels.level import Legend, Level

# A record has no cycles, and looking for them takes a fifth of the time.
_ENCODER = json.JSONEncoder(check_circular=False)


class Record(NamedTuple):
    line: int
    rows: Sequence[str]
    grid: Grid | None
    """The level as numbers, in place of `rows`, if the record holds arrays of numbers."""
    game: str | None
    title: str
    targets: Mapping[str, Any]
    is_measured: bool
    """Whether the record has metrics, as every record that pcgrl writes has."""


def records_in(path: Path, text: str) -> list[Record]:
    records = list(islice(_records(path, text), stored.MAX_LEVELS + 1))
    stored.check_count(path, len(records))
    if not records:
        raise NoLevel(path)
    return records


def _records(path: Path, text: str) -> Iterator[Record]:
    for line, item in items_in(path, text):
        yield _record(path, line, {"level": item} if _is_array_of_rows(item) else item)


def items_in(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each level's line, and its record or array as the file has it."""
    for line, value in json_values(path, text):
        is_list_of_levels = isinstance(value, list) and not _is_array_of_rows(value)
        for item in value if is_list_of_levels else [value]:
            yield line, item


def _is_array_of_rows(value: Any) -> bool:
    """Whether a value is one level of numbers, such as [[0, 1], [1, 0]]. A list of levels is one bracket deeper."""
    if not (isinstance(value, list) and value and isinstance(value[0], list)):
        return False
    first_row = value[0]
    return not (first_row and isinstance(first_row[0], list))


def _record(path: Path, line: int, record: Any) -> Record:
    if not isinstance(record, dict) or "level" not in record:
        raise BadFile(path, line, 'a record needs a "level", which is the list of its rows.')
    check_version(path, line, record.get("format_version", 1))
    rows, game, title = record["level"], record.get("game"), tidy_title(record.get("title"))
    targets = record["targets"] if isinstance(record.get("targets"), dict) else {}
    if not isinstance(game, str | None):
        raise BadFile(path, line, '"game" should be the name of a game.')
    if _is_array_of_rows(rows):
        return Record(line, (), whole_numbers(path, line, rows), game, title, targets, "metrics" in record)
    if not isinstance(rows, list) or not rows or not all(isinstance(row, str) for row in rows):
        raise BadFile(path, line, '"level" should be a list of strings, one for each row, or of arrays of numbers.')
    return Record(line, rows, None, game, title, targets, "metrics" in record)


def _parse(source: Source) -> Contents:
    records = records_in(source.path, source.text)
    parts = [Contents(partial(_levels, source, record), [record.game], record.line) for record in records]
    return Contents(
        lambda *game: (level for part in parts for level in part.levels(*game)),
        parts=parts,
        uses_tile_map=any(record.grid for record in records),
    )


def _levels(source: Source, record: Record, legend: Legend, blank: str) -> list[StoredLevel]:
    if record.grid:
        (level,) = grid_contents(source, [record.grid]).levels(legend, blank)
        rows = level.rows
    else:
        rows = list(record.rows)
        check_rows(source.path, [Line(record.line, row) for row in rows], legend.characters + blank, legend.name)
    return [StoredLevel(rows, record.title, record.line, targets=record.targets)]


def _recognises(source: Source) -> bool:
    first = first_json_value(source.path, source.text)
    is_an_editors = isinstance(first, dict) and not first.keys().isdisjoint(("layers", "jsonVersion", "layerInstances"))
    return first is not None and not is_an_editors


def encode(level: Level, _number: int) -> str:
    return _ENCODER.encode(level.to_json()) + "\n"


def _encoder(to: Destination) -> Encoder:
    if not to.titles:
        return Encoder(encode)
    return Encoder(lambda level, number: _ENCODER.encode(level.to_json() | {"title": to.title(number)}) + "\n")


JSONL = Format(
    "jsonl",
    (".jsonl", ".ndjson"),
    parse=_parse,
    max_bytes=256 * MEGABYTE,
    recognises=_recognises,
    encoder=_encoder,
    holds_many=True,
    file_each=False,
    carries_details=True,
)
