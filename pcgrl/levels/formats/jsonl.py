"""JSON Lines: a level a line. One indented record, or a JSON list of records, is read too."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from pcgrl.files import MEGABYTE
from pcgrl.levels.formats import stored
from pcgrl.levels.formats.format import Contents, Encoder, Format, Source
from pcgrl.levels.formats.markup import first_json_value, json_values
from pcgrl.levels.formats.stored import BadFile, Line, NoLevel, StoredLevel, check_rows, check_version, tidy_title
from pcgrl.levels.level import Legend, Level


def _parse(source: Source) -> Contents:
    records = list(islice(_records(source.path, source.text), stored.MAX_LEVELS + 1))
    stored.check_count(source.path, len(records))
    if not records:
        raise NoLevel(source.path)
    return Contents(lambda *game: (level for record in records for level in record.levels(*game)), parts=records)


def _records(path: Path, text: str) -> Iterator[Contents]:
    for line, value in json_values(path, text):
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict) or "level" not in record:
                raise BadFile(path, line, 'a record needs a "level", which is the list of its rows.')
            check_version(path, line, record.get("format_version", 1))
            rows, game, targets = record["level"], record.get("game"), record.get("targets")
            if not isinstance(rows, list) or not rows or not all(isinstance(row, str) for row in rows):
                raise BadFile(path, line, '"level" should be a list of strings, one for each row.')
            if not isinstance(game, str | None):
                raise BadFile(path, line, '"game" should be the name of a game.')
            targets = targets if isinstance(targets, dict) else {}
            level = StoredLevel(rows, tidy_title(record.get("title")), line, targets=targets)
            yield Contents(partial(_checked, path, level), game, line)


def _checked(path: Path, level: StoredLevel, legend: Legend, blank: str) -> list[StoredLevel]:
    check_rows(path, [Line(level.line, row) for row in level.rows], legend.characters + blank, legend.name)
    return [level]


def _recognises(source: Source) -> bool:
    first = first_json_value(source.path, source.text)
    is_an_editors = isinstance(first, dict) and not first.keys().isdisjoint(("layers", "jsonVersion", "layerInstances"))
    return first is not None and not is_an_editors


def encode(level: Level, _number: int) -> str:
    return json.dumps(level.to_json()) + "\n"


JSONL = Format(
    "jsonl",
    (".jsonl", ".ndjson"),
    parse=_parse,
    max_bytes=256 * MEGABYTE,
    recognises=_recognises,
    encoder=lambda _: Encoder(encode),
    holds_many=True,
    file_each=False,
    signature=rb'\{"format_version": 1, "game": "[\w-]+", "level": \[.*?\], "metrics": \{[^{}]*\}, "playable": ',
)
