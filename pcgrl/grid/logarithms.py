"""`log` and `exp` from plain arithmetic. Each system's C library rounds its own way, and a level must not show that."""

import math
from typing import Any

import numpy as np

from pcgrl.runtime.jit import kernel

LOG_OF_2 = 0.6931471805599453
_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023
_ROOT_OF_A_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
# Adding this rounds a float to a whole number, which its lowest bits then hold.
_ROUNDER = 1.5 * (1 << _FRACTION_BITS)
# The terms of two series, from the highest power down: atanh(s) / s in powers of s * s, and exp(r) in powers of r.
_ATANH_TERMS = tuple(1 / (2 * power + 1) for power in reversed(range(10)))
_EXP_TERMS = tuple(1 / math.factorial(power) for power in reversed(range(8)))


@kernel
def log(number: Any) -> Any:
    """Of a finite number above 1e-300, to 15 digits. In Python, `log.py_func` also takes an array."""
    bits = np.float64(number).view(np.int64)
    halvings = (bits - _ROOT_OF_A_HALF) >> _FRACTION_BITS
    near_one = np.int64(bits - (halvings << _FRACTION_BITS)).view(np.float64)
    ratio, series = (near_one - 1) / (near_one + 1), 0.0
    for term in _ATANH_TERMS:
        series = series * (ratio * ratio) + term
    return halvings * LOG_OF_2 + 2 * ratio * series


@kernel
def exp(number: float) -> float:
    """Of a number from -700 to 700, to 8 digits. NaN gives NaN."""
    rounded = number * (1 / LOG_OF_2) + _ROUNDER
    rest, series = number - (rounded - _ROUNDER) * LOG_OF_2, 0.0
    for term in _EXP_TERMS:
        series = series * rest + term
    exponent = np.float64(rounded).view(np.uint64) + np.uint64(_EXPONENT_BIAS)
    return series * np.uint64(exponent << np.uint64(_FRACTION_BITS)).view(np.float64)
