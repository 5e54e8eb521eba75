"""The checks that a level in a style must pass before it is delivered, as kernels.

They take a level as `grid`, (height, width) uint8 tile ids, and `pinned`, (height, width) bool. `choices` is its
terrain as `synthesis` holds it, with one bit a cell and the ground under each entity. `targets` is (metrics, 2): the
lowest and highest value that is asked of each metric. What few games need is called by address, and compiled for them.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from pcgrl.games.game import Game
from pcgrl.grid.bitboard import popcount
from pcgrl.metrics.reach import FATAL, OUT_OF_REACH, UNPLAYABLE, tile_flags
from pcgrl.runtime.addresses import call_bound
from pcgrl.runtime.call_address import NO_CALL, CallAddress
from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.styles.clusters import SIDES, edge_mask
from pcgrl.styles.formations import make_formation_search, mark_unknown_formations
from pcgrl.styles.fullness import CORNERS, GROUND, NOT_FLOOR, count_fullness
from pcgrl.styles.islands import has_mainland, make_runs
from pcgrl.styles.reach import reach_finder
from pcgrl.styles.scores import novelty_of
from pcgrl.styles.style import Style
from pcgrl.styles.terrain import GroundRules, bit_mask, ground_rules

# A level that is nearer than this to an example is a copy. A sparse style, such as one that is mostly sky, asks less.
LEAST_NOVELTY = 0.1
# A sketch that has more than this share of its cells drawn decides for itself how full the level is.
MOST_PINNED = 0.25
# However little of some terrain the targets ask for, a level keeps this share of the usual fullness.
LEAST_SHARE = 0.5

# The codes of faults. A piece with no ground to stand on has NO_GROUND plus its tile id.
NO_FAULT, TOO_LITTLE_FLOOR, BARE, BROKEN_ART, UNSEEN_EDGE, POCKETS, NO_GROUND = range(7)
_FAULT_WORDS = {
    TOO_LITTLE_FLOOR: "too little floor",
    BARE: "terrain that is much barer than the examples'",
    BROKEN_ART: "tiles side by side that never are in the examples",
    UNSEEN_EDGE: "an edge of other tiles than the examples'",
    POCKETS: "floor that is cut into sealed pockets",
}
_STEP_X, _STEP_Y = (np.array(steps) for steps in zip(*SIDES, strict=True))


class TerrainChecks(NamedTuple):
    """What a level's terrain is held to. Sets of kinds are bit masks."""

    open_kinds: int
    ground_kinds: int
    floor_kind: int
    fewest_open_cells: int
    least_fullness: np.ndarray
    """(3,): see `count_fullness`."""
    usual_counts: np.ndarray
    """(metrics,): for one that counts terrain, the value that the examples would have at this size. Otherwise 0."""
    needed_grounds: np.ndarray
    """(tiles,): for a piece, the kinds that it stands on. Otherwise 0."""
    unseen_neighbours: np.ndarray
    """(kinds + 1, 4): the kinds that would break a piece of art on each of a kind's SIDES."""
    unseen_at_edge: np.ndarray
    """(height, width): the kinds that no example has at such a place on its edge."""
    needs_mainland: bool
    examples: np.ndarray
    """(any number, height, width): the kinds of those of this size, turned every way."""
    least_novelty: float
    fullness: np.ndarray
    runs: np.ndarray
    """With `fullness`: scratch memory."""


class TileChecks(NamedTuple):
    """Where tiles may not be. Sets of tiles are bit masks."""

    supported: np.ndarray
    """(4,): the tiles that may have no open ground on each of their SIDES."""
    barred_at_edge: np.ndarray
    """(height, width)"""
    barred_by_reach: np.ndarray
    """(4,): the tiles that may not be in a cell that is OUT_OF_REACH, and so on."""
    reach_measured: np.ndarray
    """(metrics,): for one that is a percentage of tiles in reach, those tiles."""
    grid: np.ndarray
    pinned: np.ndarray
    """With `grid`: a copy of the level, which the two calls read."""
    find_reach: int
    reach: np.ndarray
    mark_formations: int
    in_unknown_formation: np.ndarray
    """Each call fills the (height, width) array after it, or is NO_CALL."""


class Checks(NamedTuple):
    """The tables of a `StyleChecks`. Their form is the same for every game and style."""

    ground: GroundRules
    terrain: TerrainChecks
    tiles: TileChecks


class StyleChecks:
    """A style's checks for one size of level. `tables` holds scratch memory, so each thread needs its own.

    The metrics of `game` number the rows of `targets`. The examples' `banned_tiles` count as floor.
    """

    def __init__(self, style: Style, game: Game, width: int, height: int, banned_tiles: Collection[int]) -> None:
        self._recipe, self._tile_names = (style, game, width, height, banned_tiles), game.tile_names
        self.tables = Checks(
            ground_rules(style.terrain, width, height),
            _terrain_checks(style, game, width, height, banned_tiles),
            _tile_checks(style, game, width, height),
        )

    def fault_words(self, code: int) -> str:
        """What a level with this fault has, such as "too little floor"."""
        if code >= NO_GROUND:
            return f"none of the ground that the {self._tile_names[code - NO_GROUND]} stands on"
        return _FAULT_WORDS[code]

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """The tables hold addresses, which mean nothing elsewhere, so a copy is made anew."""
        return StyleChecks, self._recipe


def _terrain_checks(style: Style, game: Game, width: int, height: int, banned: Collection[int]) -> TerrainChecks:
    terrain, constraints = style.terrain, style.constraints
    usual_counts = np.zeros(len(game.metrics))
    for index, metric in enumerate(game.metrics):
        tiles = [game.tile_names.index(name) for name in metric.tile_roles().counted]
        if not terrain.is_entity[tiles].any():
            usual_counts[index] = style.tile_counts[tiles].sum() * width * height / style.tile_counts.sum()
    is_piece = np.isin(np.arange(len(terrain.kinds)), game.pieces)
    # The edge is left out, as it is often the same in every level.
    inner = np.concatenate([kinds[1:-1, 1:-1] for kinds in style.kinds], axis=None)
    varied_share = (len(inner) - np.bincount(inner).max()) / style.kind_counts.sum()
    return TerrainChecks(
        open_kinds=style.open_kinds,
        ground_kinds=bit_mask(terrain.is_ground),
        floor_kind=1 << int(terrain.kinds[terrain.floor]),
        fewest_open_cells=max(1, len(game.pieces)),
        least_fullness=constraints.least_fullness(width, height, banned),
        usual_counts=usual_counts,
        needed_grounds=np.where(is_piece & terrain.is_entity, style.grounds, 0),
        unseen_neighbours=style.orientations.unseen_neighbours(),
        unseen_at_edge=constraints.unseen_at_edge(width, height),
        # Where the examples are in one piece, the search allows no pockets but those that the targets ask for.
        needs_mainland=not style.is_joined and constraints.has_mainlands,
        examples=style.statistics.examples_of_size(width, height),
        least_novelty=min(LEAST_NOVELTY, 0.8 * varied_share),
        fullness=np.zeros(3, np.int64),
        runs=make_runs(width, height),
    )


def _tile_checks(style: Style, game: Game, width: int, height: int) -> TileChecks:
    terrain, constraints = style.terrain, style.constraints
    grid, reach = np.zeros((height, width), np.uint8), np.full((height, width), UNPLAYABLE, np.uint8)
    pinned, marks = np.zeros((height, width), bool), np.zeros((height, width), bool)

    barred_at_edge = np.zeros((height, width), np.int64)
    if constraints.has_closed_edge:
        barred_at_edge[edge_mask(grid)] = 1 << terrain.floor

    barred_by_reach, find_reach = np.zeros(UNPLAYABLE + 1, np.int64), NO_CALL
    if constraints.tiles_in_reach and (finder := reach_finder(game, width, height)):
        barred_by_reach[OUT_OF_REACH] = sum(1 << tile for tile in constraints.tiles_in_reach)
        barred_by_reach[FATAL] = sum(1 << tile for tile, is_safe in constraints.tiles_in_reach.items() if is_safe)
        find_reach = CallAddress(finder.find, finder.arguments, grid, reach)
    reach_measured = [bit_mask(tile_flags(game.tile_names, metric.tile_roles().to_reach)) for metric in game.metrics]

    mark_formations = NO_CALL
    # In a puzzle, a formation is only where its entities start from.
    if terrain.in_formation.any() and not game.puzzlescript:
        search = make_formation_search(constraints.formations, terrain.in_formation, width, height)
        mark_formations = CallAddress(mark_unknown_formations, search, grid, pinned, marks)

    return TileChecks(
        supported=np.array(constraints.supported_tiles, np.int64),
        barred_at_edge=barred_at_edge,
        barred_by_reach=barred_by_reach,
        reach_measured=np.array(reach_measured, np.int64),
        grid=grid,
        pinned=pinned,
        find_reach=find_reach,
        reach=reach,
        mark_formations=mark_formations,
        in_unknown_formation=marks,
    )


@kernel
def _count_pins(pinned: np.ndarray) -> int:
    count = 0
    for y in range(pinned.shape[0]):
        for x in range(pinned.shape[1]):
            count += pinned[y, x]
    return count


@kernel
def _is_bare(rules: TerrainChecks, choices: np.ndarray, targets: np.ndarray) -> bool:
    """Whether a level has much less ground, much less other terrain, or far fewer corners than any example."""
    # Targets may ask for less terrain than the examples have: one house needs fewer roads than three.
    share = 1.0
    for metric in range(len(targets)):
        if targets[metric, 1] < share * rules.usual_counts[metric]:
            share = targets[metric, 1] / rules.usual_counts[metric]
    if share < LEAST_SHARE:
        share = LEAST_SHARE
    counts, least = rules.fullness, rules.least_fullness
    count_fullness(choices, rules.ground_kinds, rules.floor_kind, counts)
    is_plain = (counts[NOT_FLOOR] < least[NOT_FLOOR] * share) | (counts[CORNERS] < least[CORNERS] * share)
    return is_plain | (counts[GROUND] < least[GROUND])


@entry_point
def shortage(checks: Checks, grid: np.ndarray, choices: np.ndarray, pinned: np.ndarray, targets: np.ndarray) -> int:
    """As `terrain_fault`, but only for what the terrain has too little of."""
    rules, open_cells, kinds, tiles = checks.terrain, 0, 0, 0
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            kind = choices[y + 1, x + 1]
            open_cells += kind & rules.open_kinds != 0
            kinds |= kind
            tiles |= 1 << int64(grid[y, x])
    if open_cells < rules.fewest_open_cells:
        return TOO_LITTLE_FLOOR
    if _count_pins(pinned) <= MOST_PINNED * pinned.size and _is_bare(rules, choices, targets):
        return BARE
    for tile in range(len(rules.needed_grounds)):
        needed = rules.needed_grounds[tile]
        if needed and not needed & kinds and not tiles >> tile & 1:
            return NO_GROUND + tile
    return NO_FAULT


@entry_point
def breaks_art(checks: Checks, choices: np.ndarray, drawn: np.ndarray) -> bool:
    """Whether a tile that is neither floor nor wall has a neighbour that it never has in the examples.

    A pair of cells that the designer has both `drawn` does not count, nor does a tile that no example has.
    """
    unseen = checks.terrain.unseen_neighbours
    for y in range(drawn.shape[0]):
        for x in range(drawn.shape[1]):
            if not drawn[y, x]:
                kind = popcount(np.uint64(choices[y + 1, x + 1] - 1))
                for side in range(len(_STEP_X)):
                    if unseen[kind, side] & choices[y + 1 + _STEP_Y[side], x + 1 + _STEP_X[side]]:
                        return True
    return False


@entry_point
def terrain_fault(
    checks: Checks, grid: np.ndarray, choices: np.ndarray, pinned: np.ndarray, targets: np.ndarray
) -> int:
    """The code of the first reason why no level may have this terrain, or NO_FAULT."""
    rules, fault = checks.terrain, shortage(checks, grid, choices, pinned, targets)
    if fault:
        return fault
    if breaks_art(checks, choices, pinned):
        return BROKEN_ART
    if _count_pins(pinned):
        return NO_FAULT
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            if choices[y + 1, x + 1] & rules.unseen_at_edge[y, x]:
                return UNSEEN_EDGE
    if rules.needs_mainland and not has_mainland(choices, rules.open_kinds, rules.runs):
        return POCKETS
    return NO_FAULT


@entry_point
def is_novel(checks: Checks, choices: np.ndarray, pinned: np.ndarray) -> bool:
    """Whether the terrain is no near copy of an example's. A level with any pinned cell may be one."""
    return _count_pins(pinned) > 0 or novelty_of(choices, checks.terrain.examples) >= checks.terrain.least_novelty


@kernel
def _survey(rules: TileChecks, grid: np.ndarray, pinned: np.ndarray, targets: np.ndarray) -> int:
    """Fill `in_unknown_formation`, and `reach` if it matters. Returns the tiles that are to be kept in reach."""
    present, needed = 0, rules.barred_by_reach[OUT_OF_REACH]
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            rules.grid[y, x], rules.pinned[y, x] = grid[y, x], pinned[y, x]
            present |= 1 << int64(grid[y, x])
    if rules.mark_formations:
        call_bound(rules.mark_formations)
    for metric in range(len(targets)):
        if targets[metric, 1] < 100:
            needed &= ~rules.reach_measured[metric]
    if not needed & present:
        return 0
    call_bound(rules.find_reach)
    return needed


@entry_point
def bar_tiles(
    checks: Checks, grid: np.ndarray, choices: np.ndarray, pinned: np.ndarray, targets: np.ndarray, barred: np.ndarray
) -> None:
    """Overwrite the (height, width) `barred` with a bit mask of the tiles that may not be in each cell.

    There they would be out of reach, lack what they stand on or hang from, be in no formation of the examples', or be
    a hole in the outer wall. Tiles may be out of reach if a target says so. A pinned cell bars nothing.
    """
    rules, pins = checks.tiles, _count_pins(pinned)
    kept_in_reach = _survey(rules, grid, pinned, targets)
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            tiles = kept_in_reach & rules.barred_by_reach[rules.reach[y, x]]
            tiles |= int64(rules.in_unknown_formation[y, x]) << int64(grid[y, x])
            if not pins:
                tiles |= rules.barred_at_edge[y, x]
            for side in range(len(_STEP_X)):
                if choices[y + 1 + _STEP_Y[side], x + 1 + _STEP_X[side]] & checks.terrain.ground_kinds:
                    tiles |= rules.supported[side]
            barred[y, x] = 0 if pinned[y, x] else tiles
