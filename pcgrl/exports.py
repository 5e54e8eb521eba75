"""`pcgrl.export`: a whole generator for a game, or a trained policy for other tools."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pcgrl.errors import InputError, unknown_name
from pcgrl.files import PathLike, as_path

if TYPE_CHECKING:
    from pcgrl.games.catalog import GameLike
    from pcgrl.runs.run import Run

GENERATOR_FORMATS, POLICY_FORMATS = ("web", "native"), ("sb3", "onnx")


def export(
    run: "Run | PathLike | None" = None,
    *,
    format: str | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    game: "GameLike | None" = None,
    best: bool = False,
    like: Any = None,
    tile_map: PathLike | None = None,
    width: int | None = None,
    height: int | None = None,
    targets: Mapping[str, Any] | Sequence[str] | None = None,
    minimize: str | Sequence[str] | None = None,
    maximize: str | Sequence[str] | None = None,
    name: str | None = None,
    platforms: str | Sequence[str] | None = None,
) -> Path:
    """Write a generator or a policy, and return its folder or its file.

    The formats "web" and "native" write into the folder `out` what `generate` would run with the same keywords.
    `targets` then hold unless the game gives others. `name` is a native library's, and `platforms` are those it is for.
    "sb3" and "onnx" write a run's policy: to the file `out`, whose suffix gives the format, or into a folder.
    `overwrite` replaces the file that `out` names, or an earlier export in the folder.
    """
    if format is not None and format not in GENERATOR_FORMATS + POLICY_FORMATS:
        raise unknown_name("format", format, GENERATOR_FORMATS + POLICY_FORMATS)
    if format not in GENERATOR_FORMATS:
        flags = {"like": like, "tile-map": tile_map, "width": width, "height": height, "target": targets}
        flags |= {"minimize": minimize, "maximize": maximize, "name": name, "platform": platforms}
        if given := [flag for flag, value in flags.items() if value is not None]:
            raise InputError(f"--{given[0]} is for a whole generator, so give --format web or --format native.")
        return _export_policy(run, game, best, format, out, overwrite)
    if out is None:
        raise InputError(f"--format {format} needs --out: a folder to write to.")

    from pcgrl.generation.export.exporter import Destination, export_generator
    from pcgrl.generation.order import open_request
    from pcgrl.metrics.targets import parse_targets

    destination = Destination(format, as_path(out, "out"), name, platforms, overwrite)
    request = open_request(game, run, best, like, tile_map, width, height, minimize, maximize)
    return export_generator(request, parse_targets(targets or {}), destination)


def _export_policy(run: Any, game: Any, best: bool, format: str | None, out: PathLike | None, overwrite: bool) -> Path:
    from pcgrl.policies import require_torch

    require_torch("Exporting a policy")
    from pcgrl.runs.run import load
    from pcgrl.training.exports import export_policy

    if game is not None or best:
        run = load(getattr(run, "path", run), game=game, best=best, device="cpu")
    return export_policy(run, format=format, out=out, overwrite=overwrite)
