"""A faster `search` for the usual physics, which steps all the rows of a column at once, as the bits of a word.

It is only an optimisation: `physics.step` is the rule, and tests/play/test_platformer.py holds this to it.

A *front* holds every state that is first reached in one column with one delay and one number of take-offs, as a word
of rows for each lift. Fronts are made in the order of delay, column and take-offs. Each holds a new state, so there
are at most as many fronts as states, which bounds the time.
"""

from typing import Any

import numpy as np

from pcgrl.grid.bitboard import ONE, ZERO, Layout, cell_at, low_bits, lowest_bit, window
from pcgrl.play.platformer.physics import GROUND_ROWS, PADDING, START_COLUMN, USUAL_JUMP
from pcgrl.play.platformer.search import HOLDS_JUMP, X, Y
from pcgrl.runtime.jit import int64, kernel

# The open rows above the map go as high as a jump from its top.
SKY_ROWS = LIFTS = USUAL_JUMP + 1

# Rows of a strip start with a word for each lift: the states seen in a column, or those of a front.
OPEN, STANDING = LIFTS, LIFTS + 1
COLUMN, TAKE_OFFS, DELAY = range(LIFTS, LIFTS + 3)


def make_strip(layout: Layout) -> np.ndarray:
    """Scratch space: a row for each column, then room for every front. Only the rows that are used take memory."""
    rows = (layout.width + 2 * PADDING) * (1 + LIFTS * (layout.height + SKY_ROWS))
    return np.zeros((rows, LIFTS + 3), np.uint64)


@kernel
def _lay_out(layout: Layout, walls: np.ndarray, strip: np.ndarray) -> None:
    """Fill each column's row of the strip: its open rows, those that have ground below, and no state seen yet."""
    width, height = layout.width, layout.height
    inside = low_bits(height + SKY_ROWS)
    in_map, flag_block = inside & ~low_bits(int64(SKY_ROWS)), ONE << np.uint64(height + SKY_ROWS - GROUND_ROWS - 1)
    for x in range(width + 2 * PADDING):
        for lift in range(LIFTS):
            strip[x, lift] = ZERO
        strip[x, OPEN] = ZERO if PADDING <= x < width + PADDING else in_map & ~(inside >> np.uint64(GROUND_ROWS))
    strip[width + PADDING + 1, OPEN] |= flag_block & in_map
    for y in range(height):
        for x in range(0, width, 64):
            bits = window(walls, cell_at(layout, x, y)) & low_bits(width - x)
            while bits:
                strip[PADDING + x + lowest_bit(bits), OPEN] |= ONE << np.uint64(y + SKY_ROWS)
                bits &= bits - ONE
    for x in range(width + 2 * PADDING):
        blocked = strip[x, OPEN]
        strip[x, OPEN], strip[x, STANDING] = inside & ~blocked, blocked >> ONE


@kernel
def _step(strip: np.ndarray, front: int, standing: Any, open_rows: Any) -> tuple[Any, Any, Any, Any, Any]:
    """Advance a front's states by one step, into a column with these open rows.

    Returns one mask of rows for each lift. The highest lift comes only from a take-off.
    """
    falling, hanging = strip[front, 0] & open_rows, strip[front, 1] & open_rows
    low, middle, high = strip[front, 2] & open_rows, strip[front, 3] & open_rows, strip[front, 4] & open_rows
    headroom, room_below, rising = open_rows << ONE, open_rows >> ONE, low | middle | high
    goes_on = headroom & ~standing
    return (
        hanging | rising | (falling & room_below) << ONE | falling & ~room_below,
        (low & goes_on) >> ONE | rising & ~headroom,
        (middle & goes_on) >> ONE,
        (high & goes_on) >> ONE,
        ((falling | hanging | rising) & standing & headroom) >> ONE,
    )


@kernel
def find_front(layout: Layout, walls: np.ndarray, start_y: int, strip: np.ndarray) -> int:
    """Returns the first front in the farthest column reached, which is the flag's if the level can be won."""
    _lay_out(layout, walls, strip)
    flag, first = layout.width + PADDING + 1, layout.width + 2 * PADDING
    for column in range(strip.shape[1]):
        strip[first, column] = ZERO
    strip[first, 0] = strip[START_COLUMN, 0] = ONE << np.uint64(start_y + SKY_ROWS)
    strip[first, COLUMN] = START_COLUMN
    farthest, tail, delay, x = first, first + 1, 0, START_COLUMN + 1
    # Fronts come from the column before with this delay, and from this column with one less.
    advancing, staying, delay_start = first, first, first
    while True:
        advancing_end, staying_end = tail, staying
        while staying_end < delay_start and int64(strip[staying_end, COLUMN]) == x:
            staying_end += 1
        open_rows, took_off, take_offs = strip[x, OPEN], ZERO, 0
        while took_off or advancing < advancing_end or staying < staying_end:
            if took_off:
                take_offs += 1
            else:
                take_offs = int64(strip[advancing if advancing < advancing_end else staying, TAKE_OFFS])
                if staying < staying_end:
                    take_offs = min(take_offs, int64(strip[staying, TAKE_OFFS]))
            falling = hanging = low = middle = ZERO
            high, took_off = took_off & ~strip[x, 4], ZERO
            if advancing < advancing_end and int64(strip[advancing, TAKE_OFFS]) == take_offs:
                falling, hanging, low, middle, took_off = _step(strip, advancing, strip[x - 1, STANDING], open_rows)
                advancing += 1
            if staying < staying_end and int64(strip[staying, TAKE_OFFS]) == take_offs:
                more = _step(strip, staying, strip[x, STANDING], open_rows)
                falling, hanging, low, middle = falling | more[0], hanging | more[1], low | more[2], middle | more[3]
                took_off, staying = took_off | more[4], staying + 1
            new = (falling & ~strip[x, 0], hanging & ~strip[x, 1], low & ~strip[x, 2], middle & ~strip[x, 3], high)
            if new[0] | new[1] | new[2] | new[3] | new[4]:
                for lift in range(LIFTS):
                    strip[tail, lift] = new[lift]
                    strip[x, lift] |= new[lift]
                strip[tail, COLUMN], strip[tail, TAKE_OFFS], strip[tail, DELAY] = x, take_offs, delay
                if x == flag:
                    return tail
                if x > int64(strip[farthest, COLUMN]):
                    farthest = tail
                tail += 1
        if advancing < tail:
            x += 1
            continue
        if staying == delay_start:
            if delay_start == tail:
                return farthest
            delay, delay_start = delay + 1, tail
        x = int64(strip[staying, COLUMN])


@kernel
def _origin(strip: np.ndarray, front: int, x: int, row: Any, lift: int) -> tuple[Any, int]:
    """Step back from the state (x, row, lift) into `front`. Returns the row as a bit, or 0 if none, and the lift."""
    open_rows, standing, below = strip[x, OPEN], strip[strip[front, COLUMN], STANDING], row << ONE
    for before in range(LIFTS):
        if lift == LIFTS - 1:
            origins = below & standing
        elif lift:
            origins = below & ~standing if before == lift + 1 else ZERO
            origins |= row & ~(open_rows << ONE) if lift == 1 and before > 1 else ZERO
        else:
            origins = row if before else row >> ONE | row & ~(open_rows >> ONE)
        origins &= strip[front, before] & open_rows
        if origins:
            return origins & ~(origins - ONE), before
    return ZERO, 0


@kernel
def trace_front(layout: Layout, strip: np.ndarray, front: int, route: Any) -> int:
    """As `search.trace_route`, from a front."""
    lift = 0
    while not strip[front, lift]:
        lift += 1
    row = strip[front, lift] & ~(strip[front, lift] - ONE)
    longest, next_take_off = 0, layout.width
    while True:
        x, take_offs, delay = int64(strip[front, COLUMN]), int64(strip[front, TAKE_OFFS]), int64(strip[front, DELAY])
        number, took_off = x - START_COLUMN + delay, lift == LIFTS - 1
        if route is not None:
            route[number, X], route[number, Y] = x - PADDING, lowest_bit(row) - SKY_ROWS
            route[number, HOLDS_JUMP] = lift > 0
        if number == 0:
            return max(longest, next_take_off)
        origin, before = ZERO, 0
        while not origin:
            front -= 1
            behind = (x - int64(strip[front, COLUMN]), delay - int64(strip[front, DELAY]))
            if behind[0] + behind[1] == 1 and behind[0] >= 0 and int64(strip[front, TAKE_OFFS]) == take_offs - took_off:
                origin, before = _origin(strip, front, x, row, lift)
        row, lift = origin, before
        if took_off:
            at = int64(strip[front, COLUMN])
            longest, next_take_off = max(longest, next_take_off - at), at
