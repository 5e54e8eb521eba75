"""Metrics that are read off the tiles and their neighbours, with no search."""

import numpy as np

from pcgrl.grid.bitboard import (
    NO_CELL,
    Layout,
    first_cell,
    has,
    neighbour_offsets,
    next_cell,
    place_of,
    popcount,
    window,
)
from pcgrl.grid.jit import kernel

MIRROR_X, MIRROR_Y = 1, 2


@kernel
def dead_ends(layout: Layout, floor: np.ndarray) -> int:
    total = 0
    for index in range(layout.margin, layout.words - layout.margin):
        cell = 64 * index
        left, right = window(floor, cell - 1), window(floor, cell + 1)
        up, down = window(floor, cell - layout.stride), window(floor, cell + layout.stride)
        total += popcount(floor[index] & (left ^ right ^ up ^ down) & ~(left & right | up & down))
    return total


@kernel
def symmetry(tile_layers: np.ndarray, grid: np.ndarray, mirrors: int, layers: int) -> int:
    """The percentage of cells that are in the same of these layers as their mirror image."""
    (height, width), same = grid.shape, 0
    for y in range(height):
        other_y = height - 1 - y if mirrors & MIRROR_Y else y
        for x in range(width):
            other = grid[other_y, width - 1 - x if mirrors & MIRROR_X else x]
            same += (tile_layers[grid[y, x]] ^ tile_layers[other]) & layers == 0
    return 100 * same // (width * height)


@kernel
def noise(layout: Layout, tiles: np.ndarray) -> int:
    """`tiles` holds a board for each."""
    differing = 2 * layout.width * layout.height - layout.width - layout.height
    for tile in range(len(tiles)):
        board = tiles[tile]
        for index in range(layout.margin, layout.words - layout.margin):
            if board[index]:
                differing -= popcount(board[index] & window(board, 64 * index + 1))
                differing -= popcount(board[index] & window(board, 64 * index + layout.stride))
    return differing


@kernel
def noise_rise(layout: Layout, tiles: np.ndarray, edited: int, changed: int) -> int:
    """`changed` has the bits of the edited cell's old tile and of its new one."""
    rise = 0
    for tile in range(len(tiles)):
        if changed >> tile & 1:
            for offset in neighbour_offsets(layout):
                rise += has(tiles[tile], edited + offset) * (-1 if has(tiles[tile], edited) else 1)
    return rise


@kernel
def total_drop(layout: Layout, things: np.ndarray, ground: np.ndarray) -> int:
    total, cell = 0, first_cell(things)
    while cell != NO_CELL:
        rows_below, fall = layout.height - 1 - place_of(layout, cell)[1], 0
        while fall < rows_below and not has(ground, cell + (fall + 1) * layout.stride):
            fall += 1
        total += fall if fall < rows_below else layout.height - 1
        cell = next_cell(things, cell)
    return total


@kernel
def broken_runs(board: np.ndarray, wanted: int, exact: bool) -> int:
    """The cells in horizontal runs of another length. The legacy rules count both ends of every longer run than 1."""
    total, cell = 0, first_cell(board)
    while cell != NO_CELL:
        length = 1
        while has(board, cell + length):
            length += 1
        total += length * (length != wanted) if exact else 2 * (length > 1)
        cell = next_cell(board, cell + length - 1)
    return total
