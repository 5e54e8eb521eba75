"""JSON Lines: a level a line. One indented record, or a JSON list of records, is read too."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pcgrl.files import without_repeats
from pcgrl.levels.formats.stored import BadFile, Line, StoredLevel, check_rows, tidy_title
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, Legend, Level
from pcgrl.validation import check_format_version

_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(object_pairs_hook=without_repeats)


class Record(NamedTuple):
    game: str | None
    level: StoredLevel

    def checked(self, path: Path, legend: Legend, blank: str) -> StoredLevel:
        rows = [Line(self.level.line, row) for row in self.level.rows]
        check_rows(path, rows, legend.characters + blank, legend.name)
        return self.level


def json_values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in a text, with the line on which it starts."""
    end, counted, line = 0, 0, 1
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"this is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}."
            raise BadFile(path, error.lineno, cause) from None
        except RecursionError:
            raise BadFile(path, line, "the JSON is nested too deeply.") from None
        except ValueError as error:
            raise BadFile(path, line, f"this is not valid JSON: {error!s:.100}.") from None
        yield line, value


def parse(path: Path, text: str) -> Iterator[Record]:
    for line, value in json_values(path, text):
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict) or "level" not in record:
                raise BadFile(path, line, 'a record needs a "level", which is the list of its rows.')
            check_format_version(record.get("format_version", 1), LEVEL_FORMAT_VERSION, f"{path}, line {line}")
            rows, game, title = record["level"], record.get("game"), record.get("title")
            if not isinstance(rows, list) or not rows or not all(isinstance(row, str) for row in rows):
                raise BadFile(path, line, '"level" should be a list of strings, one for each row.')
            if not isinstance(game, str | None):
                raise BadFile(path, line, '"game" should be the name of a game.')
            title = tidy_title(title) if isinstance(title, str) else ""
            targets = record["targets"] if isinstance(record.get("targets"), dict) else {}
            yield Record(game, StoredLevel(rows, title, line, targets=targets))


def encode(level: Level) -> str:
    return json.dumps(level.to_json()) + "\n"
