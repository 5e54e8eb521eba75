"""The ground under entities. A cell holds one tile, so what an entity stands on is inferred from its neighbours."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pcgrl.levels.level import Legend
from pcgrl.levels.sprites import OBSTACLE_LOOKS, check_look
from pcgrl.runtime.jit import entry_point, int64, kernel

_UNKNOWN, _OUTSIDE = -1, -2
# A cell's neighbours, and bit masks that choose among them.
_STEP_X, _STEP_Y = np.array([-1, 1, 0, 0, -1, 1, -1, 1]), np.array([0, 0, -1, 1, -1, -1, 1, 1])
_LEFT_AND_RIGHT, _UP_AND_DOWN, _CORNERS = 0b11, 0b1100, 0b11110000


class GroundMap(NamedTuple):
    """The input, output and scratch memory of `fill_ground`, for one size of level. Tiles are ids."""

    lowest: np.ndarray
    """(tiles,): the ground that each tile shows, which for an entity is unknown."""
    walkable: np.ndarray
    """The tiles that an entity may stand on. The first is the game's usual ground."""
    grid: np.ndarray
    """(height, width): the level."""
    cells: np.ndarray
    """(height + 2, width + 2): the ground of each cell, in a ring of the outside."""
    next_cells: np.ndarray
    candidates: np.ndarray
    """(walkable, 2): a tile that this level's entities may stand on, and its number of cells. Commonest first."""


def walkable_grounds(legend: Legend) -> list[int]:
    """The ids of the tiles that an entity may be taken to stand on. The first is the game's usual ground."""
    # On the bottom of a stack, an entity would be that stack.
    excluded = legend.pieces + legend.special_terrain + (legend.wall or "") + "".join(s[2] for s in legend.stacks)
    excluded += legend.large_characters + legend.fillers
    return [
        tile
        for tile, (character, look) in enumerate(zip(legend.characters, legend.looks, strict=True))
        if check_look(look).is_ground and look not in OBSTACLE_LOOKS and character not in excluded
    ]


def ground_under(grid: np.ndarray, legend: Legend, entities: str = "") -> np.ndarray:
    """`grid`, of tile ids, with the ground that each entity stands on in the entity's place.

    An entity is a piece, a tile whose sprite does not fill its cell, or one of the characters in `entities`.
    It stands on the walkable ground that it touches most, and a cluster is filled in from its rim. So the rows
    `..,,,` `.e,B,` `..,,,` give `..,,,` three times. A stack stands on its bottom, if that is terrain.
    """
    shown, walkable = _ground_tables(legend, entities)
    lowest = shown[grid]
    # Most levels have one kind of ground, and drawing those loads no kernel.
    if _UNKNOWN not in lowest or not any(tile in lowest for tile in walkable[1:]):
        return np.where(lowest == _UNKNOWN, walkable[0], lowest).astype(grid.dtype)
    ground = make_ground_map(legend, entities, *grid.shape[::-1])
    ground.grid[:] = grid
    fill_ground(ground)
    return ground.cells[1:-1, 1:-1].astype(grid.dtype)


@lru_cache
def _ground_tables(legend: Legend, entities: str) -> tuple[np.ndarray, list[int]]:
    """`GroundMap`'s `lowest` and `walkable`."""
    characters, entities = legend.characters, entities + legend.large_characters + legend.fillers
    is_entity = [
        character in legend.pieces or character in entities or not check_look(look).is_ground
        for character, look in zip(characters, legend.looks, strict=True)
    ]
    lowest = np.array([_UNKNOWN if entity else tile for tile, entity in enumerate(is_entity)], np.int64)
    for stack, _, bottom in map(tuple, legend.stacks):
        lowest[characters.index(stack)] = lowest[characters.index(bottom)]
    walkable = [tile for tile in walkable_grounds(legend) if not is_entity[tile]] or [characters.index(legend.floor)]
    return lowest, walkable


def make_ground_map(legend: Legend, entities: str, width: int, height: int) -> GroundMap:
    """`entities` is as for `ground_under`."""
    lowest, walkable = _ground_tables(legend, entities)
    cells = np.full((height + 2, width + 2), _OUTSIDE, np.int64)
    return GroundMap(
        lowest=lowest,
        walkable=np.array(walkable, np.int64),
        grid=np.zeros((height, width), np.uint8),
        cells=cells,
        next_cells=cells.copy(),
        candidates=np.zeros((len(walkable), 2), np.int64),
    )


@kernel
def _count_around(cells: np.ndarray, x: int, y: int, tile: int, neighbours: int) -> int:
    count = 0
    for step in range(len(_STEP_X)):
        count += neighbours >> step & (cells[y + _STEP_Y[step], x + _STEP_X[step]] == tile)
    return count


@kernel
def _find_candidates(ground: GroundMap) -> int:
    """Fill `candidates`, and return how many there are. A tile that only ever lies alone, such as a door, is none."""
    cells, candidates, count = ground.cells, ground.candidates, 0
    for index in range(len(ground.walkable)):
        tile, size, touching = ground.walkable[index], 0, 0
        for y in range(1, cells.shape[0] - 1):
            for x in range(1, cells.shape[1] - 1):
                if cells[y, x] == tile:
                    size += 1
                    touching += _count_around(cells, x, y, tile, _LEFT_AND_RIGHT | _UP_AND_DOWN | _CORNERS)
        if touching or index == 0:
            rank = count
            while rank and candidates[rank - 1, 1] < size:
                candidates[rank, 0], candidates[rank, 1] = candidates[rank - 1, 0], candidates[rank - 1, 1]
                rank -= 1
            candidates[rank, 0], candidates[rank, 1] = tile, size
            count += 1
    return count


@kernel
def _choose_ground(ground: GroundMap, count: int, x: int, y: int) -> int:
    """The one of `count` candidates that is on most sides of the cell. It stays unknown if none is on any."""
    cells, across, down = ground.cells, 0, 0
    for rank in range(count):
        across += _count_around(cells, x, y, ground.candidates[rank, 0], int64(_LEFT_AND_RIGHT))
        down += _count_around(cells, x, y, ground.candidates[rank, 0], int64(_UP_AND_DOWN))
    best, best_score = _UNKNOWN, 0
    for rank in range(count):
        tile = ground.candidates[rank, 0]
        sides = _count_around(cells, x, y, tile, _LEFT_AND_RIGHT | _UP_AND_DOWN)
        # With one side each, the corners decide.
        tie_break = _count_around(cells, x, y, tile, int64(_CORNERS))
        if sides == 2:
            # Two sides against two is the corner of a rug or a narrow road, so the rarer tile wins.
            tie_break = rank
        elif not across or not down:
            # In a passage, such as a bridge's end, the narrower one goes on.
            tie_break = 4 - tie_break
        score = sides * (count + 4) + tie_break
        if sides and score > best_score:
            best, best_score = tile, score
    return best


@entry_point
def fill_ground(ground: GroundMap) -> None:
    """Work out `cells` from `grid`, by the rule that `ground_under` describes."""
    cells, (height, width) = ground.cells, ground.grid.shape
    for y in range(height):
        for x in range(width):
            cells[y + 1, x + 1] = ground.lowest[ground.grid[y, x]]
    count, is_spreading = _find_candidates(ground), True
    while is_spreading:
        # A whole ring of cells is chosen before any is written, so that the order of the cells plays no part.
        is_spreading = False
        for y in range(1, height + 1):
            for x in range(1, width + 1):
                if cells[y, x] == _UNKNOWN:
                    ground.next_cells[y, x] = _choose_ground(ground, count, x, y)
                    is_spreading |= ground.next_cells[y, x] != _UNKNOWN
        for y in range(1, height + 1):
            for x in range(1, width + 1):
                if cells[y, x] == _UNKNOWN:
                    cells[y, x] = ground.next_cells[y, x] if is_spreading else ground.walkable[0]
