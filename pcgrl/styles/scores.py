"""How near levels come to the style of examples. The scores look at terrain alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pcgrl.runtime.jit import entry_point, int64
from pcgrl.styles.orientations import Orientations
from pcgrl.styles.terrain import Terrain
from pcgrl.styles.windows import keys_of

# The sides of the windows that `foreign` and `distance` look at.
UNSEEN_SIDE, DISTANCE_SIDE = 3, 4


class StyleScores(NamedTuple):
    """Each is from 0 to 1, or None where the levels or the examples are too small for it."""

    foreign: float | None
    """The share of the levels' 3x3 windows whose pattern no example has."""
    distance: float | None
    """Half the summed difference between the shares of each 4x4 pattern in the levels and in the examples."""
    novelty: float | None
    """The least share of cells in which any level differs from any example of its size. None if there is none."""

    def __str__(self) -> str:
        return ", ".join(
            f"{name} {'n/a' if score is None else f'{score:.3f}'}" for name, score in self._asdict().items()
        )


class ExampleStatistics:
    """What the scores compare levels with. `examples` hold kinds."""

    def __init__(self, examples: Sequence[np.ndarray], terrain: Terrain, orientations: Orientations) -> None:
        self.terrain, by_shape = terrain, dict[tuple[int, ...], list[np.ndarray]]()
        for image in (image for kinds in examples for image in terrain.images(kinds)):
            by_shape.setdefault(image.shape, []).append(image)
        self._by_shape = {shape: np.array(images, np.uint8, order="C") for shape, images in by_shape.items()}
        seen = [
            keys_of(image.kinds, UNSEEN_SIDE)[weights > 0]
            for at, images in enumerate(orientations.images)
            for image, weights in zip(images, orientations.weights(at, UNSEEN_SIDE), strict=True)
        ]
        self.seen_keys = np.unique(np.concatenate(seen))
        self.pattern_counts = count_patterns(examples, terrain)

    def examples_of_size(self, width: int, height: int) -> np.ndarray:
        """(any number, height, width): the kinds of each rotation or reflection of an example that has this size."""
        return self._by_shape.get((height, width), np.zeros((0, height, width), np.uint8))


def count_patterns(levels: Iterable[np.ndarray], terrain: Terrain) -> Counter[int]:
    """How often each pattern of DISTANCE_SIDE occurs in all the images of these kinds, by its key."""
    keys = [keys_of(image, DISTANCE_SIDE).ravel() for kinds in levels for image in terrain.images(kinds)]
    unique, counts = np.unique(np.concatenate(keys), return_counts=True)
    return Counter(dict(zip(unique.tolist(), counts.tolist(), strict=True)))


@entry_point
def novelty_of(choices: np.ndarray, examples: np.ndarray) -> float:
    """The least share of cells in which a level's terrain differs from any of `examples_of_size`, or 1 with none."""
    count, height, width = examples.shape
    most_alike = 0
    for example in range(count):
        alike = 0
        for y in range(height):
            for x in range(width):
                alike += choices[y + 1, x + 1] >> int64(examples[example, y, x]) & 1
        if alike > most_alike:
            most_alike = alike
    return (height * width - most_alike) / (height * width)


class StyleScorer:
    """Scores levels together. It takes them one at a time, as grids of tile ids, and keeps none of them."""

    def __init__(self, statistics: ExampleStatistics) -> None:
        self._statistics, self._pattern_counts = statistics, Counter[int]()
        self._windows, self._unseen, self._novelties = 0, 0, list[float]()

    def add(self, grid: np.ndarray) -> None:
        statistics, terrain = self._statistics, self._statistics.terrain
        kinds = terrain.of(grid)
        keys = keys_of(kinds, UNSEEN_SIDE)
        self._windows += keys.size
        self._unseen += int(np.isin(keys, statistics.seen_keys, invert=True).sum())
        self._pattern_counts.update(count_patterns([kinds], terrain))
        if len(examples := statistics.examples_of_size(*grid.shape[::-1])):
            self._novelties.append(novelty_of(terrain.as_choices(kinds), examples))

    def scores(self) -> StyleScores:
        found, expected, distance = self._pattern_counts, self._statistics.pattern_counts, None
        if found and expected:
            ours, theirs = found.total(), expected.total()
            overlap = sum(min(count / ours, expected[key] / theirs) for key, count in found.items())
            distance = max(0.0, 1 - overlap)
        unseen_share = self._unseen / self._windows if self._windows else None
        return StyleScores(unseen_share, distance, min(self._novelties, default=None))
