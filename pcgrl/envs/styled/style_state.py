"""A task's style as the tables that its kernels work on."""

from collections import Counter

import numpy as np

from pcgrl.envs.styled.tables import (
    FIRST_SHAPE,
    FLAW_COLUMNS,
    GROUP,
    NO_METRIC,
    UNSEEN,
    Formations,
    StyleState,
    Styling,
)
from pcgrl.envs.task import Task
from pcgrl.metrics.regions import Regions
from pcgrl.styles.clusters import Formation
from pcgrl.styles.islands import make_runs
from pcgrl.styles.style import Style
from pcgrl.styles.synthesis import make_canvas, windows_across
from pcgrl.styles.windows import Windows

USUAL_SIDE = 4
# A kind that no example has near some height is this much less likely there, at most.
RAREST_IN_ROW = 0.02


def window_side(task: Task, style: Style) -> int:
    """No larger than the map, nor than the examples, so that some windows lie wholly inside both."""
    return max(2, min(task.settings.window or USUAL_SIDE, style.shortest_side, task.width, task.height))


def make_style_state(task: Task, style: Style, size: int, places_formations: bool) -> StyleState:
    width, height, terrain, tiles = task.width, task.height, style.terrain, len(task.game.tiles)
    windows = style.windows(window_side(task, style))
    regions = [index for index, metric in enumerate(task.game.metrics) if isinstance(metric, Regions)]
    groups, odds = _groups(task, style)
    styling = Styling(
        windows=windows,
        sites=style.sites._replace(placed=style.sites.placed & (1 << tiles) - 1),
        expected=np.pad(np.bincount(windows.shapes, _expected_counts(windows, task, style)), (FIRST_SHAPE, 0)),
        least=style.constraints.least_amounts(width, height, task.banned_tiles),
        kind_bits=1 << terrain.kinds[:tiles],
        grounds=style.grounds[:tiles].copy(),
        formations=_formations(task, style, places_formations),
        kind_tiles=terrain.tiles,
        drawable_kinds=_bit_mask((style.kind_counts > 0) & ~np.isin(terrain.tiles, task.banned_tiles)),
        open_kinds=style.open_kinds if style.is_joined or style.constraints.has_mainlands else 0,
        pockets=style.pockets(task.area),
        regions_metric=regions[0] if regions else NO_METRIC,
        floor=terrain.floor,
        things=_bit_mask(terrain.is_entity[:tiles]),
        groups=groups,
        thing_odds=odds,
    )
    return StyleState(
        styling=styling,
        choices=np.full((size, height + 2, width + 2), 1 << terrain.outside, np.int64),
        classes=np.zeros((size, *windows_across(windows.side, width, height)), np.int32),
        tallies=np.zeros((size, len(styling.expected)), np.int32),
        amounts=np.zeros((size, terrain.outside + 1), np.int64),
        flaws=np.zeros((size, FLAW_COLUMNS), np.int64),
        drawing=np.full((height, width), -1, np.int64),
        barred=np.zeros((height, width), np.int64),
        leanings=leanings_of(style, width, height),
        canvas=make_canvas(windows, terrain, width, height),
        runs=make_runs(width, height),
        labels=np.zeros((height + 2, width + 2), np.int32),
    )


def _bit_mask(flags: np.ndarray) -> int:
    return sum(1 << int(index) for index in np.flatnonzero(flags))


def _expected_counts(windows: Windows, task: Task, style: Style) -> np.ndarray:
    """(windows,): each has its share of the places that it can be in: inside, or along one edge or corner."""
    width, height = task.width, task.height
    is_banned = np.append(np.isin(style.terrain.tiles, task.banned_tiles), False)
    counts = np.where(is_banned[windows.cells].any(axis=1), 0, windows.counts)
    outside = windows.cells.reshape(-1, windows.side, windows.side) == style.terrain.outside
    top, bottom = outside[:, 0].all(axis=1), outside[:, -1].all(axis=1)
    left, right = outside[:, :, 0].all(axis=1), outside[:, :, -1].all(axis=1)
    places = np.where(top | bottom, 1, height + 1 - windows.side) * np.where(left | right, 1, width + 1 - windows.side)
    edge = top + 2 * bottom + 4 * left + 8 * right
    return places * counts / np.maximum(np.bincount(edge, counts), 1)[edge]


def leanings_of(style: Style, width: int, height: int) -> np.ndarray:
    """Seen from the side, each kind leans toward the heights at which the examples have it."""
    kinds = style.terrain.outside + 1
    by_row = np.ones((height, kinds))
    if not style.terrain.is_top_down:
        shares = [
            np.array([np.bincount(row, minlength=kinds) / len(row) for row in example])[
                np.linspace(0, len(example) - 1, height).round().astype(int)
            ]
            for example in style.kinds
        ]
        found = np.mean(shares, axis=0)
        by_row = np.clip(found / np.maximum(found.mean(axis=0), 1e-9), RAREST_IN_ROW, 1)
    return np.pad(np.repeat(by_row[:, None], width, axis=1), ((1, 1), (1, 1), (0, 0)))


def _formations(task: Task, style: Style, places_formations: bool) -> Formations:
    terrain, tiles = style.terrain, len(task.game.tiles)
    in_formation = terrain.in_formation[:tiles] & places_formations
    alone = np.flatnonzero(terrain.is_entity[:tiles] & ~in_formation).tolist()
    counts = Counter[Formation](((0, 0, tile),) for tile in alone)
    if places_formations:
        counts.update(style.constraints.formations)
    sizes = np.array([len(formation) for formation in counts], np.int64)
    cells, odds = np.zeros((len(counts), sizes.max(initial=1), 3), np.int64), np.zeros((tiles, len(counts)))
    for index, (formation, count) in enumerate(counts.items()):
        cells[index, : len(formation)] = formation
        members = [tile for _, _, tile in formation]
        if set(members).isdisjoint(task.banned_tiles):
            odds[members, index] = count
    return Formations(cells, sizes, odds, _bit_mask(in_formation))


def _groups(task: Task, style: Style) -> tuple[np.ndarray, np.ndarray]:
    """Each thing goes with the first metric that counts it, or else by itself. And each one's odds in its group."""
    game, counts, members = task.game, style.tile_counts, dict[tuple[int, int], list[int]]()
    for tile in np.flatnonzero(style.terrain.is_entity[: len(game.tiles)]).tolist():
        counting = (
            at for at, metric in enumerate(game.metrics) if game.tile_names[tile] in metric.tile_roles().counted
        )
        metric = next(counting, NO_METRIC)
        members.setdefault((metric, tile if metric == NO_METRIC else 0), []).append(tile)
    groups, odds = np.zeros(len(members), GROUP), np.zeros(len(game.tiles))
    for index, ((metric, _), tiles) in enumerate(members.items()):
        is_piece, seen = any(game.tiles[tile].piece for tile in tiles), counts[tiles].sum()
        usual = seen / len(style.grids) if is_piece else seen * task.area / counts.sum()
        groups[index] = sum(1 << tile for tile in tiles), metric, usual if style.sites.placed else UNSEEN, is_piece
        odds[tiles] = counts[tiles] if seen else [game.start_shares[tile] + 1e-6 for tile in tiles]
    odds[task.banned_tiles] = 0
    # Those that fill much of the map go last, or they might leave no room for the others.
    return groups[np.argsort(groups["usual"] > task.area / 4, kind="stable")], odds
