"""A batch of levels, written as they arrive, in any format."""

import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self

from pcgrl.errors import InputError, unknown_name
from pcgrl.files import PathLike, as_path, partial_path, replace_file, write_atomically, writing
from pcgrl.levels.formats.format import Destination, Format
from pcgrl.levels.formats.registry import FORMATS, REGISTRY
from pcgrl.levels.formats.tile_map import TileMap
from pcgrl.levels.level import Legend, Level
from pcgrl.output_folder import FileInTheWay, OutputFolder, claim_named_file

COLLECTION_STEM = "levels"
NUMBERED_STEM = re.compile(r"level_([0-9]{4,})")
DETAILS = "details.jsonl"
"""Ends the name of the records that go beside levels whose format has no room for them."""

# Only what a reader would take for a file, so that a folder may be called levels.v2.
_OTHER_FILE_SUFFIXES = (".json", ".xml", ".tsv", ".ndjson", ".slc", ".jpg", ".jpeg", ".gif", ".npy", ".zip", ".xlsx")


class LevelWriter:
    """A context manager. Nothing is written, or removed, until the first level is added.

    `out` is a file if it has a format's suffix and neither is a folder nor ends in a slash; otherwise it is a folder.
    `overwrite` lets it replace that file, and pcgrl's own files in the folder. `recognise` is as for `OutputFolder`.
    With `beside`, `out` is a file that goes with another writer's, and not one that the user named.
    """

    def __init__(
        self,
        out: PathLike,
        format: str | None,
        legend: Legend,
        *,
        count: int,
        overwrite: bool = False,
        tile_map: TileMap | None = None,
        tiled_wall: bool = True,
        recognise: Callable[[Path], bool] = lambda _: False,
        beside: "LevelWriter | None" = None,
    ) -> None:
        path = as_path(out, "out")
        entry, is_file = _choose_format(os.fspath(out), format)
        if is_file and count > 1 and not entry.holds_many:
            raise InputError(f"A {entry.name} file holds one level, not {count}. Give --out a folder, with --format.")
        if refusal := entry.refusal(legend):
            raise InputError(f"The {refusal}")
        assert entry.encoder
        self.format, self.folder = entry, path.parent if is_file else path
        self.paths: list[Path] = []
        """The files of levels written so far. One that holds many is listed once the block has ended."""
        self._count, self._added, self._overwrite = count, 0, overwrite
        self._file = path if is_file else None if entry.file_each else path / (COLLECTION_STEM + entry.suffixes[0])
        self._is_named = is_file and not beside
        self._collects = self._file is not None and entry.holds_many
        to = Destination(legend, self.folder, is_file and count > 1, tile_map, tiled_wall, count)
        self._encoder = entry.encoder(to)
        self._partial: BinaryIO | None = None
        self._whole_bytes = 0
        try:
            if self._file and self._file.is_file():
                self._spare_project(self._file)
            self.output: OutputFolder = beside.output if beside else OutputFolder(self.folder, recognise)
            self._companions = self._claim_companions()
            self.replaced = self._claim_levels()
            """The earlier files of levels that this batch takes the place of."""
        except OSError as error:
            raise InputError(f"Cannot write to {path}: {error.strerror}.") from None

    def claim(self, names: list[str]) -> list[Path]:
        """Check that these files in the folder may be written. Returns those that exist."""
        self.output.claim(names)
        earlier = [self.folder / name for name in names if (self.folder / name).exists()]
        if earlier and not self._overwrite:
            subject = f"and {len(earlier) - 1} more exist" if len(earlier) > 1 else "exists"
            raise FileInTheWay(earlier[0], f"{subject} already. Choose another --out, or pass --overwrite.")
        return earlier

    def __enter__(self) -> Self:
        return self

    def add(self, level: Level) -> None:
        if self._added == self._count:
            raise ValueError(f"This writer was made for {self._count} levels.")
        encoded = self._encoder.encode(level, self._added + 1)
        data = encoded.encode() if isinstance(encoded, str) else encoded
        if not self._added:
            self._begin()
        if self._partial and self._file:
            with writing(self._file):
                self._partial.write(data)
                self._partial.flush()
            self._whole_bytes += len(data)
        elif self._file:
            write_atomically(self._file, data)
            self.paths.append(self._file)
        else:
            self.paths.append(self.output.write(self._name_of(self._added + 1), data, sync=False))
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
                if self._encoder.finish:
                    with converted.open("wb") as file:
                        self._encoder.finish(partial, file)
                    replace_file(converted, partial)
                with partial.open("rb+") as file:
                    os.fsync(file.fileno())
                if self._is_named:
                    replace_file(partial, self._file)
                else:
                    self.output.move_in(self._file.name, partial)
                self.paths.append(self._file)
            finally:
                partial.unlink(missing_ok=True)
                converted.unlink(missing_ok=True)

    def _name_of(self, number: int) -> str:
        return f"level_{number:0{max(4, len(str(self._count)))}}{self.format.suffixes[0]}"

    def _spare_project(self, path: Path) -> None:
        """Someone who names their project as --out most likely hopes to have levels added to it."""
        is_theirs = self._is_named and self.format.is_project and not self.format.signed(path)
        if is_theirs or any(map(path.samefile, self._encoder.sources)):
            advice = "Choose another --out. To add levels to a copy of it, give it as ldtk.project in a --tile-map."
            raise FileInTheWay(path, f"is your own project, which pcgrl never replaces. {advice}")

    def _claim_companions(self) -> dict[str, bytes]:
        """Those that are to be written. One that is already what we would write is shared."""
        lacking = {
            name: data
            for name, data in self._encoder.companions.items()
            if not (self.folder / name).is_file() or (self.folder / name).read_bytes() != data
        }
        self.claim(list(lacking))
        return lacking

    def _claim_levels(self) -> list[Path]:
        if self._file and self._is_named:
            claim_named_file(self._file, self._overwrite)
            return [self._file] if self._file.exists() else []
        if self._file:
            return self.claim([self._file.name])
        names, others = list[str](), list[str]()
        for path in sorted(self.folder.glob(f"level_*{self.format.suffixes[0]}")):
            if found := NUMBERED_STEM.fullmatch(path.stem):
                is_needed = 1 <= int(found[1]) <= self._count and path.name == self._name_of(int(found[1]))
                (names if is_needed or self.output.owns(path.name) else others).append(path.name)
        replaced = self.claim(names)
        if others:
            note = "Leaving %d numbered file(s) in %s that are not as pcgrl wrote them, such as %s."
            logging.getLogger("pcgrl").warning(note, len(others), self.folder, others[0])
        return replaced

    def _begin(self) -> None:
        with writing(self._file or self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            if self._file is None:
                self.output.remove(path.name for path in self.replaced)
            for name, data in self._companions.items():
                self.output.write(name, data)
            if self._file and self._collects and not self._partial:
                self._partial = partial_path(self._file).open("wb")


def _choose_format(out: str, asked: str | None) -> tuple[Format, bool]:
    """The format, and whether `out` is a file."""
    name = str(asked).lower().removeprefix(".") if asked else None
    if name is not None and name not in FORMATS:
        raise unknown_name("format", asked, FORMATS)
    is_folder = out.endswith(("/", os.sep)) or os.path.isdir(out)  # noqa: PTH112 (Path.is_dir raises for a long name)
    suffix = "" if is_folder else Path(out).suffix.lower()
    by_suffix = [other for other in FORMATS if REGISTRY[other].suffixes[0] == suffix]
    if name and suffix in REGISTRY[name].if_asked:
        return REGISTRY[name], True
    if suffix in _OTHER_FILE_SUFFIXES:
        known = " ".join(dict.fromkeys(REGISTRY[other].suffixes[0] for other in FORMATS))
        raise InputError(f"No format is written as {suffix}. Give --out a folder, or a file named for one of: {known}")
    if name and by_suffix and name not in by_suffix:
        raise InputError(f"{out} is named as a {by_suffix[0]} file, but the format is {name}. Change one of the two.")
    return REGISTRY[name or (by_suffix or FORMATS)[0]], bool(by_suffix)
