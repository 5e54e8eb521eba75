"""Levels to order: from a request to verified levels, their files and a report."""

import logging
import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pcgrl.envs.catalog import builtin_game_names, load_game
from pcgrl.envs.game import Game
from pcgrl.errors import InputError, ShortfallError
from pcgrl.eval.progress import Progress
from pcgrl.eval.rollout import MAX_CELLS
from pcgrl.generation.delivery import Delivery
from pcgrl.generation.production import GeneratedLevel, Production
from pcgrl.generation.request import Request
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.formats import TileMap, guess_legend, load_tile_map, read_levels
from pcgrl.policies.devices import torch_threads
from pcgrl.runs.finding import SHOWCASE_GAME, shipped_generator
from pcgrl.runs.folder import PathLike
from pcgrl.runs.trained import Run, load

MAX_LEVELS = 100_000
BASE_TIMEOUT, CELLS_PER_SECOND = 60, 500

log = logging.getLogger("pcgrl")


def generate(
    game: str | None = None,
    *,
    run: Run | PathLike | None = None,
    n: int = 1,
    targets: Mapping[str, Any] | Sequence[str] | None = None,
    seed: int = 0,
    width: int | None = None,
    height: int | None = None,
    min_distance: float = 1,
    timeout: float | None = None,
    sketch: PathLike | Sequence[str] | None = None,
    repair: bool = False,
    out: PathLike | None = None,
    format: str | None = None,
    tile_map: PathLike | None = None,
    overwrite: bool = False,
    progress: bool = False,
    on_level: Callable[[GeneratedLevel], None] | None = None,
) -> list[GeneratedLevel]:
    """Make `n` different levels, each measured afresh, playable and within every target.

    `sketch` is a file or a list of rows, whose drawn cells are kept unless `repair` lets them change.
    With `on_level`, each level goes to it as soon as it is made and none is kept, so the result is empty.
    Raises InputError if the request is impossible on its face, and ShortfallError if `timeout` seconds are too few.
    """
    if repair and sketch is None:
        raise InputError("--repair changes the cells of a sketch, so it needs --from FILE.")
    if format and out is None:
        raise InputError("--format needs --out: a folder or file to write to.")
    if timeout is not None and not timeout > 0:
        raise InputError(f"--timeout is a number of seconds above 0, not {timeout:g}.")
    tiles = None if tile_map is None else load_tile_map(Path(tile_map))
    if game is None and run is None:
        game = _game_of(Path(sketch), tiles) if isinstance(sketch, str | os.PathLike) else SHOWCASE_GAME
    generator = _generator(game, run)
    drawing = None if sketch is None else _read_sketch(sketch, generator.task.game, tiles)
    request = Request(generator, targets, width, height, drawing, repair)
    area = request.search_task.area
    limit = min(MAX_LEVELS, MAX_CELLS // area)
    if not isinstance(n, int) or not 1 <= n <= limit:
        raise InputError(f"-n must be from 1 to {limit:,} at this size, not {n}.")
    timeout = timeout or BASE_TIMEOUT + math.floor(n * area / CELLS_PER_SECOND)
    delivery = None
    if out is not None:
        captions = [name for name in request.game.metric_names if name in request.asked][-1:]
        captions = captions or [metric.name for metric in request.game.metrics if metric.target is not None][-1:]
        delivery = Delivery(Path(out), format, request.game.legend, n, captions, overwrite, tiles)
    if (window := request.rollout_task).area < area:
        log.info("On a map this large, each level is made in a %dx%d part of it.", window.width, window.height)
    production, levels = Production(request, n, seed, min_distance), list[GeneratedLevel]()

    with ExitStack() as stack:
        stack.enter_context(torch_threads(1))
        if delivery:
            stack.enter_context(delivery)
        production.warm_up()
        bar, started = stack.enter_context(Progress("Generating", progress)), time.monotonic()
        for level in production.levels(timeout, lambda done: bar.update(done, f"{production.made:,} of {n:,} made")):
            if delivery:
                delivery.add(level)
            (on_level or levels.append)(level)
        seconds = time.monotonic() - started

    stages = ", ".join(f"{count:,} by {stage}" for stage, count in production.stages.items())
    log.info("Made %s of %s levels in %.1f s: %s.", f"{production.made:,}", f"{n:,}", seconds, stages)
    if delivery and production.made:
        log.info("Wrote them to %s, with the contact sheet %s.", out, delivery.sheet)
    if production.made < n:
        advice = "--repair, " if drawing and not repair else ""
        raise ShortfallError(
            f"Time ran out after {timeout:g} s, with {n - production.made:,} of {n:,} levels missing. "
            f"{production.misses.describe()} Try {advice}wider targets or a longer --timeout.",
            levels,
        )
    return levels


def _game_of(sketch: Path, tile_map: TileMap | None) -> str:
    names = sorted(builtin_game_names(), key=lambda name: shipped_generator(name) is None)
    return guess_legend(sketch, [load_game(name).legend for name in names], tile_map=tile_map, sketch=True).name


def _generator(game: str | None, run: Run | PathLike | None) -> Run:
    if isinstance(run, Run):
        if game not in (None, run.task.game.name):
            raise InputError(f"The run {run.path} has game {run.task.game.name}, not {game}.")
        return run
    folder = run or shipped_generator(str(game))
    if folder is None:
        log.info("No generator ships for %s. --run takes one of your own.", game)
    return load(folder, game=game, agent="policy" if folder else "search", device="cpu")


def _read_sketch(sketch: PathLike | Sequence[str], game: Game, tile_map: TileMap | None) -> Sketch:
    if not isinstance(sketch, str | os.PathLike):
        return Sketch(sketch, game)
    found = read_levels(Path(sketch), game.legend, tile_map=tile_map, blank=game.blank)
    if len(found) > 1:
        raise InputError(
            f"{sketch} holds {len(found)} levels, and a sketch is one. The second is at line {found[1].line}."
        )
    return Sketch(found[0].rows, game)
