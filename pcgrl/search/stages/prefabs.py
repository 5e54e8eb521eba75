"""Putting a designer's own rooms on the map, and pinning them there. The search then makes the level around them."""

from typing import NamedTuple

import numpy as np

from pcgrl.errors import InputError
from pcgrl.grid.rng import between
from pcgrl.metrics.dungeon.prefab import ANY_TILE, Images, Prefab, count_copies
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.search.compose import all_of, assign, stage
from pcgrl.search.problem import Problem
from pcgrl.search.stages.attempt import AttemptState
from pcgrl.search.tables import BLANK, BatchTable
from pcgrl.styles.clusters import edge_mask

LOOKS = 300
# The layers of `_Placing.cells`. A shell is the bare walls, floor and doors, which a style's rooms can be fitted to.
AS_DRAWN, SHELL = range(2)
LEFT, TOP, RIGHT, BOTTOM = range(4)


class _Placing(NamedTuple):
    metric: int
    images: Images
    shells: np.ndarray
    """Shaped as the images' tiles."""
    is_walled: np.ndarray
    """(images, 4): whether each side is all wall, and so may lie on the map's edge."""
    gap: int
    """The cells that it had best keep from the edge and from other pins, so that a room fits between."""
    cells: np.ndarray
    """(2, height, width): what has been put on the map, or BLANK."""


class PrefabStages:
    """None of them measures the level."""

    def __init__(self, attempt: AttemptState) -> None:
        batch, problem = attempt.batch, attempt.batch.problem
        cells = np.full((2, problem.height, problem.width), BLANK, np.int64)
        prefabs = [(at, metric) for at, metric in enumerate(problem.game.metrics) if isinstance(metric, Prefab)]
        prefabs.sort(key=lambda each: -len("".join(each[1].rows)))
        places = [stage(_place, batch.table, _placing(problem, *each, cells), work=100) for each in prefabs]
        self.place = all_of(assign(cells, BLANK), *places)
        """As many of each as the level lacks for its target. If one finds no room, its metric shows that."""
        self.place_anew = all_of(stage(_take_away, batch.table, cells), self.place)
        self.show_shells, self.show_as_drawn = (stage(_show, batch.table, cells[layer]) for layer in (SHELL, AS_DRAWN))


def _placing(problem: Problem, index: int, prefab: Prefab, cells: np.ndarray) -> _Placing:
    game, style, images = problem.game, problem.style, prefab.images(problem.game.characters)
    walls = {name for metric in game.metrics for name in metric.tile_roles().walls or ()}
    # The last entry is for ANY_TILE.
    is_wall, stays = np.append(np.isin(game.tile_names, list(walls)), False), np.ones(len(game.tiles) + 1, bool)
    floor, gap = game.characters.index(game.legend.floor), 1
    if style and style.habits:
        terrain, gap = style.terrain, style.habits.layout(problem.width, problem.height).narrowest + 1
        is_wall[[*terrain.doors, *terrain.gates]] = False
        stays[:-1] = ~terrain.is_entity[: len(game.tiles)] & (
            style.habits.palettes.structure >> terrain.kinds[: len(game.tiles)] & 1 != 0
        )
        stays[[*terrain.doors, *terrain.gates]] = True
    shells, is_walled = images.tiles.copy(), np.zeros((len(images.sizes), 4), bool)
    for image, (width, height) in enumerate(images.sizes):
        drawn = images.tiles[image, :height, :width]
        is_walled[image] = [is_wall[side].all() for side in (drawn[:, 0], drawn[0], drawn[:, -1], drawn[-1])]
        bare = np.where(is_wall[drawn] & edge_mask(drawn), game.characters.find(game.legend.solid or ""), floor)
        shells[image, :height, :width] = np.where(stays[drawn], drawn, bare)
    must_be_joined = any(metric.counts_regions and metric.target == 1 for metric in game.metrics)
    if is_walled[0].all() and not is_wall[drawn].all() and (must_be_joined or (style and style.habits)):
        raise InputError(
            f"The prefab {prefab.name} is walled all round, so no player could enter it. "
            f"Draw a door in its wall, or write {game.blank} in the cells where one may be."
        )
    return _Placing(index, images, shells, is_walled, gap, cells)


@kernel
def _draw_start(batch: BatchTable, level: int, room: int, gap: int, may_be_first: bool, may_be_last: bool) -> int:
    """From 0 to `room`, or -1. One that is nearer to an end than `gap` goes to that end, if it may."""
    start = between(batch.streams, level, 0, room)
    if start < gap:
        return 0 if may_be_first else -1
    if start > room - gap:
        return room if may_be_last else -1
    return start


@kernel
def _is_free(batch: BatchTable, level: int, left: int, top: int, right: int, bottom: int) -> bool:
    for y in range(max(0, top), min(batch.layout.height, bottom)):
        for x in range(max(0, left), min(batch.layout.width, right)):
            if batch.pinned[level, y, x]:
                return False
    return True


@entry_point
def _place(level: int, batch: BatchTable, placing: _Placing) -> None:
    images, grid = placing.images, batch.grids[level]
    lacking = batch.targets[level, placing.metric, 0] - count_copies(images, grid)
    for look in range(LOOKS):
        image, gap = between(batch.streams, level, 0, len(images.sizes) - 1), placing.gap * (LOOKS - look) // LOOKS
        width, height, is_walled = images.sizes[image, 0], images.sizes[image, 1], placing.is_walled[image]
        if lacking <= 0 or width > grid.shape[1] or height > grid.shape[0]:
            continue
        left = _draw_start(batch, level, grid.shape[1] - width, gap + (gap > 0), is_walled[LEFT], is_walled[RIGHT])
        top = _draw_start(batch, level, grid.shape[0] - height, gap + (gap > 0), is_walled[TOP], is_walled[BOTTOM])
        if min(left, top) >= 0 and _is_free(
            batch, level, left - gap, top - gap, left + width + gap, top + height + gap
        ):
            lacking -= 1
            for y in range(height):
                for x in range(width):
                    if images.tiles[image, y, x] != ANY_TILE:
                        grid[top + y, left + x] = placing.cells[AS_DRAWN, top + y, left + x] = images.tiles[image, y, x]
                        placing.cells[SHELL, top + y, left + x] = placing.shells[image, y, x]
                        batch.pinned[level, top + y, left + x] = True


@entry_point
def _take_away(level: int, batch: BatchTable, cells: np.ndarray) -> None:
    for y in range(batch.layout.height):
        for x in range(batch.layout.width):
            if cells[AS_DRAWN, y, x] != BLANK:
                batch.grids[level, y, x], batch.pinned[level, y, x] = batch.floor_tile, False


@entry_point
def _show(level: int, batch: BatchTable, tiles: np.ndarray) -> None:
    for y in range(batch.layout.height):
        for x in range(batch.layout.width):
            if tiles[y, x] != BLANK:
                batch.grids[level, y, x] = tiles[y, x]
