"""Drawing terrain in which every window has a pattern of the examples', by constraint propagation.

This is the overlapping model of WaveFunctionCollapse. A map is held as `choices`, of shape (height + 2, width + 2): for
each cell, a bit mask of the kinds that it may still take. The outer ring holds the outside. Coordinates here are in
that array, and a window's are those of its top left cell.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear, lowest_bit
from pcgrl.grid.rng import between, uniform
from pcgrl.runtime.jit import int64, kernel
from pcgrl.styles.terrain import Terrain
from pcgrl.styles.windows import SALTS, Windows, key_at, zones_of

# The columns of `Canvas.heads`: a partly drawn window's key, a bit mask of the cells whose choices it narrows, and how
# many windows of the examples fit it.
KEY, NARROWED, FITTING = range(3)
# A window needs no work; is to be propagated; or fits no pattern, and constrains its cells no further.
IDLE, WAITING, CONTRADICTED = range(3)
# A small map meets fewer windows, and gets a smaller memo.
MEMO_BYTES, SLOTS_PER_CELL = 8 << 20, 256


class Canvas(NamedTuple):
    """Scratch memory for drawing one map at a time.

    Partly drawn windows recur, so what follows from each is memoised in a slot of `heads` and `odds`.
    """

    heads: np.ndarray
    """(slots, 3)"""
    odds: np.ndarray
    """(slots, side * side, kinds): how many of the windows that fit have this kind in this cell."""
    fitting: np.ndarray
    """(words,): a bit for each pattern that fits the latest window."""
    zones: np.ndarray
    """By window: see `zones_of`."""
    states: np.ndarray
    """By window: IDLE, WAITING or CONTRADICTED."""
    waiting: np.ndarray
    """(windows, 2): a stack of the x and y of those that are WAITING."""
    weights: np.ndarray
    """(kinds,)"""


class Block(NamedTuple):
    """A rectangle of cells, with both ends included."""

    left: int
    top: int
    right: int
    bottom: int


def make_canvas(windows: Windows, terrain: Terrain, width: int, height: int) -> Canvas:
    cells, kinds, words = windows.holding.shape
    slots = 1 << min(MEMO_BYTES // (4 * cells * kinds), SLOTS_PER_CELL * width * height).bit_length()
    shape = windows_across(windows.side, width, height)
    return Canvas(
        heads=np.zeros((slots, 3), np.int64),
        odds=np.zeros((slots, cells, kinds), np.float32),
        fitting=np.zeros(words, np.uint64),
        zones=zones_of(terrain, *shape).astype(np.uint8),
        states=np.zeros(shape, np.uint8),
        waiting=np.zeros((shape[0] * shape[1], 2), np.int32),
        weights=np.zeros(kinds),
    )


def windows_across(side: int, width: int, height: int) -> tuple[int, int]:
    """The rows and columns of windows in a map of this size, with its ring."""
    return height + 3 - side, width + 3 - side


@kernel
def windows_over(block: Block, side: int, rows: int, columns: int) -> Block:
    """The top left cells of the windows that hold any cell of the block."""
    left, top = max(0, block.left - side + 1), max(0, block.top - side + 1)
    return Block(left, top, min(columns - 1, block.right), min(rows - 1, block.bottom))


@kernel
def _fill_memo(windows: Windows, canvas: Canvas, choices: np.ndarray, x: int, y: int, slot: int) -> None:
    """Find the patterns that fit the window at (x, y), and write what follows from them to a slot of the memo."""
    side, fitting, odds, kinds = windows.side, canvas.fitting, canvas.odds[slot], windows.holding.shape[1]
    for word in range(len(fitting)):
        fitting[word] = windows.allowed[canvas.zones[y, x], word]
    for place in range(side * side):
        for kind in range(kinds):
            if not choices[y + place // side, x + place % side] >> kind & 1:
                ruled_out = windows.holding[place, kind]
                for word in range(len(fitting)):
                    fitting[word] &= ~ruled_out[word]
    clear(odds)
    total, narrowed = 0.0, 0
    for word in range(len(fitting)):
        bits = fitting[word]
        while bits:
            number = 64 * word + lowest_bit(bits)
            bits &= bits - np.uint64(1)
            total += windows.counts[number]
            for place in range(side * side):
                odds[place, windows.cells[number, place]] += windows.counts[number]
    for place in range(side * side):
        if _possible_kinds(odds[place]) != choices[y + place // side, x + place % side]:
            narrowed |= 1 << place
    canvas.heads[slot, NARROWED], canvas.heads[slot, FITTING] = narrowed, int64(total)


@kernel
def _possible_kinds(odds: np.ndarray) -> int:
    """A bit mask of the kinds whose odds are above 0."""
    mask = 0
    for kind in range(len(odds)):
        mask |= int64(odds[kind] > 0) << kind
    return mask


@kernel
def _memo_slot(windows: Windows, canvas: Canvas, choices: np.ndarray, x: int, y: int) -> int:
    """The memo's slot for the window at (x, y), which is filled if need be. The next call may overwrite it."""
    key = key_at(choices, x, y, windows.side) + SALTS[-1] * np.uint64(canvas.zones[y, x])
    slot = int64(key >> np.uint64(40)) & (len(canvas.heads) - 1)
    if canvas.heads[slot, KEY] != int64(key):
        canvas.heads[slot, KEY] = int64(key)
        _fill_memo(windows, canvas, choices, x, y, slot)
    return slot


@kernel
def _push_windows(canvas: Canvas, over: Block, count: int) -> int:
    """Push the idle ones of these windows onto the stack, which has `count`. Returns the new count."""
    for y in range(over.top, over.bottom + 1):
        for x in range(over.left, over.right + 1):
            if canvas.states[y, x] == IDLE:
                canvas.states[y, x], canvas.waiting[count, 0], canvas.waiting[count, 1] = WAITING, x, y
                count += 1
    return count


@kernel
def _propagate(windows: Windows, canvas: Canvas, choices: np.ndarray, changed: Block, slack: int) -> int:
    """Remove the choices that a change rules out. Returns `slack`, less the windows that no pattern fits any more."""
    side, (rows, columns) = windows.side, canvas.states.shape
    count = _push_windows(canvas, windows_over(changed, side, rows, columns), 0)
    while count and slack >= 0:
        count -= 1
        x, y = int64(canvas.waiting[count, 0]), int64(canvas.waiting[count, 1])
        slot = _memo_slot(windows, canvas, choices, x, y)
        if canvas.heads[slot, FITTING] == 0:
            canvas.states[y, x], slack = CONTRADICTED, slack - 1
            continue
        narrowed = np.uint64(canvas.heads[slot, NARROWED])
        while narrowed:
            place = lowest_bit(narrowed)
            narrowed &= narrowed - np.uint64(1)
            column, row = x + place % side, y + place // side
            choices[row, column] = _possible_kinds(canvas.odds[slot, place])
            count = _push_windows(canvas, windows_over(Block(column, row, column, row), side, rows, columns), count)
        canvas.states[y, x] = IDLE
    return slack


@kernel
def _draw_kind(
    windows: Windows, canvas: Canvas, choices: np.ndarray, x: int, y: int, bias: np.ndarray, draw: float
) -> int:
    """Choose a kind for a cell, by the odds of the most constrained window over it. `draw` is from 0 to 1."""
    side, (rows, columns), weights = windows.side, canvas.states.shape, canvas.weights
    over, fewest = windows_over(Block(x, y, x, y), side, rows, columns), 1 << 62
    for kind in range(len(weights)):
        weights[kind] = choices[y, x] >> kind & 1
    for top in range(over.top, over.bottom + 1):
        for left in range(over.left, over.right + 1):
            if canvas.states[top, left] != CONTRADICTED:
                slot = _memo_slot(windows, canvas, choices, left, top)
                if canvas.heads[slot, FITTING] < fewest:
                    fewest = canvas.heads[slot, FITTING]
                    for kind in range(len(weights)):
                        weights[kind] = canvas.odds[slot, (y - top) * side + x - left, kind]
    total, chosen = 0.0, 0
    for kind in range(len(weights)):
        total += weights[kind] * bias[kind]
        weights[kind] = total
    for kind in range(len(weights) - 1):
        chosen += weights[kind] <= draw * total
    return chosen


@kernel
def synthesise(
    windows: Windows,
    canvas: Canvas,
    choices: np.ndarray,
    block: Block,
    bias: np.ndarray,
    slack: int,
    streams: np.ndarray,
    level: int,
) -> bool:
    """Leave one choice in each cell of the block, and return whether at most `slack` windows fit no pattern.

    Every cell outside the block must have one choice. `bias` (height + 2, width + 2, kinds) multiplies the odds.
    """
    rows, columns = canvas.states.shape
    over, order = windows_over(block, windows.side, rows, columns), between(streams, level, 0, 7)
    for y in range(over.top, over.bottom + 1):
        for x in range(over.left, over.right + 1):
            canvas.states[y, x] = IDLE
    slack = _propagate(windows, canvas, choices, block, slack)
    width, height = block.right - block.left + 1, block.bottom - block.top + 1
    # Line by line, from any corner: the drawn cells then lie together, as they do in the windows that were counted.
    for line in range(width if order & 4 else height):
        for along in range(height if order & 4 else width):
            across, down = (line, along) if order & 4 else (along, line)
            x = block.right - across if order & 1 else block.left + across
            y = block.bottom - down if order & 2 else block.top + down
            if slack >= 0 and choices[y, x] & (choices[y, x] - 1):
                draw = uniform(streams, level)
                choices[y, x] = 1 << _draw_kind(windows, canvas, choices, x, y, bias[y, x], draw)
                slack = _propagate(windows, canvas, choices, Block(x, y, x, y), slack)
    return slack >= 0
