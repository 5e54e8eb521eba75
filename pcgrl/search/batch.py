"""Levels of one problem, held in arrays so that kernels can edit and measure them."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pcgrl.grid.flood import WORK_ROWS
from pcgrl.metrics.probe import READING_COLUMNS, UNKNOWN, new_effort
from pcgrl.metrics.targets import UNKNOWN_VALUE, GapRule
from pcgrl.runtime.arguments import LaidOut
from pcgrl.search.compose import Stage, all_of, stage
from pcgrl.search.driver import Driver
from pcgrl.search.metric_table import MetricTable
from pcgrl.search.problem import Problem
from pcgrl.search.readings import is_on_target, measure_level
from pcgrl.search.tables import BLANK, NO_CAP, OUTCOME, VALUE, BatchTable

if TYPE_CHECKING:
    from pcgrl.search.styled.tables import StyleTable


def spawn_streams(seed: int | Sequence[int] | None, count: int) -> np.ndarray:
    """States for `count` unrelated random streams. The first few do not depend on `count`."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64)


class Batch:
    """`size` levels, each with its own targets, pins and random stream. `BatchTable` describes the arrays.

    It holds scratch memory, so one thread at a time may use it. To measure a level:

        batch.grids[0] = grid
        batch.run(batch.measure)
    """

    def __init__(self, problem: Problem, size: int = 1, gap_rule: GapRule | None = None) -> None:
        self.problem, self.size = problem, size
        self.metrics = MetricTable(problem, gap_rule or problem.gap_rule)
        shape, words = (problem.height, problem.width), self.metrics.layout.words
        metrics, layers = len(problem.names), len(self.metrics.layers)
        self.grids = np.zeros((size, *shape), np.uint8)
        self.pinned = np.zeros((size, *shape), bool)
        self.boards = np.zeros((size, layers, words), np.uint64)
        self.counts = np.zeros((size, layers), np.int64)
        self.readings = np.zeros((size, metrics, READING_COLUMNS), np.int64)
        self.targets = np.zeros((size, metrics, 2), np.int64)
        self.gaps = np.zeros((size, metrics), np.int64)
        self.playable = np.zeros(size, bool)
        self.streams = np.zeros(size, np.uint64)
        self.steps, self.edits, self.measurements = (np.zeros(size, np.int64) for _ in range(3))
        self.most_measurements = np.full(1, NO_CAP, np.int64)
        self.accepted = np.zeros((size, metrics, 2), np.int64)
        """The values that an evaluation counts as on target, which may be more than `targets`."""
        self.first_accepted = np.zeros(size, np.int64)
        """Where this is set to NOT_YET, it gets the measurements so far once an edit makes the level `accepted`."""
        self.drawing = np.full(shape, BLANK, np.int64)
        self.effort = new_effort()
        # A repair may restore every cell that an edit wrote, and one more, and `complete_edit` lists each cell again.
        # The smallest maps still need a few.
        self.writes = np.zeros((3 * problem.area + 8, 3), np.int64)
        self.changed = np.zeros(1, np.int64)
        self.trials = np.zeros((len(problem.game.tiles) + 1, metrics, READING_COLUMNS), np.int64)
        self.work = np.zeros((WORK_ROWS, words), np.uint64)
        self.replaced, self.owners = np.full(shape, BLANK, np.int32), np.zeros(shape, np.int32)

        self.style: StyleTable | None = None
        """What the search keeps of each level's terrain, if the problem has a style."""
        if problem.style:
            # Imported only here, so that a level with no style does not wait for it.
            from pcgrl.search.styled.tables import style_table

            self.style = style_table(problem, size)

    @cached_property
    def table(self) -> LaidOut:
        """As kernels take it."""
        game, metrics = self.problem.game, self.metrics
        described: dict[str, Any] = {
            "layout": metrics.layout,
            "tile_layers": metrics.tile_layers,
            "metrics": metrics.rows,
            "floor_tile": game.characters.index(game.legend.floor),
            "banned_tiles": sum(1 << tile for tile in self.problem.banned_tiles),
            "large": metrics.large,
            "longest_side": max(max(tile.sides) for tile in game.tiles),
        }
        arrays = {name: getattr(self, name) for name in BatchTable._fields if name not in described}
        return LaidOut(BatchTable(**described, **arrays))

    @cached_property
    def style_table(self) -> LaidOut:
        return LaidOut(self.style)

    @cached_property
    def measure(self) -> Stage:
        """Work out all that follows from a level's tiles, after they were replaced."""
        measure = stage(measure_level, self.table, work=self.work_of_measuring)
        if self.style is None:
            return measure
        from pcgrl.search.styled.state import take_up_terrain

        return all_of(measure, stage(take_up_terrain, self.table, self.style_table, work=10 * self.work_of_measuring))

    @cached_property
    def on_target(self) -> Stage:
        """The check that a level, as it was last measured, meets all its targets."""
        return stage(is_on_target, self.table, self.problem.weights)

    @property
    def work_of_measuring(self) -> int:
        """For a stage's `work`."""
        return 1 + self.problem.area // 256

    @property
    def unknown(self) -> np.ndarray:
        """(levels, metrics): where a solver ran out of budget."""
        return self.readings[:, :, OUTCOME] == UNKNOWN

    @property
    def values(self) -> np.ndarray:
        """(levels, metrics), as a copy, with UNKNOWN_VALUE where a solver ran out of budget."""
        return np.where(self.unknown, UNKNOWN_VALUE, self.readings[:, :, VALUE])

    def named_readings(self, level: int) -> list[Any]:
        """For each metric: its value, its outcome, and the other outputs that its kind names."""
        return [self.metrics.reading(metric, row) for metric, row in enumerate(self.readings[level].tolist())]

    def driver(self, work: Stage) -> Driver:
        return Driver(work, self.metrics.raise_failure)

    def run(self, work: Stage) -> bool:
        """Run a stage on every level. Returns whether it passed on the last."""
        return self.driver(work).run(range(self.size))

    def __getstate__(self) -> dict[str, Any]:
        """Without what is laid out or bound, whose copies would no longer follow the arrays."""
        derived = [name for name, member in vars(Batch).items() if isinstance(member, cached_property)]
        return {name: value for name, value in vars(self).items() if name not in derived}
