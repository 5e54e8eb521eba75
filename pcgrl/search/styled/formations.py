"""Which entities a style places together, and how many of each."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from pcgrl.search.problem import Problem
from pcgrl.search.styled.tables import NO_METRIC
from pcgrl.styles.clusters import Formation
from pcgrl.styles.terrain import bit_mask

# Entities that are counted together, such as a game's enemies. `usual` is how many the examples would put on this map.
GROUP = np.dtype([("tiles", np.int64), ("metric", np.int64), ("usual", np.float64), ("is_piece", np.int64)])
NO_EXAMPLE = -1.0
"""In place of `usual`, if the examples have no entities at all."""


class EntityTable(NamedTuple):
    """A *formation* is a few entities that are placed as one, such as a row of coins. A lone entity is one too."""

    cells: np.ndarray
    """(formations, the most cells, 3): x, y and tile, from the formation's top left."""
    sizes: np.ndarray
    """(formations,)"""
    formation_odds: np.ndarray
    """(tiles, formations): of placing a tile as part of each."""
    formed_tiles: int
    """A bit mask of the tiles that never stand alone."""
    groups: np.ndarray
    """Of GROUP."""
    tile_odds: np.ndarray
    """(tiles,): within its group."""


def entity_table(problem: Problem, places_formations: bool) -> EntityTable:
    """An agent edits one entity at a time, so an env's search and its start maps place no formations."""
    assert problem.style
    terrain, tiles = problem.style.terrain, len(problem.game.tiles)
    in_formation = terrain.in_formation[:tiles] & places_formations
    alone = np.flatnonzero(terrain.is_entity[:tiles] & ~in_formation).tolist()
    counts = Counter[Formation](((0, 0, tile),) for tile in alone)
    if places_formations:
        counts.update(problem.style.constraints.formations)
    sizes = np.array([len(formation) for formation in counts], np.int64)
    cells, odds = np.zeros((len(counts), sizes.max(initial=1), 3), np.int64), np.zeros((tiles, len(counts)))
    for index, (formation, count) in enumerate(counts.items()):
        cells[index, : len(formation)] = formation
        members = [tile for _, _, tile in formation]
        if set(members).isdisjoint(problem.banned_tiles):
            odds[members, index] = count
    return EntityTable(cells, sizes, odds, bit_mask(in_formation), *_groups(problem))


def _groups(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Each entity goes with the first metric that counts it, or else by itself. And each one's odds in its group."""
    game, style = problem.game, problem.style
    assert style
    counts, members = style.tile_counts, dict[tuple[int, int], list[int]]()
    for tile in np.flatnonzero(style.terrain.is_entity[: len(game.tiles)]).tolist():
        name = game.tile_names[tile]
        metric = next((at for at, each in enumerate(game.metrics) if name in each.tile_roles().counted), NO_METRIC)
        members.setdefault((metric, tile if metric == NO_METRIC else 0), []).append(tile)
    groups, odds = np.zeros(len(members), GROUP), np.zeros(len(game.tiles))
    for index, ((metric, _), tiles) in enumerate(members.items()):
        is_piece, seen = any(game.tiles[tile].piece for tile in tiles), counts[tiles].sum()
        usual = seen / len(style.grids) if is_piece else seen * problem.area / counts.sum()
        groups[index] = sum(1 << tile for tile in tiles), metric, usual if style.sites.placed else NO_EXAMPLE, is_piece
        odds[tiles] = counts[tiles] if seen else [game.start_shares[tile] + 1e-6 for tile in tiles]
    odds[problem.banned_tiles] = 0
    # Those that fill much of the map go last, or they might leave no room for the others.
    return groups[np.argsort(groups["usual"] > problem.area / 4, kind="stable")], odds
