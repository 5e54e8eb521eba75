"""How numba sees laid-out arguments. Only `compiler` imports this.

A *table* is a NamedTuple that holds an array. Kernels hold just its address, and load a field when they read it.
Numba's own NamedTuples are copied into each call, word by word, which is slow to compile and to run.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numba
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from pcgrl.runtime.arguments import ArrayForm, Form, TupleForm, word_count

WORD = ir.IntType(64)
_OWNERS = ir.LiteralStructType([WORD.as_pointer()] * 2)


class _Offset(NamedTuple):
    """The two owners in an array's header take two words, or one where pointers are 32 bits. LLVM works out which."""

    other_words: int
    arrays: int


class TableType(types.Type):
    def __init__(self, form: TupleForm) -> None:
        self.form, self.fields = form, dict(zip(form.names, _placed_parts(form), strict=True))
        super().__init__(f"Table({form.kind.__name__})")

    @property
    def key(self) -> TupleForm:
        return self.form


@register_model(TableType)
class _TableModel(models.PrimitiveModel):
    def __init__(self, manager: Any, table: TableType) -> None:
        super().__init__(manager, table, WORD.as_pointer())


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = TableType

    def generic_resolve(self, table: TableType, name: str) -> Any:
        return type_of(table.fields[name][0]) if name in table.fields else None


@lower_getattr_generic(TableType)
def _read_field(context: Any, builder: Any, table: TableType, words: Any, name: str) -> Any:
    form, offset = table.fields[name]
    return read(context, builder, form, _after(builder, words, offset), is_constant=True)


@cache
def type_of(form: Form) -> Any:
    if isinstance(form, ArrayForm):
        layout = "C" if form.is_contiguous else "A"
        return types.Array(numba.from_dtype(form.dtype), form.dimensions, layout, readonly=not form.is_writable)
    if isinstance(form, TupleForm):
        if form.names and word_count(form) > len(form.parts):
            return TableType(form)
        return types.BaseTuple.from_types([type_of(part) for part in form.parts], form.kind)
    return {int: types.int64, float: types.float64, bool: types.boolean}[form]


def read(context: Any, builder: Any, form: Form, words: Any, *, is_constant: bool = False) -> Any:
    """Build the loading of the value that is laid out at `words`. LLVM may move a constant's load out of a loop."""
    kind = type_of(form)
    if isinstance(kind, TableType):
        return words
    if isinstance(form, TupleForm):
        parts = [
            read(context, builder, part, _after(builder, words, offset), is_constant=is_constant)
            for part, offset in _placed_parts(form)
        ]
        return context.make_tuple(builder, kind, parts)
    pointer = builder.bitcast(words, (WORD if form is bool else context.get_value_type(kind)).as_pointer())
    value = load_constant(builder, pointer) if is_constant else builder.load(pointer)
    return builder.trunc(value, ir.IntType(1)) if form is bool else value


def load_constant(builder: Any, pointer: Any) -> Any:
    """Build a load from memory that no kernel writes to."""
    value = builder.load(pointer)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _placed_parts(form: TupleForm) -> Iterator[tuple[Form, _Offset]]:
    """Each part, and what lies before it."""
    words = arrays = 0
    for part in form.parts:
        yield part, _Offset(words - 2 * arrays, arrays)
        words, arrays = words + word_count(part), arrays + _array_count(part)


def _array_count(form: Form) -> int:
    return sum(map(_array_count, form.parts)) if isinstance(form, TupleForm) else int(isinstance(form, ArrayForm))


def _after(builder: Any, words: Any, offset: _Offset) -> Any:
    if offset.arrays:
        owners = builder.gep(builder.bitcast(words, _OWNERS.as_pointer()), [WORD(offset.arrays)], inbounds=True)
        words = builder.bitcast(owners, WORD.as_pointer())
    return builder.gep(words, [WORD(offset.other_words)], inbounds=True)
