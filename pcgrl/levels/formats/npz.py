"""NumPy's .npz: a batch of levels of one size. It is converted from JSON Lines, and is never all in memory."""

import io
import json
import shutil
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from pcgrl.errors import InputError
from pcgrl.files import MEGABYTE
from pcgrl.levels.formats import jsonl
from pcgrl.levels.formats.format import Contents, Encoder, Format, Source
from pcgrl.levels.formats.markup import compact_json
from pcgrl.levels.formats.numbers import Grid, grid_contents
from pcgrl.levels.formats.stored import (
    BadFile,
    Line,
    StoredLevel,
    TooLarge,
    check_count,
    check_rows,
    check_size,
    check_version,
)
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, Legend, rows_from_grid, tile_ids

ABSENT = -1
MAX_UNPACKED_BYTES = 128 * MEGABYTE

_NO_TARGET = [ABSENT, ABSENT]
_READ = ("levels", "format_version", "game", "characters", "metric_names", "targets")


def _parse(source: Source) -> Contents:
    """Parse an .npz. pcgrl's own lists its tiles, and any other needs a tile map. A level's `line` is its number."""
    path, arrays = source.path, _arrays(source)
    grids = arrays.get("levels")
    if grids is None or grids.ndim not in (2, 3) or grids.dtype.kind not in "biu":
        raise BadFile(path, None, "it needs an array `levels` of whole numbers, shaped (levels, height, width).")
    check_size(path, None, grids.shape[-1], grids.shape[-2])
    grids = grids.reshape(-1, *grids.shape[-2:])
    check_count(path, len(grids))
    if "characters" not in arrays:
        numbers = grids.astype(np.uint8) if grids.dtype == bool else grids
        return grid_contents(source, [Grid(grid, number) for number, grid in enumerate(numbers, 1)])
    try:
        check_version(path, None, arrays["format_version"].item())
        game, characters = str(arrays["game"].item()), "".join(arrays["characters"].tolist())
        names = arrays["metric_names"].tolist()
        targets = arrays["targets"].reshape(len(grids), len(names), 2)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError):
        raise BadFile(path, None, f"it needs the arrays {', '.join(_READ)}, as pcgrl writes them.") from None
    if grids.size and not 0 <= grids.min() <= grids.max() < min(len(characters), 256):
        raise BadFile(path, None, f"`levels` should hold numbers from 0 to {len(characters) - 1}.")

    def levels(legend: Legend, blank: str) -> Iterator[StoredLevel]:
        for number, (grid, ranges) in enumerate(zip(grids, targets, strict=True), 1):
            rows = rows_from_grid(grid, characters)
            check_rows(path, [Line(number, row) for row in rows], legend.characters + blank, legend.name)
            asked = {name: pair for name, pair in zip(names, ranges.tolist(), strict=True) if pair != _NO_TARGET}
            yield StoredLevel(rows, "", number, targets=asked)

    return Contents(levels, [game])


def _arrays(source: Source) -> dict[str, np.ndarray]:
    """The arrays that the reader needs. If a file has only one array, that is its levels, whatever its name."""
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
            if len(members) == 1:
                members = {"levels": members.popitem()[1]}
            members = {name: member for name, member in members.items() if name in _READ}
            if sum(member.file_size for member in members.values()) > MAX_UNPACKED_BYTES:
                raise TooLarge(source.path, None, f"it unpacks to more than {MAX_UNPACKED_BYTES // MEGABYTE} MB.")
            if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members.values()):
                # The others are unpacked without regard to the size that they state.
                raise zipfile.BadZipFile
            return {
                name: np.lib.format.read_array(archive.open(member), allow_pickle=False)
                for name, member in members.items()
            }
    except TooLarge:
        raise
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, MemoryError, OverflowError, TokenError):
        raise BadFile(source.path, None, "this is not an .npz file of plain arrays, or it is damaged.") from None


def _convert(records_path: Path, out: IO[bytes], legend: Legend) -> None:
    """Write the .npz of the levels in a JSON Lines file."""
    with records_path.open("rb") as lines, ExitStack() as stack:
        first = json.loads(lines.readline())
        # Levels with other targets may have had other metrics measured.
        later = (name for record in map(json.loads, lines) for name in record["metrics"])
        names = list(dict.fromkeys(chain(first["metrics"], later)))
        shape = len(first["level"]), len(first["level"][0])
        shapes: dict[str, tuple[str, tuple[int, ...]]] = {
            "levels": ("|u1", shape),
            "metrics": ("<i8", (len(names),)),
            "targets": ("<i8", (len(names), 2)),
        }
        # A zip file takes one array at a time, so the large ones wait in files.
        waiting = {name: stack.enter_context(TemporaryFile(dir=records_path.parent)) for name in (*shapes, "solutions")}
        seeds, playable, lengths = [], [], []
        lines.seek(0)
        for record in map(json.loads, lines):
            rows, metrics = record["level"], [record["metrics"].get(name) for name in names]
            if (len(rows), len(rows[0])) != shape:
                raise InputError("An .npz file holds levels of one size only.")
            seeds.append(ABSENT if record["seed"] is None else record["seed"])
            playable.append(record["playable"])
            waiting["levels"].write(tile_ids(rows, legend.characters).tobytes())
            waiting["metrics"].write(_int64s([ABSENT if value is None else value for value in metrics]))
            waiting["targets"].write(
                _int64s([end for name in names for end in record["targets"].get(name, _NO_TARGET)])
            )
            lengths.append(waiting["solutions"].write(_solution(record).encode()))

        small = {
            "format_version": np.array(LEVEL_FORMAT_VERSION, "<i8"),
            "game": np.array(legend.name),
            "tile_names": np.array(legend.tile_names),
            "characters": np.array(list(legend.characters)),
            "metric_names": np.array(names),
            "playable": np.array(playable, bool),
            "seeds": np.array(seeds, "<i8") if max(seeds) < 1 << 63 else np.array(list(map(str, seeds))),
        }
        longest = max(1, *lengths)
        shapes["solutions"] = (f"|S{longest}", ())
        archive = stack.enter_context(zipfile.ZipFile(out, "w"))
        for name, array in small.items():
            with _member(archive, name) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        for name, (dtype, item_shape) in shapes.items():
            with _member(archive, name) as member:
                header = {"descr": dtype, "fortran_order": False, "shape": (len(seeds), *item_shape)}
                np.lib.format.write_array_header_1_0(member, header)
                waiting[name].seek(0)
                if name == "solutions":
                    member.writelines(waiting[name].read(length).ljust(longest, b"\0") for length in lengths)
                else:
                    shutil.copyfileobj(waiting[name], member)


def _int64s(values: list[int]) -> bytes:
    return struct.pack(f"<{len(values)}q", *values)


def _solution(record: dict[str, Any]) -> str:
    solution = record["solution"] or ""
    return solution if isinstance(solution, str) else compact_json(solution)


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    # A ZipInfo has a fixed date, so equal levels give equal files.
    info = zipfile.ZipInfo(f"{name}.npy")
    info.compress_type = zipfile.ZIP_DEFLATED
    return archive.open(info, "w", force_zip64=True)


NPZ = Format(
    "npz",
    (".npz",),
    parse=_parse,
    is_binary=True,
    encoder=lambda to: Encoder(jsonl.encode, finish=lambda records, out: _convert(records, out, to.legend)),
    holds_many=True,
    file_each=False,
    carries_details=True,
)
