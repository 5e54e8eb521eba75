"""From a hint field's values to a view's bytes, several cells at a time."""

from typing import Any, NamedTuple

import numpy as np

from pcgrl.envs.kernels.tables import DISTANCE_RANGE
from pcgrl.grid.bitboard import Layout
from pcgrl.grid.flood import FAR, downhill
from pcgrl.grid.vectors import LANES, repeated
from pcgrl.metrics.kernels import IN_LARGEST, LARGEST_LABEL, MARKED, NO_LABEL, WITH_CURSOR
from pcgrl.runtime.jit import int64, intrinsic, kernel


class Shading(NamedTuple):
    """A field's values from `low` to `high` are shown less `origin`, clipped to `least` and `most`. The rest are 0."""

    low: int
    high: int
    origin: int
    least: int
    most: int


@kernel
def shading_of(layout: Layout, mode: int, field: np.ndarray, cursor: int) -> Shading:
    if mode == MARKED:
        return Shading(1, FAR, 0, 1, 1)
    if mode == IN_LARGEST:
        return Shading(LARGEST_LABEL, LARGEST_LABEL, 0, 1, 1)
    here = int64(field[cursor])
    if mode == WITH_CURSOR:
        return Shading(max(here, NO_LABEL + 1), here, 0, 1, 1)
    if here == FAR:
        here = int64(field[downhill(layout, field, cursor)]) + 1
    return Shading(0, FAR - 1, here, -DISTANCE_RANGE, DISTANCE_RANGE)


@intrinsic
def shade(_context: Any, source: Any, count: Any, shading: Any, destination: Any, stride: Any) -> Any:
    """Show up to LANES of a field's cells, from the address `source`, in bytes `stride` apart from `destination` on.

    It reads LANES cells whatever the `count`, which the field's margin allows.
    """
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        source, count, shading, destination, stride = arguments
        cells, numbers, byte = ir.VectorType(ir.IntType(16), LANES), ir.VectorType(ir.IntType(32), LANES), ir.IntType(8)
        low, high, origin, least, most = (
            repeated(builder, builder.trunc(part, numbers.element)) for part in cgutils.unpack_tuple(builder, shading)
        )
        values = builder.zext(builder.load(builder.inttoptr(source, cells.as_pointer()), align=2), numbers)
        shown = builder.sub(values, origin)
        for comparison, bound in (("<", least), (">", most)):
            shown = builder.select(builder.icmp_signed(comparison, shown, bound), bound, shown)
        is_shown = builder.and_(builder.icmp_signed(">=", values, low), builder.icmp_signed("<=", values, high))
        shown = builder.trunc(builder.select(is_shown, shown, numbers(None)), ir.VectorType(byte, LANES))
        # To save branches, the lanes beyond `count` are stored too: in the first cell, before its own is.
        for lane in map(count.type, reversed(range(LANES))):
            offset = builder.select(builder.icmp_signed("<", lane, count), builder.mul(lane, stride), count.type(0))
            place = builder.inttoptr(builder.add(destination, offset), byte.as_pointer())
            builder.store(builder.extract_element(shown, lane), place)

    return types.void(types.int64, types.int64, shading, types.int64, types.int64), build
