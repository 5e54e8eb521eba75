"""JSON and XML, parsed within limits and with line numbers."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from pydantic import BaseModel, ValidationError

from pcgrl.files import without_repeats
from pcgrl.levels.formats.stored import BadFile

MAX_TAGS, MAX_DEPTH = 300_000, 64
LINE = "pcgrl line"
"""The attribute that holds an element's line."""

_SPACE = re.compile(r"\s*")
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]["])')
_DECODER = json.JSONDecoder(object_pairs_hook=without_repeats)

Model = TypeVar("Model", bound=BaseModel)


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def first_json_value(path: Path, text: str) -> Any:
    """The first JSON value in a file, or None if the file is not meant as JSON."""
    return next(json_values(path, text))[1] if path.suffix.lower() == ".json" or _JSON_START.match(text) else None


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


def one_json_table(path: Path, text: str, subject: str) -> dict[str, Any] | None:
    """The JSON object that is the whole text, or None if the text starts with another value."""
    values = json_values(path, text)
    _, table = next(values, (1, None))
    if not isinstance(table, dict):
        return None
    if more := next(values, None):
        raise BadFile(path, more[0], f"more JSON follows the {subject}.")
    return table


def validated(path: Path, model: type[Model], table: dict[str, Any]) -> Model:
    """Validate a table as `model`. Raises BadFile with the key at fault, and its line if the table came from XML."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        # Of a union's failures, the deepest names the value at fault.
        first = max(error.errors()[:2], key=lambda found: len(found["loc"]))
        part: Any = table
        line, keys = table.get(LINE), []
        for key in first["loc"]:
            if (isinstance(part, dict) and key in part) or (isinstance(part, list) and isinstance(key, int)):
                part = part[key]  # type: ignore[index]
                line = part.get(LINE, line) if isinstance(part, dict) else line
                keys.append(str(key))
        if first["type"] == "missing":
            raise BadFile(path, line, f"{'.'.join([*keys, str(first['loc'][-1])])} is missing.") from None
        cause = f"{'.'.join(keys)}: {first['msg'].removeprefix('Input ')}, not {first['input']!r:.40}."
        raise BadFile(path, line, cause) from None


def xml_root(path: Path, text: str) -> Element:
    """Parse XML, and give each element its line. XML entities are refused, since they can swell or read files."""
    if text.count("<") > MAX_TAGS:
        raise BadFile(path, None, f"it has more than the limit of {MAX_TAGS:,} XML tags.")
    builder, parser, depth = TreeBuilder(), expat.ParserCreate(), 0
    markup = text.lstrip()
    skipped_lines = text.count("\n", 0, len(text) - len(markup))

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        line = parser.CurrentLineNumber + skipped_lines
        if depth > MAX_DEPTH:
            raise BadFile(path, line, f"XML elements may nest {MAX_DEPTH} deep.")
        builder.start(tag, attributes | {LINE: str(line)})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse(*_: object) -> None:
        raise BadFile(path, parser.CurrentLineNumber + skipped_lines, "XML declarations of entities are not read.")

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse
    try:
        parser.Parse(markup, True)
    except expat.ExpatError as error:
        cause = f"this is not valid XML: {expat.ErrorString(error.code)}."
        raise BadFile(path, error.lineno + skipped_lines, cause) from None
    return builder.close()
