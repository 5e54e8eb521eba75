"""The signatures of a metric's kernels. Each is compiled on its own, and called by its address.

    measure(level: Probe, arguments, before: reading) -> reading
    fill_hints(level: Probe, arguments, reading, fields) -> None
    trace(level: Probe, arguments, reading, trace: Trace) -> None

`arguments` is the kind's own NamedTuple of integers and arrays: its layers, its keys and its scratch memory.
A reading is `Reading`, or a NamedTuple of integers that starts as it does and names up to three more outputs.
`fields` (fields, cells) starts with one row for each of the kind's hint fields.
`trace` writes out the solution of a SOLVED reading. It may read the solver's scratch memory, so call it after all the
metrics of the level have been measured, and before any other level is.
"""

from typing import Any, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import NO_CELL, ONE, Layout, first_cell, flip, has, low_bits, lowest_bit, make_layout
from pcgrl.metrics.trace import new_trace
from pcgrl.runtime.arguments import Form, LaidOut
from pcgrl.runtime.jit import Kernel, kernel

SOLVED, UNSOLVED, UNKNOWN = range(3)
"""The outcomes. UNKNOWN is that of a search that ran out of budget."""
READING_COLUMNS = 5
ALL_LAYERS = -1
# The entries of `Probe.effort`.
EFFORT_LIMIT, EFFORT_SPENT = range(2)


class Reading(NamedTuple):
    value: int
    outcome: int


class OneLayer(NamedTuple):
    """The arguments of a kind that looks at just one layer."""

    layer: int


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
    """The one cell that has changed since the reading before. With NO_CELL, the metric must start afresh."""
    changed: int
    """A bit mask of the layers that changed."""
    effort: np.ndarray
    """(2,): a solver gives up at EFFORT_LIMIT, if that is below its own budget, and adds its work to EFFORT_SPENT.

    Both are in the unit of that solver's budget. The caller sets the limit, and zeroes what was spent.
    """


def new_effort() -> np.ndarray:
    """A `Probe.effort` with no limit, and nothing spent."""
    return np.array([np.iinfo(np.int64).max, 0], np.int64)


@kernel
def only_cell(level: Probe, layer: int) -> int:
    """The layer's one cell. NO_CELL if it has none, or several."""
    return first_cell(level.boards[layer]) if level.counts[layer] == 1 else NO_CELL


@kernel
def flip_layers(layers: int, cell: int, boards: np.ndarray, counts: np.ndarray) -> None:
    """Toggle a cell in each layer of the bit mask `layers`, and keep the counts right."""
    left = np.uint64(layers) & low_bits(len(counts))
    while left:
        layer, left = np.uint64(lowest_bit(left)), left & (left - ONE)
        flip(boards[layer], cell)
        counts[layer] += 1 if has(boards[layer], cell) else -1


def measure_forms(measure: Kernel, arguments: LaidOut) -> tuple[Form, ...]:
    """The forms of the arguments that a kind's `measure` kernel is compiled for."""
    return _PROBE, arguments.form, _reading_form(measure)


def hints_forms(measure: Kernel, arguments: LaidOut) -> tuple[Form, ...]:
    return *measure_forms(measure, arguments), _FIELDS


def trace_forms(measure: Kernel, arguments: LaidOut) -> tuple[Form, ...]:
    return *measure_forms(measure, arguments), _TRACE


def reading_class(measure: Kernel) -> Any:
    """The NamedTuple that a kernel is annotated to return."""
    return measure.py_func.__annotations__["return"]


def _reading_form(measure: Kernel) -> Form:
    reading = reading_class(measure)
    assert reading._fields[:2] == Reading._fields and len(reading._fields) <= READING_COLUMNS
    return LaidOut(reading._make(0 for _ in reading._fields)).form


_GRID, _WORDS, _NUMBERS = np.zeros((1, 1), np.uint8), np.zeros((1, 1), np.uint64), np.zeros((1, 1), np.int64)
_PROBE = LaidOut(Probe(make_layout(1, 1), _GRID, _WORDS, _NUMBERS[0], _NUMBERS, _WORDS, 0, 0, new_effort())).form
_FIELDS = LaidOut(np.zeros((1, 1), np.uint16)).form
_TRACE = LaidOut(new_trace(1)).form
