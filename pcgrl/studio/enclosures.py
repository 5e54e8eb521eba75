"""Finds a room that pinned walls shut off.

The generator could only answer that by filling the room, or by moving every other piece into it, and the designer
hardly wants either.
"""

from collections.abc import Iterator

import numpy as np

from pcgrl.games.game import Game
from pcgrl.levels.cells import cells_of, reached
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.solvable import required_walks
from pcgrl.search.goal import Goal

SMALLEST_ROOM = 4
"""In cells. A smaller pocket is a slip of the brush, which the generator fills."""


def shut_in(game: Game, grid: np.ndarray, pins: np.ndarray, walls_are: str) -> str | None:
    """A message that names the pinned piece in a sealed room, or None. Cells of `grid` below 0 are blank."""
    level = JudgedLevel(grid, game.with_stacks().tile_names, {})
    for stops, walls, teleporters in required_walks(game.metrics):
        passable = ~(pins & level.holding(walls)) | level.holding(stops)
        may_lead_out = ~pins | level.holding(list(teleporters)) if teleporters else np.zeros_like(pins)
        for stop in stops:
            for room in _rooms(passable, pins & level.holding([stop])):
                outside = [other for other in stops if not (room & level.holding([other])).any()]
                if outside and 2 * room.sum() <= passable.sum() and not (room & may_lead_out).any():
                    return (
                        f"The {walls_are} shut the {stop} in, away from the {outside[0]}. "
                        f"Open the room, or put the {outside[0]} inside."
                    )
    return None


def room_without_way_in(goal: Goal, grid: np.ndarray, pins: np.ndarray, walls_are: str) -> str | None:
    """A message that names a sealed room, if there are more of them than the goal allows areas of floor."""
    game = goal.problem.game
    level = JudgedLevel(grid, game.with_stacks().tile_names, {})
    for metric in game.metrics:
        if metric.counts_regions and (is_wall := pins & level.holding(metric.tile_roles().walls or ())).any():
            is_open = ~level.holding(metric.tile_roles().walls or ())
            rooms = sorted((room for room in _rooms(~is_wall, is_open) if room.sum() >= SMALLEST_ROOM), key=np.sum)
            if len(rooms) > max(1, goal.ranges[metric.name][1]):
                x, y = cells_of(rooms[0])[0]
                return f"This room has no way in: the {walls_are} shut it off at {x}, {y}. Open a doorway, or fill it."
    return None


def _rooms(passable: np.ndarray, wanted: np.ndarray) -> Iterator[np.ndarray]:
    """A mask of each connected area that has one of the wanted cells."""
    unseen = wanted.copy()
    while unseen.any():
        unseen &= ~(room := reached(passable, cells_of(unseen)[:1]))
        yield room
