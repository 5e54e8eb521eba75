"""The default network's front end for the observation `map`, which predicts the hints from the tiles.

It is a value-iteration network (Tamar et al., 2016) in min-plus form, with one channel for each hint of distances. A
cell's value begins as its tile's weight in `starts`. One 3x3 convolution is then repeated until nothing changes. Each
neighbour offers its own value, plus its direction's weight in `moves`, plus the weight in `costs` of the cell's tile.
The cell takes the lowest offer, if that is below its value.

- A plane of distances shows its own channel, relative to the cursor.
- Any other plane marks the cells where a weighted sum of the channels, by `mixes`, is within `margins` of its lowest.

`training/hint_teaching.py` learns all those weights. The form, and what is made of the channels, are fixed by hand.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.tables import DISTANCE_RANGE
from pcgrl.envs.observation_parts import Observation, Plane, game_hint_planes
from pcgrl.envs.task import Task
from pcgrl.grid.bitboard import clear, non_negative
from pcgrl.metrics.kernels import DISTANCE
from pcgrl.runtime.jit import Bound, entry_point, int64, kernel

PREDICTOR = "predictor."
"""The start of its weights' names among a network's."""
OUT_OF_REACH = 4096.0
"""No value is higher."""
NEIGHBOURS = tuple((x, y) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y)


def predicted_planes(task: Task) -> list[Plane]:
    """The game's hints, with the distances first. There are none without a distance, from which the rest follow."""
    planes = game_hint_planes(task) if task.settings.observation == "map" else []
    distances = [plane for plane in planes if plane.mode == DISTANCE]
    return distances + [plane for plane in planes if distances and plane.mode != DISTANCE]


def predictor_shapes(task: Task) -> dict[str, tuple[int, ...]]:
    """Of its weights. There are none unless the task has planes to predict."""
    planes, tiles = predicted_planes(task), len(task.game.tiles)
    channels = sum(plane.mode == DISTANCE for plane in planes)
    marks = len(planes) - channels
    shapes: dict[str, tuple[int, ...]] = {"starts": (channels, tiles), "costs": (channels, tiles)}
    shapes |= {"moves": (channels, len(NEIGHBOURS)), "mixes": (marks, channels), "margins": (marks, 1)}
    return shapes if planes else {}


class _Table(NamedTuple):
    """The weights, and memory. A map's cells lie in one row, with a border of one cell that is out of reach."""

    starts: np.ndarray
    costs: np.ndarray
    moves: np.ndarray
    mixes: np.ndarray
    margins: np.ndarray
    work: np.ndarray
    """(2, cells): the values on every other repeat, and the cells' costs."""
    width: int
    hash_factors: np.ndarray
    """(area,)"""
    known_maps: np.ndarray
    """(slots, area): maps that were seen before, each in the slot that its hash names."""
    known_fields: np.ndarray
    """(slots, planes, cells): for each, a distance's values, or a mark's strength."""


class HintPredictor:
    """The weights with the memory that they work in, so each thread needs its own.

    Most steps change no tile, so it remembers its result for up to `slots` maps. That changes no output.
    """

    def __init__(self, weights: Mapping[str, np.ndarray], task: Task, shape: tuple[int, ...], slots: int = 1) -> None:
        """`shape` is the maps' (height, width)."""
        self._planes, cells = len(predicted_planes(task)), (shape[0] + 2) * (shape[1] + 2)
        area = shape[0] * shape[1]
        self._table = _Table(
            # With a negative cost, values would fall without end.
            **{name: weights[name].clip(0, 2 * OUT_OF_REACH).astype(np.float32) for name in predictor_shapes(task)},
            work=np.full((2, cells), OUT_OF_REACH, np.float32),
            width=shape[1],
            hash_factors=np.random.default_rng(0).integers(1 << 24, size=area),
            known_maps=np.full((slots, area), -1, np.int16),
            known_fields=np.zeros((slots, self._planes, cells), np.float32),
        )

    def bind(self, seen: Observation) -> tuple[Bound, np.ndarray]:
        """A call that follows these arrays, and the views that it writes: theirs, and then the planes, in -1..1."""
        view = seen["view"]
        widened = np.zeros((*view.shape[:3], view.shape[3] + self._planes), np.float32)
        maps = seen["map"].reshape(len(view), len(self._table.hash_factors))
        return _widen_views.bind(self._table, maps, seen["cursor"], view, widened), widened


@kernel
def _lower(one: float, other: float) -> float:
    """Unlike `min`, it lets a loop use vectors."""
    return one if one < other else other


@kernel
def _convolve(before: np.ndarray, after: np.ndarray, costs: np.ndarray, moves: np.ndarray, stride: int) -> int:
    """One repeat. Returns how many values fell. Indices without a sign spare numba's test for a negative one."""
    one, two, row, rows = np.uint64(1), np.uint64(2), np.uint64(stride), np.uint64(2 * stride)
    a, b, c, d, e, f, g, h = moves[0], moves[1], moves[2], moves[3], moves[4], moves[5], moves[6], moves[7]
    fallen = 0
    for corner in range(np.uint64(len(before) - 2 * stride - 2)):
        above = _lower(_lower(before[corner] + a, before[corner + one] + b), before[corner + two] + c)
        beside = _lower(before[corner + row] + d, before[corner + row + two] + e)
        below = _lower(before[corner + rows] + f, before[corner + rows + one] + g)
        least = _lower(_lower(above, beside), _lower(below, before[corner + rows + two] + h))
        cell = corner + row + one
        old, new = before[cell], least + costs[cell]
        after[cell] = _lower(new, old)
        fallen += new < old
    return fallen


@kernel
def _iterate_values(table: _Table, channel: int, tiles: np.ndarray, values: np.ndarray) -> None:
    """Repeat the convolution until no value falls. No cost is negative, so that takes at most one repeat a cell."""
    height, width = len(tiles) // table.width, table.width
    spare, costs, moves = table.work[0], table.work[1], table.moves[channel]
    for cell in range(len(values)):
        values[cell] = OUT_OF_REACH
    for y in range(height):
        for x in range(width):
            cell, tile = non_negative((y + 1) * (width + 2) + x + 1), tiles[non_negative(y * width + x)]
            values[cell], costs[cell] = _lower(table.starts[channel, tile], OUT_OF_REACH), table.costs[channel, tile]
    while _convolve(values, spare, costs, moves, width + 2) and _convolve(spare, values, costs, moves, width + 2):
        pass


@kernel
def _fill_mark(table: _Table, mark: int, fields: np.ndarray) -> None:
    """From the channels, which are the first of the fields."""
    channels, margin = len(table.starts), table.margins[mark, 0]
    sums = fields[channels + mark]
    clear(sums)
    for channel in range(channels):
        weight, values = table.mixes[mark, channel], fields[channel]
        for cell in range(len(sums)):
            sums[cell] += weight * values[cell]
    lowest = sums[0]
    for cell in range(len(sums)):
        lowest = _lower(sums[cell], lowest)
    for cell in range(len(sums)):
        # The logistic function that it was taught with, made straight.
        sums[cell] = min(max(0.5 + 0.25 * (margin - (sums[cell] - lowest)), 0.0), 1.0)


@kernel
def _slot_with(table: _Table, tiles: np.ndarray) -> int:
    """The slot that holds this map's fields, which are worked out unless it has them already."""
    key = differences = 0
    for cell in range(len(tiles)):
        key += table.hash_factors[cell] * int64(tiles[cell])
    slot = key % len(table.known_maps)
    known = table.known_maps[slot]
    for cell in range(len(tiles)):
        differences += known[cell] != tiles[cell]
        known[cell] = tiles[cell]
    if differences:
        fields = table.known_fields[slot]
        for channel in range(len(table.starts)):
            _iterate_values(table, channel, tiles, fields[channel])
        for mark in range(len(table.mixes)):
            _fill_mark(table, mark, fields)
    return slot


@entry_point
def _widen_views(table: _Table, maps: np.ndarray, cursors: np.ndarray, views: np.ndarray, widened: np.ndarray) -> None:
    levels, rows, columns, seen = views.shape
    height, width, stride = maps.shape[1] // table.width, table.width, table.width + 2
    clear(widened)
    for level in range(levels):
        fields, view = table.known_fields[_slot_with(table, maps[level])], widened[level]
        for j in range(rows):
            for i in range(columns):
                for plane in range(seen):
                    view[j, i, plane] = views[level, j, i, plane]
        cursor_x, cursor_y = int64(cursors[level, 0]), int64(cursors[level, 1])
        left, top, cursor = cursor_x - columns // 2, cursor_y - rows // 2, (cursor_y + 1) * stride + cursor_x + 1
        for plane in range(len(fields)):
            field, is_distance = fields[plane], plane < len(table.starts)
            # The cursor's own cell may be out of reach, as a wall is.
            here = min(field[cursor - 1], field[cursor + 1], field[cursor - stride], field[cursor + stride]) + 1
            for y in range(max(top, 0), min(top + rows, height)):
                for x in range(max(left, 0), min(left + columns, width)):
                    value = field[non_negative((y + 1) * stride + x + 1)]
                    if is_distance:
                        value = min(max((value - here) / DISTANCE_RANGE, -1.0), 1.0) * (value < OUT_OF_REACH)
                    view[non_negative(y - top), non_negative(x - left), non_negative(seen + plane)] = value
