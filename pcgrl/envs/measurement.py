"""Measuring a level afresh, with its solution."""

import threading
from collections.abc import Mapping, Sequence

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.games import plugins
from pcgrl.games.catalog import GameLike, load_game
from pcgrl.games.game import Game
from pcgrl.levels.level import Level, grid_from_rows, rows_from_grid
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.probe import SOLVED, UNKNOWN
from pcgrl.metrics.targets import Target
from pcgrl.metrics.trace import Solution
from pcgrl.metrics.verdict import Verdict, verdict_of

# Tried in turn, so that small puzzles never pay for a large table.
SOLVER_BUDGETS = (100_000, 20_000_000)
# Making an engine costs more than measuring a level, so each thread keeps its last few small ones.
_KEPT_ENGINES, _MAX_KEPT_BUDGET = 8, 500_000
_kept = threading.local()


def measure(game: GameLike, rows: Sequence[str], rules: str = "exact") -> dict[str, int | None]:
    """The metrics of a level of any size, given as a list of strings.

    A metric is None if the solver ran out of budget: the answer is unknown.
    """
    spec = load_game(game)
    engine = _engine_for(spec, grid_from_rows(rows, spec.with_stacks().characters), rules)
    return _verdict(engine, tries_harder=True).metrics


def describe_level(
    game: Game,
    grid: np.ndarray,
    rules: str = "exact",
    targets: Mapping[str, Target] | None = None,
    seed: int | None = None,
    solver_budgets: Sequence[int] = SOLVER_BUDGETS,
) -> Level:
    """`grid` (height, width) holds ids of the game's tiles, or of those of `game.with_stacks()`.

    With the usual budgets, a level that is too hard for the exact solver may still be found playable, by a solution
    that need not be the shortest. The metric then stays None.
    """
    engine = _engine_for(game, grid, rules, solver_budgets)
    verdict = _verdict(engine, tries_harder=solver_budgets[-1] >= SOLVER_BUDGETS[-1])
    rows, solution = rows_from_grid(grid, engine.task.game.characters), _solution(engine, verdict)
    return Level(game.name, rows, verdict.metrics, verdict.playable, dict(targets or {}), seed, *solution)


def is_solved(game: Game, grid: np.ndarray, metric: int, solver_budget: int) -> bool | None:
    """Whether the search of the metric with this number succeeds. None if it runs out of budget."""
    outcome = _engine_for(game, grid, "exact", [solver_budget]).readings(0)[metric].outcome
    return None if outcome == UNKNOWN else bool(outcome == SOLVED)


def level_in(engine: Engine, index: int) -> Level:
    """One of an engine's levels as it stands, under the engine's own rules and solver budget."""
    task = engine.task
    targets = named_targets(task, engine.targets[index])
    if task.game.simulator:
        return reported_level(task, engine.grids[index], engine.values[index], engine.playable[index], targets)
    return describe_level(task.game, engine.grids[index], task.settings.rules, targets, None, [task.solver_budget])


def reported_level(
    task: Task,
    grid: np.ndarray,
    values: np.ndarray,
    playable: bool,
    targets: dict[str, Target],
    seed: int | None = None,
) -> Level:
    """A simulator's level, which cannot be measured afresh."""
    metrics = dict(zip(task.names, values.tolist(), strict=True))
    return Level(task.game.name, rows_from_grid(grid, task.game.characters), metrics, bool(playable), targets, seed, [])


def named_targets(task: Task, targets: np.ndarray) -> dict[str, Target]:
    """By name, without the metrics of which nothing is asked."""
    return {
        name: (low, high)
        for name, (low, high), ceiling in zip(task.names, targets.tolist(), task.ceilings, strict=True)
        if low > 0 or high < ceiling
    }


def _engine_for(game: Game, grid: np.ndarray, rules: str, solver_budgets: Sequence[int] = SOLVER_BUDGETS) -> Engine:
    """The first engine that knows as much of the level as any of these budgets can tell."""
    best = None
    for budget in solver_budgets:
        engine = _idle_engine(game, grid.shape, rules, budget)
        engine.reset(grids=grid)
        # A larger search that found out nothing more is let go, which frees its memory for a second search.
        if best is None or engine.unknown.sum() < best.unknown.sum():
            best = engine
        if not best.unknown.any():
            break
    assert best
    return best


def _idle_engine(game: Game, shape: tuple[int, ...], rules: str, budget: int) -> Engine:
    # Games have no hash. An entry holds its game, so that no other can take the same id.
    kept: dict[object, tuple[Game, Engine]] = vars(_kept).setdefault("engines", {})
    key = id(game), shape, str(rules), budget, plugins.registrations()
    if key in kept:
        return kept[key][1]
    values = {"width": shape[1], "height": shape[0], "rules": rules, "observation": "hints", "solver_budget": budget}
    values["controls"] = "NONE"
    whole = game.model_copy(update={"metrics": game.every_metric}).with_stacks()
    engine = Engine(Task(EnvSettings.parse(values), whole, is_judge=True), 1, seed=0)
    if budget <= _MAX_KEPT_BUDGET:
        kept[key] = game, engine
        if len(kept) > _KEPT_ENGINES:
            del kept[next(iter(kept))]
    return engine


def _verdict(engine: Engine, tries_harder: bool) -> Verdict:
    game = engine.task.game
    return verdict_of(game.metrics, JudgedLevel(engine.grids[0], game.tile_names, {}), engine.readings(0), tries_harder)


def _solution(engine: Engine, verdict: Verdict) -> Solution:
    metrics, index = engine.task.game.metrics, engine.task.game.solution_metric
    # What a user's function returns is shown, unless `playable` needs another's solution.
    is_needed = index is not None and metrics[index].playable is not None and metrics[index].searches
    for candidate in reversed(range(len(metrics))):
        if (candidate == index or not is_needed) and (returned := engine.returned_solution(0, candidate)):
            return returned
    if index is None:
        return Solution([])
    if engine.readings(0)[index].outcome != SOLVED:
        return verdict.found.get(index, Solution([]))
    return engine.solution(0, index)
