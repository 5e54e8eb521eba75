"""Finding the level files in a folder, and accounting for every other file there."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, FileError, read_text
from pcgrl.levels.formats import BadFile, LevelFile, TileMap
from pcgrl.levels.formats.details import read_details
from pcgrl.levels.formats.level_writer import COLLECTION_STEM, DETAILS, NUMBERED_STEM
from pcgrl.levels.formats.markup import json_values
from pcgrl.levels.formats.png import PNG
from pcgrl.levels.formats.prose import holds_rows
from pcgrl.levels.formats.registry import BY_SUFFIX
from pcgrl.levels.formats.stored import NoLevel, listed
from pcgrl.levels.terminal import printable
from pcgrl.output_folder import is_bookkeeping, undo_killed_commits

MOST_NAMED = 100

Reader = Callable[[LevelFile], object]

_MAX_BYTES = 64 * MEGABYTE
_READ = [suffix for suffix, entry in sorted(BY_SUFFIX.items()) if entry.parse and entry is not PNG]
# Our contact sheets and tilesets.
_OUR_PICTURES = ("contact_sheet.png", "_tiles.png")
# The files that may name a picture as their art.
_USING_ART = (".tsx", ".tsj", ".tmx", ".tmj", ".json", ".ldtk", ".toml")
_PICTURE_NAME = re.compile(r"""(?<=["'/\\])[^"'/\\\n]{1,200}\.(?:png|gif|bmp)(?=["'])""", re.IGNORECASE)
# Pictures, sounds, fonts, documents, archives, source code, settings, and the files that Tiled keeps beside maps.
_NEVER_LEVELS = re.compile(
    r"(\..*|.*\.(jpe?g|svg|webp|ico|ase|aseprite|psd|xcf|wav|ogg|mp3|mp4|ttf|otf|md|rst|pdf|html?|tex|log"
    r"|tga|tiff?|kra|flac|m4a|mid|webm|mov|woff2?|docx|exe|dll|so|dylib|uid|zip|7z|rar|tar|t?gz|xz|bz2"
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
    """An error for each file that may hold a level, but cannot be read."""

    def notes(self) -> list[str]:
        """A message that lists the files which were passed over, if there are any."""
        if not self.passed_over:
            return []
        names = listed(self.passed_over, MOST_NAMED)
        return [printable(f"Passed over {len(self.passed_over):,} file(s) that are not level files: {names}")]


def search_folder(path: Path, tile_map: TileMap | None = None, read: Reader = lambda _: None) -> FolderSearch:
    """Search a folder to any depth, following links. A path that is not a folder is taken as one level file.

    `read` is tried on each file of an unknown suffix that may hold levels, and raises FileError if it cannot get them.
    """
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a long name)
        return FolderSearch([path])
    found, seen, art = FolderSearch(), set(), _Art(path, tile_map)
    # A batch that a kill left half replaced would be judged in part.
    undo_killed_commits(path)
    for folder, subfolders, names in os.walk(path, onerror=_refuse_folder, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        found.passed_over += [Path(folder, name) for name in sorted(subfolders) if name.startswith(".")]
        subfolders[:] = sorted((name for name in subfolders if not name.startswith(".")), key=_by_number)
        for name in subfolders:
            undo_killed_commits(Path(folder, name))
        files = [Path(folder, name) for name in sorted(names, key=_by_number)]
        repeats = repeating_details(files)
        for file in files:
            try:
                if file.suffix.lower() in PNG.suffixes:
                    is_level = _is_level_picture(file, tile_map, art)
                else:
                    is_level = file not in repeats and _is_level_file(file, tile_map, read)
                (found.levels if is_level else found.passed_over).append(file)
            except FileError as error:
                found.unread.append(error)
    if not found.levels and not found.unread:
        kinds = f"{' '.join(_READ)}, or .png with a --tile-map of colours"
        raise InputError(" ".join([f"{path} holds no level files ({kinds}).", *found.notes()]))
    return found


def _by_number(name: str) -> tuple[str, str]:
    """A key that puts level2 before level10, as its author meant."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.")


def _is_level_file(path: Path, tile_map: TileMap | None, read: Reader) -> bool:
    """Whether a file holds levels, by its name or else its contents. Raises FileError if it may, but is unreadable."""
    has_our_suffix, is_hidden = path.suffix.lower() in _READ, path.name.startswith(".")
    if _NEVER_LEVELS.fullmatch(path.name) and not (is_hidden and has_our_suffix and not _is_bookkeeping(path)):
        return False
    if tile_map and os.path.realpath(path) == os.path.realpath(tile_map.path):
        return False
    _check_is_file(path)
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
    if file.is_plain_text and not holds_rows(file.text):
        return False
    read(file)
    return True


class _Art:
    """The pictures that a folder's tilesets, maps and game files, or the tile map's tileset, use as art."""

    def __init__(self, folder: Path, tile_map: TileMap | None) -> None:
        self._folder, self._tileset = folder, tile_map.tileset_path if tile_map else None

    @cached_property
    def names(self) -> set[str]:
        users = [path for path in self._folder.rglob("*") if path.suffix.lower() in _USING_ART and path.is_file()]
        names = set[str]()
        for path in filter(None, [*users, self._tileset]):
            with suppress(FileError):
                text = read_text(path, _MAX_BYTES)
                # A JSON file of another kind may well list the pictures that are levels.
                if path.suffix.lower() != ".json" or '"tilewidth"' in text:
                    names.update(_PICTURE_NAME.findall(text))
        return names


def _is_level_picture(path: Path, tile_map: TileMap | None, art: _Art) -> bool:
    """Whether a picture is a level. It is if the tile map has colours, unless it is plainly art."""
    if not (tile_map and tile_map.colours) or _is_bookkeeping(path):
        return False
    if path.name.endswith(_OUR_PICTURES) or path.name in art.names:
        return False
    _check_is_file(path)
    try:
        LevelFile(path, tile_map)
    except NoLevel:
        return False
    return True


def _check_is_file(path: Path) -> None:
    if not path.is_file():
        raise BadFile(path, None, "it is a broken link, a pipe or a device.")


def _is_bookkeeping(path: Path) -> bool:
    """Whether this is one of pcgrl's hidden files, or a `._` file that macOS leaves on other disks."""
    return is_bookkeeping(path.name) or path.name.startswith("._")


def repeating_details(files: Sequence[Path]) -> list[Path]:
    """The details files among these that only repeat the levels in the files beside them."""
    stems = {file.stem for file in files if file.suffix.lower() in _READ}

    def has_levels(details: Path) -> bool:
        stem = details.name.removesuffix(DETAILS).removesuffix("_")
        if stem:
            return stem in stems
        return COLLECTION_STEM in stems or any(map(NUMBERED_STEM.fullmatch, stems))

    return [file for file in files if file.name.endswith(DETAILS) and has_levels(file) and read_details(file)]


def _is_json_without_a_grid(path: Path) -> bool:
    """Whether this is JSON that holds no rows, long list of numbers, layers or levels, such as a settings file."""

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
