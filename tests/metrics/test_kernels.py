"""What every kind's kernels promise their caller: a limit on effort, and traces. They are called with no engine."""

import ctypes
from array import array

import numpy as np
import pytest

from pcgrl.games.catalog import load_game
from pcgrl.grid.bitboard import NO_CELL, make_layout
from pcgrl.grid.flood import WORK_ROWS
from pcgrl.levels.large_tiles import large_tiles_of
from pcgrl.levels.level import grid_from_rows
from pcgrl.metrics import probe
from pcgrl.metrics.kernels import KernelContext
from pcgrl.metrics.probe import ALL_LAYERS, EFFORT_LIMIT, EFFORT_SPENT, READING_COLUMNS, SOLVED, UNKNOWN, Probe
from pcgrl.metrics.trace import new_trace, solution_from
from pcgrl.runtime.arguments import LaidOut

PUZZLES = [
    ("sokoban_ctrl", ["@--$.", "-----"], "rrR"),
    ("sokoban_ctrl", ["@--$.-------", *["-" * 12] * 5], "rrR"),
    ("ice_ctrl", ["@..#", "....", "..D#"], "rd"),
]


def call(address, *words):
    block = array("q", (address, *words))
    assert ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)(address)(block.buffer_info()[0]) == 0


class OneLevel:
    def __init__(self, name, rows, budget=100_000):
        game = load_game(name)
        grid, layout = grid_from_rows(rows, game.characters), make_layout(len(rows[0]), len(rows))
        large = large_tiles_of(game.legend)
        context = KernelContext(game.tile_names, game.groups, layout, True, True, budget, {}.get, large)
        for metric in game.metrics:
            context.add(metric.name, metric.kernels(context))
        masks = np.array([np.isin(game.tile_names, list(layer))[grid] for layer in context.layers])
        bits = np.zeros((len(masks), 64 * layout.words), bool)
        for layer, y, x in np.argwhere(masks):
            bits[layer, 64 * layout.margin + y * layout.stride + x] = True
        boards = np.packbits(bits, axis=1, bitorder="little").view(np.uint64)
        self.readings, self.effort = np.zeros((len(game.metrics), READING_COLUMNS), np.int64), probe.new_effort()
        work, counts = np.zeros((WORK_ROWS, layout.words), np.uint64), masks.sum(axis=(1, 2))
        self.probe = LaidOut(Probe(layout, grid, boards, counts, self.readings, work, NO_CELL, ALL_LAYERS, self.effort))
        self.kernels = [(kernels, LaidOut(kernels.arguments)) for kernels in context.kernels.values()]
        self.shown = game.solution_metric

    def measure(self, limit=None):
        """The outcome of the metric whose solution is shown, and the effort that all the metrics spent."""
        self.effort[EFFORT_LIMIT] = probe.new_effort()[EFFORT_LIMIT] if limit is None else limit
        before = self.effort[EFFORT_SPENT]
        for (kernels, arguments), reading in zip(self.kernels, self.readings, strict=True):
            address, at = (
                kernels.measure.address_for(*probe.measure_forms(kernels.measure, arguments)),
                reading.ctypes.data,
            )
            call(address, at, self.probe.address, arguments.address, at)
        return self.readings[self.shown, 1], self.effort[EFFORT_SPENT] - before

    def trace(self, trace):
        (kernels, arguments), laid = self.kernels[self.shown], LaidOut(trace)
        address = kernels.trace.address_for(*probe.trace_forms(kernels.measure, arguments))
        call(address, 0, self.probe.address, arguments.address, self.readings[self.shown].ctypes.data, laid.address)


@pytest.mark.parametrize(("name", "rows", "_moves"), PUZZLES)
def test_a_limit_acts_as_a_budget_whatever_was_measured_before(name, rows, _moves):
    level, outcomes = OneLevel(name, rows), set()
    for limit in (1, 100_000, 100_000, 2, 2, 5, 1, 300):
        outcome, spent = level.measure(limit)
        assert spent > 0 and (outcome, spent) == OneLevel(name, rows, budget=limit).measure()
        outcomes.add(outcome)
    assert outcomes == {SOLVED, UNKNOWN}
    assert OneLevel(name, rows, budget=1).measure(100_000)[0] == UNKNOWN


@pytest.mark.parametrize(("name", "rows", "moves"), [*PUZZLES, ("zelda_ctrl", ["@.K", "##D"], None)])
def test_a_trace_that_is_too_small_gets_the_sizes_and_nothing_past_its_end(name, rows, moves):
    level, whole, guarded = OneLevel(name, rows), new_trace(50), new_trace(50)
    assert level.measure()[0] == SOLVED
    level.trace(whole)
    solution = solution_from(*whole)
    assert solution.moves == moves and solution.path[:3] == [(0, 0), (1, 0), (2, 0)]

    small = guarded._replace(cells=guarded.cells[:1], letters=guarded.letters[:1])
    level.trace(small)
    assert small.sizes.tolist() == whole.sizes.tolist()
    assert not guarded.cells[1:].any() and not guarded.letters[1:].any()
    with pytest.raises(ValueError, match="no room"):
        solution_from(*small)
