"""The accept rule and the loss, against the plain-Python oracle."""

import math

import numpy as np
import pytest

from pcgrl.games.catalog import load_game
from pcgrl.levels.level import rows_from_grid
from pcgrl.runtime.jit import entry_point
from pcgrl.search.accept import cost_table, draw_slack, try_edit
from pcgrl.search.batch import Batch
from pcgrl.search.costs.loss import Loss, loss_cost
from pcgrl.search.problem import Problem
from pcgrl.search.tables import BatchTable
from tests import oracle

pytestmark = pytest.mark.slow


@entry_point
def _try(batch: BatchTable, count: int, costs: np.ndarray, slack: float) -> bool:
    return try_edit(batch, 0, count, costs, slack)


@entry_point
def _slacks(batch: BatchTable, temperature: float, slacks: np.ndarray) -> None:
    for index in range(len(slacks)):
        slacks[index] = draw_slack(batch, 0, temperature)


def test_an_edit_stays_if_the_loss_rises_by_no_more_than_the_slack_and_else_leaves_no_trace():
    game, rng = load_game("binary_ctrl"), np.random.default_rng(0)
    batch, weights, targets = (
        Batch(Problem(game, 7, 5)),
        {"regions": 3.0, "path-length": 1.0},
        {"regions": 1, "path-length": 18},
    )
    names = batch.problem.names
    batch.grids[0], batch.targets[0] = rng.integers(2, size=(5, 7)), [[targets[name]] * 2 for name in names]
    batch.run(batch.measure)
    cost = loss_cost(batch, Loss(np.array([weights[name] for name in names])))

    def measured(grid):
        metrics = oracle.measure("binary_ctrl", rows_from_grid(grid, game.characters))[0]
        loss = sum(weight * math.log(1 + abs(metrics[name] - targets[name])) for name, weight in weights.items())
        return [metrics[name] for name in names], loss

    kept = cells = 0
    for _ in range(400):
        before, after, count = batch.grids[0].copy(), batch.grids[0].copy(), int(rng.integers(1, 4))
        for index, cell in enumerate(rng.choice(35, count, replace=False)):
            after.flat[cell] ^= 1
            batch.writes[index] = cell % 7, cell // 7, after.flat[cell]
        slack = float(rng.choice([0, 0.3, 2]))
        should_stay = measured(after)[1] <= measured(before)[1] + slack + 1e-9
        assert _try(batch.table, count, cost_table([cost]), slack) == should_stay
        expected = after if should_stay else before
        assert np.array_equal(batch.grids[0], expected) and batch.values[0].tolist() == measured(expected)[0]
        kept, cells = kept + should_stay, cells + should_stay * count
    assert 50 < kept < 350 and (batch.measurements[0], batch.edits[0]) == (400, cells)


def test_a_rise_passes_with_the_chance_that_metropolis_gives_it():
    batch, slacks = Batch(Problem(load_game("binary_ctrl"), 5, 5)), np.zeros(20_000)
    _slacks(batch.table, 0.5, slacks)
    for rise in (0.1, 0.5, 1.5):
        assert (slacks >= rise).mean() == pytest.approx(math.exp(-rise / 0.5), abs=0.015)
