"""`pcgrl export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pcgrl.cli import options
from pcgrl.policies import require_torch


def export(
    run: options.RunFolder = None,
    game: options.Game = None,
    load_best: options.LoadBest = False,
    format: Annotated[str | None, Option(help="sb3 or onnx. By default as --out's suffix says, else sb3.")] = None,
    out: Annotated[Path | None, Option(help="A .zip or .onnx file, or a folder. By default the run's folder.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a trained policy as a stable-baselines3 .zip or as ONNX."""
    require_torch("Exporting")
    from pcgrl.runs.run import load
    from pcgrl.training.exports import export

    export(load(run, game=game, best=load_best, device="cpu"), format=format, out=out, overwrite=overwrite)
