"""Which tiles are doors and gates. The game file may say, and the examples show the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.games.game import Game
from pcgrl.metrics.dungeon.quest import quest_of
from pcgrl.styles.clusters import SIDES, clusters, shifted

# A tile is taken for a door if this share of its cells are in doorways, and the examples are then made of rooms.
LEAST_IN_DOORWAYS = 0.9
# That takes so many rooms of so many cells, with this share of the open cells. None may span more of the map.
FEWEST_ROOMS, SMALLEST_ROOM, LEAST_IN_ROOMS, LARGEST_ROOM = 4, 9, 0.5, 0.5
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
        if found and not doors and are_made_of_rooms(examples, is_solid | np.isin(np.arange(len(counts)), found)):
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


def are_made_of_rooms(examples: Sequence[np.ndarray], is_shut: np.ndarray) -> bool:
    """Whether most are, between the tiles that are shut. A cave, a maze and a village around its green are not."""
    examples = examples[:MOST_EXAMPLES]
    return 2 * sum(_is_made_of_rooms(~is_shut[grid]) for grid in examples) > len(examples)


def _is_made_of_rooms(is_open: np.ndarray) -> bool:
    corners = is_open & shifted(is_open, 1, 0, False)
    corners &= shifted(corners, 0, 1, False)
    is_roomy = corners | shifted(corners, -1, 0, False)
    is_roomy |= shifted(is_roomy, 0, -1, False)
    rooms = [np.array(room) for room in clusters(is_roomy, SIDES) if len(room) >= SMALLEST_ROOM]
    if len(rooms) < FEWEST_ROOMS or sum(map(len, rooms)) < LEAST_IN_ROOMS * is_open.sum():
        return False
    return all((np.ptp(room, axis=0) + 1).prod() <= LARGEST_ROOM * is_open.size for room in rooms)


_STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))
