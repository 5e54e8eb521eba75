"""The examples' rooms as *interiors*, which can be stretched to fit another room, and the kinds that go together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.styles.clusters import edge_mask
from pcgrl.styles.orientations import Image
from pcgrl.styles.terrain import Terrain, bit_mask

LONGEST_SIDE, MOST_INTERIORS = 48, 256
# A row or column of an interior stays as it is; may be repeated; or may also be left out.
FIXED, GROWS, SHRINKS = range(3)
# A kind belongs to the bare structure if this share of the rooms have it, inside or in their walls.
LEAST_COMMON = 0.75


class Interiors(NamedTuple):
    kinds: np.ndarray
    """(interiors, side, side): from the top left, with one cell of wall all round."""
    sizes: np.ndarray
    """(interiors, 2): the columns and the rows, with the wall."""
    slack: np.ndarray
    """(interiors, 2, side): FIXED, GROWS or SHRINKS, for each column and each row."""
    has_own_wall: np.ndarray
    """(interiors,): whether its wall is more than bare structure, as a hedge is."""


class Palettes(NamedTuple):
    """Bit masks of kinds. Terrain is many times quicker to draw from a few kinds than from all."""

    structure: int
    """Those that most rooms have, such as floor and wall."""
    companions: np.ndarray
    """(kinds,): what has to be at hand to draw each, such as the other parts of a statue."""


def palettes_of(terrain: Terrain, examples: Sequence[np.ndarray], rooms: Sequence[np.ndarray]) -> Palettes:
    """`examples` hold kinds, and `rooms` are cut from them, with their walls."""
    count = terrain.outside
    shares = np.mean([np.bincount(room.ravel(), minlength=count) > 0 for room in rooms or examples], axis=0)
    is_structure = (shares >= LEAST_COMMON) | terrain.is_plain[:count]
    is_structure[terrain.kinds[terrain.doors]] = False
    touches = np.eye(count, dtype=bool)
    for kinds in examples:
        touches[kinds[1:], kinds[:-1]] = touches[kinds[:, 1:], kinds[:, :-1]] = True
    # Whatever stands on a carpet is no part of it.
    is_part = ~is_structure & ~(terrain.is_open & (shares > 0) & _fills_squares(examples, count))
    is_part[terrain.kinds[terrain.doors]] = False
    touches = (touches | touches.T) & np.outer(is_part, is_part) | np.eye(count, dtype=bool)
    for kind in range(count):
        touches |= np.outer(touches[:, kind], touches[kind])
    return Palettes(bit_mask(is_structure), np.array([bit_mask(row) for row in touches], np.int64))


def _fills_squares(examples: Sequence[np.ndarray], count: int) -> np.ndarray:
    fills = np.zeros(count, bool)
    for kinds in examples:
        corner = kinds[1:, 1:]
        fills[corner[(corner == kinds[:-1, 1:]) & (corner == kinds[1:, :-1]) & (corner == kinds[:-1, :-1])]] = True
    return fills


def cut_out(terrain: Terrain, images: Sequence[Image], bounds: Sequence[int]) -> list[np.ndarray]:
    """One room of an example, each way round that it may lie, with its doorways walled up. The first is as drawn.

    `bounds` are its left, top, right and bottom.
    """
    left, top, right, bottom = bounds
    inside = np.zeros(images[0].kinds.shape, bool)
    inside[top : bottom + 3, left : right + 3] = True
    found = []
    for image, mask in zip(images, terrain.images(inside), strict=True):
        room = image.kinds[mask].reshape(mask.any(axis=1).sum(), -1)
        if terrain.outside not in room and max(room.shape) <= LONGEST_SIDE and not image.is_wrong[mask].any():
            for side in (room[0], room[-1], room[:, 0], room[:, -1]):
                if len(solid := side[~terrain.is_open[side]]):
                    side[terrain.is_open[side]] = np.bincount(solid).argmax()
            if not terrain.is_open[room[edge_mask(room)]].any():
                found.append(room)
    return found


def interiors_of(terrain: Terrain, rooms: Sequence[Sequence[np.ndarray]], structure: int) -> Interiors:
    """`rooms` come from `cut_out`. One that may not turn is repeated, so that each is as likely."""
    chosen = [images[way % len(images)] for way in range(8) for images in rooms if images][:MOST_INTERIORS]
    side = max((max(room.shape) for room in chosen), default=1)
    interiors = Interiors(
        np.zeros((len(chosen), side, side), np.uint8),
        np.array([room.shape[::-1] for room in chosen], np.int64).reshape(-1, 2),
        np.zeros((len(chosen), 2, side), np.uint8),
        np.array([bit_mask(np.bincount(room[edge_mask(room)])) & ~structure != 0 for room in chosen], bool),
    )
    for index, room in enumerate(chosen):
        interiors.kinds[index, : room.shape[0], : room.shape[1]] = room
        for axis, lines in enumerate((room.T, room)):
            is_repeated = np.pad((lines[1:] == lines[:-1]).all(axis=1), 1)
            is_bare = terrain.is_open[lines[:, 1:-1]].all(axis=1) & (lines[:, 1:-1] == lines[:, 1:2]).all(axis=1)
            slack = np.where(is_repeated[:-1] & is_repeated[1:], SHRINKS, is_repeated[:-1] | is_repeated[1:] | is_bare)
            interiors.slack[index, axis, 1 : len(lines) - 1] = slack[1:-1]
    return interiors
