"""Which tiles are doors and gates. The game file may say, and the examples show the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.games.game import Game
from pcgrl.levels.cells import cells_of, reached
from pcgrl.metrics.dungeon.quest import quest_of
from pcgrl.styles.clusters import SIDES, clusters, shifted

# A tile is taken for a door if this share of its cells are in doorways, and it cuts an example into so many rooms.
LEAST_IN_DOORWAYS, FEWEST_ROOMS = 0.9, 4
WIDEST_DOOR, MOST_EXAMPLES = 3, 8


class DoorTiles(NamedTuple):
    doors: list[int]
    """Terrain, the commonest first. A gate stands on the first, so that moving one leaves a door."""
    gates: list[int]
    """Entities."""


def declared_doors(game: Game) -> DoorTiles:
    """Those that the game's metrics name. A piece among the `doors` is a gate."""
    named = [game.tile_names.index(name) for metric in game.every_metric for name in metric.tile_roles().doors]
    gates = [game.tile_names.index(lock.gate) for lock in quest_of(game.metrics, game.play).locks]
    gates += [tile for tile in dict.fromkeys(named) if game.tiles[tile].piece and tile not in gates]
    return DoorTiles([tile for tile in dict.fromkeys(named) if tile not in gates], gates)


def find_doors(game: Game, examples: Sequence[np.ndarray], is_entity: np.ndarray, is_wall: np.ndarray) -> DoorTiles:
    """The two masks are of tiles."""
    if game.is_side_on or game.puzzlescript or game.is_rugged:
        return DoorTiles([], [])
    doors, gates = declared_doors(game)
    examples, floor = examples[:MOST_EXAMPLES], game.characters.index(game.legend.floor)
    counts = np.bincount(np.concatenate([*examples, [floor]], axis=None), minlength=len(is_entity))
    is_solid = is_wall & ~is_entity
    if counts[is_solid].any():
        may_be_door = (counts > 0) & ~is_solid & (~is_entity | np.isin(np.arange(len(counts)), game.pieces))
        may_be_door[floor] = False
        found = [tile for tile in np.flatnonzero(may_be_door).tolist() if _is_in_doorways(tile, examples, is_solid)]
        doors = [tile for tile in doors if counts[tile]]
        if not doors and any(_has_rooms(grid, is_solid, found) for grid in examples if found):
            doors = [tile for tile in found if not is_entity[tile]]
        if doors:
            gates += [tile for tile in found if is_entity[tile] and tile not in gates]
    doors = sorted((tile for tile in doors if not is_entity[tile]), key=lambda tile: -counts[tile])
    return DoorTiles(doors, [tile for tile in gates if is_entity[tile]])


def _is_in_doorways(tile: int, examples: Sequence[np.ndarray], is_solid: np.ndarray) -> bool:
    """Whether it fills short gaps in walls, with open cells before and behind. A long bridge does not."""
    fitting = total = 0
    for grid in examples:
        is_own, is_open = grid == tile, ~is_solid[grid]
        left, right, above, below = (shifted(is_open & ~is_own, *step, False) for step in _STEPS)
        fits = is_own & ((left & right & ~above & ~below) | (above & below & ~left & ~right))
        total += int(is_own.sum())
        for cluster in clusters(fits, SIDES):
            fitting += len(cluster) if len(cluster) <= WIDEST_DOOR else 0
    return fitting >= LEAST_IN_DOORWAYS * total


def _has_rooms(grid: np.ndarray, is_solid: np.ndarray, doors: Sequence[int]) -> bool:
    unseen = ~is_solid[grid] & ~np.isin(grid, doors)
    for _ in range(FEWEST_ROOMS - 1):
        unseen &= ~reached(unseen, cells_of(unseen)[:1])
    return bool(unseen.any())


_STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))
