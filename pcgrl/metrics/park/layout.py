"""What follows from a park's tiles alone: its doors, the links between cells, and where each stroll ends."""

import numpy as np

from pcgrl.grid.bitboard import clear, copy, lowest_bit, popcount
from pcgrl.metrics.park.routes import forget_routes, signpost
from pcgrl.metrics.park.tables import IDLE_PATHS, PATH, PATHS, REMOTE, RIDES, STRAYS, UNREACHABLE, Park
from pcgrl.metrics.simulated.site import BARE, find_buildings, mark
from pcgrl.runtime.jit import int64, kernel

UP, RIGHT, DOWN, LEFT = range(4)
JUNCTION_LINKS = 3
# Grass is remote if no path that guests can reach is within this many rows and columns.
NEAR = 2


@kernel
def _link(park: Park, cell: int, direction: int) -> bool:
    """Link the cell with its neighbour, if that is a path."""
    beside = cell + park.site.steps[direction]
    if park.site.tiles[beside] != PATH:
        return False
    park.links[cell] |= 1 << direction
    park.links[beside] |= 1 << (direction + 2) % 4
    park.link_counts[cell] += 1
    park.link_counts[beside] += 1
    return True


@kernel
def _list_strolls(park: Park, cell: int) -> None:
    """A stroll goes straight on to a junction, or as far as it can. A door has no link straight ahead."""
    number = 0
    for direction in range(4):
        if park.links[cell] >> direction & 1:
            step = park.site.steps[direction]
            end = cell + step
            while park.link_counts[end] < JUNCTION_LINKS and park.links[end] >> direction & 1:
                end += step
            park.stroll_steps[cell, number], park.stroll_ends[cell, number] = step, end
            number += 1


@kernel
def _count_idle_paths(park: Park) -> int:
    """Those out of reach, and those that go when dead ends are cut back until each has a door or the gate."""
    tiles, links, idle = park.site.tiles, park.links_left, 0
    copy(park.links, links)
    for first in range(len(tiles)):
        if tiles[first] == PATH and not park.is_reachable[first]:
            idle += 1
            mark(park.site, first, IDLE_PATHS, True)
            continue
        cell = first
        while tiles[cell] == PATH and cell != park.gate and popcount(np.uint64(links[cell])) == 1:
            mark(park.site, cell, IDLE_PATHS, True)
            direction = lowest_bit(np.uint64(links[cell]))
            links[cell], cell, idle = 0, cell + park.site.steps[direction], idle + 1
            links[cell] ^= 1 << (direction + 2) % 4
    return idle


@kernel
def _is_near_path(park: Park, x: int, y: int) -> bool:
    rows, columns = park.site.written.shape
    for row in range(max(0, y - NEAR), min(rows, y + NEAR + 1)):
        for column in range(max(0, x - NEAR), min(columns, x + NEAR + 1)):
            if park.site.marks[row * columns + column] >> PATHS & 1:
                return True
    return False


@kernel
def _count_remote_grass(park: Park) -> int:
    """The paths in reach must have been marked."""
    site, remote = park.site, 0
    for y in range(1, site.written.shape[0] - 1):
        for x in range(1, site.stride - 1):
            cell = y * site.stride + x
            is_remote = site.tiles[cell] == BARE and not _is_near_path(park, x, y)
            mark(site, cell, REMOTE, is_remote)
            remote += is_remote
    return remote


@kernel
def read_layout(park: Park, figures: np.ndarray) -> None:
    site, totals = park.site, park.totals[0]
    site.written[park.rows[park.gate], park.columns[park.gate]] = PATH
    figures[STRAYS] = find_buildings(site)
    clear(park.links)
    clear(park.link_counts)
    totals.doors = totals.tiles = figures[PATHS] = 0
    for cell in range(len(site.tiles)):
        if site.tiles[cell] == PATH:
            for direction in (RIGHT, DOWN):
                _link(park, cell, direction)
        elif site.tiles[cell] > PATH and site.corners[cell]:
            park.doors[totals.doors] = cell
            totals.doors += 1
            totals.tiles |= 1 << int64(site.tiles[cell])
            for direction in (LEFT, DOWN, RIGHT, UP):
                if _link(park, cell, direction):
                    break
    forget_routes(park)
    to_gate = park.signposts[signpost(park, park.gate)]
    for cell in range(len(site.tiles)):
        park.is_reachable[cell] = to_gate[cell] != 0
        if park.is_reachable[cell]:
            _list_strolls(park, cell)
            figures[PATHS] += site.tiles[cell] == PATH
            mark(site, cell, PATHS, site.tiles[cell] == PATH)
    figures[RIDES] = figures[UNREACHABLE] = totals.doors
    for index in range(totals.doors):
        figures[UNREACHABLE] -= park.is_reachable[park.doors[index]]
        mark(site, park.doors[index], UNREACHABLE, not park.is_reachable[park.doors[index]])
    figures[IDLE_PATHS] = _count_idle_paths(park)
    figures[REMOTE] = _count_remote_grass(park)
