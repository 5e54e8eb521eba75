"""Drawing the map that a level starts from."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import kernel
from pcgrl.search.tables import BatchTable

if TYPE_CHECKING:
    from pcgrl.search.problem import Problem

TAKES_THE_REST = -1


class StartMaps(NamedTuple):
    tile_shares: np.ndarray
    """(tiles, 2): the lowest and highest share of a map that each has, or TAKES_THE_REST."""
    given: np.ndarray
    """(any number, height, width). If there are any, they replace random maps."""
    totals: np.ndarray
    """(tiles,): scratch memory."""


def tile_shares(problem: "Problem") -> np.ndarray:
    shares = [TAKES_THE_REST if tile.share is None else tile.share for tile in problem.game.tiles]
    table = np.array([np.broadcast_to(share, 2) for share in shares], np.float64)
    table[problem.banned_tiles] = 0
    # Filler comes with its large tile.
    table[[problem.game.characters.index(filler) for filler in problem.game.legend.fillers]] = 0
    return table


def start_maps(problem: "Problem", given: np.ndarray | None = None) -> StartMaps:
    game = problem.game
    maps = np.zeros((0, problem.height, problem.width), np.uint8) if given is None else given.copy()
    if given is not None:
        maps[np.isin(maps, problem.banned_tiles)] = game.characters.index(game.legend.floor)
    return StartMaps(tile_shares(problem), maps, np.zeros(len(game.tiles)))


@kernel
def draw_map(batch: BatchTable, level: int, starts: StartMaps, grid: np.ndarray) -> None:
    """Fill `grid` with one of the given maps, or else with noise, from the level's random stream."""
    chosen = between(batch.streams, level, 0, len(starts.given) - 1)
    if len(starts.given):
        for y in range(grid.shape[0]):
            for x in range(grid.shape[1]):
                grid[y, x] = starts.given[chosen, y, x]
        return
    shares, totals = starts.tile_shares, starts.totals
    rest, takers = 1.0, 0
    for tile in range(len(shares)):
        totals[tile] = shares[tile, 0] + (shares[tile, 1] - shares[tile, 0]) * uniform(batch.streams, level)
        rest -= max(totals[tile], 0.0)
        takers += shares[tile, 0] < 0
    total = 0.0
    for tile in range(len(shares)):
        total += max(rest, 0.0) / takers if totals[tile] < 0 else totals[tile]
        totals[tile] = total
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            draw, chosen = uniform(batch.streams, level) * total, 0
            for tile in range(len(shares) - 1):
                chosen += draw >= totals[tile]
            grid[y, x] = chosen
