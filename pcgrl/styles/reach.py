"""The cells of a level that its player can get to, by the game's own way of moving."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.games.game import Game
from pcgrl.levels.cells import beside, cells_of, reached
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.metric import Metric
from pcgrl.play.status import LOST, WON
from pcgrl.styles.clusters import SIDES, clusters

if TYPE_CHECKING:
    from pcgrl.play.platformer.course import Course
    from pcgrl.play.platformer.physics import State
    from pcgrl.play.rules.mechanics import Mechanics

# In states. Cells that a search of this many has not found count as out of reach.
RULES_BUDGET = 100_000


class Reach(NamedTuple):
    """Masks of cells."""

    safely: np.ndarray
    """Those that the player can touch and then go on."""
    at_all: np.ndarray
    """With those where touching ends the game, as a hazard's does."""
    nearly: np.ndarray
    """With those that a jump only grazes. Examples are judged by this, as their designer counted those too."""


def moving_metric(game: Game) -> Metric | None:
    """The metric that says how the player moves: the one whose solution is shown, or else the first with walls."""
    metrics = game.with_stacks().metrics
    if game.solution_metric is not None:
        return metrics[game.solution_metric]
    return next((metric for metric in metrics if metric.tile_roles().walls is not None), None)


def reach_in(metric: Metric, level: JudgedLevel) -> Reach | None:
    """None if the level cannot be played, such as for want of a player. Each kind is imported only when it is met."""
    if metric.kind == "platformer":
        from pcgrl.metrics.platformer.kinds import Platformer

        assert isinstance(metric, Platformer)
        return _by_jumping(metric.course(level.holding))
    if shared := getattr(metric, "shared", None):
        return _by_rules(shared.mechanics, level)
    return _by_walking(metric, level)


def _by_walking(metric: Metric, level: JudgedLevel) -> Reach | None:
    """From the player or, in a game that has none, over the largest open area."""
    if (walls := metric.tile_roles().walls) is None:
        return None
    is_open = ~level.holding(walls)
    players = [name for key, name in metric.named_tiles() if key in ("stops", "source", "player")]
    if players:
        starts = cells_of(level.holding(getattr(metric, "player", players[:1])))
    else:
        starts = max(clusters(is_open, SIDES), key=len, default=[])
    if not starts:
        return None
    walked = reached(is_open, starts[:1])
    # A door that blocks the way is in reach from beside it.
    touched = walked | (beside(walked) & ~is_open)
    return Reach(touched, touched, touched)


def _by_rules(mechanics: "Mechanics", level: JudgedLevel) -> Reach | None:
    from pcgrl.play.rules.encoding import Encoding
    from pcgrl.play.rules.referee import Referee
    from pcgrl.play.rules.rules_solver import RulesSolver

    encoding = Encoding(mechanics, *level.size)
    if (start := Referee(encoding).start(level.tiles, level.tile_names)) is None:
        return None
    solver = RulesSolver(encoding, RULES_BUDGET, True, heeds_wins=False)
    solver.solve(start)
    touched = solver.reached_cells
    return Reach(touched, touched, touched)


def _by_jumping(course: "Course") -> Reach | None:
    origins: defaultdict[State, list[State]] = defaultdict(list, {course.start: []})
    playing, won = list(origins), list["State"]()
    for state in playing:
        for move in ".rjJ":
            after, outcome = course.step(state, move)
            if after not in origins and outcome != LOST:
                (won if outcome == WON else playing).append(after)
            origins[after].append(state)
    if not won:
        return None
    can_win = set(won)
    for state in won:
        earlier = set(origins[state]) - can_win
        can_win |= earlier
        won += earlier
    at_all = _touched(course, origins)
    return Reach(_touched(course, can_win), at_all, at_all | beside(at_all))


def _touched(course: "Course", states: Iterable["State"]) -> np.ndarray:
    """The cells that the player's body is in, and the ledges under its feet."""
    (height, width), touched = course.walls.shape, np.zeros_like(course.walls)
    for x, y in {(state.x, state.y) for state in states if 0 <= state.x < width and state.y >= -1}:
        touched[max(0, y + 1 - course.physics.player_height) : y + 1, x] = True
        if y + 1 < height and course.one_way[y + 1, x]:
            touched[y + 1, x] = True
    return touched
