"""A task as the tables that say how its episodes start and are played."""

import math

import numpy as np

from pcgrl.envs.kernels import tables
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.metrics.formula import place_range

_REPRESENTATIONS = {
    "narrow": tables.NARROW,
    "turtle": tables.TURTLE,
    "wide": tables.WIDE,
    "narrowcast": tables.NARROW,
    "turtlecast": tables.TURTLE,
    "narrowmulti": tables.NARROW_MULTI,
    "cellular": tables.CELLULAR,
    "blocks": tables.NARROW,
}


def setup_of(task: Task, shapes: list[Task]) -> tables.Setup:
    """`shapes` are those of `task.shapes()`."""
    sizes = [(shape.width, shape.height, shape.max_steps, shape.max_edits or 0) for shape in shapes]
    return tables.Setup(
        representation=_REPRESENTATIONS[task.settings.representation],
        shapes=np.array(sizes, np.int64),
        swapped_tiles=np.array(task.swapped_tiles, np.int64),
        brushes=_brushes(task),
        banned_tiles=sum(1 << tile for tile in task.banned_tiles),
        sweep_step=_sweep_step(task),
        back_and_forth=int(task.settings.back_and_forth),
        guard=int(task.settings.guard),
        guard_temperature=float(task.settings.guard_temperature or 0),
        weights=task.weights,
        log_weights=task.log_weights,
    )


def _brushes(task: Task) -> np.ndarray:
    characters, brushes = task.game.characters, []
    for stamp in task.stamps:
        cells = [
            (x, y, characters.index(character))
            for y, row in enumerate(stamp.rows)
            for x, character in enumerate(row)
            if character != task.game.blank
        ]
        rows = place_range(stamp.y, task.width, task.height, task.height - 1)
        brushes.append([len(cells), *rows, True, *np.ravel(cells)])
    for tile in range(len(characters) * task.editing.casts):
        cells = [(x, y, tile) for y in (-1, 0, 1) for x in (-1, 0, 1)]
        brushes.append([len(cells), 0, task.height - 1, False, *np.ravel(cells)])
    table = np.zeros((len(brushes), max(map(len, brushes), default=tables.BRUSH_CELLS)), np.int64)
    for row, brush in zip(table, brushes, strict=True):
        row[: len(brush)] = brush
    return table


def _sweep_step(task: Task) -> int:
    """A scattered sweep reaches neighbours in a row the golden section of a sweep apart, which spreads it evenly."""
    if task.game.sweep == "reading" or task.area < 3:
        return 1
    apart = round(task.area * (3 - 5**0.5) / 2)
    while math.gcd(apart, task.area) > 1:
        apart += 1
    return pow(apart, -1, task.area)


def _outside_tile(task: Task) -> int:
    """The first tile that is no piece, and that no metric can tell from the outside."""
    for index, tile in enumerate(task.game.tiles):
        if not tile.piece and all(metric.takes_for_outside(tile.name) for metric in task.game.metrics):
            return index
    raise InputError(f"vary_shape needs a tile that is a wall to every metric, and {task.game.name} has none.")


def draws_of(task: Task, shapes: list[Task]) -> tables.Draws:
    settings, metrics = task.settings, task.game.metrics
    shares = [np.broadcast_to(-1 if tile.share is None else tile.share, 2) for tile in task.game.tiles]
    for tile in task.banned_tiles:
        shares[tile] = np.zeros(2)
    held = np.array([metric.name in settings.targets for metric in metrics])
    drawn = np.array([metric.name in task.controls for metric in metrics]) & ~held
    fixed_shares = [metric.fixed_share if settings.fixed_share is None else settings.fixed_share for metric in metrics]
    size = (task.height, task.width)
    start_maps = np.zeros((0, *size), np.uint8) if task.start_maps is None else task.start_maps.copy()
    if task.banned_tiles:
        start_maps[np.isin(start_maps, task.banned_tiles)] = task.game.characters.index(task.game.legend.floor)
    return tables.Draws(
        tile_shares=np.array(shares, np.float64),
        start_maps=start_maps,
        pinned=np.zeros(size, bool) if task.pinned is None else task.pinned,
        pin_share=float(settings.pin_share),
        pieces=sum(1 << tile for tile in task.game.pieces),
        outside_tile=_outside_tile(task) if settings.vary_shape else 0,
        fixed_targets=np.array([shape.fixed_targets for shape in shapes], np.int64),
        from_start=np.array([metric.from_start for metric in metrics]) & ~held,
        control_ranges=np.array([shape.control_ranges for shape in shapes], np.int64),
        fixed_shares=np.where(drawn, fixed_shares, 1.0),
        range_share=float(settings.range_share),
    )
