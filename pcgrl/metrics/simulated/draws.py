"""A simulation's random numbers.

Each zone or guest has a stream of its own, and takes the word of that stream which has the number of the present step.
So an edit leaves the luck of the others as it was, and a search cannot draw the lottery anew by moving a tree.
"""

import numpy as np

from pcgrl.grid.rng import GOLDEN_GAMMA, scramble
from pcgrl.runtime.jit import int64, kernel

# In 65,536ths: the golden section, and the fractions of the square roots of 2, 3, 7 and 11.
_STRIDES = (40503, 27146, 47976, 42320, 20750)


@kernel
def random_word(stream: int, number: int) -> int:
    """63 random bits: the word with this number of a SplitMix64 stream. A word may also serve as a further stream."""
    return int64(scramble(np.uint64(stream) + np.uint64(number + 1) * GOLDEN_GAMMA) >> np.uint64(1))


@kernel
def draw_below(word: int, part: int, count: int) -> int:
    """A number from 0 to `count` - 1. Parts 0 to 2 of a word are 16 bits each, and do not depend on one another."""
    return (word >> 16 * part & 0xFFFF) * count >> 16


@kernel
def draw_bits(word: int, first: int, count: int) -> int:
    """A number of `count` bits, from the 15 bits that `draw_below` leaves."""
    return word >> 48 + first & (1 << count) - 1


@kernel
def draw_evenly(stream: int, number: int, run: int, count: int) -> int:
    """A number from 0 to `count` - 1, for one of five draws that every run makes.

    Within a run the draws are fair and independent. Over the runs each strides round its range, and covers it evenly.
    """
    return draw_below(random_word(stream, number) % 65536 + run * _STRIDES[number], 0, count)
