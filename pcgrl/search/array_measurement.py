"""Measuring many levels of one size, which are given as an array."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from pcgrl.errors import InputError, unknown_name
from pcgrl.games.catalog import GameLike, load_game
from pcgrl.games.game import Game
from pcgrl.levels.level import SIZE_LIMIT, fits
from pcgrl.metrics.outputs import Follower
from pcgrl.metrics.targets import UNKNOWN_VALUE, values_array
from pcgrl.runtime.jit import compiling_together
from pcgrl.search.batch import Batch
from pcgrl.search.measurement import SOLVER_BUDGETS, describe_level
from pcgrl.search.problem import MAX_SOLVER_BUDGET, Problem, refuse_simulator

CELLS_AT_ONCE = 1 << 18
RULES = ("exact", "legacy")


def measure_many(
    game: GameLike,
    array: Any,
    *,
    metrics: str | Sequence[str] | None = None,
    rules: str = "exact",
    solver_budget: int | None = None,
) -> dict[str, np.ndarray]:
    """For tile ids of shape (levels, height, width), an array of shape (levels,) for each metric.

    The values are those of `measure`, with -1 where the solver ran out of budget. With `metrics`, only those are
    measured, and they may be of any kind that fits the game. With `solver_budget`, no level gets a longer search.
    """
    spec, names = load_game(game), [metrics] if isinstance(metrics, str) else metrics
    refuse_simulator(spec)
    if names is None:
        names = [metric.name for metric in spec.every_metric]
    if not (isinstance(names, list | tuple) and names and all(isinstance(name, str) for name in names)):
        raise InputError(f"metrics takes a list of metrics' names, not {metrics!r:.60}.")
    if rules not in RULES:
        raise unknown_name("rules", rules, RULES)
    is_budget = isinstance(solver_budget, Integral) and 1 <= int(solver_budget) <= MAX_SOLVER_BUDGET
    if solver_budget is not None and not is_budget:
        raise InputError(f"solver_budget is a whole number from 1 to {MAX_SOLVER_BUDGET:,}, not {solver_budget!r}.")
    return measure_grids(spec, checked_grids(array, spec.legend.tile_names), names, rules, solver_budget)


def checked_grids(array: Any, tile_names: Sequence[str]) -> np.ndarray:
    """As uint8 of shape (levels, height, width). Kernels check no bounds."""
    try:
        grids = np.asarray(array)
    except ValueError:
        raise InputError("The levels of an array must all have one size.") from None
    if grids.ndim != 3 or grids.dtype.kind not in "iub":
        raise InputError(
            "Give the levels as whole-number tile ids of shape (levels, height, width), "
            f"not {grids.dtype} of shape {grids.shape}."
        )
    if not fits(grids.shape[2], grids.shape[1]):
        raise InputError(f"A level's width and height must be {SIZE_LIMIT}, not {grids.shape[2]}x{grids.shape[1]}.")
    if grids.size and not 0 <= grids.min() <= grids.max() < len(tile_names):
        level, y, x = np.argwhere((grids < 0) | (grids >= len(tile_names)))[0]
        ids = ", ".join(f"{tile} {name}" for tile, name in enumerate(tile_names))
        raise InputError(f"Unknown tile id {grids[level, y, x]} at [{level}, {y}, {x}]. The ids are: {ids}.")
    return grids.astype(np.uint8, copy=False)


def measure_grids(
    game: Game, grids: np.ndarray, names: Sequence[str], rules: str = "exact", solver_budget: int | None = None
) -> dict[str, np.ndarray]:
    """`measure_many` for arguments that have been checked, but for the names."""
    game, (count, height, width) = with_only(game, names), grids.shape
    budget, size = int(solver_budget or SOLVER_BUDGETS[0]), max(1, min(count, CELLS_AT_ONCE // (width * height)))
    problem = Problem(game.with_stacks(), width, height, rules=rules, given_solver_budget=budget, is_judge=True)
    with compiling_together():
        batch = Batch(problem, size)
        driver = batch.driver(batch.measure)
    values = np.zeros((len(problem.names), count), np.int64)
    for first in range(0, count, size):
        part = grids[first : first + size]
        batch.grids[: len(part)] = part
        driver.run(range(len(part)))
        values[:, first : first + size] = batch.values[: len(part)].T
    if solver_budget is None:
        for level in np.flatnonzero((values == UNKNOWN_VALUE).any(axis=0)):
            values[:, level] = values_array(describe_level(game, grids[level], rules).metrics, problem.names)
    return {name: values[problem.names.index(name)] for name in names}


def with_only(game: Game, names: Sequence[str]) -> Game:
    """The game with these metrics, and those whose searches they read."""
    for name in names:
        game.check_metric_name(name)
    every = game.measuring(names).every_metric
    followers = [metric for metric in every if metric.name in names and isinstance(metric, Follower)]
    needed = {*names, *(metric.source_name for metric in followers)}
    kept = [metric for metric in every if metric.name in needed]
    return game.model_copy(update={"metrics": kept, "optional_metrics": []})
