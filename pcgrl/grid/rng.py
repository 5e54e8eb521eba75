"""SplitMix64: a random stream in one word of state, so that every level can own one."""

from typing import Any

import numpy as np

from pcgrl.runtime.jit import entry_point, kernel

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@kernel
def scramble(word: Any) -> Any:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def uniform(streams: np.ndarray, index: int) -> float:
    """In [0, 1)."""
    streams[index] += GOLDEN_GAMMA
    return (scramble(streams[index]) >> np.uint64(11)) * 2.0**-53


@kernel
def between(streams: np.ndarray, index: int, low: int, high: int) -> int:
    """Both ends included."""
    return low + int(uniform(streams, index) * (high - low + 1))


@entry_point
def draw_uniform(streams: np.ndarray, which: np.ndarray, out: np.ndarray) -> None:
    """out: (levels, draws)."""
    for row in range(len(which)):
        for column in range(out.shape[1]):
            out[row, column] = uniform(streams, which[row])
