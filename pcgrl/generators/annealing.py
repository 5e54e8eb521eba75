"""The search as a baseline: simulated annealing on an env's start maps and targets."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.generators.budget import NO_BUDGET, Budget
from pcgrl.generators.protocol import edit_by_stage
from pcgrl.runtime.jit import compiling_together
from pcgrl.search.compose import Stage, all_of, assign, optional, stage
from pcgrl.search.costs.changes import change_cost, count_edits_as_changes, take_as_drawing
from pcgrl.search.stages.cells import ChangeLimit, anneal_cells, search_cells
from pcgrl.search.tables import BLANK

# Under a limit on changes, the share of draws that only restore a cell.
RESTORING_SHARE = 0.1


@dataclass(frozen=True)
class Annealing:
    """It edits any cell and takes edits back, so it has `tries` in place of a step budget.

    Under an edit budget, it keeps to the levels that differ from the start in no more cells than that.
    """

    tries: int = 20_000
    takes_actions: ClassVar[bool] = False

    def edit(self, engine: Engine, streams: np.ndarray, budget: Budget = NO_BUDGET) -> Iterator[float]:
        batch = engine.batch
        tries = min(int(most) for most in (self.tries, budget.steps, budget.measurements) if most is not None)
        engine.set_streams(streams[: engine.size])
        with compiling_together():
            search = _in_style(engine, tries) if engine.task.style else _of_cells(engine, tries)
            if engine.task.max_edits is not None:
                count = stage(count_edits_as_changes, batch.table)
                search = all_of(
                    stage(take_as_drawing, batch.table), optional(search), count, assign(batch.drawing, BLANK)
                )
        # The search may be several annealings, which share the tries.
        return edit_by_stage(engine, search, Budget(measurements=tries), tries)


def _of_cells(engine: Engine, tries: int) -> Stage:
    batch, task = engine.batch, engine.task
    if task.max_edits is None:
        return search_cells(batch, tries, weights=task.weights, prefers_quick_solving=True)
    limit = ChangeLimit(np.full(1, task.max_edits), np.full(1, RESTORING_SHARE))
    return anneal_cells(batch, tries, weights=task.weights, limit=limit)


def _in_style(engine: Engine, tries: int) -> Stage:
    from pcgrl.search.stages.blocks import anneal_blocks, episode_context
    from pcgrl.search.styled.state import measure_style_stage

    batch, most = engine.batch, engine.task.max_edits
    costs = [] if most is None else [change_cost(batch, 0.0, np.full(1, most))]
    search = anneal_blocks(episode_context(batch), tries, weights=engine.task.weights, costs=costs)
    return all_of(measure_style_stage(batch.table, batch.style_table), search)
