"""Maps too large for a rollout, whose time grows with the square of the area: the level is made in a window."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.levels.cells import beside, cells_of, reached
from pcgrl.metrics.targets import Target

# As multiples of the area that the generator was trained on.
LARGEST_WHOLE_MAP, SMALLEST_WINDOW = 9, 4
WALL_SHARE = 0.3


def window_for(task: Task, trained_area: int, required: Mapping[str, Target]) -> tuple[int, int]:
    """The width and height to roll out at: the map's, or the least at which the targets are in their usual ranges."""
    if task.area <= LARGEST_WHOLE_MAP * trained_area or task.game.legend.wall is None:
        return task.width, task.height
    area = SMALLEST_WINDOW * trained_area
    while area < task.area:
        height = min(task.height, max(math.isqrt(area), area // task.width))
        width = min(task.width, area // height)
        usual = task.changed(width=width, height=height, targets={}, control_ranges={}).control_ranges
        if all(low <= usual[task.names.index(name)][1] for name, (low, _) in required.items()):
            return width, height
        area *= 2
    return task.width, task.height


def enlargements(task: Task, window: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Whole maps around a level, best first: in open ground, in a walled yard with one gate, and in solid wall."""
    legend, rng = task.game.legend, np.random.default_rng((4, seed))
    wall, floor = (legend.characters.index(str(tile)) for tile in (legend.wall, legend.floor))
    top, left = (int(rng.integers(room + 1)) for room in np.subtract((task.height, task.width), window.shape))
    inside = np.zeros((task.height, task.width), bool)
    inside[top : top + window.shape[0], left : left + window.shape[1]] = True
    solid = np.full(inside.shape, wall, np.uint8)
    solid[inside] = window.ravel()

    ground = ~inside & (rng.random(inside.shape) >= WALL_SHARE)
    rim = beside(inside) & ~inside
    gates = cells_of(rim & beside(solid == floor))
    gated = (ground | beside(rim)) & ~rim & ~inside
    if gates:
        x, y = gates[rng.integers(len(gates))]
        gated[y, x] = True
    blocking = {name for metric in task.game.metrics for name in metric.tile_roles().walls or ()}
    walkable = ~np.isin(solid, [task.game.tile_names.index(name) for name in blocking])
    # A puzzle that was set for its solution has the outline that it needs.
    starts = [] if any(metric.puzzle_measure for metric in task.game.metrics) else cells_of(solid == floor)
    for opened in (ground, gated) if starts else ():
        yield np.where(reached(opened | walkable, starts[:1]) & ~inside, np.uint8(floor), solid)
    yield solid
