"""`pcgrl generate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from pcgrl.cli import options
from pcgrl.cli.streams import stdout_is_closed
from pcgrl.errors import ShortfallError
from pcgrl.generation import order
from pcgrl.generation.production import GeneratedLevel


def generate(
    game: Annotated[
        str | None, Option(help="A name, or a TOML or PuzzleScript file. By default your files' game, or zelda_ctrl.")
    ] = None,
    run: Annotated[Path | None, Option(metavar="DIR", help="Use this run in place of the shipped generator.")] = None,
    load_best: options.LoadBest = False,
    targets: options.Targets = None,
    like: options.Like = None,
    ramp: Annotated[
        list[str] | None,
        Option(metavar="NAME=20..80", help="Spread a target evenly from the first level to the last. May be repeated."),
    ] = None,
    tolerance: Annotated[
        str | None, Option(metavar="5%", help="How far from an exact target or a ramp's step will do: 3, or 5%.")
    ] = None,
    chapters: Annotated[
        Path | None,
        Option(metavar="FILE", help="The pack's chapters, each with its size, targets and ramps."),
    ] = None,
    minimize: options.Minimize = None,
    maximize: options.Maximize = None,
    n: Annotated[int, Option("-n", help="How many levels to make.")] = 1,
    seed: options.Seed = 0,
    width: options.Width = None,
    height: options.Height = None,
    min_distance: Annotated[
        float, Option(help="Cells in which any two levels must differ. Below 1, a share of the map.")
    ] = 1,
    distinct: Annotated[
        bool, Option("--distinct", help="No level or solution is a turn or mirror image of another. On in a ramp.")
    ] = False,
    choices: Annotated[
        int | None,
        Option(help="Take each level from this many, as the least like those before it. By default up to 4."),
    ] = None,
    keep_misses: Annotated[
        bool, Option("--keep-misses", help="If time runs out, keep the nearest misses too, marked and apart.")
    ] = False,
    timeout: Annotated[
        float | None, Option(help="Seconds to try for. By default 120 of CPU time, and one more for every 250 cells.")
    ] = None,
    sketch: Annotated[
        Path | None,
        Option(
            "--from", metavar="FILE", help="A sketch: its drawn cells stay, and those marked ? (smb: _) are filled."
        ),
    ] = None,
    repair: Annotated[bool, Option("--repair", help="Change drawn cells too, as few as possible.")] = False,
    furnish: Annotated[
        bool, Option("--furnish", help="Keep the walls and floor of --from's plan, and place pieces, enemies and loot.")
    ] = False,
    out: Annotated[
        str | None,
        Option(metavar="PATH", help="A folder, or a file such as levels.sok. Without it, levels are printed."),
    ] = None,
    format: Annotated[
        str | None,
        Option(
            help="txt, jsonl, csv, xsb, sok, boxoban, gvgai, vglc, tmj, tmx, ldtk, png, npz or puzzlescript. "
            "By default --out's, or txt; for a PuzzleScript game, puzzlescript."
        ),
    ] = None,
    tile_map: options.TileMap = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the file that --out names, or the levels that pcgrl wrote there.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Make different, playable levels that meet every target: afresh, in the style of examples, or from a sketch."""
    made = 0

    def show(level: GeneratedLevel) -> None:
        nonlocal made
        made += 1
        if as_json:
            print(json.dumps(level.to_json()))
        elif out is None:
            print(_as_text(level, made))
        if out is None and stdout_is_closed():
            raise Exit

    try:
        order.generate(
            game,
            run=run,
            best=load_best,
            n=n,
            targets=targets,
            seed=seed,
            width=width,
            height=height,
            min_distance=min_distance,
            timeout=timeout,
            sketch=sketch,
            repair=repair,
            out=out,
            format=format,
            tile_map=tile_map,
            overwrite=overwrite,
            progress=True,
            on_level=show,
            like=like or None,
            furnish=furnish,
            ramp=ramp,
            minimize=minimize,
            maximize=maximize,
            distinct=distinct,
            keep_misses=keep_misses,
            tolerance=tolerance,
            chapters=chapters,
            choices=choices,
        )
    except ShortfallError as shortfall:
        for miss in shortfall.misses:
            show(miss)
        raise


def _as_text(level: GeneratedLevel, number: int) -> str:
    """The level in pcgrl's text format, with its details as a comment, so that `check` can read it back."""
    metrics = ", ".join(f"{name} {value}" for name, value in level.metrics.items())
    solution = f", solution {level.moves}" if level.moves else ""
    chapter = f", chapter {level.chapter!r}" if level.chapter else ""
    heading = f"; {number}: seed {level.seed}, game {level.game}, {metrics}{solution}{chapter}"
    if level.miss:
        # As comments, so that nothing that reads the output takes it for a level.
        return "\n".join([f"; MISS, {level.miss}: seed {level.seed}", *(f"; {row}" for row in level.rows), ""])
    return "\n".join([heading, *level.rows, ""])
