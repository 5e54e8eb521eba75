"""Python values laid out in memory as 64-bit words, which is how compiled code takes them."""

import struct
from array import array
from typing import Any, NamedTuple

import numpy as np


class ArrayForm(NamedTuple):
    dtype: np.dtype
    dimensions: int
    is_contiguous: bool
    is_writable: bool


class TupleForm(NamedTuple):
    kind: type
    """`tuple`, or a NamedTuple's class."""
    names: tuple[str, ...]
    parts: tuple["Form", ...]


Form = type | ArrayForm | TupleForm
"""All that compiled code assumes of a value. A number's form is int, float or bool."""


class LaidOut:
    """A value, its form, and its words. Passing one to an entry point saves laying the value out for each call.

    The words point into the value's arrays, so they follow later writes to those. A copy is laid out anew.
    """

    __slots__ = ("_words", "address", "form", "value")

    def __init__(self, value: Any) -> None:
        self.value, self._words = value, array("q")
        self.form = lay_out(value, self._words)
        self.address = self._words.buffer_info()[0]

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return LaidOut, (self.value,)


def lay_out(value: Any, words: array) -> Form:
    """Append a number, an array's header as numba holds it, or each part of a tuple."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        if not (flags.aligned and value.dtype.isnative) or value.dtype.hasobject:
            raise TypeError(f"A kernel takes aligned arrays of native numbers, and this one of {value.dtype} is not.")
        # The first two are its owners, which only reference counting uses.
        words.extend((0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides))
        return ArrayForm(value.dtype, value.ndim, flags.c_contiguous, flags.writeable)
    if isinstance(value, tuple):
        return TupleForm(type(value), getattr(value, "_fields", ()), tuple(lay_out(part, words) for part in value))
    if isinstance(value, int | np.integer | np.bool_):
        words.append(int(value))
        return bool if isinstance(value, bool | np.bool_) else int
    if isinstance(value, float | np.floating):
        words.frombytes(struct.pack("d", value))
        return float
    raise TypeError(f"A kernel's arguments are numbers, arrays and tuples of those, not {value!r:.60}.")


def word_count(form: Form) -> int:
    if isinstance(form, ArrayForm):
        return 5 + 2 * form.dimensions
    return sum(map(word_count, form.parts)) if isinstance(form, TupleForm) else 1
