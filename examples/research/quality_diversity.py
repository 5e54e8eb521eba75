"""An archive of cellular generators, evolved by pyribs, beside the shipped policy at equal measurements.

After Earle, Snider, Fontaine, Nikolaidis and Togelius, "Illuminating Diverse Neural Cellular Automata for Level
Generation" (2022), with a much smaller network.

pip install ribs && python examples/research/quality_diversity.py
"""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from ribs.archives import GridArchive
from ribs.emitters import EvolutionStrategyEmitter
from ribs.schedulers import Scheduler

import pcgrl

GAME, SIDE, BINS = "binary_ctrl", 16, 10
RANGES = {"symmetry": (0, 99), "path-length": (1, 140)}
HIDDEN, STEPS, STARTS = 8, 8, 4
WEIGHTS = 11 * HIDDEN + 1


def grow(weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """(generators, starts, height, width). Each step rewrites every cell from the 3x3 cells around it."""
    first, biases, second, last = np.split(weights, [9 * HIDDEN, 10 * HIDDEN, 11 * HIDDEN], axis=1)
    # Two tiles make only 512 neighbourhoods, so each network is run once on all of them.
    neighbourhoods = (np.arange(512)[:, None] >> np.arange(9) & 1) * 2.0 - 1
    hidden = np.maximum(0, neighbourhoods @ first.reshape(-1, 9, HIDDEN) + biases[:, None])
    rules = ((hidden @ second[..., None])[..., 0] + last > 0).astype(np.int16)
    levels, generators = np.tile(starts, (len(weights), 1, 1, 1)), np.arange(len(weights))[:, None, None, None]
    for _ in range(STEPS):
        walled = np.pad(levels, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=1)
        windows = sliding_window_view(walled, (SIDE, SIDE), axis=(2, 3))
        levels = rules[generators, sum(windows[:, :, at // 3, at % 3] << at for at in range(9))]
    return levels


def evolve(measurements: int, seed: int, ranges: dict = RANGES) -> tuple[GridArchive, GridArchive]:
    """The archive of generators, which CMA-ME fills by their means, and that of all the levels that were measured."""
    grid = {"dims": [BINS, BINS], "ranges": [(low, high + 1) for low, high in ranges.values()], "seed": seed}
    generators, levels = GridArchive(solution_dim=WEIGHTS, **grid), GridArchive(solution_dim=SIDE * SIDE, **grid)
    random = np.random.default_rng(seed)
    emitters = [
        EvolutionStrategyEmitter(generators, x0=np.zeros(WEIGHTS), sigma0=0.5, batch_size=25, seed=int(own_seed))
        for own_seed in random.integers(2**31, size=5)
    ]
    scheduler, starts = Scheduler(generators, emitters), random.integers(2, size=(STARTS, SIDE, SIDE), dtype=np.int16)
    for _ in range(measurements // (5 * 25 * STARTS)):
        grids = grow(scheduler.ask(), starts).reshape(-1, SIDE, SIDE)
        found = pcgrl.measure_many(GAME, grids, metrics=["regions", *ranges])
        # As `evaluate` has it: a maze is playable in one region, and each region more or less is a loss of 1.
        loss = abs(found["regions"] - 1) * ("regions" not in ranges)
        quality = 1 / (1 + loss + (found["regions"] != 1))
        measures = np.stack([found[name] for name in ranges], axis=1)
        levels.add(grids.reshape(len(grids), -1), quality, measures)
        scheduler.tell(quality.reshape(-1, STARTS).mean(1), measures.reshape(-1, STARTS, 2).mean(1))
    return generators, levels


def rows_in(levels: GridArchive) -> list[list[str]]:
    grids = levels.data("solution").astype(int).reshape(-1, SIDE, SIDE)
    return [["".join(".#"[tile] for tile in row) for row in grid] for grid in grids]


def cells(ranges: dict = RANGES) -> list[dict]:
    """The targets of each cell."""
    axes = [np.array_split(np.arange(low, high + 1), BINS) for low, high in ranges.values()]
    return [{name: (run[0], run[-1]) for name, run in zip(ranges, cell, strict=True)} for cell in product(*axes)]


def main(measurements: int = 100_000, seed: int = 0) -> list[pcgrl.EvalData]:
    # Skipping a cell takes a step but no measurement, so the policy gets steps to spare.
    budgets = {"max_measurements": measurements // BINS**2, "max_steps": measurements}
    made = {
        "evolved": rows_in(evolve(measurements, seed)[1]),
        "policy": pcgrl.infer(pcgrl.load(game=GAME), targets=cells(), seed=seed, **budgets),
    }
    terms = {"game": GAME, "archive": RANGES, "archive_bins": BINS}
    return [pcgrl.evaluate(levels=levels, name=name, out=f"qd/{name}", **terms) for name, levels in made.items()]


if __name__ == "__main__":
    for data in main():
        print(f"{data.name:8} coverage {data.archive.coverage:.2f}, QD score {data.archive.qd_score:.1f}")
