"""Finds a piece that pinned walls shut into a small room.

The generator could only answer that by moving every other piece into the room, which the designer hardly wants.
"""

import numpy as np

from pcgrl.games.game import Game
from pcgrl.levels.cells import cells_of, reached
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.solvable import required_walks


def shut_in(game: Game, grid: np.ndarray, pins: np.ndarray) -> str | None:
    """A message that names the pinned piece in a sealed room, or None. Cells of `grid` below 0 are blank."""
    level = JudgedLevel(grid, game.with_stacks().tile_names, {})
    for stops, walls, teleporters in required_walks(game.metrics):
        passable = ~(pins & level.holding(walls)) | level.holding(stops)
        may_lead_out = ~pins | level.holding(list(teleporters)) if teleporters else np.zeros_like(pins)
        for stop in stops:
            unseen = pins & level.holding([stop])
            while unseen.any():
                unseen &= ~(room := reached(passable, cells_of(unseen)[:1]))
                outside = [other for other in stops if not (room & level.holding([other])).any()]
                if outside and 2 * room.sum() <= passable.sum() and not (room & may_lead_out).any():
                    return (
                        f"The pinned walls shut the {stop} in, away from the {outside[0]}. "
                        f"Open the room, or put the {outside[0]} inside."
                    )
    return None
