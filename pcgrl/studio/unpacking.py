"""Unpacking the files that a page sent into one folder, so that no reader looks anywhere else."""

import io
import json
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

MAX_UNZIPPED_BYTES = 16 * MEGABYTE
TILE_MAP_SUFFIX = ".toml"
# What may come along with a Tiled map or an LDtk project.
_COMPANIONS = (*TILESET_SUFFIXES, LEVEL_SUFFIX, TILE_MAP_SUFFIX, ".png")


def lay_out(files: Sequence[File], folder: Path) -> list[Path]:
    """Write the files into `folder`. Returns the level files, or else the pictures, or else the first file."""
    if sum(len(file.data) for file in files) > MAX_UPLOAD_BYTES:
        raise InputError(f"The studio opens files of up to {MAX_UPLOAD_BYTES // MEGABYTE} MB.")
    paths: list[Path] = []
    for name, data in _contents(files):
        path = folder / _base_name(name)
        try:
            if path.is_file() and not _is_companion(path):
                path = path.with_stem(f"{path.stem} ({len(paths) + 1})")
            path.write_bytes(data)
        except (OSError, ValueError):
            raise InputError(f"Cannot open a file named {name!r:.80}. Rename it.") from None
        paths.append(path)
    if not paths:
        raise InputError(f"{_base_name(files[0].name)} holds no file.")
    repeats = repeating_details(paths)
    levels = [path for path in paths if not _is_companion(path) and path not in repeats]
    return levels or [path for path in paths if path.suffix.lower() == ".png"] or paths[:1]


def tile_map_in(folder: Path, meanings: Mapping[str, str], floor: str) -> TileMap | None:
    """The tile map that came with the levels, extended with the meanings that the designer chose in the page."""
    given = sorted(path for path in folder.iterdir() if path.suffix.lower() == TILE_MAP_SUFFIX)
    if not given and not meanings:
        return None
    table: dict[str, Any] = read_table(given[0]) if given else {"unpainted": floor}
    if isinstance(table.get("tileset"), str):
        table["tileset"] = _base_name(table["tileset"])
    try:
        table.get("ldtk", {}).pop("project", None)
        for ids, tile in meanings.items():
            holder, key = (table.setdefault("tiles", {}), tile) if tile else (table, "ignore")
            holder[key] = [*as_list(holder.get(key, [])), ids]
    except (AttributeError, TypeError):
        raise InputError(f"{given[0].name} is not a tile map.") from None
    path = given[0] if given else folder / f"your choices{TILE_MAP_SUFFIX}"
    path.write_text(json.dumps(table, default=str))
    return load_tile_map(path)


def _is_companion(path: Path) -> bool:
    return path.suffix.lower() in _COMPANIONS


def _base_name(name: str) -> str:
    return Path(name.replace("\\", "/")).name


def _contents(files: Sequence[File]) -> Iterator[tuple[str, bytes]]:
    room, count = MAX_UNZIPPED_BYTES, 0
    for file in files:
        if not file.name.lower().endswith(".zip"):
            yield file.name, file.data
            continue
        try:
            with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
                members = [member for member in archive.infolist() if not member.is_dir()]
                members = [member for member in members if not _base_name(member.filename).startswith(".")]
                room, count = room - sum(member.file_size for member in members), count + len(members)
                if room < 0 or count > MAX_GALLERY_LEVELS:
                    limit = f"{MAX_UNZIPPED_BYTES // MEGABYTE} MB in {MAX_GALLERY_LEVELS:,} files"
                    raise InputError(f"The studio unpacks up to {limit}, and {_base_name(file.name)} holds more.")
                for member in members:
                    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        # The others are unpacked without regard to the size that they state.
                        raise NotImplementedError
                    with archive.open(member) as opened:
                        yield member.filename, opened.read(member.file_size)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, UnicodeError):
            raise InputError(f"{_base_name(file.name)} is damaged or locked. Unpack it, and open its files.") from None
