"""Which parts of the examples may be rotated and reflected, to give more patterns to learn from.

A statue of four tiles, a torch on a north wall and a wall's shadow all have a way up. That shows in which tiles lie
beside which, so a part is turned only if the examples also have each pair of its cells the new way round.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcgrl.levels.cells import Cell
from pcgrl.styles.clusters import LARGEST_CLUSTER, NOTHING, SIDES, clusters, shifted
from pcgrl.styles.terrain import Terrain, bit_mask

NEXT_CELLS = ((1, 0), (0, 1))
# The parts of one piece of art, such as the posts of an arch, need not share a side.
FURTHER_CELLS = ((2, 0), (0, 2), (1, 1), (-1, 1), (1, 2), (-1, 2), (2, 1), (-2, 1))
# A pair that is this many times rarer one way round than another is an accident, and shows nothing.
RARER = 8


class Image(NamedTuple):
    """One rotation or reflection of an example, in its ring of the outside."""

    kinds: np.ndarray
    is_wrong: np.ndarray
    """The cells that may not be turned this way."""


class Orientations:
    """The examples' rotations and reflections, with the cells that are wrong in each. `examples` hold kinds."""

    def __init__(self, examples: Sequence[np.ndarray], terrain: Terrain) -> None:
        self._terrain = terrain
        padded = [terrain.padded(kinds) for kinds in examples]
        self._seen = {step: self._count_pairs(padded, step) for step in NEXT_CELLS}
        # A doorway that leads to some ground one way round may do so every way.
        is_way = terrain.is_ground & np.append(terrain.is_open, False) & bool(terrain.doors)
        is_way[terrain.kinds[terrain.doors]] = True
        self._is_doorway = np.outer(is_way, is_way) & ~np.eye(len(is_way), dtype=bool)
        any_way = sum(counts + counts.T for counts in self._seen.values()) * self._is_doorway
        # A door may open onto any ground.
        is_door = np.isin(np.arange(len(is_way)), terrain.kinds[terrain.doors])
        any_way += self._is_doorway & np.not_equal.outer(is_door, is_door)
        self._seen = {step: counts + any_way for step, counts in self._seen.items()}
        images = [terrain.images(kinds) for kinds in padded]
        self.images = [[Image(image, np.zeros(image.shape, bool)) for image in own] for own in images]
        """For each example, as `Terrain.images` orders them."""
        # Two tiles alone make no art with a way up.
        if terrain.is_top_down and len(np.unique(np.concatenate(examples, axis=None))) > 2:
            self._mark_wrong_cells(padded)

    def weights(self, example: int, side: int) -> list[np.ndarray]:
        """For each image of an example, what each of its windows counts for: 0 if it may not be turned so.

        A window that turns fewer ways counts for more in each, or art would be rarer than it is in the examples.
        """
        images = self.images[example]
        fits = [~sliding_window_view(image.is_wrong, (side, side)).any(axis=(2, 3)) for image in images]
        places = self._terrain.images(np.arange(fits[0].size).reshape(fits[0].shape))
        ways = np.bincount(np.concatenate(places, axis=None), np.concatenate(fits, axis=None))
        return [fit * len(images) / ways[place] for fit, place in zip(fits, places, strict=True)]

    def unseen_neighbours(self) -> np.ndarray:
        """(kinds + 1, 4): for each of a kind's SIDES, a bit mask of the kinds that no example has there.

        Pairs of floor, wall and outside are left out, as they are not art. So is a kind that no example has.
        """
        is_plain, unseen = self._terrain.is_plain, {}
        for (dx, dy), counts in self._seen.items():
            is_known = counts.any(axis=0)
            unseen[dx, dy] = (counts == 0) & np.outer(is_known, is_known) & ~np.outer(is_plain, is_plain)
            unseen[-dx, -dy] = unseen[dx, dy].T
        return np.array([[bit_mask(unseen[side][kind]) for side in SIDES] for kind in range(len(is_plain))], np.int64)

    def has_only_seen_pairs(self, patterns: np.ndarray) -> np.ndarray:
        """For (patterns, side, side) of kinds: whether the examples have all its neighbours, the same way round."""
        across, down = (self._seen[step] > 0 for step in NEXT_CELLS)
        fits = across[patterns[:, :, :-1], patterns[:, :, 1:]].all(axis=(1, 2))
        return fits & down[patterns[:, :-1], patterns[:, 1:]].all(axis=(1, 2))

    def _count_pairs(self, arrays: Sequence[np.ndarray], step: Cell) -> np.ndarray:
        """(kinds + 1, kinds + 1): how often the second lies at this step from the first."""
        counts = np.zeros((self._terrain.outside + 1,) * 2, int)
        for kinds in arrays:
            others = shifted(kinds, *step)
            is_pair = (kinds != NOTHING) & (others != NOTHING)
            np.add.at(counts, (kinds[is_pair], others[is_pair]), 1)
        return counts

    def _mark_wrong_cells(self, padded: Sequence[np.ndarray]) -> None:
        """Fill `is_wrong` of every image, with the pairs of cells that the examples seldom have that way round."""
        terrain = self._terrain
        labels = [_label_art(kinds, terrain) for kinds in padded]
        art = [np.where(label > 0, kinds, NOTHING) for kinds, label in zip(padded, labels, strict=True)]
        is_free = self._is_doorway.copy()
        is_free[terrain.outside] = is_free[:, terrain.outside] = terrain.is_plain
        same_kind = np.eye(len(is_free), dtype=bool)
        for arrays, steps, exempt in ((padded, NEXT_CELLS, is_free), (art, FURTHER_CELLS, same_kind)):
            every_way = list(zip(*map(terrain.images, arrays), strict=True))
            for step in steps:
                seen = self._count_pairs(arrays, step)
                for way, turned in enumerate(every_way):
                    is_unseen = (self._count_pairs(turned, step) > RARER * seen) & ~exempt
                    for images, kinds in zip(self.images, turned, strict=True):
                        images[way].is_wrong[_cells_in_pairs(kinds, step, is_unseen)] = True
        # A tree's crown may not turn if its trunk may not.
        for images, label in zip(self.images, labels, strict=True):
            for image, turned_label in zip(images, terrain.images(label), strict=True):
                image.is_wrong[np.isin(turned_label, turned_label[image.is_wrong]) & (turned_label > 0)] = True


def _label_art(kinds: np.ndarray, terrain: Terrain) -> np.ndarray:
    """A number from 1 for each small cluster of one kind that is neither floor nor wall. Other cells get 0."""
    labels, number = np.zeros(kinds.shape, int), 0
    for kind in np.flatnonzero(~terrain.is_plain):
        for cluster in clusters(kinds == kind, SIDES):
            if len(cluster) <= LARGEST_CLUSTER:
                number += 1
                columns, rows = zip(*cluster, strict=True)
                labels[rows, columns] = number
    return labels


def _cells_in_pairs(kinds: np.ndarray, step: Cell, is_sought: np.ndarray) -> np.ndarray:
    """A mask of both cells of each pair, this step apart, that the table `is_sought` has."""
    others = shifted(kinds, *step)
    firsts = is_sought[kinds, others] & (kinds != NOTHING) & (others != NOTHING)
    return firsts | shifted(firsts, -step[0], -step[1], False)
