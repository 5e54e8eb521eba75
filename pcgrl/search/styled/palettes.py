"""Drawing a block again from few kinds of terrain: those that are there, and those that go with the one it is given."""

import numpy as np

from pcgrl.runtime.arguments import LaidOut
from pcgrl.runtime.bound_calls import call_for_int
from pcgrl.runtime.call_address import CallAddress
from pcgrl.runtime.jit import entry_point
from pcgrl.search.styled.redrawing import ANY_KIND, block_around, redraw_call
from pcgrl.search.styled.tables import StyleTable
from pcgrl.search.tables import BatchTable


def palette_redraw_call(
    batch: LaidOut, style: LaidOut, at_hand: int, companions: np.ndarray, odds: np.ndarray | float = 1.0
) -> CallAddress:
    """As `redraw_call`. The kinds `at_hand` are in every palette. `odds` (kinds + 1,) multiply the style's own."""
    own = LaidOut(style.value._replace(palette=np.zeros(1, np.int64), kind_odds=style.value.kind_odds * odds))
    inner = redraw_call(batch, own)
    return CallAddress(_plan_redraw, 0, 0, 0, 0, 0, 0, 0, batch, own, at_hand, companions, inner)


@entry_point
def _plan_redraw(
    level: int,
    x: int,
    y: int,
    width: int,
    height: int,
    kind: int,
    more_unseen: int,
    batch: BatchTable,
    style: StyleTable,
    at_hand: int,
    companions: np.ndarray,
    redraw: int,
) -> int:
    block, palette = block_around(batch, x, y, width, height), at_hand | (0 if kind == ANY_KIND else 1 << kind)
    for row in range(block.top - 1, block.bottom + 2):
        for column in range(block.left - 1, block.right + 2):
            palette |= style.choices[level, row, column]
    for each in range(len(companions)):
        palette |= companions[each] * (palette >> each & 1)
    style.palette[0] = palette
    return call_for_int(redraw, (level, x, y, width, height, kind, more_unseen))
