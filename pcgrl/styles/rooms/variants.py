"""Patterns that a dungeon's examples imply, though none has them.

A few floors show few of the ways in which walls, doors and grounds can meet. Without more, a carpet that was drawn in
a corner could lie nowhere else, and walls that always cross could never end.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcgrl.styles.clusters import SIDES, clusters
from pcgrl.styles.orientations import Orientations
from pcgrl.styles.rooms.walls import lining_kinds, room_walls, usual_wall
from pcgrl.styles.terrain import Terrain

THICKEST_WALL = 3
# Larger windows only lay out the bare rooms, so they need no grounds or passages.
DETAIL_SIDE = 3


def variants_of(
    terrain: Terrain, orientations: Orientations, examples: Sequence[np.ndarray], own: np.ndarray
) -> np.ndarray:
    """More patterns, shaped as the examples' `own` are: (patterns, side, side) of kinds. Some may be among those."""
    side, floor, doors = own.shape[1], terrain.kinds[terrain.floor], terrain.kinds[terrain.doors]
    if (wall := usual_wall(terrain)) is None:
        return own[:0]
    is_lining = np.append(lining_kinds(terrain, examples, wall), False)
    # With every hedge as the usual wall, and every carpet as floor. Patterns with anything else in them are left out.
    bare = np.where(is_lining, np.where(np.append(terrain.is_open, False), floor, wall), np.arange(len(is_lining)))[own]
    found = [bare[np.isin(bare, [floor, wall, terrain.outside, *doors]).all(axis=(1, 2))]]
    drawings = list(_junctions(_thicknesses(examples, terrain), floor, wall))
    if side == DETAIL_SIDE:
        has_slopes = (bare == np.where(np.tri(side, k=-1), wall, floor)).all(axis=(1, 2)).any()
        drawings += _passages(floor, wall, doors, (-1, 0, 1) if has_slopes else (0,))
    for image in (image for drawing in drawings for image in terrain.images(drawing)):
        found.append(sliding_window_view(image, (side, side)).reshape(-1, side, side))
    plain = np.unique(np.concatenate(found), axis=0)
    grounds = np.flatnonzero(is_lining & terrain.is_ground).tolist() if side <= DETAIL_SIDE else []
    painted = [each for pattern in plain for ground in grounds for each in _painted(pattern, floor, ground)]
    variants = np.array([*plain, *painted], own.dtype).reshape(-1, side, side)
    if side == DETAIL_SIDE:
        variants = np.concatenate([variants, *_with_doors(own, terrain, wall)])
    return variants[orientations.has_only_seen_pairs(variants)]


def _thicknesses(examples: Sequence[np.ndarray], terrain: Terrain) -> set[int]:
    """Of the straight walls that part one room from the next."""
    found, is_bound = set(), room_walls(terrain, examples)
    for is_open in (~is_bound[each] for kinds in examples for each in (kinds, kinds.T)):
        for thickness in range(1, min(THICKEST_WALL, is_open.shape[1] - 2) + 1):
            across = sliding_window_view(is_open, thickness + 2, axis=1)
            is_wall = (across == [True, *[False] * thickness, True]).all(axis=2)
            # A pillar is shorter.
            if (is_wall[:-3] & is_wall[1:-2] & is_wall[2:-1] & is_wall[3:]).any():
                found.add(thickness)
    return found


def _junctions(thicknesses: set[int], floor: int, wall: int) -> Iterator[np.ndarray]:
    """One wall that ends at another."""
    for bar, stem in product(sorted(thicknesses), repeat=2):
        drawing = np.full((10 + bar, 10 + stem), floor)
        drawing[5 : 5 + bar] = drawing[5:, 5 : 5 + stem] = wall
        yield drawing


def _passages(floor: int, wall: int, doors: np.ndarray, slopes: Sequence[int]) -> Iterator[np.ndarray]:
    """A straight way through walls of each thickness, with a door anywhere in it. The walls' faces may slope."""
    down, across = np.indices((THICKEST_WALL + 9, 5))
    for thickness, upper, lower in product(range(1, THICKEST_WALL + 2), slopes, slopes):
        is_wall = (4 + upper * (across - 2) <= down) & (down < 4 + thickness + lower * (across - 2))
        for door, depth in product(doors, range(thickness)):
            drawing = np.where(is_wall & (across != 2), wall, floor)
            drawing[4 + depth, 2] = door
            if is_wall.any(axis=0).all() and is_wall[4 + depth, 1:4].all():
                yield drawing


def _with_doors(patterns: np.ndarray, terrain: Terrain, wall: int) -> Iterator[np.ndarray]:
    """Those with ground along a straight wall, with a door in that, whatever stands further in."""
    for turns, place, door in product(range(4), range(patterns.shape[1]), terrain.kinds[terrain.doors]):
        turned = np.rot90(patterns, turns, axes=(1, 2))
        pierced = turned[(turned[:, 0] == wall).all(axis=1) & terrain.is_ground[turned[:, 1]].all(axis=1)]
        pierced[:, 0, place] = door
        yield np.rot90(pierced, -turns, axes=(1, 2))


def _painted(pattern: np.ndarray, floor: int, ground: int) -> Iterator[np.ndarray]:
    """With the ground in place of any one piece of its floor, or of all."""
    yield np.where(pattern == floor, ground, pattern)
    for cluster in clusters(pattern == floor, SIDES):
        painted, (columns, rows) = pattern.copy(), zip(*cluster, strict=True)
        painted[rows, columns] = ground
        yield painted
