"""Calling compiled code by its address, so that the caller and the callee are compiled and cached apart."""

from typing import Any

from pcgrl.runtime.jit import intrinsic


@intrinsic
def call_at(_context: Any, address: Any, words: Any) -> Any:
    """In a kernel: call the C function at `address`. It takes a tuple's addresses and integers, and returns nothing."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        values = cgutils.unpack_tuple(builder, arguments[1])
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), values)

    return types.void(types.int64, words), build


@intrinsic
def call_bound(_context: Any, block: Any) -> Any:
    """In a kernel: make the call that the block at this address describes, such as a `Bound`'s. See `jit`."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.IntType(32), [ir.IntType(64).as_pointer()])
        words = builder.inttoptr(arguments[0], kind.args[0])
        status = builder.call(builder.inttoptr(builder.load(words), kind.as_pointer()), [words])
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, status)):
            context.call_conv.return_exc(builder)

    return types.void(types.int64), build


@intrinsic
def address_of(_context: Any, value: Any) -> Any:
    """In a kernel: the address of a copy of a tuple, or of an array's header. It holds until that kernel returns."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(cgutils.alloca_once_value(builder, arguments[0]), ir.IntType(64))

    return types.int64(value), build
