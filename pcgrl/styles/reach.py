"""The cells of a level that its player can get to, by the game's own way of moving."""

from pcgrl.games.game import Game
from pcgrl.metrics.reach import ReachFinder


def reach_finder(game: Game, width: int, height: int) -> ReachFinder | None:
    """From the metric whose solution is shown, or else the first with walls. None if the game has neither."""
    game = game.with_stacks()
    if game.solution_metric is not None:
        return game.metrics[game.solution_metric].reach_finder(game.tile_names, width, height)
    finders = (metric.reach_finder(game.tile_names, width, height) for metric in game.metrics)
    return next(filter(None, finders), None)
