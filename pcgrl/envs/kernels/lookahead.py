"""The observation that shows what each edit would do."""

import numpy as np

from pcgrl.envs.kernels.observations import squash
from pcgrl.envs.kernels.step import BLOCK_SIDE, plan_at_cursor
from pcgrl.envs.kernels.tables import CELLULAR, NARROW_MULTI, NOT_OBSERVED, WIDE, EnvTable
from pcgrl.grid.bitboard import clear
from pcgrl.metrics.probe import READING_COLUMNS
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.search.costs.loss import gap_loss, open_area_loss
from pcgrl.search.edits import apply_edit, edited_cell, is_banned, undo_edit
from pcgrl.search.readings import gap_of, is_playable, probe_of, read_metric
from pcgrl.search.tables import VALUE, BatchTable

LOOKAHEAD_PER_METRIC, LOOKAHEAD_SHARED = 2, 4


@kernel
def _look_ahead(batch: BatchTable, env: EnvTable, level: int, lookahead: np.ndarray) -> None:
    """lookahead: (edits, features): what each edit at the cursor would do.

    If there is room, for each metric the change in its value and the fall in its unweighted loss; then the fall in the
    whole loss, the change in being playable, whether every target would be met, and 1. All are 0 for an edit that
    changes nothing.
    """
    trials, tile_layers, readings, loss = batch.trials, batch.tile_layers, batch.readings[level], env.shown_loss
    shared, tiles = lookahead.shape[1] - LOOKAHEAD_SHARED, len(tile_layers)
    open_area_now = open_area_loss(batch, level, loss, readings)
    for edit in range(len(lookahead)):
        count = plan_at_cursor(batch, env, level, edit)
        if count == 0:
            continue
        batch.measurements[level] += 1
        changed = apply_edit(batch, level, count)
        features, trial, total, met = lookahead[edit], trials[min(edit, tiles)], 0.0, True
        probe = probe_of(batch, level, changed, edited_cell(batch, count), trial)
        for metric in range(len(readings)):
            depends_on = batch.metrics[metric].depends_on
            affected = changed & depends_on != 0
            # Placed tiles that a metric cannot tell apart share one reading, unless they may differ in size.
            twin = 0 if affected and edit < tiles and batch.longest_side == 1 else edit
            while twin < edit and ((tile_layers[twin] ^ tile_layers[edit]) & depends_on or is_banned(batch, twin)):
                twin += 1
            known = trials[twin, metric] if twin < edit else readings[metric]
            for column in range(READING_COLUMNS):
                trial[metric, column] = known[column]
            if affected and twin == edit:
                read_metric(batch, metric, probe, trial)

            gap, gap_now = gap_of(batch, metric, trial, batch.targets[level]), batch.gaps[level, metric]
            met &= gap == 0 or env.weights[metric] == 0
            rise = trial[metric, VALUE] - readings[metric, VALUE]
            if rise or gap != gap_now:
                fall = gap_loss(batch, metric, gap_now) - gap_loss(batch, metric, gap)
                total += loss.weights[metric] * fall
                if shared and env.observed_as[metric] != NOT_OBSERVED:
                    at = env.observed_as[metric] * LOOKAHEAD_PER_METRIC
                    features[at], features[at + 1] = squash(float(rise), 3.0), squash(fall, 0.25)
        features[shared] = squash(total + (open_area_now - open_area_loss(batch, level, loss, trial)), 0.25)
        features[shared + 1] = int(is_playable(batch, trial)) - int(batch.playable[level])
        features[shared + 2], features[shared + 3] = met, 1
        undo_edit(batch, level, count)


@entry_point
def observe_lookahead(batch: BatchTable, env: EnvTable, which: np.ndarray, lookaheads: np.ndarray) -> None:
    """lookaheads: (levels, edits, features). Without a cursor the edits are every tile at every cell, and with
    narrowmulti every tile at each cell of the block.
    """
    width, height = batch.layout.width, batch.layout.height
    edits = len(batch.tile_layers) if env.representation in (WIDE, CELLULAR, NARROW_MULTI) else lookaheads.shape[1]
    clear(lookaheads)
    for row, level in enumerate(which):
        cursor = env.cursors[level]
        x, y = cursor[0], cursor[1]
        for place in range(lookaheads.shape[1] // edits):
            if env.representation == NARROW_MULTI:
                cursor[0], cursor[1] = x + place % BLOCK_SIDE - 1, y + place // BLOCK_SIDE - 1
            elif env.representation in (WIDE, CELLULAR):
                cursor[1], cursor[0] = divmod(place, width)
            if 0 <= cursor[0] < width and 0 <= cursor[1] < height:
                _look_ahead(batch, env, level, lookaheads[row, place * edits : (place + 1) * edits])
        cursor[0], cursor[1] = x, y
