"""Running a simulation once for all the metrics that report its figures.

It remembers the last level that it saw, so the metrics may come in any order. A simulation supplies two kernels:

    read_layout(world, figures) -> None            sets the figures that follow from the layout alone, and their marks
    simulate(world, seed, run, figures) -> None    adds those of the run with this number
"""

from typing import Any, NamedTuple

import numpy as np

from pcgrl.grid.bitboard import cell_at, clear
from pcgrl.levels.large_tiles import STRAY
from pcgrl.metrics.probe import SOLVED, Probe, Reading
from pcgrl.runtime.jit import int64, kernel
from pcgrl.runtime.polling import count_work

NOTHING_DONE, LAYOUT_READ, SIMULATED = range(3)
# The rough work of one run, for each cell of the map.
WORK_PER_CELL = 1000


class Simulation(NamedTuple):
    world: Any
    """The city's or the park's own table, which has a `site`."""
    own_tiles: np.ndarray
    """(the game's tiles,): the simulation's tile for each."""
    seed: int
    runs: int
    seen: np.ndarray
    """(height, width): the last level."""
    progress: np.ndarray
    """(1,): how much has been done for that level."""
    layout_figures: np.ndarray
    run_totals: np.ndarray
    """Both (figures,)."""
    poll: np.ndarray


class AskedFigure(NamedTuple):
    simulation: Simulation
    figure: int
    needs_runs: bool
    scale: float


@kernel
def _take_level(simulation: Simulation, grid: np.ndarray, read_layout: Any) -> None:
    for y in range(grid.shape[0]):
        for x in range(grid.shape[1]):
            tile = simulation.own_tiles[grid[y, x]]
            if tile != simulation.seen[y, x]:
                simulation.seen[y, x] = simulation.world.site.written[y + 1, x + 1] = tile
                simulation.progress[0] = NOTHING_DONE
    if simulation.progress[0] == NOTHING_DONE:
        read_layout(simulation.world, simulation.layout_figures)
        simulation.progress[0] = LAYOUT_READ


@kernel
def show_marks(level: Probe, asked: AskedFigure, field: np.ndarray, read_layout: Any) -> None:
    """Fill a hint field with the cells that are marked for the figure."""
    site = asked.simulation.world.site
    _take_level(asked.simulation, level.grid, read_layout)
    for y in range(level.grid.shape[0]):
        for x in range(level.grid.shape[1]):
            owner = site.owners[y + 1, x + 1]
            field[cell_at(level.layout, x, y)] = 0 if owner == STRAY else site.marks[owner] >> asked.figure & 1


@kernel
def read_figure(level: Probe, asked: AskedFigure, read_layout: Any, simulate: Any) -> Reading:
    """It does no more than the figure needs, so an edit that is refused for its layout costs no run."""
    simulation, progress = asked.simulation, asked.simulation.progress
    _take_level(simulation, level.grid, read_layout)
    value = simulation.layout_figures[asked.figure]
    if asked.needs_runs:
        if progress[0] == LAYOUT_READ:
            clear(simulation.run_totals)
            for run in range(simulation.runs):
                count_work(simulation.poll, WORK_PER_CELL * level.grid.size)
                simulate(simulation.world, simulation.seed, run, simulation.run_totals)
            progress[0] = SIMULATED
        value = simulation.run_totals[asked.figure] / simulation.runs
    return Reading(int64(value * asked.scale + 0.5), SOLVED)
