"""Why a level is not playable, in words."""

from pcgrl.games.game import Game
from pcgrl.levels.level import Level, grid_from_rows
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.metric import Metric
from pcgrl.search.measurement import SOLVER_BUDGETS, is_solved

OUT_OF_BUDGET = "the solver ran out of budget, so there may or may not be a solution"


def faults_of(game: Game, level: Level) -> list[str]:
    """Empty for a playable level. One cause is given once, however many metrics it spoils."""
    if level.playable:
        return []
    grid = grid_from_rows(level.rows, game.with_stacks().characters)
    own, game, faults = game, game.with_stacks(), []

    def solves(name: str) -> bool | None:
        return is_solved(own, grid, own.metric_index(name), SOLVER_BUDGETS[0])

    outputs = {output: level.metrics[metric.name] for metric in game.metrics if (output := metric.shown_output())}
    judged = JudgedLevel(grid, game.tile_names, outputs, is_solved=solves)
    for metric in game.metrics:
        if (value := level.metrics[metric.name]) is not None:
            faults += _in_own_words(metric, value, judged)
        elif metric.playable is not None and not (metric.playable == "solved" and level.moves):
            faults.append(OUT_OF_BUDGET)
    return list(dict.fromkeys(faults))


def _in_own_words(metric: Metric, value: int, level: JudgedLevel) -> list[str]:
    """A missing piece is the plainer cause, so the game's words wait until there is none."""
    faults = metric.faults(value, level)
    if faults and (miscounts := [fault for tile in metric.tile_roles().single for fault in level.miscounts([tile], 1)]):
        return miscounts
    return [metric.fault.replace("{value}", str(value)).removesuffix(".")] if faults and metric.fault else faults
