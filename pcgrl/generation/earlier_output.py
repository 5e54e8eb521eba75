"""Knowing by its contents a file that `generate` wrote, where no ledger lists it."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from pcgrl.levels.formats.format import Destination, Format
from pcgrl.levels.formats.jsonl import JSONL
from pcgrl.levels.formats.level_writer import COLLECTION_STEM, DETAILS, NUMBERED_STEM
from pcgrl.levels.formats.own_tiles import TILE_PIXELS, tileset_name
from pcgrl.levels.formats.registry import REGISTRY
from pcgrl.levels.level import Legend, Level
from pcgrl.levels.pictures import is_level_picture, is_level_sheet, pixels_of, tile_strip

SHEET = "contact_sheet.png"


class EarlierOutput:
    """Some formats sign their files. Any other file is ours if it is what the details beside it would be written as."""

    def __init__(self, legend: Legend) -> None:
        self._legend, self._details_in = legend, cache(_details_in)

    def recognises(self, path: Path) -> bool:
        if path.name == tileset_name(self._legend):
            return np.array_equal(pixels_of(path), np.asarray(tile_strip(self._legend.looks, TILE_PIXELS)))
        if path.name.endswith(SHEET):
            return is_level_sheet(path)
        if not path.name.endswith(DETAILS) and not NUMBERED_STEM.fullmatch(path.stem) and path.stem != COLLECTION_STEM:
            return False
        written = (entry for entry in REGISTRY.values() if entry.encoder and entry.suffixes[0] == path.suffix)
        return any(entry.signed(path) if entry.signature else self._matches_details(path, entry) for entry in written)

    def _matches_details(self, path: Path, entry: Format) -> bool:
        found, details = NUMBERED_STEM.fullmatch(path.stem), self._details_in(path.parent)
        numbered = details[int(found[1]) - 1 : int(found[1])] if found else details
        if not numbered or not entry.encoder or not entry.suits(self._legend):
            return False
        if path.suffix == Path(SHEET).suffix:
            # Pillow's bytes vary with its version, and the details lack the path of a solution in moves.
            return is_level_picture(path)
        encode = entry.encoder(Destination(self._legend)).encode
        try:
            expected = "".join(str(encode(level, number)) for number, level in numbered).encode()
        except (KeyError, ValueError):  # They are levels of another game.
            return False
        return path.stat().st_size == len(expected) and path.read_bytes() == expected


def _details_in(folder: Path) -> list[tuple[int, Level]]:
    """Each level with its number."""
    try:
        records = (
            map(json.loads, (folder / DETAILS).read_bytes().splitlines()) if JSONL.signed(folder / DETAILS) else ()
        )
        return list(enumerate((Level(each["game"], each["level"], {}, True, {}, None, []) for each in records), 1))
    except (OSError, ValueError, KeyError, TypeError):
        return []
