"""Shorter IR for what kernels do most: reading variables, indexing arrays and arithmetic.

Numba copies each variable and each array's header to the stack whenever it uses one, and leaves LLVM to undo that.
Writing and undoing those copies is much of the time that compiling takes. The machine code is the same without them.
"""

from collections import Counter
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import analysis
from numba.core.ir import UNDEFINED, Assign
from numba.core.lowering import Lower
from numba.np.arrayobj import load_item, store_item

from pcgrl.runtime.table_type import WORD, load_constant

# The fields of an array's header, after the two that only reference counting uses.
_SIZE, _ITEMSIZE, _DATA, _SHAPE, _STRIDES = range(2, 7)


class KernelLowering(Lower):
    """Numba's translation of a typed function to LLVM's IR. Whatever is not overridden here is left to numba."""

    def _find_singly_assigned_variable(self) -> None:
        """Find the variables that need no place on the stack: those assigned once, on every path to each use."""
        blocks = self.func_ir.blocks
        targets = [(inst.target.name, label) for label, block in blocks.items() for inst in block.find_insts(Assign)]
        counts = Counter(name for name, _ in targets)
        assigned_in = {name: label for name, label in targets if counts[name] == 1}
        dominators = analysis.compute_cfg_from_blocks(blocks).dominators()
        for label, names in analysis.compute_use_defs(blocks).usemap.items():
            for name in names & assigned_in.keys():
                # Blocks are lowered in the order of their labels.
                if not (assigned_in[name] < label and assigned_in[name] in dominators.get(label, ())):
                    del assigned_in[name]
        self._singly_assigned_vars = set(assigned_in)
        self._blk_local_varmap: dict[str, Any] = {}

    def lower_binop(self, result_type: Any, expr: Any, operator: Any) -> Any:
        """As numba's, which first looks for versions for constant operands. Only `**` has those."""
        if expr.static_rhs is not UNDEFINED:
            return super().lower_binop(result_type, expr, operator)
        signature, typing = self.fndesc.calltypes[expr], self.context.typing_context
        operands = self._cast_var(expr.lhs, signature.args[0]), self._cast_var(expr.rhs, signature.args[1])
        function = typing.resolve_value_type(operator)
        build = self.context.get_function(function, typing.resolve_function_type(function, signature.args, {}))
        return self.context.cast(self.builder, build(self.builder, operands), signature.return_type, result_type)

    def lower_expr(self, result_type: Any, expr: Any) -> Any:
        if expr.op in ("getitem", "static_getitem"):
            index = expr.index if expr.op == "getitem" else expr.index_var
            if index is not None and self._is_plain_indexing(expr.value, index):
                return self._get_item(expr.value, index, result_type)
        return super().lower_expr(result_type, expr)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        kind = self.typeof(target.name)
        if not self._is_plain_indexing(target, index) or len(self._index_types(index)) < kind.ndim:
            return super().lower_setitem(target, index, value, signature)
        item = self.context.cast(self.builder, self._cast_var(value, signature.args[2]), signature.args[2], kind.dtype)
        return store_item(self.context, self.builder, kind, item, self._item_pointer(target, index))

    def _is_plain_indexing(self, array: Any, index: Any) -> bool:
        """Whether this indexes a contiguous array with integers, and needs no check of its bounds."""
        kind = self.typeof(array.name)
        if not isinstance(kind, types.Array) or kind.layout != "C" or self.context.enable_boundscheck:
            return False
        index_types = self._index_types(index)
        return bool(index_types) and all(isinstance(part, types.Integer) for part in index_types)

    def _index_types(self, index: Any) -> list[Any]:
        kind = self.typeof(index.name)
        return list(kind) if isinstance(kind, types.BaseTuple) else [kind]

    def _get_item(self, array: Any, index: Any, result_type: Any) -> Any:
        """An item, or a view if there are fewer indices than the array has axes."""
        kind, pointer = self.typeof(array.name), self._item_pointer(array, index)
        axes_left = range(len(self._index_types(index)), kind.ndim)
        if not axes_left:
            item = load_item(self.context, self.builder, kind, pointer)
            return self.context.cast(self.builder, item, kind.dtype, result_type)
        header, view_type = self.loadvar(array.name), kind.copy(ndim=len(axes_left))
        shape = [self._field(header, _SHAPE, axis) for axis in axes_left]
        view = self.context.get_value_type(view_type)(None)
        view = self.builder.insert_value(view, reduce(self.builder.mul, shape), _SIZE)
        view = self.builder.insert_value(view, self._field(header, _ITEMSIZE), _ITEMSIZE)
        view = self.builder.insert_value(view, pointer, _DATA)
        for view_axis, axis in enumerate(axes_left):
            view = self.builder.insert_value(view, shape[view_axis], [_SHAPE, view_axis])
            view = self.builder.insert_value(view, self._field(header, _STRIDES, axis), [_STRIDES, view_axis])
        return self.context.cast(self.builder, view, view_type, result_type)

    def _item_pointer(self, array: Any, index: Any) -> Any:
        builder, header, value = self.builder, self.loadvar(array.name), self.loadvar(index.name)
        index_types = self._index_types(index)
        is_tuple = isinstance(self.typeof(index.name), types.BaseTuple)
        offset = None
        for axis in range(self.typeof(array.name).ndim):
            if offset is not None:
                offset = builder.mul(offset, self._field(header, _SHAPE, axis))
            if axis < len(index_types):
                part = builder.extract_value(value, axis) if is_tuple else value
                position = self._position(part, index_types[axis], header, axis)
                offset = position if offset is None else builder.add(offset, position)
        return builder.gep(self._field(header, _DATA), [offset])

    def _position(self, index: Any, kind: Any, header: Any, axis: int) -> Any:
        """The index as a word. A negative one counts from the end, as in Python."""
        builder = self.builder
        if not kind.signed:
            return self.context.cast(builder, index, kind, types.uint64)
        index = self.context.cast(builder, index, kind, types.int64)
        if isinstance(kind, types.IntegerLiteral) and kind.literal_value >= 0:
            return index
        from_end = builder.add(index, self._field(header, _SHAPE, axis))
        return builder.select(builder.icmp_signed("<", index, WORD(0)), from_end, index)

    def _field(self, header: Any, *path: int) -> Any:
        """One word of an array's header. That of an array in a table is loaded by itself, as a constant."""
        if isinstance(header, ir.LoadInstr) and "invariant.load" in header.metadata:
            steps = [ir.IntType(32)(step) for step in (0, *path)]
            return load_constant(self.builder, self.builder.gep(header.operands[0], steps, inbounds=True))
        return self.builder.extract_value(header, path)
