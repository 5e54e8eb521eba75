"""Which actions would do anything."""

import numpy as np

from pcgrl.envs.kernels.edits import is_banned, plan_edit
from pcgrl.envs.kernels.step import BLOCK_SIDE, TURTLE_STEPS
from pcgrl.envs.kernels.tables import CELLULAR, HEIGHT, NARROW, TURTLE, WIDE, WIDTH, Meter, Scratch, Setup, State
from pcgrl.runtime.jit import entry_point


@entry_point
def mask_actions(
    meter: Meter, setup: Setup, state: State, scratch: Scratch, which: np.ndarray, masks: np.ndarray
) -> None:
    """masks: (levels, parts, choices), all False. It measures nothing."""
    tiles, representation = len(meter.tile_layers), setup.representation
    for row, level in enumerate(which):
        grid, pinned, shape = state.grids[level], state.pinned[level], setup.shapes[state.shapes[level]]
        (height, width), cursor_x, cursor_y = grid.shape, state.cursors[level, 0], state.cursors[level, 1]
        for part in range(masks.shape[1]):
            for choice in range(masks.shape[2]):
                edit = choice - (1 if representation == NARROW else len(TURTLE_STEPS))
                if representation in (NARROW, TURTLE) and edit >= 0:
                    useful = plan_edit(meter, setup, state, level, edit, scratch.writes) > 0
                elif representation == NARROW:
                    useful = True
                elif representation == TURTLE:
                    x, y = cursor_x + TURTLE_STEPS[choice][0], cursor_y + TURTLE_STEPS[choice][1]
                    useful = 0 <= x < shape[WIDTH] and 0 <= y < shape[HEIGHT]
                elif representation == WIDE:
                    y, x = divmod(choice // tiles, width)
                    useful = not pinned[y, x] and grid[y, x] != choice % tiles and not is_banned(setup, choice % tiles)
                elif representation == CELLULAR:
                    y, x = divmod(part, width)
                    useful = not (pinned[y, x] or is_banned(setup, choice)) or grid[y, x] == choice
                else:
                    x, y = cursor_x + part % BLOCK_SIDE - 1, cursor_y + part // BLOCK_SIDE - 1
                    inside = 0 <= x < width and 0 <= y < height
                    useful = choice == 0 or (
                        inside and not pinned[y, x] and grid[y, x] != choice - 1 and not is_banned(setup, choice - 1)
                    )
                masks[row, part, choice] = useful
