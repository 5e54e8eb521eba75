"""A style, worked out for one size of map, with the terrain of a batch's levels.

In the shapes here, N counts levels and K kinds of terrain. Each window of a level has one of C *classes*: its shape, or
one of three for a pattern that no example has.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.search.problem import Problem
from pcgrl.styles.islands import make_runs
from pcgrl.styles.style import Sites, Style
from pcgrl.styles.synthesis import Canvas, make_canvas, windows_across
from pcgrl.styles.terrain import GroundRules, bit_mask, ground_rules
from pcgrl.styles.windows import Windows

# The classes of the patterns that no example has: inside the map, over its edge, and over a pinned cell.
UNSEEN, UNSEEN_AT_EDGE, UNSEEN_AT_PIN, FIRST_SHAPE = range(4)
NO_METRIC = NO_LEVEL = -1
# A larger block would nearly always ruin a puzzle.
LARGEST_BLOCK, LARGEST_PUZZLE_BLOCK = 12, 4
# A kind that no example has near some height is this much less likely there, at most.
RAREST_IN_ROW = 0.02

FLAWS = np.dtype(
    [
        # By how many windows the tallies of the shapes differ from those expected.
        ("mismatch", np.float64),
        # The separate open areas, and the open cells outside the largest.
        ("islands", np.int64),
        ("stray_cells", np.int64),
        # Entities where the examples have none.
        ("misplaced", np.int64),
        # Tiles where they are barred.
        ("barred", np.int64),
    ]
)


class StyleTable(NamedTuple):
    """Sets of tiles and of kinds are bit masks."""

    windows: Windows
    expected: np.ndarray
    """(C,): how many windows of each class a level would have if it had the examples' shares."""
    sites: Sites
    ground: GroundRules
    least_amounts: np.ndarray
    """(K + 1,): the fewest cells of each kind that a level should have, leaving out its outermost cells."""
    kind_bits: np.ndarray
    """(tiles,): each one's kind. It says nothing of an entity, whose ground is in `choices`, but for a gate."""
    kind_tiles: np.ndarray
    """(K,): each one's tile."""
    grounds: np.ndarray
    """(tiles,): the kinds that each entity may stand on."""
    entities: int
    ground_kinds: int
    drawable_kinds: int
    """Those that the examples have."""
    open_kinds: int
    """Or 0, if the open cells need not be joined."""
    pockets: int
    """The islands that a level may have beside its largest, if its targets allow."""
    regions_metric: int
    """The metric whose target may ask for several islands, or NO_METRIC."""
    largest_block: int
    """The longest side of a block that is drawn again."""
    kind_odds: np.ndarray
    """(height + 2, width + 2, K + 1): multiplies the odds of each kind in each cell."""

    choices: np.ndarray
    """(N, height + 2, width + 2): the terrain, as `synthesis` holds it. An entity's cell has the ground under it."""
    classes: np.ndarray
    """(N, rows, columns): of each window."""
    tallies: np.ndarray
    """(N, C)"""
    amounts: np.ndarray
    """(N, K + 1): the cells of each kind, as `least_amounts` counts them."""
    flaws: np.ndarray
    """(N + 1,) of FLAWS. The last holds those from before the edit in hand."""

    # The rest is for the one level that is being worked on.
    barred: np.ndarray
    """(height, width): the tiles that may not be in each cell. See `styles.checks.bar_tiles`."""
    palette: np.ndarray
    """(1,): the kinds that a block may be drawn from, if they are drawable."""
    canvas: Canvas
    runs: np.ndarray
    island_labels: np.ndarray
    labelled: np.ndarray
    """(1,): the level whose islands those are, or NO_LEVEL."""


def style_table(problem: Problem, size: int) -> StyleTable:
    style, game, width, height = problem.style, problem.game, problem.width, problem.height
    assert style
    terrain, tiles = style.terrain, len(game.tiles)
    regions = [index for index, metric in enumerate(game.metrics) if metric.counts_regions]
    return StyleTable(
        **_window_fields(problem, size, problem.window_side),
        sites=style.sites._replace(placed=style.sites.placed & (1 << tiles) - 1),
        ground=ground_rules(terrain, width, height),
        least_amounts=style.constraints.least_amounts(width, height, problem.banned_tiles),
        kind_bits=1 << terrain.kinds[:tiles],
        kind_tiles=terrain.tiles,
        grounds=style.grounds[:tiles].copy(),
        entities=bit_mask(terrain.is_entity[:tiles]),
        ground_kinds=bit_mask(terrain.is_ground),
        drawable_kinds=bit_mask((style.kind_counts > 0) & ~np.isin(terrain.tiles, problem.banned_tiles)),
        open_kinds=style.open_kinds if style.is_joined or style.constraints.has_mainlands else 0,
        pockets=style.pockets(problem.area),
        regions_metric=regions[0] if regions else NO_METRIC,
        largest_block=LARGEST_PUZZLE_BLOCK if problem.game.puzzlescript else LARGEST_BLOCK,
        kind_odds=_kind_odds(style, width, height),
        choices=np.full((size, height + 2, width + 2), 1 << terrain.outside, np.int64),
        amounts=np.zeros((size, terrain.outside + 1), np.int64),
        flaws=np.zeros(size + 1, FLAWS),
        barred=np.zeros((height, width), np.int64),
        palette=np.full(1, -1, np.int64),
        runs=make_runs(width, height),
        island_labels=np.zeros((height + 2, width + 2), np.int32),
        labelled=np.full(1, NO_LEVEL, np.int64),
    )


def with_window(table: StyleTable, problem: Problem, side: int) -> StyleTable:
    """The same levels under windows of another side. Take up their terrain before using it."""
    return table._replace(**_window_fields(problem, len(table.choices), side))


def _window_fields(problem: Problem, size: int, side: int) -> dict:
    assert problem.style
    windows = problem.style.windows(side)
    expected = np.pad(np.bincount(windows.shapes, _expected_counts(problem, windows)), (FIRST_SHAPE, 0))
    return {
        "windows": windows,
        "expected": expected,
        "classes": np.zeros((size, *windows_across(side, problem.width, problem.height)), np.int32),
        "tallies": np.zeros((size, len(expected)), np.int32),
        "canvas": make_canvas(windows, problem.style.terrain, problem.width, problem.height),
    }


def _expected_counts(problem: Problem, windows: Windows) -> np.ndarray:
    """(windows,): each has its share of the places that it can be in: inside, or along one edge or corner."""
    assert problem.style
    terrain, side = problem.style.terrain, windows.side
    is_banned = np.append(np.isin(terrain.tiles, problem.banned_tiles), False)
    counts = np.where(is_banned[windows.cells].any(axis=1), 0, windows.counts)
    outside = windows.cells.reshape(-1, side, side) == terrain.outside
    top, bottom = outside[:, 0].all(axis=1), outside[:, -1].all(axis=1)
    left, right = outside[:, :, 0].all(axis=1), outside[:, :, -1].all(axis=1)
    rows = np.where(top | bottom, 1, problem.height + 1 - side)
    columns = np.where(left | right, 1, problem.width + 1 - side)
    edge = top + 2 * bottom + 4 * left + 8 * right
    return rows * columns * counts / np.maximum(np.bincount(edge, counts), 1)[edge]


def _kind_odds(style: Style, width: int, height: int) -> np.ndarray:
    """Seen from the side, each kind is likelier at the heights at which the examples have it."""
    kinds = style.terrain.outside + 1
    by_row = np.ones((height, kinds))
    if not style.terrain.is_top_down:
        shares = []
        for example in style.kinds:
            rows = example[np.linspace(0, len(example) - 1, height).round().astype(int)]
            shares.append([np.bincount(row, minlength=kinds) / len(row) for row in rows])
        found = np.mean(shares, axis=0)
        by_row = np.clip(found / np.maximum(found.mean(axis=0), 1e-9), RAREST_IN_ROW, 1)
    return np.pad(np.repeat(by_row[:, None], width, axis=1), ((1, 1), (1, 1), (0, 0)))
