"""How near levels come to the style of examples. The scores look at terrain alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.styles.terrain import Terrain
from pcgrl.styles.turning import Turning
from pcgrl.styles.windows import keys_of

FOREIGN_SIDE, DISTANCE_SIDE = 3, 4


class StyleScores(NamedTuple):
    """Each is from 0 to 1, or None where the levels or the examples are too small for it."""

    foreign: float | None
    """The share of the levels' 3x3 windows that no example has."""
    distance: float | None
    """Half the summed difference between the shares of each 4x4 window in the levels and in the examples."""
    novelty: float | None
    """The least share of cells in which any level differs from any example of its size. None if there is none."""

    def __str__(self) -> str:
        return ", ".join(
            f"{name} {'n/a' if score is None else f'{score:.3f}'}" for name, score in self._asdict().items()
        )


class Yardstick:
    """What the scores need of the examples, which hold kinds."""

    def __init__(self, examples: Sequence[np.ndarray], terrain: Terrain, turning: Turning) -> None:
        self.terrain, by_shape = terrain, dict[tuple[int, ...], list[np.ndarray]]()
        for image in (image for kinds in examples for image in terrain.images(kinds)):
            by_shape.setdefault(image.shape, []).append(image)
        self._by_shape = {shape: np.array(images) for shape, images in by_shape.items()}
        known = [
            keys_of(image.kinds, FOREIGN_SIDE)[weights > 0]
            for at, images in enumerate(turning.images)
            for image, weights in zip(images, turning.weights(at, FOREIGN_SIDE), strict=True)
        ]
        self.known = np.unique(np.concatenate(known))
        self.expected = self.counts(examples, DISTANCE_SIDE)

    def novelty(self, grid: np.ndarray) -> float | None:
        alike = self._by_shape.get(grid.shape)
        return None if alike is None else float((alike != self.terrain.of(grid)).mean(axis=(1, 2)).min())

    def counts(self, levels: Iterable[np.ndarray], side: int) -> Counter[int]:
        """By each window's key."""
        keys = [keys_of(image, side).ravel() for kinds in levels for image in self.terrain.images(kinds)]
        unique, counts = np.unique(np.concatenate(keys), return_counts=True)
        return Counter(dict(zip(unique.tolist(), counts.tolist(), strict=True)))


class StyleTally:
    """Takes levels one at a time, as grids of tile ids, and keeps none of them."""

    def __init__(self, yardstick: Yardstick) -> None:
        self._yardstick, self._found = yardstick, Counter[int]()
        self._windows, self._foreign, self._novelties = 0, 0, list[float]()

    def add(self, grid: np.ndarray) -> None:
        kinds = self._yardstick.terrain.of(grid)
        keys = keys_of(kinds, FOREIGN_SIDE)
        self._windows += keys.size
        self._foreign += int(np.isin(keys, self._yardstick.known, invert=True).sum())
        self._found.update(self._yardstick.counts([kinds], DISTANCE_SIDE))
        if (novelty := self._yardstick.novelty(grid)) is not None:
            self._novelties.append(novelty)

    def scores(self) -> StyleScores:
        found, expected, distance = self._found, self._yardstick.expected, None
        if found and expected:
            ours, theirs = found.total(), expected.total()
            distance = 1 - sum(min(count / ours, expected[key] / theirs) for key, count in found.items())
        foreign = self._foreign / self._windows if self._windows else None
        return StyleScores(foreign, distance and max(0.0, distance), min(self._novelties, default=None))
