"""Measuring one level afresh, by every metric of its game, and with its solution."""

import threading
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from pcgrl.games import plugins
from pcgrl.games.catalog import GameLike, load_game
from pcgrl.games.game import Game
from pcgrl.levels.level import Level, grid_from_rows, rows_from_grid
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.probe import SOLVED, UNKNOWN
from pcgrl.metrics.targets import Target
from pcgrl.metrics.trace import Solution, solution_from
from pcgrl.metrics.verdict import Verdict, verdict_of
from pcgrl.runtime.jit import Bound, compiling_together
from pcgrl.search.batch import Batch
from pcgrl.search.problem import Problem, refuse_simulator
from pcgrl.search.readings import measure_level
from pcgrl.search.tracing import Tracer, new_tracer, trace_level

# Tried in turn, so that small puzzles never pay for a large table.
SOLVER_BUDGETS = (100_000, 20_000_000)
# Making a judge costs more than measuring a level, so each thread keeps its last few small ones.
_KEPT_JUDGES, _MAX_KEPT_BUDGET = 8, 500_000
_kept = threading.local()


class Judge(Batch):
    """A batch of one level, which may hold stacks, and which is measured as `check` does it."""

    def __init__(
        self,
        game: Game,
        width: int,
        height: int,
        rules: str = "exact",
        budget: int | None = None,
        longest_solution: int | None = None,
    ) -> None:
        """`longest_solution` is the room of its `tracer`, if that is not to be the usual."""
        refuse_simulator(game)
        self._longest_solution = longest_solution
        whole = game.model_copy(update={"metrics": game.every_metric}).with_stacks()
        budget = budget or SOLVER_BUDGETS[0]
        with compiling_together():
            super().__init__(Problem(whole, width, height, rules=rules, given_solver_budget=budget, is_judge=True))
            self._measure = measure_level.bind(0, self.table)

    def take(self, grid: np.ndarray) -> None:
        self.grids[0] = grid
        self._measure()
        self.metrics.raise_failure()

    @cached_property
    def tracer(self) -> Tracer | None:
        """Of the metric whose solution is shown, unless there is none or it is written in Python."""
        metric = self.problem.game.solution_metric
        is_traced = metric is not None and self.metrics.kernels[metric].trace
        return new_tracer(self, metric or 0, self._longest_solution) if is_traced else None

    def traced_solution(self) -> Solution:
        tracer = self.tracer
        if tracer is None:
            return Solution([])
        self._trace()
        if (length := int(tracer.trace.sizes.max())) > len(tracer.trace.cells):
            tracer = new_tracer(self, tracer.metric, length)
            trace_level(0, self.table, tracer)
        return solution_from(*tracer.trace)

    @cached_property
    def _trace(self) -> Bound:
        return trace_level.bind(0, self.table, self.tracer)


def measure(game: GameLike, rows: Sequence[str], rules: str = "exact") -> dict[str, int | None]:
    """The metrics of a level of any size, given as a list of strings.

    A metric is None if the solver ran out of budget: the answer is unknown.
    """
    spec = load_game(game)
    judge = _judge_of(spec, grid_from_rows(rows, spec.with_stacks().characters), rules)
    return _verdict(judge, tries_harder=True).metrics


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
    judge = _judge_of(game, grid, rules, solver_budgets)
    verdict = _verdict(judge, tries_harder=solver_budgets[-1] >= SOLVER_BUDGETS[-1])
    rows, solution = rows_from_grid(grid, judge.problem.game.characters), _solution(judge, verdict)
    return Level(game.name, rows, verdict.metrics, verdict.playable, dict(targets or {}), seed, *solution)


def is_solved(game: Game, grid: np.ndarray, metric: int, solver_budget: int) -> bool | None:
    """Whether the search of the metric with this number succeeds. None if it runs out of budget."""
    outcome = _judge_of(game, grid, "exact", [solver_budget]).named_readings(0)[metric].outcome
    return None if outcome == UNKNOWN else bool(outcome == SOLVED)


def _judge_of(game: Game, grid: np.ndarray, rules: str, solver_budgets: Sequence[int] = SOLVER_BUDGETS) -> Judge:
    """The first that knows as much of the level as any of these budgets can tell."""
    best = None
    for budget in solver_budgets:
        judge = _idle_judge(game, grid.shape, rules, budget)
        judge.take(grid)
        # A larger search that found out nothing more is let go, which frees its memory for a second search.
        if best is None or judge.unknown.sum() < best.unknown.sum():
            best = judge
        if not best.unknown.any():
            break
    assert best
    return best


def _idle_judge(game: Game, shape: tuple[int, ...], rules: str, budget: int) -> Judge:
    # Games have no hash. An entry holds its game, so that no other can take the same id.
    kept: dict[object, tuple[Game, Judge]] = vars(_kept).setdefault("judges", {})
    key = id(game), shape, str(rules), budget, plugins.registrations()
    if key in kept:
        return kept[key][1]
    judge = Judge(game, shape[1], shape[0], rules, budget)
    if budget <= _MAX_KEPT_BUDGET:
        kept[key] = game, judge
        if len(kept) > _KEPT_JUDGES:
            del kept[next(iter(kept))]
    return judge


def _verdict(judge: Judge, tries_harder: bool) -> Verdict:
    game = judge.problem.game
    level = JudgedLevel(judge.grids[0], game.tile_names, {})
    return verdict_of(game.metrics, level, judge.named_readings(0), tries_harder)


def _solution(judge: Judge, verdict: Verdict) -> Solution:
    game, readings = judge.problem.game, judge.named_readings(0)
    shown = game.solution_metric
    # What a user's function returns is shown, unless `playable` needs another's solution.
    is_needed = shown is not None and game.metrics[shown].playable is not None and game.metrics[shown].searches
    for index in reversed(range(len(game.metrics))):
        solve = judge.metrics.kernels[index].solve
        may_show = solve and (index == shown or not is_needed) and readings[index].outcome == SOLVED
        if solve and may_show and (returned := solve(judge.grids[0])):
            return returned
    return verdict.found[shown] if shown in verdict.found else judge.traced_solution()
