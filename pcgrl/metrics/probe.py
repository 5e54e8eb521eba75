"""What a kind's kernels are given, what they give back, and how each is compiled on its own.

    measure(level: Probe, arguments, before: reading) -> reading
    fill_hints(level: Probe, arguments, reading, fields) -> None

`arguments` is the kind's own NamedTuple of integers and arrays: its layers, its keys and its scratch memory.
A reading is `Reading`, or a NamedTuple of integers that starts as it does and names up to three more outputs.
`fields` (fields, cells) starts with one row for each of the kind's hint fields.
"""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

import numba
import numpy as np

from pcgrl.grid.bitboard import NO_CELL, Layout, first_cell, flip, has, make_layout
from pcgrl.grid.jit import OPTIONS, int64, kernel
from pcgrl.grid.kernel_cache import caching_for

SOLVED, UNSOLVED, UNKNOWN = range(3)
"""The outcomes. UNKNOWN is that of a search that ran out of budget."""
READING_COLUMNS = 5
ALL_LAYERS = int64(-1)


class Reading(NamedTuple):
    value: int
    outcome: int


class Probe(NamedTuple):
    """One level, as a metric sees it. A layer is a set of tiles, such as "everything but walls"."""

    layout: Layout
    grid: np.ndarray
    """(height, width): tile ids."""
    boards: np.ndarray
    """(layers, words): each layer's cells, as a bitboard. The first layers are the tiles themselves."""
    counts: np.ndarray
    """(layers,): how many cells each has."""
    readings: np.ndarray
    """(metrics, READING_COLUMNS): up to date for the metrics before this one."""
    work: np.ndarray
    """(WORK_ROWS, words): scratch boards for floods."""
    edited: int
    """The one cell that has changed since the reading before. With NO_CELL, that reading says nothing."""
    changed: int
    """A bit mask of the layers that changed."""


@kernel
def only_cell(level: Probe, layer: int) -> int:
    """NO_CELL unless the layer has exactly one."""
    return first_cell(level.boards[layer]) if level.counts[layer] == 1 else NO_CELL


@kernel
def flip_layers(layers: int, cell: int, boards: np.ndarray, counts: np.ndarray) -> None:
    """Put a cell into each layer of this mask that lacks it, and take it out of the others of the mask."""
    for layer in range(len(counts)):
        if layers >> layer & 1:
            flip(boards[layer], cell)
            counts[layer] += 1 if has(boards[layer], cell) else -1


def measure_address(measure: Callable[..., Any], arguments: tuple[Any, ...]) -> int:
    """Of a C function that takes the addresses of a Probe, of the arguments, and of a reading to update."""
    return _compiled(_call_measure, measure, _PROBE, numba.typeof(arguments), _reading_type(measure)).address


def hints_address(fill_hints: Callable[..., Any], measure: Callable[..., Any], arguments: tuple[Any, ...]) -> int:
    """Of a C function that takes the same, and then the address of the fields' header."""
    types = (_PROBE, numba.typeof(arguments), _reading_type(measure), numba.uint16[:, ::1])
    return _compiled(_call_fill_hints, fill_hints, *types).address


def reading_class(measure: Callable[..., Any]) -> Any:
    """The NamedTuple that a kernel is annotated to return."""
    return measure.py_func.__annotations__["return"]  # type: ignore[attr-defined]


def _reading_type(measure: Callable[..., Any]) -> Any:
    reading = reading_class(measure)
    assert reading._fields[:2] == Reading._fields and len(reading._fields) <= READING_COLUMNS
    return numba.types.NamedUniTuple(numba.int64, len(reading._fields), reading)


_WORDS, _NUMBERS = np.empty((1, 1), np.uint64), np.empty((1, 1), np.int64)
_PROBE = numba.typeof(Probe(make_layout(1, 1), np.empty((1, 1), np.uint8), _WORDS, _NUMBERS[0], _NUMBERS, _WORDS, 0, 0))
KERNEL: Any = None
"""In the two templates below, it stands for a kind's kernel."""


def _call_measure(level: Any, arguments: Any, reading: Any) -> None:
    reading[0] = KERNEL(level[0], arguments[0], reading[0])


def _call_fill_hints(level: Any, arguments: Any, reading: Any, fields: Any) -> None:
    KERNEL(level[0], arguments[0], reading[0], fields[0])


@cache
def _compiled(template: Any, kinds_kernel: Any, *types: Any) -> Any:
    # A closure over the kernel would be simpler, but numba can cache none that holds one.
    function = FunctionType(template.__code__, globals() | {"KERNEL": kinds_kernel})
    function.__qualname__ = f"{kinds_kernel.__module__}.{kinds_kernel.__name__}"
    with caching_for(kinds_kernel.__module__) as cached:
        return numba.cfunc(numba.void(*map(numba.types.CPointer, types)), cache=cached, **OPTIONS)(function)
