"""The patterns of terrain that the examples have, as tables for kernels.

A *window* is a small square of a map, and its *pattern* is the kinds in its cells. Its *key* is a hash of those.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcgrl.runtime.jit import int64, kernel
from pcgrl.styles.orientations import Orientations
from pcgrl.styles.terrain import Terrain

LARGEST_SIDE = 5
MISSING = -1
# A pattern this common keeps to the zones that the examples have it in. A rarer one's zones may be chance.
COMMON = 24
# A pattern that one example has once is this many times likelier than one that none has.
RARER_VARIANTS = 8
DEEPEST_ZONE, HEIGHT_ZONES = 6, 32
# A window's key is the sum of these, each times the bit mask of the kinds that its cell may hold.
# The last is for its zone.
SALTS = np.random.SeedSequence(0).generate_state(LARGEST_SIDE**2 + 1, np.uint64) | np.uint64(1)


class Index(NamedTuple):
    """A hash table from patterns' keys to their numbers."""

    keys: np.ndarray
    numbers: np.ndarray
    """MISSING in an empty slot."""


class Windows(NamedTuple):
    """The P different patterns of one size, over K kinds of terrain."""

    side: int
    cells: np.ndarray
    """(P, side * side): kinds, in reading order."""
    counts: np.ndarray
    """(P,): how often the examples have each."""
    holding: np.ndarray
    """(side * side, K, words): a bit for each pattern that has this kind in this cell."""
    by_key: Index
    shapes: np.ndarray
    """(P,): a number that each shares with its rotations and reflections, if the game is seen from above."""
    allowed: np.ndarray
    """(zones, words): a bit for each pattern that may lie in this zone. See `zones_of`."""


def keys_of(kinds: np.ndarray, side: int) -> np.ndarray:
    """(..., height - side + 1, width - side + 1): the key of each window. It is empty if none fits."""
    bits = np.uint64(1) << kinds.astype(np.uint64)
    height, width = (max(0, length - side + 1) for length in kinds.shape[-2:])
    keys = np.zeros((*kinds.shape[:-2], height, width), np.uint64)
    for place in range(side * side):
        y, x = divmod(place, side)
        keys += SALTS[place] * bits[..., y : y + height, x : x + width]
    return keys


def zones_of(terrain: Terrain, rows: int, columns: int) -> np.ndarray:
    """The zone of each window of a padded map: its distance from the edge or, seen from the side, from the top.

    Without zones, the thick margin of a maze would also run across its middle, and the ground would float in the sky.
    """
    down, across = np.indices((rows, columns))
    if terrain.is_top_down:
        return np.min([down, across, down[::-1], across[:, ::-1], np.full_like(down, DEEPEST_ZONE)], axis=0)
    return down * (HEIGHT_ZONES - 1) // max(1, rows - 1)


def learn_windows(
    orientations: Orientations, terrain: Terrain, side: int, vary: Callable[[np.ndarray], np.ndarray] | None = None
) -> Windows:
    """The patterns of this side. At least one example must be large enough for a window once it is padded.

    `vary` gives more patterns from the examples' own. Those are rare, and may lie in any zone.
    """
    examples = [at for at, images in enumerate(orientations.images) if min(images[0].kinds.shape) >= side]
    padded = [image.kinds.astype(np.uint8) for at in examples for image in orientations.images[at]]
    weights = np.concatenate([each for at in examples for each in orientations.weights(at, side)], axis=None)
    kept = np.flatnonzero(weights)
    every_key = np.concatenate([keys_of(image, side) for image in padded], axis=None)
    keys, first, numbers = np.unique(every_key[kept], return_index=True, return_inverse=True)
    counts = np.bincount(numbers, weights[kept])
    every_window = np.concatenate([sliding_window_view(image, (side, side)).reshape(-1, side**2) for image in padded])
    squares = every_window[kept[first]].reshape(-1, side, side)
    # A rare pattern may have a common part, and then keeps to the zones of that part.
    parts = range(2 if terrain.is_top_down else side, side + 1)
    allowed = np.all([_zones_allowed(padded, terrain, part, squares) for part in parts], axis=0)
    if vary:
        more = np.unique(vary(squares), axis=0)
        more = more[~np.isin(keys_of(more, side).ravel(), keys)]
        squares, keys = np.concatenate([squares, more]), np.append(keys, keys_of(more, side))
        counts = np.append(RARER_VARIANTS * counts, np.ones(len(more)))
        allowed = np.pad(allowed, ((0, 0), (0, len(more))), constant_values=True)
    cells = squares.reshape(-1, side**2)
    turned = [keys_of(image, side).ravel() for image in terrain.images(squares)]
    shapes = np.unique(np.min(turned, axis=0), return_inverse=True)[1]
    holding = _bits(cells.T[:, None] == np.arange(terrain.outside + 1)[:, None])
    return Windows(side, cells, counts.astype(np.float32), holding, index_of(keys), shapes, _bits(allowed))


def _zones_allowed(padded: Sequence[np.ndarray], terrain: Terrain, part: int, squares: np.ndarray) -> np.ndarray:
    """(zones, P): whether each of the (P, side, side) `squares` may lie in a zone, by its parts of side `part`."""
    placed = [keys_of(image, part) for image in padded]
    keys, numbers, counts = np.unique(np.concatenate(placed, axis=None), return_inverse=True, return_counts=True)
    zones = np.concatenate([zones_of(terrain, *each.shape) for each in placed], axis=None)
    lowest, highest = np.full(len(keys), HEIGHT_ZONES), np.zeros(len(keys), int)
    np.minimum.at(lowest, numbers, zones)
    np.maximum.at(highest, numbers, zones)
    every = np.arange(DEEPEST_ZONE + 1 if terrain.is_top_down else HEIGHT_ZONES)[:, None]
    if terrain.is_top_down:
        # Where the examples end, nothing is known of what lies deeper.
        is_seen = (every <= highest) | (highest >= zones.max() - 1)
    else:
        # A map of another height has rows between theirs.
        gap = np.diff(np.union1d(zones, [HEIGHT_ZONES - 1])).max() - 1
        is_seen = (lowest - gap <= every) & (every <= highest + gap)
    is_allowed = is_seen | (counts < COMMON * (4 if terrain.is_top_down else 1))
    return is_allowed[:, np.searchsorted(keys, keys_of(squares, part))].all(axis=(2, 3))


def _bits(flags: np.ndarray) -> np.ndarray:
    """The flags of the last axis, packed into 64-bit words."""
    padded = np.pad(flags, [(0, 0)] * (flags.ndim - 1) + [(0, -flags.shape[-1] % 64)])
    return np.ascontiguousarray(np.packbits(padded, axis=-1, bitorder="little")).view("<u8").astype(np.uint64)


def index_of(keys: np.ndarray) -> Index:
    """A table, with linear probing, in which each key's number is its place in `keys`."""
    size = 1 << (3 * len(keys)).bit_length()
    index = Index(np.zeros(size, np.uint64), np.full(size, MISSING, np.int32))
    waiting, slots = np.arange(len(keys)), (keys >> np.uint64(40)).astype(np.int64) % size
    while len(waiting):
        is_free = index.numbers[slots] == MISSING
        taken, first = np.unique(slots[is_free], return_index=True)
        index.numbers[taken] = waiting[is_free][first]
        is_left = index.numbers[slots] != waiting
        waiting, slots = waiting[is_left], (slots[is_left] + 1) % size
    index.keys[index.numbers != MISSING] = keys[index.numbers[index.numbers != MISSING]]
    return index


@kernel
def key_at(choices: np.ndarray, x: int, y: int, side: int) -> np.uint64:
    """The key of the window with this top left. `choices` holds bit masks of kinds."""
    key, left, top = np.uint64(0), np.uint64(x), np.uint64(y)
    for row in range(np.uint64(side)):
        for column in range(np.uint64(side)):
            key += SALTS[row * np.uint64(side) + column] * np.uint64(choices[top + row, left + column])
    return key


@kernel
def look_up(index: Index, key: np.uint64) -> int:
    """The number of the pattern with this key, or MISSING if no example has it."""
    mask = len(index.keys) - 1
    slot = int64(key >> np.uint64(40)) & mask
    while index.numbers[slot] != MISSING and index.keys[slot] != key:
        slot = (slot + 1) & mask
    return int64(index.numbers[slot])
