"""The search alone, on a level that a test gives it."""

from pcgrl.generation.basis import Basis
from pcgrl.generation.maker import LevelMaker
from pcgrl.generation.recipe import Recipe
from pcgrl.search.goal import Goal


def searched(problem, rows, targets, seed=0, preferences=(), is_watched=False, on_pause=lambda grid: None):
    """The attempt that starts from these rows."""
    maker = LevelMaker(Recipe(Basis(problem), problem, problem, preferences=tuple(preferences)))
    maker.batch.grids[0] = problem.check_map(rows)
    for attempt in maker.attempts(Goal(problem, targets), [seed], 0, is_watched=is_watched):
        on_pause(maker.batch.grids[0])
        if attempt:
            return attempt
