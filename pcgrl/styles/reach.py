"""The cells of a level that its player can get to, by the game's own way of moving."""

from collections.abc import Sequence

from pcgrl.games.game import Game
from pcgrl.metrics.metric import Metric
from pcgrl.metrics.paths.reach import plan_walk
from pcgrl.metrics.probe import new_effort
from pcgrl.metrics.reach import ReachPlan


def plan_reach(game: Game, width: int, height: int) -> ReachPlan | None:
    """From the metric whose solution is shown, or else the first with walls. None if the game has neither."""
    game = game.with_stacks()
    if game.solution_metric is not None:
        return _plan_of(game.metrics[game.solution_metric], game.tile_names, width, height)
    plans = (_plan_of(metric, game.tile_names, width, height) for metric in game.metrics)
    return next(filter(None, plans), None)


def _plan_of(metric: Metric, tile_names: Sequence[str], width: int, height: int) -> ReachPlan | None:
    if metric.kind == "platformer":
        from pcgrl.metrics.platformer.kinds import Platformer
        from pcgrl.metrics.platformer.reach import plan_runs

        assert isinstance(metric, Platformer)
        return plan_runs(tile_names, (metric.walls, metric.deadly, metric.one_way), metric.physics, width, height)
    if shared := getattr(metric, "shared", None):
        from pcgrl.metrics.moves.play_metric import link_to
        from pcgrl.metrics.moves.reach import REACH_BUDGET, Playouts, find_played_cells
        from pcgrl.play.rules.encoding import Encoding
        from pcgrl.play.rules.rules_solver import RulesSolver
        from pcgrl.play.rules.search import solve_level
        from pcgrl.runtime.call_address import CallAddress

        solver = RulesSolver(Encoding(shared.mechanics, width, height), REACH_BUDGET, True, heeds_wins=False)
        link = link_to(solver, tile_names)._replace(call=CallAddress(solve_level, solver.machine))
        return ReachPlan(find_played_cells, Playouts(link.last_grid.copy(), new_effort(), link))
    roles = metric.tile_roles()
    return None if roles.walls is None else plan_walk(tile_names, roles.walls, roles.player, width, height)
