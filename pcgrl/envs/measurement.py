"""Measuring a level afresh, with its solution."""

import threading
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from pcgrl.envs.engine import Engine
from pcgrl.envs.kernels import tables
from pcgrl.envs.kernels.hints import find_route, refresh_hints, search_pushes
from pcgrl.envs.kernels.push import PARENT, SOLVED
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.envs.vocabulary import Diameter, Platformer, PushMoves, Route
from pcgrl.games.catalog import GameLike, load_game
from pcgrl.games.game import Game
from pcgrl.levels.cells import Cell
from pcgrl.levels.level import Level, grid_from_rows, rows_from_grid, spell_steps
from pcgrl.metrics.targets import Target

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
    return _metrics(_engine_for(spec, grid_from_rows(rows, spec.with_stacks().characters), rules), 0)


def describe_level(
    game: Game,
    grid: np.ndarray,
    rules: str = "exact",
    targets: Mapping[str, Target] | None = None,
    seed: int | None = None,
    solver_budgets: Sequence[int] = SOLVER_BUDGETS,
) -> Level:
    """`grid` holds ids of the game's tiles, or of those of `game.with_stacks()`."""
    engine = _engine_for(game, grid, rules, solver_budgets)
    path, moves = _solution(engine)
    rows, playable = rows_from_grid(grid, engine.task.game.characters), bool(engine.state.playable[0])
    return Level(game.name, rows, _metrics(engine, 0), playable, dict(targets or {}), seed, path, moves)


def level_in(engine: Engine, index: int) -> Level:
    """One of an engine's levels as it stands, under the engine's own rules and solver budget."""
    task = engine.task
    state, targets = engine.state, named_targets(task, engine.state.targets[index])
    if task.game.simulator:
        return reported_level(task, state.grids[index], engine.values[index], state.playable[index], targets)
    return describe_level(task.game, state.grids[index], task.settings.rules, targets, None, [task.solver_budget])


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
    for budget in solver_budgets:
        engine = _idle_engine(game, grid.shape, rules, budget)
        engine.reset(grids=grid)
        if not engine.unknown.any():
            break
    return engine


def _idle_engine(game: Game, shape: tuple[int, ...], rules: str, budget: int) -> Engine:
    # Games have no hash. An entry holds its game, so that no other can take the same id.
    kept: dict[object, tuple[Game, Engine]] = vars(_kept).setdefault("engines", {})
    key = id(game), shape, str(rules), budget
    if key in kept:
        return kept[key][1]
    values = {"width": shape[1], "height": shape[0], "rules": rules, "observation": "hints", "solver_budget": budget}
    values["controls"] = "NONE"
    engine = Engine(Task(EnvSettings.parse(values), game.with_stacks()), 1, seed=0)
    if budget <= _MAX_KEPT_BUDGET:
        kept[key] = game, engine
        if len(kept) > _KEPT_ENGINES:
            del kept[next(iter(kept))]
    return engine


def _metrics(engine: Engine, index: int) -> dict[str, int | None]:
    readings = zip(engine.task.names, engine.values[index].tolist(), engine.unknown[index], strict=True)
    return {name: None if unknown else value for name, value, unknown in readings}


def _solution(engine: Engine) -> tuple[list[Cell], str | None]:
    """The path and moves of the game's last metric that has any."""
    meter, layout = engine.program.meter, engine.program.meter.layout

    def place(cell: int) -> Cell:
        y, x = divmod(int(cell) - 64 * layout.margin, layout.stride)
        return x, y

    for index, metric in reversed(list(enumerate(engine.task.game.metrics))):
        if not isinstance(metric, Diameter | Route | PushMoves | Platformer):
            continue
        if isinstance(metric, Platformer):
            steps = engine.scratch.solver.positions[
                : find_route(meter, engine.state, engine.scratch, 0, index)
            ].tolist()
            moves = "".join(".rjJ"[x - before + 2 * jumps] for (before, _, _), (x, _, jumps) in pairwise(steps))
            return ([(x, y) for x, y, _ in steps], moves) if engine.values[0, index] else ([], None)
        if engine.state.readings[0, index, tables.OUTCOME] != SOLVED:
            break
        if isinstance(metric, PushMoves):
            positions, trail = engine.scratch.solver.positions, []
            at = search_pushes(meter, engine.state, engine.scratch, 0, index)
            while at >= 0:
                trail.append(positions[at])
                at = int(positions[at, PARENT])
            path = [place(cell) for cell, _, _ in reversed(trail)]
            return path, _spell_moves(path, [arrangement for _, arrangement, _ in reversed(trail)])
        refresh_hints(meter, engine.state, engine.hints, engine.scratch, np.zeros(1, np.int64))
        legs = len(metric.stops) - 1 if isinstance(metric, Route) else 1
        path = []
        for marks in engine.hints.fields[0, meter.metrics[index, tables.FIRST_FIELD] :][:legs]:
            cells = np.flatnonzero(marks)
            path += [place(cell) for cell in cells[np.argsort(marks[cells])]][bool(path) :]
        return path, None
    return [], None


def _spell_moves(path: list[Cell], arrangements: list[int]) -> str:
    steps = zip(spell_steps(path), pairwise(arrangements), strict=True)
    return "".join(letter if before == after else letter.upper() for letter, (before, after) in steps)
