"""Writing a batch of levels as they arrive, in any format."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from pcgrl.errors import InputError, unknown_name
from pcgrl.files import partial_path, write_atomically, writing
from pcgrl.levels.formats import arrays, gvgai, records, sokoban, table, text, vglc
from pcgrl.levels.formats.tile_map import TileMap
from pcgrl.levels.formats.tiled_writing import TiledEncoder
from pcgrl.levels.level import Legend, Level
from pcgrl.levels.pictures import draw_rows, png_bytes

COLLECTION_STEM = "levels"
DETAILS = "details.jsonl"
"""Ends the name of the records that go beside levels whose format has no room for them."""
MIN_DIGITS = 4


class _Format(NamedTuple):
    suffix: str
    holds_many: bool
    file_each: bool
    """In a folder, each level gets a file."""
    carries_details: bool


_FORMATS = {
    "txt": _Format(".txt", holds_many=True, file_each=True, carries_details=False),
    "jsonl": _Format(".jsonl", holds_many=True, file_each=False, carries_details=True),
    "csv": _Format(".csv", holds_many=False, file_each=True, carries_details=False),
    "xsb": _Format(".xsb", holds_many=True, file_each=True, carries_details=True),
    "sok": _Format(".sok", holds_many=True, file_each=False, carries_details=True),
    "boxoban": _Format(".txt", holds_many=True, file_each=False, carries_details=False),
    "gvgai": _Format(".txt", holds_many=False, file_each=True, carries_details=False),
    "vglc": _Format(".txt", holds_many=False, file_each=True, carries_details=False),
    "tmj": _Format(".tmj", holds_many=False, file_each=True, carries_details=True),
    "tmx": _Format(".tmx", holds_many=False, file_each=True, carries_details=True),
    "png": _Format(".png", holds_many=False, file_each=True, carries_details=False),
    "npz": _Format(".npz", holds_many=True, file_each=False, carries_details=True),
}
FORMATS = tuple(_FORMATS)
_SUFFIXES = " ".join(dict.fromkeys(kind.suffix for kind in _FORMATS.values()))
# Only what a reader would take for a file, so that a folder may be called levels.v2.
_OTHER_FILE_SUFFIXES = (".json", ".xml", ".tsv", ".ndjson", ".jpg", ".jpeg", ".gif", ".npy", ".zip", ".xlsx")


class LevelWriter:
    """A context manager. Nothing is written, or removed, until the first level is added.

    `out` is a file if it has a format's suffix and neither is a folder nor ends in a slash; otherwise it is a folder.
    """

    def __init__(
        self,
        out: str | Path,
        format: str | None,
        legend: Legend,
        *,
        count: int,
        overwrite: bool = False,
        tile_map: TileMap | None = None,
        tiled_wall: bool = True,
    ) -> None:
        self.format, is_file = _choose_format(out, format)
        out = Path(out)
        kind = _FORMATS[self.format]
        if is_file and count > 1 and not kind.holds_many:
            raise InputError(f"A {self.format} file holds one level, not {count}. Give --out a folder, with --format.")
        self.folder = out.parent if is_file else out
        self.carries_details = kind.carries_details
        """Whether the files hold each level's seed, targets, metrics and solution."""
        self.paths: list[Path] = []
        """The files of levels written so far. One that holds many is listed once the block has ended."""
        self._legend, self._count, self._suffix, self._added = legend, count, kind.suffix, 0
        self._file = out if is_file else None if kind.file_each else out / (COLLECTION_STEM + kind.suffix)
        self._collects = self._file is not None and kind.holds_many
        self._companions: dict[Path, bytes] = {}
        self._encode = self._encoder(tile_map, tiled_wall)
        self._partial: BinaryIO | None = None
        self._whole_bytes = 0
        try:
            self._check_destination(overwrite)
        except OSError as error:
            raise InputError(f"Cannot write to {out}: {error.strerror}.") from None

    def __enter__(self) -> Self:
        return self

    def add(self, level: Level) -> None:
        if self._added == self._count:
            raise ValueError(f"This writer was made for {self._count} levels.")
        encoded = self._encode(level, self._added + 1)
        data = encoded.encode() if isinstance(encoded, str) else encoded
        if not self._added:
            self._begin()
        if self._partial and self._file:
            with writing(self._file):
                self._partial.write(data)
                self._partial.flush()
            self._whole_bytes += len(data)
        else:
            digits = max(MIN_DIGITS, len(str(self._count)))
            path = self._file or self.folder / f"level_{self._added + 1:0{digits}}{self._suffix}"
            write_atomically(path, data, sync=False)
            self.paths.append(path)
        self._added += 1

    def __exit__(self, *_: object) -> None:
        if not (self._partial and self._file):
            return
        partial, converted = partial_path(self._file), partial_path(partial_path(self._file))
        # Each whole level has been flushed, so all that can fail here is the rest of a broken one.
        with suppress(OSError):
            self._partial.close()
        self._partial = None
        with writing(self._file):
            try:
                if not self._whole_bytes:
                    return
                os.truncate(partial, self._whole_bytes)
                if self.format == "npz":
                    with converted.open("wb") as file:
                        arrays.convert(partial, file, self._legend)
                    converted.replace(partial)
                with partial.open("rb+") as file:
                    os.fsync(file.fileno())
                partial.replace(self._file)
                self.paths.append(self._file)
            finally:
                partial.unlink(missing_ok=True)
                converted.unlink(missing_ok=True)

    def _encoder(self, tile_map: TileMap | None, tiled_wall: bool) -> Callable[[Level, int], str | bytes]:
        """From a level and its number to what is written for it."""
        legend, name = self._legend, self.format
        boards = {"xsb": sokoban.encode_xsb, "sok": sokoban.encode_sok, "boxoban": sokoban.encode_boxoban}
        family = sokoban if name in boards else {"gvgai": gvgai, "vglc": vglc}.get(name)
        if family and not family.suits(legend):
            raise InputError(f"The {name} format needs a game with {family.NEEDS}, which {legend.name} is not.")
        if name in boards:
            return boards[name]
        if name == "txt" and self._collects and self._count > 1:
            return text.encode_in_collection
        encoders: dict[str, Callable[[Level], str | bytes]] = {
            "txt": text.encode,
            "jsonl": records.encode,
            "npz": records.encode,
            "csv": lambda level: table.encode(level, legend),
            "gvgai": lambda level: gvgai.encode(level, legend),
            "vglc": vglc.encode,
            "png": lambda level: png_bytes(draw_rows(level.rows, legend, level.path), compress_level=3),
        }
        if name not in encoders:
            tiled = TiledEncoder(self.folder, legend, tile_map, tiled_wall)
            self._companions = tiled.companions
            encoders |= {"tmj": tiled.tmj, "tmx": tiled.tmx}
        return lambda level, _: encoders[name](level)

    def earlier_files(self) -> list[Path]:
        """Those that this batch replaces."""
        if self._file:
            return [self._file] if self._file.exists() else []
        ours = re.compile(rf"level_[0-9]{{{MIN_DIGITS},}}{re.escape(self._suffix)}")
        return sorted(path for path in self.folder.glob("level_*") if ours.fullmatch(path.name))

    def _check_destination(self, overwrite: bool) -> None:
        existing = next(folder for folder in (self.folder, *self.folder.absolute().parents) if folder.exists())
        if not existing.is_dir():
            raise InputError(f"Cannot write to {self.folder}: {existing} is a file, not a folder.")
        if not os.access(existing, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write to {self.folder}: permission denied.")
        # A tileset that is already what we would write is shared, not overwritten.
        repainted = [path for path, data in self._companions.items() if path.exists() and path.read_bytes() != data]
        taken = repainted + self.earlier_files()
        if folders := [path for path in taken if path.is_dir()]:
            raise InputError(f"Cannot write {folders[0]}: it is a folder.")
        if taken and not overwrite:
            subject = f"{taken[0]} and {len(taken) - 1} more exist" if len(taken) > 1 else f"{taken[0]} exists"
            raise InputError(f"{subject} already. Choose another --out, or pass --overwrite.")

    def _begin(self) -> None:
        with writing(self._file or self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            for path, data in self._companions.items():
                write_atomically(path, data)
            if self._file is None:
                for path in self.earlier_files():
                    path.unlink()
            elif self._collects and not self._partial:
                self._partial = partial_path(self._file).open("wb")


def _choose_format(out: str | Path, asked: str | None) -> tuple[str, bool]:
    """The format's name, and whether `out` is a file."""
    name = asked.lower().removeprefix(".") if asked else None
    if name is not None and name not in _FORMATS:
        raise unknown_name("format", asked, FORMATS)
    is_folder = str(out).endswith(("/", os.sep)) or os.path.isdir(out)  # noqa: PTH112 (Path.is_dir raises for a long name)
    suffix = "" if is_folder else Path(out).suffix.lower()
    by_suffix = [other for other, kind in _FORMATS.items() if kind.suffix == suffix]
    if name == "tmj" and suffix == ".json":
        return name, True
    if suffix in _OTHER_FILE_SUFFIXES:
        raise InputError(
            f"No format is written as {suffix}. Give --out a folder, or a file named for one of: {_SUFFIXES}"
        )
    if name and by_suffix and name not in by_suffix:
        raise InputError(f"{out} is named as a {by_suffix[0]} file, but the format is {name}. Change one of the two.")
    return name or (by_suffix or ["txt"])[0], bool(by_suffix)
