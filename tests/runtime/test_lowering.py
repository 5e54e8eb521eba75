"""Compiled kernels give what the same functions give in Python, wherever pcgrl writes the IR in place of numba."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pytest

from pcgrl.runtime.jit import entry_point

pytestmark = pytest.mark.slow


class Table(NamedTuple):
    cells: np.ndarray


@entry_point
def index(table, cells, out, first, last) -> None:
    plane, row = table.cells[first], cells[first, -2]
    out[0] = table.cells[first, 1, last]
    out[1] = cells[np.int8(first), np.uint8(2), -1]
    out[2] = plane[-1][last] + row[last]
    out[3] = plane.size * 1000 + plane.shape[0] * 100 + len(row) * 10 + row.itemsize
    out[4] = plane.strides[0] * 100 + plane.strides[1]
    out[-1] = plane[1:, ::2][0, 1]
    row[last] = 7.9
    table.cells[first, 0, last] += 1
    plane[2] = 3


@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_arrays_are_indexed_as_numpy_does(dtype):
    for first, last in product(range(-2, 2), range(-4, 4)):
        results = []
        for function in (index, index.py_func):
            cells, out = np.arange(24, dtype=dtype).reshape(2, 3, 4), np.zeros(6)
            function(Table(cells), cells, out, first, last)
            results.append((cells.tolist(), out.tolist()))
        assert results[0] == results[1]


@entry_point
def follow_variables(count) -> int:
    total, before = 0, -1
    for step in range(count):
        if step % 3 == 0:
            # Assigned once, but not on every path to its uses.
            remembered = step**2
        total += remembered * before
        before = step
    return total * 100 + remembered if count else -1


def test_a_variable_keeps_its_value_between_rounds_of_a_loop_and_after_it():
    assert [follow_variables(count) for count in range(9)] == [follow_variables.py_func(count) for count in range(9)]
