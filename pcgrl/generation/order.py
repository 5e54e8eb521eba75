"""Levels to order: from a request to verified levels, their files and a report."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from numbers import Integral, Real
from typing import Any

from pcgrl.errors import InputError, ShortfallError
from pcgrl.files import PathLike, as_path
from pcgrl.games.catalog import GameLike
from pcgrl.generation.generator_choice import choose_generator, game_of
from pcgrl.generation.production import GeneratedLevel, Production
from pcgrl.generation.request import Request
from pcgrl.generation.sketch import read_sketch
from pcgrl.generators.global_state import torch_threads
from pcgrl.generators.rollout import most_levels
from pcgrl.levels.formats import LevelFile, TileMap, load_tile_map
from pcgrl.progress import Progress
from pcgrl.runs.run import Run
from pcgrl.stop_request import StopRequest

BASE_TIMEOUT, CELLS_PER_SECOND = 60, 500

log = logging.getLogger("pcgrl")


def generate(
    game: GameLike | None = None,
    *,
    run: Run | PathLike | None = None,
    best: bool = False,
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
    Raises InputError if the request is impossible on its face, and ShortfallError if time runs out. Ctrl-C is an
    ordinary KeyboardInterrupt: the levels made so far are in `out`, and in the interrupt's `levels`.
    """
    if repair and sketch is None:
        raise InputError("--repair changes the cells of a sketch, so it needs --from FILE.")
    if format and out is None:
        raise InputError("--format needs --out: a folder or file to write to.")
    if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
        raise InputError(f"--timeout is a number of seconds above 0, not {timeout!r}.")
    if out is not None:
        as_path(out, "out")
    tiles = None if tile_map is None else load_tile_map(as_path(tile_map, "tile_map"))
    source = None if sketch is None else _sketch_source(sketch, tiles)
    generator = choose_generator(game_of(source) if game is None and run is None else game, run, best)
    spec = generator.task.game
    drawing = None if source is None else read_sketch(source, spec)
    request = Request(generator, targets, width, height, drawing, repair)
    area = request.search_task.area
    limit = most_levels(request.search_task)
    if not isinstance(n, Integral) or not 1 <= n <= limit:
        raise InputError(f"-n must be a whole number from 1 to {limit:,} at this size, not {n!r}.")
    n = int(n)
    allowed = timeout or BASE_TIMEOUT + n * area // CELLS_PER_SECOND
    delivery = None
    if out is not None:
        # Imported only here, since it brings every format and the pictures.
        from pcgrl.generation.delivery import Delivery

        captions = [name for name in request.game.metric_names if name in request.asked][-1:] or [spec.headline]
        delivery = Delivery(os.fspath(out), format, spec.legend, n, captions, overwrite, tiles, drawing)
    if (window := request.rollout_task).area < area:
        log.info("On a map this large, each level is made in a %dx%d part of it.", window.width, window.height)
    stop, levels = StopRequest(), list[GeneratedLevel]()
    production = Production(request, n, seed, min_distance, stop)
    production.warm_up(thoroughly=timeout is not None)

    started = time.monotonic()
    bar = Progress("Generating", progress, limit=allowed)
    made = production.levels(allowed, lambda done: bar.update(done, f"{production.made:,} of {n:,} made"))
    try:
        with stop, torch_threads(1), delivery or nullcontext(), bar, closing(made):
            for level in made:
                if delivery:
                    delivery.add(level)
                (on_level or levels.append)(level)
                if drawing and repair:
                    _list_changes(level, production.made, drawing.border)
            seconds = time.monotonic() - started
    except KeyboardInterrupt as interrupt:
        interrupt.levels = levels
        if delivery and production.made:
            log.warning("Interrupted before all %s levels were made. Those that were are in %s.", f"{n:,}", out)
        raise

    stages = ", ".join(f"{count:,} by {stage}" for stage, count in production.stages.items())
    log.info("Made %s of %s levels in %.1f s: %s.", f"{production.made:,}", f"{n:,}", seconds, stages)
    if delivery and production.made:
        replaced = f", in place of {len(delivery.replaced):,} earlier file(s)" if delivery.replaced else ""
        log.info("Wrote them to %s%s. The contact sheet is %s.", out, replaced, delivery.sheet)
    if production.made == n:
        return levels
    if stop.requested:
        raise ShortfallError(f"Stopped, with {n - production.made:,} of {n:,} levels missing.", levels)
    raise ShortfallError(_shortfall(production, n, allowed, bool(drawing and not repair), min_distance), levels)


def _sketch_source(sketch: object, tiles: TileMap | None) -> LevelFile | Sequence[str]:
    if isinstance(sketch, str | os.PathLike):
        return LevelFile(as_path(sketch, "sketch"), tiles)
    rows: list[Any] = list(sketch) if isinstance(sketch, Iterable) else [sketch]
    if not all(isinstance(row, str) for row in rows):
        raise InputError(f"sketch should be a path or a list of rows, each a string, not {sketch!r:.60}.")
    return rows


def _list_changes(level: GeneratedLevel, number: int, border: int) -> None:
    lines = [f"  x={x + border}, y={y + border}: {old} to {new}" for x, y, old, new in level.changes]
    log.info("%s", "\n".join([f"Level {number} changes {len(lines)} drawn cell(s).", *lines]))


def _shortfall(production: Production, n: int, allowed: float, could_repair: bool, min_distance: float) -> str:
    ways = ["--repair"] * could_repair
    ways += ["a smaller --min-distance"] * bool(production.misses.too_alike and min_distance != 1)
    return (
        f"Time ran out after {allowed:g} s, with {n - production.made:,} of {n:,} levels missing. "
        f"{production.misses.describe()} Try {', '.join([*ways, 'wider targets'])} or a longer --timeout."
    )
