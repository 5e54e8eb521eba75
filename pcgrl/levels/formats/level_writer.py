"""Writing a batch of levels in any format. It replaces the previous batch whole, or not at all."""

import io
import logging
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

from PIL import Image

from pcgrl.errors import InputError, unknown_name
from pcgrl.files import PathLike, as_path, write_error, writing
from pcgrl.levels.formats import jsonl
from pcgrl.levels.formats.format import Destination, Encoder, Format
from pcgrl.levels.formats.puzzlescript.entries import PUZZLESCRIPT, game_in
from pcgrl.levels.formats.registry import FORMATS, REGISTRY
from pcgrl.levels.formats.tile_map import TileMap
from pcgrl.levels.level import Legend, Level
from pcgrl.output_folder import Draft, FileInTheWay, OutputFolder

COLLECTION_STEM = "levels"
NUMBERED_STEM = re.compile(r"level_([0-9]{4,})")
DETAILS = "details.jsonl"
"""The end of the name of a details file, which goes beside levels whose format has no room for their metrics."""
SHEET = "contact_sheet.png"
"""The end of the name of a batch's contact sheet."""

# Only what a reader would take for a file, so that a folder may be called levels.v2.
_OTHER_FILE_SUFFIXES = (".json", ".xml", ".tsv", ".ndjson", ".slc", ".jpg", ".jpeg", ".gif", ".npy", ".zip", ".xlsx")
_LEVEL_SUFFIXES = {REGISTRY[name].suffixes[0] for name in FORMATS}
_TILESET = re.compile(r"\D.*_tiles\.png")
_MAY_USE_A_TILESET = (".tmx", ".tmj", ".tsx", ".tsj", ".ldtk", ".json", ".xml")
_BUFFER_BYTES = 1 << 16

log = logging.getLogger("pcgrl")


class LevelWriter:
    """Writes levels, which appear when the `with` block ends. The constructor refuses any file that is in the way.

    `out` is a file if it has a format's suffix and neither is a folder nor ends in a slash; otherwise it is a folder.
    `overwrite` lets the batch replace that file, and pcgrl's earlier batch in the folder. A batch of fewer than `count`
    levels replaces nothing: it goes to a folder of its own.
    With `draw_sheet`, the batch also gets that picture, and its details where the format has no room for them.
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
        draw_sheet: Callable[[], bytes] | None = None,
        titles: Sequence[str] = (),
    ) -> None:
        path = as_path(out, "out")
        entry, self.is_file = choose_format(os.fspath(out), format, legend)
        if self.is_file and count > 1 and not entry.holds_many:
            raise InputError(f"A {entry.name} file holds one level, not {count}. Give --out a folder, with --format.")
        if refusal := entry.refusal(legend):
            raise InputError(f"The {refusal}")
        assert entry.encoder
        self.format, self.folder = entry, path.parent if self.is_file else path
        """`folder` changes if the batch is cut short, and so is put beside the earlier one."""
        self.paths: list[Path] = []
        """The files of levels, once the block has ended."""
        self.replaced: list[Path] = []
        """The earlier files of levels that this batch takes the place of."""
        self.may_be_short = False
        """Whether a batch of fewer than `count` levels is whole too."""
        self._count, self._overwrite, self._draw_sheet, self._game = count, overwrite, draw_sheet, legend.puzzlescript
        to = Destination(legend, self.folder, self.is_file and count > 1, tile_map, tiled_wall, count, titles)
        self._encoder = entry.encoder(to)
        self.unwritable = self._encoder.unwritable

        prefix = f"{path.stem}_" if self.is_file else ""
        self.sheet_name, self._details_name = prefix + SHEET, prefix + DETAILS
        self._one_file: str | None = None
        if self.is_file:
            self._one_file = path.name
        elif not entry.file_each:
            self._one_file = COLLECTION_STEM + entry.suffixes[0]
        self._streams = [_Stream(self.folder / self._one_file, self._encoder)] if self._one_file else []
        if draw_sheet and not entry.carries_details:
            self._streams.append(_Stream(self.folder / self._details_name, Encoder(jsonl.encode)))
        # How many levels are in every file, and each stream's size then. One value, so that Ctrl-C cannot split it.
        self._written = 0, [0] * len(self._streams)
        self._write_failed = False
        try:
            self._output = OutputFolder(self.folder)
            self._draft = Draft(self._output)
            self._claim()
        except OSError as error:
            raise InputError(f"Cannot write to {path}: {error.strerror}.") from None

    @property
    def added(self) -> int:
        return self._written[0]

    def __enter__(self) -> Self:
        return self

    def add(self, level: Level) -> None:
        number = self.added + 1
        if number > self._count:
            raise ValueError(f"This writer was made for {self._count} levels.")
        own_file = None if self._one_file else self._encoder.encode(level, number)
        pieces = [stream.encoder.encode(level, number) for stream in self._streams]
        try:
            if own_file is not None:
                self._draft.write(self._name_of(number), own_file)
            sizes = [stream.append(self._draft, piece) for stream, piece in zip(self._streams, pieces, strict=True)]
        except Exception:
            self._write_failed = True
            raise
        self._written = number, sizes

    def __exit__(self, *_: object) -> None:
        """Publish the levels so far, whatever ended the block, unless it was a failure to write them."""
        # Ctrl-C interrupts only the main thread, which then waits here for the files.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(self._close).result()

    def _close(self) -> None:
        with self._draft:
            try:
                if self.added and not self._write_failed:
                    self._finish_draft()
                    self._publish()
            finally:
                for stream in self._streams:
                    stream.abandon()

    def _finish_draft(self) -> None:
        count, sizes = self._written
        for stream, size in zip(self._streams, sizes, strict=True):
            with writing(stream.destination):
                stream.finish(self._draft, size)
        # Ctrl-C may have come between a level's file and its details.
        if not self._one_file:
            self._draft.discard(self._name_of(count + 1))
        for name, data in self._companions.items():
            self._draft.write(name, data, shared=True)
        if self._draw_sheet:
            self._draft.write(self.sheet_name, self._draw_sheet())

    def _publish(self) -> None:
        count = self.added
        if self.replaced and count < self._count and not self.may_be_short:
            earlier = self.folder / self._one_file if self.is_file and self._one_file else self.folder
            self.folder, self.replaced = self._draft.keep_aside(), []
            log.warning("The new batch is not whole, so %s is left as it was. The new is in %s.", earlier, self.folder)
        else:
            self._draft.publish(self._outdated)
        names = [self._one_file] if self._one_file else map(self._name_of, range(1, count + 1))
        self.paths = [self.folder / name for name in names]

    def _name_of(self, number: int) -> str:
        return f"level_{number:0{max(4, len(str(self._count)))}}{self.format.suffixes[0]}"

    def _claim(self) -> None:
        output = self._output
        present = {path.name for path in self.folder.iterdir()} if self.folder.is_dir() else set()
        self._companions = {
            name: data
            for name, data in self._encoder.companions.items()
            if name not in present or not _is_same_picture(self.folder / name, data)
        }
        needed = [*self._companions, *(stream.name for stream in self._streams)]
        if self._draw_sheet:
            needed.append(self.sheet_name)
        # Left in place, an earlier batch's details would pass for this one's.
        if self._details_name in output.ledger.digests:
            needed.append(self._details_name)
        if self.is_file and self._one_file:
            self._spare_project(self._one_file)
            game = game_in(self.folder / self._one_file)
            adds_to_game = self.format is PUZZLESCRIPT and self._game is not None and self._game.text == game
            if game is not None and not adds_to_game:
                self._spare_game(self._one_file)
            # A game that levels are added to stays its author's, so it is not listed.
            listed = self.format.is_project or (self.format is PUZZLESCRIPT and not adds_to_game)
            output.claim_named(self._one_file, self._overwrite, listed=listed)
            needed.remove(self._one_file)
            levels = [self._one_file] if output.claimed[self._one_file] else []
            others, tilesets = list[str](), list[str]()
        else:
            levels, others = self._earlier_levels(present, needed)
            tilesets = self._unused_tilesets(present - set(levels)) if levels else []
        output.claim(dict.fromkeys(needed if self.is_file else [*needed, *levels]))
        earlier = [name for name in dict.fromkeys([*levels, *needed]) if name in present]
        if earlier and not self._overwrite:
            subject = f"and {len(earlier) - 1} more exist" if len(earlier) > 1 else "exists"
            raise FileInTheWay(
                self.folder / earlier[0], f"{subject} already. Choose another --out, or pass --overwrite."
            )
        for source in self._encoder.sources:
            if source.name in earlier and source.samefile(self.folder / source.name):
                raise FileInTheWay(source, "is what the tile map copies from, and must stay. Choose another --out.")
        if others:
            note = "Leaving %d file(s) of levels in %s that are not as pcgrl wrote them, such as %s."
            log.warning(note, len(others), self.folder, others[0])
        self._outdated = [*earlier, *tilesets]
        self.replaced = [self.folder / name for name in levels]

    def _earlier_levels(self, present: set[str], needed: list[str]) -> tuple[list[str], list[str]]:
        """The level files to replace (pcgrl's earlier batch, and any under a needed name), and those to leave."""
        levels, others = list[str](), list[str]()
        for name in sorted(present):
            stem, suffix = os.path.splitext(name)  # noqa: PTH122 (a Path each is slow for 100,000 names)
            found = NUMBERED_STEM.fullmatch(stem)
            if suffix not in _LEVEL_SUFFIXES or not (found or stem == COLLECTION_STEM):
                continue
            is_numbered = found and not self._one_file and 0 < int(found[1]) <= self._count
            is_needed = name in needed or (found and is_numbered and name == self._name_of(int(found[1])))
            # A file that --out named has a contact sheet of its own, and is a batch by itself.
            if is_needed or (self._output.owns(name) and f"{stem}_{SHEET}" not in self._output.ledger.digests):
                levels.append(name)
            elif found or (name in self._output.ledger.digests and not self._output.owns(name)):
                others.append(name)
        return levels, others

    def _unused_tilesets(self, remaining: set[str]) -> list[str]:
        if any(name.lower().endswith(_MAY_USE_A_TILESET) for name in remaining):
            return []
        # A map in a subfolder may use one too.
        if any(not name.startswith(".") and (self.folder / name).is_dir() for name in remaining):
            return []
        # A tile map may name one of our pictures as its own.
        if self.format.suffixes[0] in _MAY_USE_A_TILESET and not self._encoder.companions:
            return []
        return [name for name in remaining if _TILESET.fullmatch(name) and name not in self._encoder.companions]

    def _spare_project(self, name: str) -> None:
        """Refuse to replace a user's own project. Whoever names it as --out most likely hopes to add levels to it."""
        path = self.folder / name
        if not self.format.is_project or not path.is_file():
            return
        if not self._output.owns(name) or any(map(path.samefile, self._encoder.sources)):
            advice = "Choose another --out. To add levels to a copy of it, give it as ldtk.project in a --tile-map."
            if name not in self._output.ledger.digests:
                advice += " If pcgrl wrote it, its ledger does not say so: delete it yourself."
            raise FileInTheWay(path, f"is your own project, which pcgrl never replaces. {advice}")

    def _spare_game(self, name: str) -> None:
        """Refuse to replace a PuzzleScript game, unless it is an earlier pack that is still as pcgrl wrote it."""
        if not self._output.owns(name):
            advice = "Choose another --out. To add levels to it, give it as --game too, with no --format."
            raise FileInTheWay(self.folder / name, f"is a PuzzleScript game, which would be lost. {advice}")


class _Stream:
    """A file of the draft to which each level is added, so that a batch is never all in memory."""

    def __init__(self, destination: Path, encoder: Encoder) -> None:
        self.destination, self.name, self.encoder = destination, destination.name, encoder
        self._file: IO[bytes] | None = None
        self._size = 0

    def append(self, draft: Draft, piece: str | bytes) -> int:
        """Add one encoded level, and return the file's new size."""
        # This runs for every level, and `with writing(...)` would take longer than the write itself.
        try:
            if self._file is None:
                self._file = (draft.files / self.name).open("wb", buffering=_BUFFER_BYTES)
            self._size += self._file.write(piece.encode() if isinstance(piece, str) else piece)
        except OSError as error:
            raise write_error(self.destination, error) from None
        return self._size

    def finish(self, draft: Draft, size: int) -> None:
        """Make the finished file from the first `size` bytes."""
        assert self._file
        self._file.truncate(size)
        self._file.close()
        path = draft.files / self.name
        if self.encoder.finish:
            pieces = path.rename(draft.files.parent / "pieces")
            with path.open("wb") as file:
                self.encoder.finish(pieces, file)
            pieces.unlink()
        draft.add(self.name)

    def abandon(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()


def _is_same_picture(path: Path, png: bytes) -> bool:
    """Whether a file has the same pixels as `png`. Another system may compress one picture into other bytes."""
    if not path.is_file():
        return False
    try:
        with Image.open(path, formats=["PNG"]) as found, Image.open(io.BytesIO(png)) as ours:
            return found.size == ours.size and found.convert("RGBA").tobytes() == ours.convert("RGBA").tobytes()
    # Pillow raises SyntaxError and others for a broken picture.
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False


def choose_format(out: str, asked: str | None, legend: Legend) -> tuple[Format, bool]:
    """The format to write, from --format and the suffix of `out`, and whether `out` is a file."""
    name = str(asked).lower().removeprefix(".") if asked else None
    if name is not None and name not in FORMATS:
        raise unknown_name("format", asked, FORMATS)
    is_folder = out.endswith(("/", os.sep)) or os.path.isdir(out)  # noqa: PTH112 (Path.is_dir raises for a long name)
    suffix = "" if is_folder else Path(out).suffix.lower()
    by_suffix = [other for other in FORMATS if REGISTRY[other].suffixes[0] == suffix]
    usual = "puzzlescript" if legend.puzzlescript else "txt"
    if suffix in REGISTRY[name or usual].if_asked:
        return REGISTRY[name or usual], True
    if suffix in _OTHER_FILE_SUFFIXES:
        known = " ".join(dict.fromkeys(REGISTRY[other].suffixes[0] for other in FORMATS))
        raise InputError(f"No format is written as {suffix}. Give --out a folder, or a file named for one of: {known}")
    if name and by_suffix and name not in by_suffix:
        raise InputError(f"{out} is named as a {by_suffix[0]} file, but the format is {name}. Change one of the two.")
    if by_suffix:
        return REGISTRY[name or (usual if usual in by_suffix else by_suffix[0])], True
    return REGISTRY[name or usual], False
