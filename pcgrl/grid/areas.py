"""Cutting a map into *areas*, such as rooms, corridors and doors, and finding which of them touch.

Cells are numbered row by row in a map that has a solid ring around it: see `padded_cell`.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.graphs import LINKS, NO_NODE, NODES, Graph, add_node, join, new_graph
from pcgrl.runtime.jit import entry_point, int64, kernel

# The classes of cells. An open cell is ROOMY if it lies in an open 2x2 square, and else NARROW.
SOLID, NARROW, ROOMY, DOOR, GATE = 0, 2, 3, 4, 6
# `left` to `bottom` bound the area's ROOMY cells, or all of them if it has none. It is then not of the class ROOMY.
AREA = np.dtype([(name, np.int32) for name in ("cell_class", "cells", "first_cell", "left", "top", "right", "bottom")])


class Areas(NamedTuple):
    stride: int
    classes: np.ndarray
    """(cells,): the caller fills these in, with NARROW for every open cell."""
    labels: np.ndarray
    """(cells,): each one's area, or NO_NODE."""
    records: np.ndarray
    """Of AREA."""
    graph: Graph
    """It has a node for each area. A link's label is a cell at which the two touch."""
    stack: np.ndarray


def new_areas(width: int, height: int) -> Areas:
    cells, area = (width + 2) * (height + 2), width * height
    classes, labels, stack = np.zeros(cells, np.uint8), np.zeros(cells, np.int32), np.zeros(area, np.int32)
    return Areas(width + 2, classes, labels, np.zeros(area, AREA), new_graph(area, 2 * area), stack)


@kernel
def padded_cell(areas: Areas, x: int, y: int) -> int:
    return (y + 1) * areas.stride + x + 1


@kernel
def _mark_roomy(areas: Areas) -> None:
    classes, stride = areas.classes, np.uint64(areas.stride)
    for cell in range(np.uint64(len(classes) - areas.stride - 1)):
        right, below, across = cell + np.uint64(1), cell + stride, cell + stride + np.uint64(1)
        some = classes[cell] | classes[right] | classes[below] | classes[across]
        if some <= ROOMY and classes[cell] & classes[right] & classes[below] & classes[across]:
            classes[cell] = classes[right] = classes[below] = classes[across] = ROOMY


@kernel
def _flood(areas: Areas, first: int, ignored: int) -> None:
    """Make an area of the cells that are joined to this one, and of its class but for the `ignored` bits."""
    classes, labels, stack, stride = areas.classes, areas.labels, areas.stack, areas.stride
    number, own = add_node(areas.graph), classes[first] | ignored
    best, cells, left, top, right, bottom = 0, 0, 0, 0, 0, 0
    labels[first], stack[0], waiting = number, first, 1
    while waiting:
        waiting -= 1
        cell = int64(stack[waiting])
        # Unsigned division is quicker.
        y, x = int64(np.uint32(cell) // np.uint32(stride)) - 1, int64(np.uint32(cell) % np.uint32(stride)) - 1
        if classes[cell] > best:
            best, left, top, right, bottom = int64(classes[cell]), x, y, x, y
        elif classes[cell] == best:
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        cells += 1
        for step in (-stride, stride, -1, 1):
            other = np.uint64(cell + step)
            if labels[other] == NO_NODE:
                if classes[other] | ignored == own and own != GATE:
                    labels[other], stack[waiting] = number, other
                    waiting += 1
            elif labels[other] != number:
                join(areas.graph, number, int64(labels[other]), cell)
    area = areas.records[number]
    area.cell_class, area.cells, area.first_cell = best, cells, first
    area.left, area.top, area.right, area.bottom = left, top, right, bottom


@entry_point
def find_areas(areas: Areas, splits_corridors: bool) -> None:
    """Touching doors are one area. If it `splits_corridors`, NARROW cells are apart from ROOMY ones, and each GATE."""
    _mark_roomy(areas)
    areas.graph.sizes[NODES] = areas.graph.sizes[LINKS] = 0
    for cell in range(len(areas.labels)):
        areas.labels[cell] = NO_NODE
    for cell in range(len(areas.labels)):
        if areas.labels[cell] == NO_NODE and areas.classes[cell] != SOLID:
            _flood(areas, cell, 0 if splits_corridors else ROOMY - NARROW)


@kernel
def sides_of(areas: Areas, number: int) -> tuple[int, int]:
    """The shorter and the longer side of an area's bounds."""
    area = areas.records[number]
    width, height = area.right - area.left + 1, area.bottom - area.top + 1
    return min(width, height), max(width, height)
