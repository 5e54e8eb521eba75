"""Connected-component labelling of a map's open cells. Each component is an *island*, and the largest the *mainland*.

A *run* is a stretch of open cells in one row. Each run is joined to those above it by union-find.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear
from pcgrl.runtime.jit import entry_point, int64, kernel

# The columns of `runs`. SIZE, in cells, is up to date only for the root of an island.
ROW, FIRST, LAST, PARENT, SIZE = range(5)
CLOSED, MAINLAND = 0, 1


class Islands(NamedTuple):
    number: int
    stray_cells: int
    """How many open cells lie outside the mainland."""
    runs: int
    """How many rows of `runs` are in use."""
    largest: int
    """The run that is the root of the mainland."""


def make_runs(width: int, height: int) -> np.ndarray:
    """Scratch memory for `find_islands`."""
    return np.zeros((height * (width + 1) // 2 + 1, 5), np.int32)


@kernel
def _root(runs: np.ndarray, run: int) -> int:
    while runs[run, PARENT] != run:
        runs[run, PARENT] = runs[runs[run, PARENT], PARENT]
        run = int64(runs[run, PARENT])
    return run


@kernel
def find_islands(choices: np.ndarray, open_kinds: int, runs: np.ndarray) -> Islands:
    """Fill `runs`, and sum up the islands. `choices` is as in `synthesis`, and `open_kinds` is a bit mask."""
    count, above, islands, cells, largest = 0, 0, 0, 0, 0
    for y in range(1, len(choices) - 1):
        row, first_in_row, x = choices[y], count, 1
        while x < len(row) - 1:
            if not row[x] & open_kinds:
                x += 1
                continue
            first = x
            while row[x] & open_kinds:
                x += 1
            runs[count, ROW], runs[count, FIRST], runs[count, LAST] = y, first, x - 1
            runs[count, PARENT], runs[count, SIZE], root = count, x - first, count
            islands, cells = islands + 1, cells + x - first
            while above < first_in_row and runs[above, LAST] < first:
                above += 1
            for other in range(above, first_in_row):
                if runs[other, FIRST] >= x:
                    break
                joined = _root(runs, other)
                if joined != root:
                    runs[root, PARENT], islands = joined, islands - 1
                    runs[joined, SIZE] += runs[root, SIZE]
                    root = joined
            if runs[root, SIZE] >= runs[largest, SIZE]:
                largest = root
            count += 1
        above = first_in_row
    return Islands(islands, cells - int64(runs[largest, SIZE]) if count else 0, count, largest)


@kernel
def label_islands(found: Islands, runs: np.ndarray, labels: np.ndarray) -> None:
    """`labels`, shaped as `choices`, gets CLOSED, MAINLAND, or a higher number for each other island."""
    clear(labels)
    for run in range(found.runs):
        root = _root(runs, run)
        for x in range(runs[run, FIRST], runs[run, LAST] + 1):
            labels[runs[run, ROW], x] = MAINLAND if root == found.largest else root + 2


@entry_point
def count_islands(choices: np.ndarray, open_kinds: int, runs: np.ndarray) -> int:
    return find_islands(choices, open_kinds, runs).number


@entry_point
def has_mainland(choices: np.ndarray, open_kinds: int, runs: np.ndarray) -> bool:
    """Whether more than half of the open cells are in one island."""
    found = find_islands(choices, open_kinds, runs)
    return found.runs > 0 and runs[found.largest, SIZE] > found.stray_cells
