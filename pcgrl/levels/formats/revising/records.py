"""Revising JSON Lines, or a JSON list of records. A record keeps every key that the edit does not touch."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from pcgrl.levels.formats.csv_table import written_numbers
from pcgrl.levels.formats.jsonl import items_in
from pcgrl.levels.formats.markup import json_values
from pcgrl.levels.formats.revising.revision import Entry, Original, Revision, json_like

_MEASURED = ("metrics", "playable", "solution")


def revised(revision: Revision) -> Iterator[str]:
    file = revision.original.file

    @cache
    def items_of(original: Original) -> list[Any]:
        return [item for _, item in items_in(original.file.path, original.file.text)]

    def item_for(entry: Entry) -> Any:
        if entry.original and revision.has_own_text(entry):
            item = items_of(entry.original)[entry.place]
            return _edited(item, entry, revision) if entry.is_edited else item
        record = revision.measure(entry.rows).to_json() | ({"title": entry.title} if entry.title else {})
        # Either all of a file's records name their game, or none does.
        return record if any(game for game, _ in file.named_games) else record | {"game": None}

    items, values = list(map(item_for, revision.entries)), [value for _, value in json_values(file.path, file.text)]
    if values != items_of(revision.original):
        yield json_like(file.text, items)
    elif len(values) == len(items) == 1 and "\n" in file.text.strip():
        yield json_like(file.text, items[0])
    else:
        lines = file.text.strip().split("\n")
        as_written = dict(zip(map(id, items_of(revision.original)), lines, strict=False))
        as_written = as_written if len(lines) == len(values) else {}
        yield "".join(f"{as_written.get(id(item)) or json.dumps(item, ensure_ascii=False)}\n" for item in items)


def _edited(item: Any, entry: Entry, revision: Revision) -> Any:
    grid = item["level"] if isinstance(item, dict) else item
    level: list[Any] = entry.rows
    if isinstance(grid[0], list):
        assert entry.original and entry.stored
        numbers = _numbers_of(grid, entry.stored.rows)
        if not set("".join(entry.rows)) <= numbers.keys():
            numbers = (written_numbers(entry.original.file.tile_map, revision.legend) or {}) | numbers
        old = {(x, y, tile): grid[y][x] for y, row in enumerate(entry.stored.rows) for x, tile in enumerate(row)}
        level = [
            [old.get((x, y, tile), numbers.get(tile)) for x, tile in enumerate(row)] for y, row in enumerate(entry.rows)
        ]
    if not isinstance(item, dict):
        return level
    stale = [key for key in _MEASURED if key in item]
    fresh = revision.measure(entry.rows).to_json() if stale else {}
    return item | {"level": level} | {key: fresh[key] for key in stale}


def _numbers_of(grid: list[list[Any]], rows: list[str]) -> dict[str, Any]:
    return {tile: number for line, row in zip(grid, rows, strict=True) for number, tile in zip(line, row, strict=True)}
