"""`pcgrl games`, `pcgrl games new` and `pcgrl games show`."""

import json
import logging
import re
import sys
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from pcgrl.cli import options
from pcgrl.envs.overview import metric_kinds, overview, starter_text
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.eval.tables import aligned
from pcgrl.games.catalog import builtin_game_names, game_names, load_game
from pcgrl.levels.terminal import ansi_level, printable, without_colour
from pcgrl.metrics.targets import format_target
from pcgrl.output_folder import NamedFile
from pcgrl.shell import command_line
from pcgrl.validation import NAME, PATTERNS_IN_WORDS

MAX_SAMPLES = 100

app = typer.Typer(invoke_without_command=True, rich_markup_mode=None)
log = logging.getLogger("pcgrl")


@app.callback()
def games(context: typer.Context, as_json: options.Json = False) -> None:
    """List the games with their metrics and ranges, or start and check one of your own."""
    if context.invoked_subcommand:
        return
    for name in game_names():
        try:
            facts = overview(Task(EnvSettings.parse({"game": name})))
        except InputError as error:
            log.warning("%s", error)
            continue
        print(json.dumps(facts) if as_json else _as_text(facts) + "\n")
    if not as_json:
        print("* is a default control. A game file can use these kinds of metric:")
        print(_table([[kind, meaning] for kind, meaning in metric_kinds().items()]))


@app.command()
def new(
    name: Annotated[str, Argument(help="The game's name. It is written to NAME.toml.")],
    mechanics: Annotated[
        bool, Option("--mechanics", help="Start from a game with its own rules: ice, lava, a key and a gate.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a commented game file that trains as it is."""
    path = Path(name.removesuffix(".toml") + ".toml")
    if not re.fullmatch(NAME, path.stem):
        raise InputError(f"A game's name is {PATTERNS_IN_WORDS[NAME]}, not {path.stem!r}.")
    if path.stem in builtin_game_names():
        raise InputError(f"{path.stem} is a built-in game. Choose another name.")
    NamedFile(path, overwrite).write(starter_text(path.stem, mechanics))
    show, train = command_line("pcgrl", "games", "show", path), command_line("pcgrl", "train", "--game", path)
    log.info("Wrote %s. Next: %s, %s", path, show, train)


@app.command()
def show(
    game: Annotated[str, Argument(help="A game's name, its TOML or PuzzleScript file, or a run's folder.")],
    n: Annotated[int, Option("-n", help="How many sample starts to draw.")] = 2,
    seed: options.Seed = 0,
    width: Annotated[int | None, Option(help="Map width. By default the game's.")] = None,
    height: Annotated[int | None, Option(help="Map height. By default the game's.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE.png", help="Also save the starts as a picture.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the picture if it exists.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check a game, list its tiles and metrics, and draw sample starts."""
    if not 1 <= n <= MAX_SAMPLES:
        raise InputError(f"-n must be from 1 to {MAX_SAMPLES}, not {n}.")
    if out and out.suffix.lower() != ".png":
        raise InputError(f"--out names a .png file, not {out}.")
    picture = NamedFile(out, overwrite) if out else None
    task = Task(EnvSettings.parse({"width": width, "height": height}), load_game(game))
    from pcgrl.envs.finished_levels import level_in
    from pcgrl.eval.mosaics import levels_sheet
    from pcgrl.eval.scenes import beside_readings
    from pcgrl.generators.rollout import level_seeds, start_batch
    from pcgrl.levels.pictures import png_bytes

    engine, _ = start_batch(task, [(level_seed, 0) for level_seed in level_seeds(seed, n)])
    starts = [level_in(engine, index) for index in range(n)]
    if as_json:
        print(json.dumps(overview(task) | {"starts": [level.to_json() for level in starts]}))
    else:
        print(_as_text(overview(task)))
        for number, (level, grid) in enumerate(zip(starts, engine.grids, strict=True), 1):
            drawing = ansi_level(grid, task.game.characters, task.game.looks)
            rows = (drawing if sys.stdout.isatty() else without_colour(drawing)).split("\n")
            print("", beside_readings(rows, 2 * task.width, task, level, f"start {number}"), sep="\n")
    if picture:
        picture.write(png_bytes(levels_sheet(task, engine.grids, 320)))
        log.info("Saved %s", out)


def _as_text(facts: dict[str, Any]) -> str:
    rows = [["metric", "kind", "target", "weight", "control range", "playable if"]]
    for metric in facts["metrics"]:
        target, span = (format_target(metric[key], metric["ceiling"]) for key in ("target", "control_range"))
        target += " over the start" * metric["from_start"]
        target = "optional" if metric["optional"] else target
        name = metric["name"] + " *" * (metric["name"] in facts["controls"])
        playable = "" if metric["playable"] is None else str(metric["playable"])
        if isinstance(metric["playable"], tuple):
            playable = format_target(metric["playable"], metric["ceiling"])
        rows.append([name, metric["kind"], target, f"{metric['weight']:g}", span, playable])
    tiles = "  ".join(f"{character} {name}" for name, character in facts["tiles"].items())
    heading = printable(f"{facts['game']} ({facts['width']}x{facts['height']})  {facts['description']}".rstrip())
    return "\n".join([heading, f"  tiles: {tiles}", _table(rows)])


def _table(rows: list[list[str]]) -> str:
    return textwrap.indent(aligned(rows), "  ")
