"""Which actions would do anything."""

import numpy as np

from pcgrl.envs.kernels.step import BLOCK_SIDE, TURTLE_STEPS, edits_left, plan_at_cursor
from pcgrl.envs.kernels.tables import CELLULAR, HEIGHT, NARROW, PROPOSALS, TURTLE, WIDE, WIDTH, EnvTable
from pcgrl.runtime.jit import entry_point
from pcgrl.search.edits import is_banned, plan_write
from pcgrl.search.tables import BatchTable
from pcgrl.search.whole_edits import complete_edit


@entry_point
def mask_actions(batch: BatchTable, env: EnvTable, which: np.ndarray, masks: np.ndarray) -> None:
    """masks: (levels, parts, choices), all False. It measures nothing."""
    tiles, representation = len(batch.tile_layers), env.representation
    for row, level in enumerate(which):
        grid, pinned, shape = batch.grids[level], batch.pinned[level], env.shapes[env.shape_numbers[level]]
        (height, width), cursor_x, cursor_y = grid.shape, env.cursors[level, 0], env.cursors[level, 1]
        for part in range(masks.shape[1]):
            for choice in range(masks.shape[2]):
                edit = choice - (1 if representation == NARROW else len(TURTLE_STEPS))
                if env.plan_in_style:
                    # A redrawing is random, so only a tile on itself is sure to be wasted.
                    useful = representation == PROPOSALS or edit != grid[cursor_y, cursor_x]
                elif representation in (NARROW, TURTLE) and edit >= 0:
                    useful = plan_at_cursor(batch, env, level, edit) > 0
                elif representation == NARROW:
                    useful = True
                elif representation == TURTLE:
                    x, y = cursor_x + TURTLE_STEPS[choice][0], cursor_y + TURTLE_STEPS[choice][1]
                    useful = 0 <= x < shape[WIDTH] and 0 <= y < shape[HEIGHT]
                elif representation == WIDE:
                    y, x = divmod(choice // tiles, width)
                    useful = not pinned[y, x] and grid[y, x] != choice % tiles and not is_banned(batch, choice % tiles)
                    if useful and batch.longest_side > 1:
                        plan_write(batch, 0, x, y, choice % tiles)
                        useful = complete_edit(batch, level, 1, edits_left(batch, env, level)) > 0
                elif representation == CELLULAR:
                    y, x = divmod(part, width)
                    useful = not (pinned[y, x] or is_banned(batch, choice)) or grid[y, x] == choice
                else:
                    x, y = cursor_x + part % BLOCK_SIDE - 1, cursor_y + part // BLOCK_SIDE - 1
                    inside = 0 <= x < width and 0 <= y < height
                    useful = choice == 0 or (
                        inside and not pinned[y, x] and grid[y, x] != choice - 1 and not is_banned(batch, choice - 1)
                    )
                masks[row, part, choice] = useful
