"""Making a `Bound` call from a kernel, with new values for its first arguments, and reading its result.

This is how a kernel runs code that is passed in as data. Given the address of `count_walls.bind(0, table)`:

    walls = call_for_int(address, (level,))  # count_walls(level, table)
"""

import ctypes
from array import array
from collections.abc import Callable
from typing import Any

from pcgrl.runtime.callbacks import Callback
from pcgrl.runtime.jit import intrinsic

# The words of a call's block, as `jit` describes it.
_FUNCTION, _RESULT, _FIRST_ARGUMENT = range(3)


class PythonCall:
    """A Python function of one integer, which `call_for_status` and `call_for_int` can call as they do a `Bound`."""

    def __init__(self, function: Callable[[int], int]) -> None:
        result, block = ctypes.c_int64(), array("q", (0, 0, 0))

        def call() -> None:
            result.value = function(block[_FIRST_ARGUMENT])

        self._callback, self._block = Callback(call), block
        block[_FUNCTION], block[_RESULT] = self._callback.address, ctypes.addressof(result)
        self.address = block.buffer_info()[0]


@intrinsic
def call_for_int(_context: Any, block: Any, first_arguments: Any) -> Any:
    return _call_returning("int64", first_arguments)


@intrinsic
def call_for_float(_context: Any, block: Any, first_arguments: Any) -> Any:
    return _call_returning("float64", first_arguments)


@intrinsic
def call_for_status(_context: Any, block: Any, first_arguments: Any) -> Any:
    """For a function that returns a bool, or an int from 0 to 255. One that returns None gives 0."""
    return _call_returning("uint8", first_arguments)


def _call_returning(result_name: str, first_arguments: Any) -> Any:
    """`first_arguments` is the type of a tuple of 64-bit integers and floats."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        words = builder.inttoptr(arguments[0], word.as_pointer())
        for index, value in enumerate(cgutils.unpack_tuple(builder, arguments[1]), _FIRST_ARGUMENT):
            builder.store(builder.bitcast(value, word), builder.gep(words, [word(index)]))
        function = ir.FunctionType(ir.IntType(32), [word.as_pointer()])
        failed = builder.call(builder.inttoptr(builder.load(words), function.as_pointer()), [words])
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, failed)):
            context.call_conv.return_exc(builder)
        result = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(builder.inttoptr(builder.load(builder.gep(words, [word(_RESULT)])), result))

    return getattr(types, result_name)(types.int64, first_arguments), build
