"""The player of a level: the rules of the metric by which it is won, joined to the game's solver."""

import numpy as np

from pcgrl.games.game import Game
from pcgrl.metrics.playing import PlayedLevel, Player
from pcgrl.metrics.trace import Solution
from pcgrl.search.measurement import describe_level, is_solved


def player_of(game: Game, grid: np.ndarray, solver_budget: int) -> Player | None:
    """`grid` is as for `describe_level`. None if no metric can play it, as when it lacks a player."""
    whole, shown = game.with_stacks(), game.solution_metric
    level = describe_level(game, grid, solver_budgets=[solver_budget])
    floor = whole.characters.index(game.legend.floor)
    # Without a solution to show, a metric that playable needs comes before the others.
    others = sorted(range(len(game.metrics)), key=lambda index: game.metrics[index].playable != "solved")
    for index in others if shown is None else [shown]:

        def is_solvable(tiles: np.ndarray, index: int = index) -> bool | None:
            return is_solved(game, tiles, index, solver_budget)

        played = PlayedLevel(grid, whole.tile_names, {}, floor, Solution(level.path, level.moves), is_solvable)
        if player := whole.metrics[index].make_player(played):
            return player
    return None
