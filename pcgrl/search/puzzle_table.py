"""What the Sokoban search knows of a push puzzle's game, and of the level in hand."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.search.tracing import Tracer, new_tracer

if TYPE_CHECKING:
    from pcgrl.search.batch import Batch

# The parts of a puzzle.
PLAYER, CRATE, GOAL, WALL = range(4)
ADD, REMOVE = range(2)
NO_TILE = -1
# What is kept of a level: its two counts of flaws, and the work that its solver took.
STANDING = np.dtype([("shape_flaws", np.int64), ("play_flaws", np.int64), ("effort", np.int64)])
KEPT, TRIAL = range(2)


class PuzzleTable(NamedTuple):
    floor: int
    """A layer."""
    parts: np.ndarray
    """The layers of the player, the crates and the goals."""
    changes: np.ndarray
    """(4, 2, tiles): the tile that a cell becomes when a part is added or removed, or NO_TILE."""
    tracer: Tracer
    """Of the metric that solves the puzzle."""
    standings: np.ndarray
    """(2,) of STANDING: the level's, and those of the edit in hand."""
    walked: np.ndarray
    """(2, words): for both, a board of the cells on which the player stands in the solution."""
    dislikes_unused: bool
    """Floor that the solution leaves unused is a flaw."""
    wants_stack: np.ndarray
    """(1,): it is a flaw that no crate starts on a goal."""


def puzzle_table(batch: "Batch", solved_by: int, dislikes_unused: bool) -> PuzzleTable:
    game, layers = batch.problem.game, batch.metrics.layers
    parts = game.metrics[solved_by].push_parts()
    assert parts
    # A game with its stacks as tiles has a tile for two parts together.
    floor = game.characters.index(game.legend.floor)
    held = [frozenset(part for part, tiles in enumerate(parts) if name in tiles) for name in game.tile_names]
    held[floor], changes = frozenset(), np.full((len(parts), 2, len(held)), NO_TILE, np.int64)
    for tile, has in enumerate(held):
        # Any other tile, such as a coin, is left to the edits of single cells.
        for part in range(len(parts)) if has or tile == floor else ():
            if (after := has ^ {part}) in held:
                changes[part, REMOVE if part in has else ADD, tile] = held.index(after) if after else floor
    changes[np.isin(changes, batch.problem.banned_tiles)] = NO_TILE
    return PuzzleTable(
        floor=layers.index(frozenset(game.tile_names) - set(parts.walls)),
        parts=np.array([layers.index(frozenset(tiles)) for tiles in parts[:WALL]], np.int64),
        changes=changes,
        tracer=new_tracer(batch, solved_by, 64 + 16 * batch.problem.area),
        standings=np.zeros(2, STANDING),
        walked=np.zeros((2, batch.metrics.layout.words), np.uint64),
        dislikes_unused=dislikes_unused,
        wants_stack=np.zeros(1, bool),
    )
