"""What examples say about targets: which of the game's own must give way, and how long a level should be."""

import math
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from pcgrl.errors import InputError
from pcgrl.games.catalog import builtin_game_names
from pcgrl.games.game import Game
from pcgrl.metrics.targets import Target
from pcgrl.search.measurement import SOLVER_BUDGETS, describe_level
from pcgrl.search.problem import Problem

MOST_MEASURED = 12
# Levels vary about the examples' values, so a widened target reaches this much further.
LEEWAY = 1.25


class ExampleTargets:
    """Measures a few of the examples, spread evenly over them. `problem` has the size that is asked for."""

    def __init__(
        self, problem: Problem, examples: list[np.ndarray], is_entity: np.ndarray, is_plan: bool = False
    ) -> None:
        """`is_entity` is the style's mask of tiles. With `is_plan`, the one example is a plan to be furnished."""
        self._problem, self.is_plan, game = problem, is_plan, problem.game
        chosen = [examples[at] for at in np.unique(np.linspace(0, len(examples) - 1, MOST_MEASURED).astype(int))]
        self._measured = list(_measured(game, chosen))
        entities = {name for name, flag in zip(game.legend.tile_names, is_entity, strict=True) if flag}
        # A plan without its pieces has no path and no enemies, which says nothing of its style.
        is_bare = not any(set(game.pieces) <= set(grid.ravel().tolist()) and is_entity[grid].any() for grid in chosen)
        self._can_only_rise = {
            metric.name
            for metric in game.metrics
            if is_bare and (metric.shown_output() or any(name in entities for _, name in metric.named_tiles()))
        }

    def widened(self, required: Mapping[str, Target], asked: Collection[str]) -> dict[str, Target]:
        """As `missed`, for a built-in game. The targets in a user's own game file never give way."""
        game = self._problem.game
        return self.missed(required, asked) if game.name in builtin_game_names() and not game.is_users_file else {}

    def missed(self, required: Mapping[str, Target], asked: Collection[str]) -> dict[str, Target]:
        """Those of the game's own targets that most examples miss, stretched to take in the middle half of them."""
        wider = {}
        for name in required.keys() - set(asked):
            index, (low, high) = self._problem.names.index(name), required[name]
            found = [(sized.fixed_targets[index], values[name]) for sized, values in self._measured if name in values]
            above = sum(value > most for (_, most), value in found)
            below = 0 if name in self._can_only_rise else sum(value < least for (least, _), value in found)
            metric = self._problem.game.metrics[index]
            may_give_way = metric.gives_way_to_examples and not isinstance(metric.playable, int)
            if may_give_way and 2 * (above + below) > len(found):
                least, most = self._middle(name)
                if above:
                    high = min(self._problem.ceilings[index], max(high, math.ceil(most * LEEWAY)))
                if below:
                    low = min(low, round(least / LEEWAY))
                wider[name] = low, high
        return {name: wider[name] for name in required if wider.get(name, required[name]) != required[name]}

    def usual_length(self) -> int | None:
        """The headline of the shorter examples, if it is the length of a solution."""
        game = self._problem.game
        is_length = game.metrics[game.metric_index(game.headline)].solution_is
        is_known = any(game.headline in values for _, values in self._measured)
        return int(self._middle(game.headline)[0]) if is_length and is_known else None

    def _middle(self, name: str) -> tuple[float, float]:
        """A count grows with the map and a distance need not, so each end takes whichever goes further."""
        area = self._problem.area
        found = [(values[name], area / sized.area) for sized, values in self._measured if name in values]
        lows, highs = ([value * end(1, scale) for value, scale in found] for end in (min, max))
        return float(np.quantile(lows, 0.25, method="lower")), float(np.quantile(highs, 0.75, method="higher"))


def _measured(game: Game, grids: list[np.ndarray]) -> Iterator[tuple[Problem, dict[str, int]]]:
    """The game at each one's size, and the metrics that are known. A few may be too large for the game."""
    for grid in grids:
        try:
            sized = Problem(game, grid.shape[1], grid.shape[0])
        except InputError:
            continue
        level = describe_level(game, grid, solver_budgets=SOLVER_BUDGETS[:1])
        known = {name: value for name, value in level.metrics.items() if value is not None}
        for metric in game.metrics:
            # The 0 of a level with no solution is no length.
            if metric.solution_is and not level.playable:
                known.pop(metric.name, None)
        yield sized, known
