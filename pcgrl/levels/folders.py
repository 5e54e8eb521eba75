"""The level files in a folder, and an account of every other file there."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, FileError, read_text
from pcgrl.levels.formats import BadFile, LevelFile, TileMap
from pcgrl.levels.formats.jsonl import JSONL
from pcgrl.levels.formats.level_writer import COLLECTION_STEM, DETAILS, NUMBERED_STEM
from pcgrl.levels.formats.markup import json_values
from pcgrl.levels.formats.prose import holds_rows
from pcgrl.levels.formats.registry import BY_SUFFIX
from pcgrl.levels.formats.stored import NoLevel
from pcgrl.levels.terminal import printable

MOST_NAMED = 100

Reader = Callable[[LevelFile], object]

_MAX_BYTES = 64 * MEGABYTE
_READ = [suffix for suffix, entry in sorted(BY_SUFFIX.items()) if entry.parse]
# Pictures, sounds, fonts, documents, source code, settings, and the files that Tiled keeps beside maps.
_NEVER_LEVELS = re.compile(
    r"(\..*|.*\.(png|gif|jpe?g|bmp|svg|webp|ico|ase|aseprite|psd|xcf|wav|ogg|mp3|mp4|ttf|otf|md|rst|pdf|html?|tex|log"
    r"|pyc?|sh|bat|ps1|css|c|h|cpp|cs|gd|rs|java|toml|ini|cfg|meta|import|ts[xj]|t[xj]|world|tiled-\w+)"
    r"|(readme|licen[cs]e|copying)(\.txt)?|thumbs\.db|makefile)",
    re.IGNORECASE,
)


@dataclass
class FolderSearch:
    levels: list[Path] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)
    """The files that by their name or contents are not level files, and hidden folders."""
    unread: list[InputError] = field(default_factory=list)
    """For each file that may hold a level but is in no format that is read, why."""

    def notes(self) -> list[str]:
        """A line on the files that are not level files, and one on each that may be."""
        names = ", ".join(map(str, self.passed_over[:MOST_NAMED]))
        more = f" and {len(self.passed_over) - MOST_NAMED:,} more" * (len(self.passed_over) > MOST_NAMED)
        lines = [f"Passed over {len(self.passed_over):,} file(s) that are not level files: {names}{more}"] * bool(names)
        return [
            printable(line) for line in lines + [f"Passed over what may be a level. {error}" for error in self.unread]
        ]


def search_folder(path: Path, tile_map: TileMap | None = None, read: Reader = lambda _: None) -> FolderSearch:
    """To any depth, and through links. A path that is no folder is itself the one level file.

    `read` is tried on each file of an unknown suffix that may hold levels, and raises FileError if it cannot get them.
    """
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a long name)
        return FolderSearch([path])
    found, seen = FolderSearch(), set()
    for folder, subfolders, names in os.walk(path, onerror=_refuse_folder, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        found.passed_over += [Path(folder, name) for name in sorted(subfolders) if name.startswith(".")]
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        stems = {Path(name).stem for name in names if Path(name).suffix.lower() in _READ}
        for file in (Path(folder, name) for name in sorted(names)):
            try:
                is_level = _is_level_file(file, tile_map, read) and not _repeats_levels(file, stems)
                (found.levels if is_level else found.passed_over).append(file)
            except FileError as error:
                found.unread.append(error)
    if not found.levels:
        raise InputError(" ".join([f"{path} holds no level files ({' '.join(_READ)}).", *found.notes()[:5]]))
    return found


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.")


def _is_level_file(path: Path, tile_map: TileMap | None, read: Reader) -> bool:
    """By its name or, where that does not tell, its contents. Raises FileError for one that may be, but is not read."""
    has_our_suffix, is_hidden = path.suffix.lower() in _READ, path.name.startswith(".")
    if _NEVER_LEVELS.fullmatch(path.name) and not (is_hidden and has_our_suffix and not _is_bookkeeping(path)):
        return False
    if tile_map and os.path.realpath(path) == os.path.realpath(tile_map.path):
        return False
    if not path.is_file():
        raise BadFile(path, None, "it is a broken link, a pipe or a device.")
    if has_our_suffix:
        return True
    try:
        file = LevelFile(path, tile_map)
    except NoLevel:
        return False
    except BadFile:
        if _is_json_without_a_grid(path):
            return False
        raise
    if file.is_plain_text and not holds_rows(read_text(path, _MAX_BYTES)):
        return False
    read(file)
    return True


def _is_bookkeeping(path: Path) -> bool:
    """Our ledger, or what macOS leaves beside a file on other disks."""
    return path.name.startswith((".pcgrl-", "._"))


def _repeats_levels(path: Path, stems: set[str]) -> bool:
    """Whether these are the records that `generate` put beside level files which are read themselves."""
    if not path.name.endswith(DETAILS):
        return False
    stem = path.name.removesuffix(DETAILS).removesuffix("_")
    has_levels = stem in stems if stem else COLLECTION_STEM in stems or any(map(NUMBERED_STEM.fullmatch, stems))
    return has_levels and JSONL.signed(path)


def _is_json_without_a_grid(path: Path) -> bool:
    """As a file of settings is, which has no rows, no long list of numbers, and no list of layers or levels."""

    def has_grid(value: Any) -> bool:
        if isinstance(value, str):
            return "\n" in value and holds_rows(value)
        if isinstance(value, dict):
            parts = [value[key] for key in ("layers", "levels") if isinstance(value.get(key), list)]
            return any(isinstance(item, dict) for part in parts for item in part) or any(map(has_grid, value.values()))
        if not isinstance(value, list):
            return False
        is_of_numbers = len(value) > 8 and all(isinstance(item, int) for item in value)
        is_of_lists = len(value) > 1 and all(isinstance(item, list) and len(item) > 2 for item in value)
        rows = "\n".join(item for item in value if isinstance(item, str))
        return is_of_numbers or is_of_lists or holds_rows(rows) or any(map(has_grid, value))

    try:
        return not any(has_grid(value) for _, value in json_values(path, read_text(path, _MAX_BYTES)))
    except (FileError, RecursionError):
        return False
