"""Sets of cells as arrays of 64-bit words.

Rows lie end to end with one empty guard bit between them, and empty words before and after. A cell is its bit's
index, its neighbours are at +-1 and +-stride, and no step needs a check for the map's edge.
"""

from typing import Any, NamedTuple

import numpy as np

from pcgrl.runtime.jit import intrinsic, kernel

ZERO, ONE, LAST_BIT = np.uint64(0), np.uint64(1), np.uint64(63)
NO_CELL = -1


class Layout(NamedTuple):
    width: int
    height: int
    stride: int
    margin: int
    """Empty words at each end."""
    words: int


def make_layout(width: int, height: int) -> Layout:
    stride = width + 1
    margin = stride // 64 + 1
    return Layout(width, height, stride, margin, 2 * margin + -(-height * stride // 64))


@intrinsic
def popcount(_context: Any, word: Any) -> Any:
    from numba import types

    return types.int64(types.uint64), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@intrinsic
def clear(_context: Any, array: Any) -> Any:
    """Fill a contiguous array with zeros. Numba's `fill` is slower to compile, and goes row by row."""
    from numba import types
    from numba.core import cgutils

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        header = context.make_array(array)(context, builder, arguments[0])
        cgutils.memset(builder, header.data, builder.mul(header.nitems, header.itemsize), 0)

    return (types.void(array), build) if array.layout == "C" and array.mutable else None


@kernel
def non_negative(index: int) -> int:
    """The same index, which spares numba its test for one that counts from the end."""
    return index & 0x7FFFFFFF


@kernel
def lowest_bit(word: Any) -> int:
    return popcount((word - ONE) & ~word)


@kernel
def cell_at(layout: Layout, x: int, y: int) -> int:
    return layout.margin * 64 + y * layout.stride + x


@kernel
def place_of(layout: Layout, cell: int) -> tuple[int, int]:
    y, x = divmod(cell - layout.margin * 64, layout.stride)
    return x, y


@kernel
def neighbour_offsets(layout: Layout) -> tuple[int, int, int, int]:
    """Left, right, up, down."""
    return -1, 1, -layout.stride, layout.stride


@kernel
def has(board: np.ndarray, cell: int) -> bool:
    return (board[np.uint64(cell >> 6)] >> np.uint64(cell & 63)) & ONE != ZERO


@kernel
def window(board: np.ndarray, cell: int) -> Any:
    """The 64 cells from this one on, as a word."""
    index, shift = np.uint64(cell >> 6), np.uint64(cell & 63)
    return board[index] >> shift | board[index + ONE] << ONE << (LAST_BIT - shift)


@kernel
def low_bits(count: int) -> Any:
    """A mask of the first `count` cells of a window, from 1 up."""
    return ~ZERO >> np.uint64(max(0, 64 - count))


@kernel
def flip(board: np.ndarray, cell: int) -> None:
    board[np.uint64(cell >> 6)] ^= ONE << np.uint64(cell & 63)


@kernel
def drop(board: np.ndarray, cell: int) -> None:
    board[np.uint64(cell >> 6)] &= ~(ONE << np.uint64(cell & 63))


@kernel
def copy(source: np.ndarray, destination: np.ndarray) -> None:
    for index in range(len(source)):
        destination[index] = source[index]


@kernel
def next_cell(board: np.ndarray, after: int) -> int:
    """The board's next cell in reading order, or NO_CELL. After NO_CELL comes the first."""
    index = (after + 1) >> 6
    word = board[index] & (~ZERO << np.uint64((after + 1) & 63))
    while word == ZERO:
        index += 1
        if index == len(board):
            return NO_CELL
        word = board[index]
    return index * 64 + lowest_bit(word)


@kernel
def first_cell(board: np.ndarray) -> int:
    return next_cell(board, NO_CELL)


@kernel
def count_of(board: np.ndarray) -> int:
    size = 0
    for word in board:
        size += popcount(word)
    return size


@kernel
def middle_cell(board: np.ndarray) -> int:
    """The median in reading order of a board that is not empty."""
    cell = first_cell(board)
    for _ in range(count_of(board) // 2):
        cell = next_cell(board, cell)
    return cell
