"""Choosing, among several good levels, the one that is least like a batch's earlier levels."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pcgrl.levels.cells import Cell
from pcgrl.levels.edit_distance import EditDistances
from pcgrl.metrics.trace import Solution

MOST_CHOICES = 1000
# Unless the user gives a number, this many of a batch's first levels each have this many candidates, or as many as
# it takes to spend these measurements. So a large batch, or one of hard targets, takes hardly any longer.
USUAL_LEVELS, USUAL_CHOICES, USUAL_MEASUREMENTS = 100, 4, 2000
# Bounds on the cost: a batch is spread in runs of this many levels, and this many steps of a solution are compared.
RUN_OF_LEVELS, MOST_STEPS = 500, 200
# A route is compared at evenly spaced points, and half by half, since levels that share one half play alike.
PARTS, POINTS_IN_PART = 2, 8


class Candidate(NamedTuple):
    grid: np.ndarray
    solution: Solution
    """Its path is empty in a game that has none."""


class Spread:
    """It serves the levels of one size. `choices` is the candidates for each level, or None for the usual number."""

    def __init__(self, choices: int | None) -> None:
        self._choices, self._added = choices, 0
        self._begin_run()

    def choices(self, measurements: int, shares_targets: bool) -> int:
        """How many candidates the next level should have, now that it has cost `measurements`.

        A level with targets of its own, as in a ramp, differs from the others by those.
        """
        if not self._grids:
            return 1
        return self._choices or (USUAL_CHOICES if shares_targets and measurements < USUAL_MEASUREMENTS else 1)

    def add(self, level: Candidate) -> None:
        self._added += 1
        if self._choices == 1 or (self._choices is None and self._added >= USUAL_LEVELS):
            self._grids.clear()
            return
        if len(self._grids) == RUN_OF_LEVELS:
            self._begin_run()
        self._grids.append(level.grid)
        if len(level.solution.path) > 1:
            self._routes.append(_points(level.solution.path))
            self._steps.add(_steps(level.solution))

    def farthest(self, candidates: Sequence[Candidate]) -> int:
        """The index of the one to take. The three distances have unlike scales, so their standard scores are added."""
        if len(candidates) == 1 or not self._grids:
            return 0
        grids, routes = np.array(self._grids), np.array(self._routes)
        distances = np.zeros((len(candidates), 3))
        for row, (grid, solution) in zip(distances, candidates, strict=True):
            row[0] = np.count_nonzero(grids != grid, axis=(1, 2)).min()
            if len(routes) and len(solution.path) > 1:
                row[1:] = self._steps_distance(solution), _route_distance(solution.path, grid.shape, routes)
        deviations = distances.std(axis=0)
        return int(np.argmax((distances / np.where(deviations > 1e-9, deviations, np.inf)).sum(axis=1)))

    def _begin_run(self) -> None:
        self._grids, self._routes, self._steps = list[np.ndarray](), list[np.ndarray](), EditDistances()

    def _steps_distance(self, solution: Solution) -> float:
        """The edit distance to the nearest earlier solution, as a share of the longer."""
        steps = _steps(solution)
        return float((self._steps.to(steps) / np.maximum(len(steps), self._steps.lengths)).min())


def _steps(solution: Solution) -> list[tuple[int, int, bool]]:
    """Each step, and whether its move is a capital, such as a push. They are turned to go right first, then down."""
    steps = [(x1 - x0, y1 - y0) for (x0, y0), (x1, y1) in pairwise(solution.path[: MOST_STEPS + 1])]
    if next((x == 0 for x, y in steps if x or y), False):
        steps = [(y, x) for x, y in steps]
    across = -1 if next((x for x, _ in steps if x), 0) < 0 else 1
    down = -1 if next((y for _, y in steps if y), 0) < 0 else 1
    # A move that slides makes several steps.
    moves = solution.moves if solution.moves and len(solution.moves) == len(solution.path) - 1 else "." * len(steps)
    return [(x * across, y * down, move.isupper()) for (x, y), move in zip(steps, moves, strict=False)]


def _points(path: Sequence[Cell]) -> np.ndarray:
    """(PARTS, POINTS_IN_PART, 2)"""
    count = PARTS * POINTS_IN_PART
    return np.array([path[(len(path) - 1) * at // (count - 1)] for at in range(count)]).reshape(PARTS, -1, 2)


def _route_distance(path: Sequence[Cell], shape: tuple[int, ...], routes: np.ndarray) -> float:
    """The product of how far each part of a route lies from the nearest such part, however the map is turned."""
    points, (height, width) = _points(path), shape
    mirrored = np.array([width - 1, height - 1]) - points
    images = np.array([np.where((x, y), mirrored, points) for x in (False, True) for y in (False, True)])
    if width == height:
        images = np.concatenate([images, images[..., ::-1]])
    return float(np.abs(images[:, None] - routes).sum(axis=(3, 4)).min(axis=(0, 1)).prod(dtype=float))
