"""Unpacking the files that a page sent into a scratch folder, so that no reader looks anywhere else."""

import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE, read_table
from pcgrl.levels.folders import repeating_details
from pcgrl.levels.formats import TileMap, load_tile_map
from pcgrl.levels.formats.ldtk import LEVEL_SUFFIX
from pcgrl.levels.formats.objects import as_list
from pcgrl.levels.formats.tiled.models import TILESET_SUFFIXES
from pcgrl.studio.messages import MAX_GALLERY_LEVELS, MAX_UPLOAD_BYTES, File

MAX_UNZIPPED_BYTES = 2 * MAX_UPLOAD_BYTES
TILE_MAP_SUFFIX = ".toml"
PICTURE_SUFFIXES = (".png", ".gif", ".bmp", ".jpg", ".jpeg")
# The keys of a designer's choices that are not a tile's id.
WANG_COLOUR, OBJECT, UNPAINTED = "wang\t", "object\t", "unpainted"
# A map or a project finds these beside itself, in whichever folder they came.
_LENT = (*TILESET_SUFFIXES, LEVEL_SUFFIX)
_BORROWING = (".tmx", ".tmj", ".json", ".xml", ".ldtk", TILE_MAP_SUFFIX)


class Unpacked:
    """Each folder that the files came in gets a numbered one, so that their names are never used as paths."""

    def __init__(self, files: Sequence[File], folder: Path) -> None:
        if sum(len(file.data) for file in files) > MAX_UPLOAD_BYTES:
            raise InputError(f"The studio opens files of up to {MAX_UPLOAD_BYTES // MEGABYTE} MB.")
        self.folder, self._room = folder, 4 * MAX_UNZIPPED_BYTES
        self.names: dict[Path, str] = {}
        """By path: the name under which each file came, with its folders."""
        self._data: dict[Path, bytes] = {}
        self._folders: dict[tuple[str, ...], Path] = {}
        for name, data in _contents(files):
            self._add([part for part in name.replace("\\", "/").split("/") if part not in ("", ".")] or [name], data)
        if not self.names:
            raise InputError(f"{base_name(files[0].name)} holds no file.")
        for borrower in {path.parent for path in self.names if path.suffix.lower() in _BORROWING}:
            self._lend_to(borrower)
        self.details = [path for each in self._folders.values() for path in repeating_details(sorted(each.iterdir()))]
        """The files that only repeat the levels beside them."""

    @property
    def level_files(self) -> list[Path]:
        """The files that may hold levels, or else the pictures, or else the first file."""
        companions = (*_LENT, TILE_MAP_SUFFIX, *PICTURE_SUFFIXES)
        paths = [path for path in self.names if path.suffix.lower() not in companions and path not in self.details]
        return paths or self.pictures or [*self.names][:1]

    @property
    def pictures(self) -> list[Path]:
        return [path for path in self.names if path.suffix.lower() in PICTURE_SUFFIXES]

    def data_at_first(self, path: Path) -> bytes:
        return self._data[path]

    def data_of(self, path: Path) -> bytes:
        """A file as it now is. One that was lent to another folder may have been revised there."""
        copies = [each / path.name for each in self._folders.values() if path.suffix.lower() == LEVEL_SUFFIX]
        found = (
            copy.read_bytes() for copy in (path, *copies) if copy == path or (copy not in self.names and copy.exists())
        )
        return next((data for data in found if data != self._data[path]), self._data[path])

    def without_folders(self, message: str) -> str:
        return re.sub(re.escape(f"{self.folder}{os.sep}") + r"\w+.", "", message)

    def tile_map(self, meanings: Mapping[str, str], floor: str) -> TileMap | None:
        """The tile map that came with the levels, extended with the meanings that the designer chose in the page."""
        given = next((path for path in self.names if path.suffix.lower() == TILE_MAP_SUFFIX), None)
        if not given and not meanings:
            return None
        table: dict[str, Any] = read_table(given) if given else {UNPAINTED: floor}
        if isinstance(table.get("tileset"), str):
            table["tileset"] = base_name(table["tileset"])
        path = self.folder / "choices" / (given.name if given else f"your choices{TILE_MAP_SUFFIX}")
        try:
            table.get("ldtk", {}).pop("project", None)
            for key, tile in meanings.items():
                _add_meaning(table, key, tile)
        except (AttributeError, TypeError):
            raise InputError(f"{path.name} is not a tile map.") from None
        path.parent.mkdir(exist_ok=True)
        self._lend_to(path.parent, table.get("tileset"))
        path.write_text(json.dumps(table, default=str))
        return load_tile_map(path)

    def _add(self, parts: list[str], data: bytes) -> None:
        *folders, name = parts
        try:
            while (path := self._folder_for(tuple(folders)) / name).is_file():
                folders.append(f"copy {len(self.names)}")
            path.write_bytes(data)
        except (OSError, ValueError):
            raise InputError(f"Cannot open a file named {name!r:.80}. Rename it.") from None
        # A download must not unpack outside its folder.
        self.names[path] = "/".join([*(part for part in folders if part != ".." and ":" not in part), name])
        self._data[path] = data

    def _folder_for(self, folders: tuple[str, ...]) -> Path:
        folder = self._folders.setdefault(folders, self.folder / str(len(self._folders)))
        folder.mkdir(exist_ok=True)
        return folder

    def _lend_to(self, folder: Path, also: object = None) -> None:
        for path, data in self._data.items():
            if (path.suffix.lower() in _LENT or path.name == also) and not (folder / path.name).exists():
                self._room -= len(data) + 4096
                if self._room < 0:
                    raise InputError("Those maps lie in too many folders. Open fewer at once.")
                (folder / path.name).write_bytes(data)


def _add_meaning(table: dict[str, Any], key: str, tile: str) -> None:
    """`tile` is "" for decoration, for a cell that stays open, or for a Wang colour that is not to be used."""
    if key == UNPAINTED:
        table[UNPAINTED] = tile or None
        return
    holder, item = table, key.removeprefix(OBJECT)
    if key.startswith(WANG_COLOUR):
        if not tile:
            return
        wang_set, _, item = key.removeprefix(WANG_COLOUR).partition("\t")
        holder = table.setdefault("wang", {"set": wang_set}).setdefault("colors", {})
    elif tile and key.startswith(OBJECT):
        holder = table["objects"] = table["objects"] if isinstance(table.get("objects"), dict) else {}
    elif tile:
        holder = table.setdefault("tiles", {})
    holder[tile or "ignore"] = [*as_list(holder.get(tile or "ignore", [])), item]


def base_name(name: str) -> str:
    return Path(name.replace("\\", "/")).name


def _contents(files: Sequence[File]) -> Iterator[tuple[str, bytes]]:
    room, count = MAX_UNZIPPED_BYTES, 0
    for file in files:
        if not file.name.lower().endswith(".zip"):
            if len(files) == 1 or not base_name(file.name).startswith("."):
                yield file.name, file.data
            continue
        try:
            with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
                members = [member for member in archive.infolist() if not member.is_dir()]
                members = [member for member in members if not base_name(member.filename).startswith(".")]
                room, count = room - sum(member.file_size for member in members), count + len(members)
                if room < 0 or count > MAX_GALLERY_LEVELS:
                    limit = f"{MAX_UNZIPPED_BYTES // MEGABYTE} MB in {MAX_GALLERY_LEVELS:,} files"
                    raise InputError(f"The studio unpacks up to {limit}, and {base_name(file.name)} holds more.")
                for member in members:
                    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        # The others are unpacked without regard to the size that they state.
                        raise NotImplementedError
                    with archive.open(member) as opened:
                        yield member.filename, opened.read(member.file_size)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, UnicodeError):
            raise InputError(f"{base_name(file.name)} is damaged or locked. Unpack it, and open its files.") from None
