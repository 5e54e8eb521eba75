"""`pcgrl export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pcgrl import exports
from pcgrl.cli import options


def export(
    format: Annotated[
        str | None,
        Option(help="web or native for a generator; sb3 or onnx for a policy. By default by --out's suffix, else sb3."),
    ] = None,
    out: Annotated[
        Path | None, Option(help="A folder, or a .zip or .onnx file. For a policy, by default the run's folder.")
    ] = None,
    game: Annotated[
        str | None, Option(help="A name or a game file: its generator as in generate, or its newest run's policy.")
    ] = None,
    run: Annotated[Path | None, Option(metavar="DIR", help="Use this run.")] = None,
    load_best: options.LoadBest = False,
    like: options.Like = None,
    tile_map: options.TileMap = None,
    width: options.Width = None,
    height: options.Height = None,
    targets: Annotated[
        list[str] | None,
        Option("--target", metavar="NAME=40..50", help="It holds unless the game gives another. May be repeated."),
    ] = None,
    minimize: options.Minimize = None,
    maximize: options.Maximize = None,
    name: Annotated[str | None, Option(help="Of a native library and its functions. By default pcgrl.")] = None,
    platforms: Annotated[
        list[str] | None,
        Option("--platform", metavar="NAME", help="Such as windows-x86_64. May be repeated. By default all six."),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file, or an earlier export.")] = False,
) -> None:
    """Write a generator that runs inside a game, or a trained policy as a stable-baselines3 .zip or as ONNX."""
    exports.export(
        run,
        format=format,
        out=out,
        overwrite=overwrite,
        game=game,
        best=load_best,
        like=like or None,
        tile_map=tile_map,
        width=width,
        height=height,
        targets=targets or None,
        minimize=minimize or None,
        maximize=maximize or None,
        name=name,
        platforms=platforms or None,
    )
