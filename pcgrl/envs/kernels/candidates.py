"""The `proposals` representation: each step offers a few *candidates* from the search's proposals, and tries one.

A candidate is not stored. It has a random stream of its own, which follows from the level's, so drawing it once to
describe it and again to try it gives the same edit. Describing one redraws no block and measures nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from pcgrl.envs.kernels.observations import squash
from pcgrl.envs.kernels.tables import Hints
from pcgrl.grid.bitboard import NO_CELL, Layout, cell_at, clear, non_negative
from pcgrl.grid.flood import FAR, downhill
from pcgrl.grid.rng import scramble
from pcgrl.metrics.kernels import DISTANCE, LARGEST_LABEL, MARKED
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.search.anneal import ProposalTable, propose
from pcgrl.search.styled.redrawing import ANY_KIND, block_around
from pcgrl.search.styled.state import is_entity
from pcgrl.search.styled.tables import StyleTable
from pcgrl.search.tables import TILE, BatchTable, X, Y
from pcgrl.styles.synthesis import Block

# A candidate's features are these, then those of each tile, and then those of each plane of hints.
IS_EDIT, IS_BLOCK, BLOCK_WIDTH, BLOCK_HEIGHT, FROM_EDGE, ENTITIES_ADDED = range(SHARED_FEATURES := 6)
# A block is seen at three scales: the 3x3 cells at its centre, all its cells, and the ring of cells around it.
CENTRE, INSIDE, RING, PLACED, REPLACED = range(TILE_FEATURES := 5)
# A plane of marks has the three scales, and the cells at which a tile is PLACED and REPLACED.
MIDDLE_CELL, PLANE_FEATURES = 5, 6
# A plane of distances has those two cells as well.
LEAST, SPREAD, CHANGE, CHANGE_TO_GAP = CENTRE, INSIDE, RING, MIDDLE_CELL

NOTED_BLOCK = np.dtype([(name, np.int64) for name in ("x", "y", "width", "height", "kind")])
FARTHEST_FROM_EDGE = 4


class CandidateTable(NamedTuple):
    proposals: ProposalTable
    outlines: ProposalTable
    """The same proposals, with `note_block` in place of redrawing."""
    noted: np.ndarray
    """(1,) of NOTED_BLOCK."""
    plane_metrics: np.ndarray
    """(planes,): the metric whose hint each one shows."""


@entry_point
def note_block(_level: int, x: int, y: int, width: int, height: int, kind: int, _unseen: int, noted: np.ndarray) -> int:
    block = noted[0]
    block.x, block.y, block.width, block.height, block.kind = x, y, width, height, kind
    return 1


@kernel
def _stream_of(level_stream: np.uint64, candidate: int) -> np.uint64:
    return scramble(level_stream + np.uint64(candidate + 1))


@entry_point
def plan_candidate(
    level: int, candidate: int, _x: int, _y: int, _most_cells: int, batch: BatchTable, candidates: CandidateTable
) -> int:
    """It is called as `plan_in_style` is."""
    batch.streams[level] = _stream_of(batch.streams[level], candidate)
    return propose(batch, level, candidates.proposals)


@kernel
def _cells_around(batch: BatchTable, x: int, y: int, width: int, height: int) -> Block:
    """`block_around`, in the map's coordinates."""
    block = block_around(batch, x, y, width, height)
    return Block(block.left - 1, block.top - 1, block.right - 1, block.bottom - 1)


@kernel
def _count_marks(layout: Layout, field: np.ndarray, lowest: int, cells: Block) -> int:
    count = 0
    for y in range(cells.top, cells.bottom + 1):
        first = np.uint64(cell_at(layout, cells.left, y))
        for offset in range(np.uint64(cells.right - cells.left + 1)):
            count += field[first + offset] >= lowest
    return count


@kernel
def _lowest_mark(mode: int) -> int:
    """Of a field of regions, those other than the largest are marked."""
    return 1 if mode == MARKED else LARGEST_LABEL + 1


@kernel
def _show_distances(layout: Layout, field: np.ndarray, cells: Block, features: np.ndarray) -> None:
    # Adding 1 turns FAR into 0.
    least, beyond = np.uint16(FAR), np.uint16(0)
    for y in range(cells.top, cells.bottom + 1):
        first = np.uint64(cell_at(layout, cells.left, y))
        for offset in range(np.uint64(cells.right - cells.left + 1)):
            least = min(least, field[first + offset])
            beyond = max(beyond, np.uint16(field[first + offset] + np.uint16(1)))
    if least != FAR:
        features[LEAST] = 1 - squash(float(least), 8.0)
        features[SPREAD] = squash(float(int64(beyond) - int64(least)), 16.0)


@kernel
def _show_tiles(grid: np.ndarray, centre: Block, inside: Block, around: Block, of_tiles: np.ndarray) -> None:
    """The roots of the tiles' shares, so that one entity shows in a large block."""
    for y in range(around.top, around.bottom + 1):
        for x in range(around.left, around.right + 1):
            is_inside = (inside.top <= y) & (y <= inside.bottom) & (inside.left <= x) & (x <= inside.right)
            of_tiles[np.uint64(TILE_FEATURES * int64(grid[y, x]) + (INSIDE if is_inside else RING))] += 1
    for y in range(centre.top, centre.bottom + 1):
        for x in range(centre.left, centre.right + 1):
            of_tiles[TILE_FEATURES * int64(grid[y, x]) + CENTRE] += 1
    width, height = inside.right - inside.left + 1, inside.bottom - inside.top + 1
    for first in range(0, len(of_tiles), TILE_FEATURES):
        if of_tiles[first + INSIDE] or of_tiles[first + RING]:
            of_tiles[first + CENTRE] = math.sqrt(of_tiles[first + CENTRE] / 9)
            of_tiles[first + INSIDE] = math.sqrt(of_tiles[first + INSIDE] / (width * height))
            of_tiles[first + RING] = math.sqrt(of_tiles[first + RING] / (2 * (width + height) + 4))


@kernel
def _describe_block(
    batch: BatchTable, style: StyleTable, hints: Hints, candidates: CandidateTable, level: int, features: np.ndarray
) -> None:
    block, layout, grid = candidates.noted[0], batch.layout, batch.grids[level]
    x, y, first_plane = block.x, block.y, SHARED_FEATURES + TILE_FEATURES * len(batch.tile_layers)
    centre, inside = _cells_around(batch, x, y, 3, 3), _cells_around(batch, x, y, block.width, block.height)
    around = _cells_around(batch, x, y, block.width + 2, block.height + 2)
    features[IS_BLOCK] = 1
    features[BLOCK_WIDTH] = (inside.right - inside.left + 1) / style.largest_block
    features[BLOCK_HEIGHT] = (inside.bottom - inside.top + 1) / style.largest_block
    features[FROM_EDGE] = min(1.0, min(x, y, layout.width - 1 - x, layout.height - 1 - y) / FARTHEST_FROM_EDGE)
    of_tiles = features[SHARED_FEATURES:first_plane]
    _show_tiles(grid, centre, inside, around, of_tiles)
    of_tiles[TILE_FEATURES * int64(grid[y, x]) + REPLACED] = 1
    if block.kind != ANY_KIND:
        of_tiles[TILE_FEATURES * style.kind_tiles[block.kind] + PLACED] = 1
    for plane in range(len(hints.planes)):
        field, mode = hints.fields[level, hints.planes[plane, 0]], hints.planes[plane, 1]
        of_plane, lowest = features[first_plane + PLANE_FEATURES * plane :], _lowest_mark(mode)
        if mode == DISTANCE:
            _show_distances(layout, field, inside, of_plane)
            continue
        marks = _count_marks(layout, field, lowest, around)
        if marks:
            marks_inside = _count_marks(layout, field, lowest, inside)
            of_plane[MIDDLE_CELL] = field[cell_at(layout, x, y)] >= lowest
            of_plane[CENTRE] = squash(float(_count_marks(layout, field, lowest, centre)), 2.0)
            of_plane[INSIDE] = squash(float(marks_inside), 8.0)
            of_plane[RING] = squash(float(marks - marks_inside), 4.0)


@kernel
def _distance_at(layout: Layout, field: np.ndarray, cell: int) -> int:
    """A wall, such as a door, is one step beyond its nearest neighbour."""
    if cell == NO_CELL:
        return FAR
    return int64(field[cell]) if field[cell] != FAR else min(FAR, int64(field[downhill(layout, field, cell)]) + 1)


@kernel
def _describe_writes(
    batch: BatchTable,
    style: StyleTable,
    hints: Hints,
    candidates: CandidateTable,
    level: int,
    count: int,
    features: np.ndarray,
) -> None:
    """An entity is placed, removed or moved. Of a formation, this shows the last cell."""
    placed_at, removed_at, first_plane = NO_CELL, NO_CELL, SHARED_FEATURES + TILE_FEATURES * len(batch.tile_layers)
    for index in range(count):
        x, y, tile = batch.writes[index, X], batch.writes[index, Y], batch.writes[index, TILE]
        if is_entity(style, tile):
            features[SHARED_FEATURES + TILE_FEATURES * tile + PLACED] = 1
            placed_at = cell_at(batch.layout, x, y)
        else:
            features[SHARED_FEATURES + TILE_FEATURES * int64(batch.grids[level, y, x]) + REPLACED] = 1
            removed_at = cell_at(batch.layout, x, y)
    features[ENTITIES_ADDED] = int64(placed_at != NO_CELL) - int64(removed_at != NO_CELL)
    for plane in range(len(hints.planes)):
        field, mode = hints.fields[level, hints.planes[plane, 0]], hints.planes[plane, 1]
        of_plane = features[first_plane + PLANE_FEATURES * plane :]
        if mode != DISTANCE:
            of_plane[PLACED] = placed_at != NO_CELL and field[placed_at] >= _lowest_mark(mode)
            of_plane[REPLACED] = removed_at != NO_CELL and field[removed_at] >= _lowest_mark(mode)
            continue
        new, old = _distance_at(batch.layout, field, placed_at), _distance_at(batch.layout, field, removed_at)
        of_plane[PLACED], of_plane[REPLACED] = 1 - squash(float(new), 8.0), 1 - squash(float(old), 8.0)
        if new != FAR and old != FAR:
            # A change that equals the gap is a half, whatever their size.
            gap = batch.gaps[level, candidates.plane_metrics[plane]]
            of_plane[CHANGE_TO_GAP] = min(1.0, max(-1.0, (new - old) / (2 * gap if gap else 1)))
            of_plane[CHANGE] = squash(float(old - new if gap < 0 else new - old), 4.0)


@entry_point
def observe_candidates(
    batch: BatchTable, style: StyleTable, hints: Hints, candidates: CandidateTable, which: np.ndarray, seen: np.ndarray
) -> None:
    """seen: (levels, candidates, features). A candidate that would change nothing has only zeros."""
    clear(seen)
    for row in range(len(which)):
        level = non_negative(which[row])
        stream = batch.streams[level]
        for candidate in range(seen.shape[1]):
            batch.streams[level], candidates.noted[0].width = _stream_of(stream, candidate), 0
            count, features = propose(batch, level, candidates.outlines), seen[row, candidate]
            features[IS_EDIT] = count > 0
            if candidates.noted[0].width:
                _describe_block(batch, style, hints, candidates, level, features)
            elif count > 0:
                _describe_writes(batch, style, hints, candidates, level, count, features)
        batch.streams[level] = stream
