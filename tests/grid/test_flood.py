"""Floods in a vector and by words, against a plain search."""

import os
import subprocess
import sys

import numpy as np
import pytest

from pcgrl.grid.bitboard import NO_CELL, make_layout
from pcgrl.grid.flood import FAR, NO_LIMIT, WORK_ROWS, spread
from pcgrl.runtime.jit import entry_point

pytestmark = pytest.mark.slow

# One word; the most that a vector holds, and a row more; and rows of just under, at and over a word.
SIZES = [(1, 1), (5, 5), (16, 16), (15, 32), (15, 33), (1, 256), (62, 8), (63, 3), (64, 3), (130, 4)]


@entry_point
def spread_once(layout, unseen, seed, goal, limit, nearest, work, field, result) -> None:
    result[0], result[1], result[2] = spread(layout, unseen, seed, goal, limit, nearest, work, field)


def plain_spread(floor, seed, goal, limit, nearest, stride):
    distances, front = {seed: 0}, {seed}
    for step in range(1, min(limit, len(floor)) + 1):
        if nearest and goal & distances.keys():
            break
        front = {cell + offset for cell in front for offset in (-1, 1, -stride, stride)} & floor - distances.keys()
        distances |= dict.fromkeys(front, step)
    distance = max((distances[cell] for cell in goal & distances.keys()), default=-1)
    cell = min((cell for cell in goal if distances.get(cell) == distance), default=NO_CELL)
    return distances, [distance, cell, len(distances)]


@pytest.mark.parametrize(("width", "height"), SIZES)
def test_a_flood_finds_what_a_plain_search_does(width, height):
    layout, rng = make_layout(width, height), np.random.default_rng(0)
    cells = [64 * layout.margin + y * layout.stride + x for y in range(height) for x in range(width)]
    work, result = np.zeros((WORK_ROWS, layout.words), np.uint64), np.zeros(3, np.int64)

    def board(members):
        return np.packbits(np.isin(np.arange(64 * layout.words), list(members)), bitorder="little").view(np.uint64)

    for trial in range(60):
        floor, goal = ({cell for cell in cells if rng.random() < share} for share in (0.6 + trial / 100, 0.05))
        seed, limit, nearest = int(rng.choice(cells)), (0, 3, NO_LIMIT)[trial % 3], trial % 4 == 0
        # The next board's words must be left alone.
        boards, field = np.stack([board(floor), board(cells)]), np.full(64 * layout.words, FAR, np.uint16)
        spread_once(layout, boards[0], seed, board(goal), limit, nearest, work, field, result)
        distances, expected = plain_spread(floor, seed, goal, limit, nearest, layout.stride)
        assert result.tolist() == expected and field.tolist() == [distances.get(at, FAR) for at in range(len(field))]
        assert np.array_equal(boards, [board(floor - distances.keys()), board(cells)])


def test_it_does_so_on_a_cpu_without_wide_vectors():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", "plain_search"]
    done = subprocess.run(command, env=os.environ | {"NUMBA_CPU_NAME": "generic"}, capture_output=True, text=True)
    assert done.returncode == 0 and f"{len(SIZES)} passed" in done.stdout, done.stdout
