"""A small bitboard as one value, a *vector* of 8 words, which LLVM keeps in as few registers as the CPU allows.

It holds a board without its margins, and only kernels can hold one.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from pcgrl.grid.bitboard import Layout
from pcgrl.runtime.jit import intrinsic, kernel

LANES = 8


@kernel
def fits_vector(layout: Layout) -> bool:
    return layout.margin == 1 and layout.words <= LANES + 2


@intrinsic
def vector_of(_context: Any, board: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        words, lanes = _inside(context, builder, board, arguments[0])
        return _call(builder, "masked.load.v8i64.p0", _words(0).type, words, _int(32, 8), lanes, _words(0))

    return _vector()(board), build


@intrinsic
def store(_context: Any, cells: Any, board: Any) -> Any:
    from llvmlite import ir
    from numba import types

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        words, lanes = _inside(context, builder, board, arguments[1])
        _call(builder, "masked.store.v8i64.p0", ir.VoidType(), arguments[0], words, _int(32, 8), lanes)

    return types.void(cells, board), build


@intrinsic
def just(_context: Any, cell: Any) -> Any:
    """A vector of one cell."""
    from numba import types

    def build(builder: Any, cell: Any) -> Any:
        is_its_word = builder.icmp_signed("==", _numbers(), repeated(builder, builder.ashr(cell, _int(64, 6))))
        bit = builder.shl(_int(64, 1), builder.and_(cell, _int(64, 63)))
        return builder.select(is_its_word, repeated(builder, bit), _words(0))

    return _vector()(types.int64), _built_by(build)


@intrinsic
def both(_context: Any, cells: Any, others: Any) -> Any:
    return cells(cells, others), _built_by(lambda builder, first, second: builder.and_(first, second))


@intrinsic
def either(_context: Any, cells: Any, others: Any) -> Any:
    return cells(cells, others), _built_by(lambda builder, first, second: builder.or_(first, second))


@intrinsic
def without(_context: Any, cells: Any, others: Any) -> Any:
    return cells(cells, others), _built_by(
        lambda builder, first, second: builder.and_(first, builder.xor(second, _words(-1)))
    )


@intrinsic
def neighbours(_context: Any, cells: Any, stride: Any) -> Any:
    """The cells next to any of these. They may include guard bits."""
    from llvmlite import ir
    from numba import types

    def build(builder: Any, words: Any, stride: Any) -> Any:
        order = ir.VectorType(ir.IntType(32), LANES)
        before = builder.shuffle_vector(_words(0), words, order([*range(LANES - 1, 2 * LANES - 1)]))
        after = builder.shuffle_vector(words, _words(0), order([*range(1, LANES + 1)]))
        beside, above_or_below = (
            builder.or_(
                _call(builder, "fshl.v8i64", words.type, words, before, shift),
                _call(builder, "fshr.v8i64", words.type, after, words, shift),
            )
            for shift in (_words(1), repeated(builder, stride))
        )
        return builder.or_(beside, above_or_below)

    return cells(cells, types.int64), _built_by(build)


@intrinsic
def is_empty(_context: Any, cells: Any) -> Any:
    from numba import types

    def build(builder: Any, words: Any) -> Any:
        return builder.icmp_unsigned("==", _occupied(builder, words), _int(LANES, 0))

    return types.boolean(cells), _built_by(build)


@intrinsic
def size_of(_context: Any, cells: Any) -> Any:
    from numba import types

    def build(builder: Any, words: Any) -> Any:
        return _call(
            builder, "vector.reduce.add.v8i64", words.type.element, _call(builder, "ctpop.v8i64", words.type, words)
        )

    return types.int64(cells), _built_by(build)


@intrinsic
def first_of(_context: Any, cells: Any) -> Any:
    """The first cell, in reading order, of a vector that is not empty."""
    from numba import types

    def build(builder: Any, words: Any) -> Any:
        lane = builder.zext(builder.cttz(_occupied(builder, words), _int(1, 0)), words.type.element)
        start = builder.shl(builder.add(lane, _int(64, 1)), _int(64, 6))
        return builder.add(start, builder.cttz(builder.extract_element(words, lane), _int(1, 0)))

    return types.int64(cells), _built_by(build)


@intrinsic
def paint(_context: Any, field: Any, index: Any, word: Any, value: Any) -> Any:
    """In a contiguous uint16 field of any size, give a value to the cells that are set in the word of this index."""
    from llvmlite import ir
    from numba import types

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array, index, word, value = arguments
        first = builder.gep(context.make_array(field)(context, builder, array).data, [builder.shl(index, _int(64, 6))])
        place = builder.bitcast(first, ir.VectorType(value.type, 64).as_pointer())
        is_set = builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
        builder.store(
            builder.select(is_set, repeated(builder, value, 64), builder.load(place, align=2)), place, align=2
        )

    return types.void(types.uint16[::1], types.int64, types.uint64, types.uint16), build


@cache
def _vector() -> Any:
    """The type that numba knows a vector by."""
    from numba import types
    from numba.extending import models, register_model

    class Vector(types.Type):
        pass

    register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _words(0).type))
    return Vector("Vector")


def _built_by(build: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _context, builder, _signature, arguments: build(builder, *arguments)


def _int(bits: int, value: int) -> Any:
    from llvmlite import ir

    return ir.IntType(bits)(value)


def _words(*values: int) -> Any:
    """A constant: one value for every word, or one for each."""
    from llvmlite import ir

    return ir.VectorType(ir.IntType(64), LANES)([*values] * (LANES // len(values)))


def _numbers() -> Any:
    """Each word's index in its board."""
    return _words(*range(1, LANES + 1))


def repeated(builder: Any, number: Any, lanes: int = LANES) -> Any:
    """In an intrinsic: an LLVM vector with this number in each lane."""
    from llvmlite import ir

    single = builder.insert_element(ir.VectorType(number.type, lanes)(ir.Undefined), number, _int(32, 0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), lanes)(None))


def _occupied(builder: Any, words: Any) -> Any:
    """A bit for each word that is not 0."""
    return builder.bitcast(builder.icmp_unsigned("!=", words, _words(0)), _int(LANES, 0).type)


def _inside(context: Any, builder: Any, kind: Any, board: Any) -> tuple[Any, Any]:
    """The address of a board's first word after the margin, and which lanes lie before the other margin."""
    array = context.make_array(kind)(context, builder, board)
    margin = repeated(builder, builder.sub(builder.extract_value(array.shape, 0), _int(64, 1)))
    return builder.gep(array.data, [_int(64, 1)]), builder.icmp_signed("<", _numbers(), margin)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """One of LLVM's own intrinsics."""
    from llvmlite import ir
    from numba.core import cgutils

    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments)
