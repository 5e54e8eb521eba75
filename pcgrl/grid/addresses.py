"""Calling compiled code by its address, so that the caller and the callee are compiled and cached apart."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def call_at(_context: Any, address: Any, words: Any) -> Any:
    """In a kernel: call the C function at `address`. It takes a tuple's addresses and integers, and returns nothing."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        values = cgutils.unpack_tuple(builder, arguments[1])
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), values)

    return types.void(types.int64, words), build


@intrinsic
def address_of(_context: Any, value: Any) -> Any:
    """In a kernel: the address of a copy of a tuple, or of an array's header. It holds until that kernel returns."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(cgutils.alloca_once_value(builder, arguments[0]), ir.IntType(64))

    return types.int64(value), build


def laid_out(value: Any) -> list[int]:
    """The 64-bit words in which numba holds an integer, an array's header, or a tuple of those."""
    if isinstance(value, tuple):
        return [word for part in value for word in laid_out(part)]
    if isinstance(value, np.ndarray):
        # The first two are its owners, which only reference counting uses.
        return [0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides]
    if type(value) not in (int, np.int64):
        raise TypeError(f"A kernel's arguments are integers and arrays, not {value!r}.")
    return [int(value)]
