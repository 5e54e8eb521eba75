"""Calling a user's function from a kernel. It comes as an address, so no kernel is compiled again for it."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pcgrl.grid.jit import kernel

# The arguments of a function metric. HAS_FAILED is set here, for the engine to raise once the kernel is back.
ADDRESS, SCALE, HAS_FAILED = range(3)
MAX_RESULT = 10**8


@intrinsic
def _call(_context: Any, address: Any, grid: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[1])(context, builder, arguments[1])
        values = [array.data, builder.extract_value(array.shape, 0), builder.extract_value(array.shape, 1)]
        kind = ir.FunctionType(ir.DoubleType(), [value.type for value in values])
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), values)

    return types.float64(types.int64, grid), build


@kernel
def call_function(arguments: np.ndarray, grid: np.ndarray) -> int:
    result = 0.0 if arguments[HAS_FAILED] else _call(arguments[ADDRESS], grid) * arguments[SCALE]
    if not 0 <= result <= MAX_RESULT:
        arguments[HAS_FAILED], result = 1, 0.0
    return int(result + 0.5)
