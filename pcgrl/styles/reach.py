"""The cells of a level that its player can get to, by the game's own way of moving."""

from pcgrl.games.game import Game
from pcgrl.metrics.reach import ReachPlan


def plan_reach(game: Game, width: int, height: int) -> ReachPlan | None:
    """From the metric whose solution is shown, or else the first with walls. None if the game has neither."""
    game = game.with_stacks()
    if game.solution_metric is not None:
        return game.metrics[game.solution_metric].plan_reach(game.tile_names, width, height)
    plans = (metric.plan_reach(game.tile_names, width, height) for metric in game.metrics)
    return next(filter(None, plans), None)
