"""Products of a vector and a matrix, which are all the arithmetic of a compiled network.

A network's inputs, layers and logits lie in one float32 array, its `values`. A product adds `count` consecutive values
times a (count, lanes) matrix to `lanes` other values. A convolution applies one matrix at several positions at once.

It is written in LLVM's portable vector types, since numba would keep the sums in memory and not in registers.
Multiplying and adding are never fused, since a CPU that cannot fuse them would round otherwise, and make other levels.
"""

import math
from typing import Any

from pcgrl.runtime.jit import intrinsic

# The positions and lanes that a product may have.
FORMS = ((9, 16), (1, 16), (1, 64), (1, 128))
MOST_POSITIONS = 9

# Columns of a product. MATRIX is its place among the weights, and RECTIFIES is 1 if a ReLU follows it.
# From INPUTS on, and from OUTPUTS on, each position has a place among the values.
FORM, MATRIX, COUNT, RECTIFIES, INPUTS = range(5)
OUTPUTS = INPUTS + MOST_POSITIONS
PRODUCT_COLUMNS = OUTPUTS + MOST_POSITIONS

SCAN = 64
"""Inputs are searched for zeros this many at a time, so the values must end with as many spare ones."""


@intrinsic
def add_product(_context: Any, product: Any, weights: Any, values: Any) -> Any:
    """In a kernel: carry out one row of a table of products. Inputs that are zero at every position are skipped."""
    from numba import types

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        arrays = zip(signature.args, arguments, strict=True)
        row, *floats = (context.make_array(kind)(context, builder, array).data for kind, array in arrays)
        for form, (positions, lanes) in enumerate(FORMS):
            with builder.if_then(builder.icmp_signed("==", builder.load(row), context.get_constant(types.int64, form))):
                _build_product(builder, positions, lanes, row, *floats)

    return types.void(product, weights, values), build


def _build_product(builder: Any, positions: int, lanes: int, row: Any, weights: Any, values: Any) -> None:
    """Write the IR of one form of product: load the sums, add each nonzero input's row of factors, and store them."""
    from llvmlite import ir
    from numba.core import cgutils

    real, word = ir.FloatType(), ir.IntType(64)
    vector, scanned = ir.VectorType(real, lanes), ir.VectorType(real, SCAN)

    def column(index: int) -> Any:
        return builder.load(builder.gep(row, [word(index)]))

    def load(kind: Any, floats: Any, index: Any) -> Any:
        return builder.load(builder.bitcast(builder.gep(floats, [index]), kind.as_pointer()), align=4)

    def spread(number: Any) -> Any:
        single = builder.insert_element(vector(ir.Undefined), number, word(0))
        return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), lanes)(None))

    matrix, count = builder.gep(weights, [column(MATRIX)]), column(COUNT)
    inputs = [builder.gep(values, [column(INPUTS + position)]) for position in range(positions)]
    sums = [cgutils.alloca_once_value(builder, load(vector, values, column(OUTPUTS + at))) for at in range(positions)]

    with cgutils.for_range_slice(builder, word(0), count, word(SCAN)) as (first, _):
        nonzero = word(0)
        for floats in inputs:
            found = builder.fcmp_unordered("!=", load(scanned, floats, first), scanned(None))
            nonzero = builder.or_(nonzero, builder.bitcast(found, word))
        beyond = builder.sub(builder.add(first, word(SCAN)), count)
        beyond = builder.select(builder.icmp_signed(">", beyond, word(0)), beyond, word(0))
        nonzero = builder.and_(nonzero, builder.lshr(word(-1), beyond))
        left = cgutils.alloca_once_value(builder, nonzero)
        with cgutils.for_range(builder, builder.ctpop(nonzero)):
            bits = builder.load(left)
            builder.store(builder.and_(bits, builder.sub(bits, word(1))), left)
            index = builder.add(first, builder.cttz(bits, cgutils.true_bit))
            factors = load(vector, matrix, builder.mul(index, word(lanes)))
            for floats, total in zip(inputs, sums, strict=True):
                term = builder.fmul(spread(load(real, floats, index)), factors)
                builder.store(builder.fadd(builder.load(total), term), total)

    lowest = spread(builder.select(builder.trunc(column(RECTIFIES), ir.IntType(1)), real(0), real(-math.inf)))
    for position, total in enumerate(map(builder.load, sums)):
        result = builder.select(builder.fcmp_ordered("<", total, lowest), lowest, total)
        place = builder.bitcast(builder.gep(values, [column(OUTPUTS + position)]), vector.as_pointer())
        builder.store(result, place, align=4)
