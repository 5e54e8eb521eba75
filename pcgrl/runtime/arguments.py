"""Python values laid out in memory as 64-bit words, which is how compiled code takes them."""

import struct
from array import array
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np


class ArrayForm(NamedTuple):
    dtype: np.dtype
    dimensions: int
    is_contiguous: bool
    is_writable: bool


class TupleForm:
    """The form of a tuple. Make one with `tuple_form`, so that equal forms are one object, and are quick to hash."""

    def __init__(self, kind: type, parts: tuple["Form", ...]) -> None:
        self.kind = kind
        """`tuple`, or a NamedTuple's class."""
        self.names: tuple[str, ...] = getattr(kind, "_fields", ())
        self.parts = parts

    def __repr__(self) -> str:
        return self._text

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple_form, (self.kind, self.parts)

    @cached_property
    def _text(self) -> str:
        """The names of the cache's files are digests of this."""
        return f"TupleForm({self.kind}, {self.names}, {self.parts})"


Form = type | ArrayForm | TupleForm
"""All that compiled code assumes of a value. A number's form is int, float or bool."""

_tuple_forms: dict[tuple[type, tuple[Form, ...]], TupleForm] = {}


def tuple_form(kind: type, parts: tuple[Form, ...]) -> TupleForm:
    return _tuple_forms.get((kind, parts)) or _tuple_forms.setdefault((kind, parts), TupleForm(kind, parts))


class LaidOut:
    """A value, its form, and its words. Passing one to an entry point saves laying the value out for each call.

    The words point into the value's arrays, so they follow later writes to those. A copy is laid out anew.
    """

    __slots__ = ("_words", "address", "form", "value")

    def __init__(self, value: Any) -> None:
        self.value, self._words = value, array("q")
        self.form = lay_out(value, self._words)
        self.address = self._words.buffer_info()[0]

    @property
    def words(self) -> array:
        return self._words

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
        return tuple_form(type(value), tuple([lay_out(part, words) for part in value]))
    if isinstance(value, (int, np.integer, np.bool_)):
        words.append(int(value))
        return bool if isinstance(value, (bool, np.bool_)) else int
    if isinstance(value, (float, np.floating)):
        words.frombytes(struct.pack("d", value))
        return float
    raise TypeError(f"A kernel's arguments are numbers, arrays and tuples of those, not {value!r:.60}.")


def word_count(form: Form) -> int:
    if isinstance(form, ArrayForm):
        return 5 + 2 * form.dimensions
    return sum(map(word_count, form.parts)) if isinstance(form, TupleForm) else 1
