"""The ground under entities. A cell holds one tile, so what an entity stands on is inferred from its neighbours."""

import numpy as np

from pcgrl.levels.level import Legend
from pcgrl.levels.sprites import OBSTACLE_LOOKS, check_look

_UNKNOWN = -1
_SIDES = ((-1, 0), (1, 0), (0, -1), (0, 1))
_CORNERS = ((-1, -1), (1, -1), (-1, 1), (1, 1))


def walkable_grounds(legend: Legend) -> list[int]:
    """The ids of the tiles that an entity may be taken to stand on. The first is the game's usual ground."""
    # On the bottom of a stack, an entity would be that stack.
    excluded = legend.pieces + legend.special_terrain + (legend.wall or "") + "".join(s[2] for s in legend.stacks)
    return [
        tile
        for tile, (character, look) in enumerate(zip(legend.characters, legend.looks, strict=True))
        if check_look(look).is_ground and look not in OBSTACLE_LOOKS and character not in excluded
    ]


def ground_under(grid: np.ndarray, legend: Legend, entities: str = "") -> np.ndarray:
    """`grid`, of tile ids, with the ground that each entity stands on in the entity's place.

    An entity is a piece, a tile whose sprite does not fill its cell, or one of the characters in `entities`.
    It stands on the walkable ground that it touches most, and a cluster is filled in from its rim. So the rows
    `..,,,` `.e,B,` `..,,,` give `..,,,` three times. A stack stands on its bottom, if that is terrain.
    """
    characters = legend.characters
    is_entity = [
        character in legend.pieces or character in entities or not check_look(look).is_ground
        for character, look in zip(characters, legend.looks, strict=True)
    ]
    lowest = np.array([_UNKNOWN if entity else tile for tile, entity in enumerate(is_entity)])
    for stack, _, bottom in map(tuple, legend.stacks):
        lowest[characters.index(stack)] = lowest[characters.index(bottom)]
    ground = lowest[grid]

    walkable = [tile for tile in walkable_grounds(legend) if not is_entity[tile]]
    usual = walkable[0] if walkable else characters.index(legend.floor)
    # A tile that only ever lies alone, such as a door, is no floor covering.
    coverings = [tile for tile in walkable[1:] if _has_patch(ground == tile)]
    if coverings:
        _spread(ground, [usual, *coverings])
    ground[ground == _UNKNOWN] = usual
    return ground.astype(grid.dtype)


def _has_patch(mask: np.ndarray) -> bool:
    return bool((mask & (_count_around(mask, _SIDES + _CORNERS) > 0)).any())


def _spread(ground: np.ndarray, kinds: list[int]) -> None:
    """Give the unknown cells that can be reached one of these kinds, a ring of cells at a time."""
    commonest_first = np.array(sorted(kinds, key=lambda kind: -np.count_nonzero(ground == kind)))
    rarity = np.arange(len(kinds))[:, None, None]
    while True:
        masks = [ground == kind for kind in commonest_first]
        sides = np.array([_count_around(mask, _SIDES) for mask in masks])
        ring = (ground == _UNKNOWN) & sides.any(axis=0)
        if not ring.any():
            return
        # With one side each, the corners decide. In a passage, such as a bridge's end, the narrower kind goes on.
        corners = np.array([_count_around(mask, _CORNERS) for mask in masks])
        across, along = (_count_around(np.any(masks, axis=0), steps) for steps in (_SIDES[:2], _SIDES[2:]))
        is_passage = (across == 0) | (along == 0)
        tie_break = np.where(is_passage, len(_CORNERS) - corners, corners)
        # Two sides against two is the corner of a rug or a narrow road, so the rarer kind wins.
        tie_break = np.where(sides == 2, rarity, tie_break)
        score = sides * (len(kinds) + len(_CORNERS)) + tie_break
        ground[ring] = commonest_first[score.argmax(axis=0)][ring]


def _count_around(mask: np.ndarray, steps: tuple[tuple[int, int], ...]) -> np.ndarray:
    """For each cell, how many of the cells at these steps from it are in the mask."""
    (height, width), padded = mask.shape, np.pad(mask, 1)
    return np.sum([padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width] for dx, dy in steps], axis=0)
