"""NumPy's .npz: a batch of levels of one size. It is made from JSON Lines in passes, so that memory stays bounded."""

import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from pcgrl.errors import InputError
from pcgrl.levels.formats import jsonl
from pcgrl.levels.formats.format import Encoder, Format
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, Legend

ABSENT = -1


def _convert(records_path: Path, out: IO[bytes], legend: Legend) -> None:
    def records() -> Iterator[dict[str, Any]]:
        with records_path.open("rb") as file:
            yield from map(json.loads, file)

    first = next(records())
    names, shape = list(first["metrics"]), (len(first["level"]), len(first["level"][0]))
    seeds, playable, longest = [], [], 1
    for record in records():
        if (len(record["level"]), len(record["level"][0])) != shape:
            raise InputError("An .npz file holds levels of one size only.")
        seeds.append(ABSENT if record["seed"] is None else record["seed"])
        playable.append(record["playable"])
        longest = max(longest, len(_solution(record)))
    ids = bytes.maketrans(legend.characters.encode(), bytes(range(len(legend.characters))))

    def tiles(record: dict[str, Any]) -> np.ndarray:
        return np.frombuffer("".join(record["level"]).encode().translate(ids), np.uint8)

    def measures(record: dict[str, Any]) -> list[int]:
        return [ABSENT if record["metrics"][name] is None else record["metrics"][name] for name in names]

    def targets(record: dict[str, Any]) -> list[list[int]]:
        return [record["targets"].get(name, [ABSENT, ABSENT]) for name in names]

    whole = {
        "format_version": np.array(LEVEL_FORMAT_VERSION, "<i8"),
        "game": np.array(legend.name),
        "tile_names": np.array(legend.tile_names),
        "characters": np.array(list(legend.characters)),
        "metric_names": np.array(names),
        "playable": np.array(playable, bool),
        "seeds": np.array(seeds, "<i8") if max(seeds) < 1 << 63 else np.array(list(map(str, seeds))),
    }
    streamed: dict[str, tuple[str, tuple[int, ...], Callable[[dict[str, Any]], Any]]] = {
        "levels": ("|u1", shape, tiles),
        "metrics": ("<i8", (len(names),), measures),
        "targets": ("<i8", (len(names), 2), targets),
        "solutions": (f"|S{longest}", (), _solution),
    }
    with zipfile.ZipFile(out, "w") as archive:
        for name, array in whole.items():
            with _member(archive, name) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        for name, (dtype, item_shape, item) in streamed.items():
            with _member(archive, name) as member:
                header = {"descr": dtype, "fortran_order": False, "shape": (len(seeds), *item_shape)}
                np.lib.format.write_array_header_1_0(member, header)
                for record in records():
                    member.write(np.asarray(item(record), dtype).tobytes())


def _solution(record: dict[str, Any]) -> str:
    solution = record["solution"] or ""
    return solution if isinstance(solution, str) else json.dumps(solution, separators=(",", ":"))


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    # A ZipInfo has a fixed date, so equal levels give equal files.
    info = zipfile.ZipInfo(f"{name}.npy")
    info.compress_type = zipfile.ZIP_DEFLATED
    return archive.open(info, "w", force_zip64=True)


NPZ = Format(
    "npz",
    (".npz",),
    encoder=lambda to: Encoder(jsonl.encode, finish=lambda records, out: _convert(records, out, to.legend)),
    holds_many=True,
    file_each=False,
    signature=rb"(?s)PK\x03\x04.{26}format_version\.npy.{0,300}game\.npy.{0,400}tile_names\.npy",
)
