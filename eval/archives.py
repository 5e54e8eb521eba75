"""The speed of `measure_many`, and the quality-diversity example beside our generators. It needs pyribs.

    python eval/archives.py [speed] [archives]

Results go to results/archives.json.
"""

import runpy
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from common import GAMES, RUNS, SOURCE, record

import pcgrl
from pcgrl.eval.archive import ArchiveChoice, fill_archive
from pcgrl.eval.outside_levels import OutsideLevels
from pcgrl.games.catalog import load_game
from pcgrl.generators.budget import Budget
from pcgrl.generators.rollout import headline_task, level_seeds, roll_out
from pcgrl.levels.level import grid_from_rows, rows_from_grid

MEASUREMENTS, SEEDS, CELLS = 100_000, 3, 100
Rows = list[list[str]]


def speed() -> None:
    """On finished levels, and on the same with their cells shuffled. The best of three rounds."""

    def microseconds(work: Callable[[], object], count: int) -> float:
        times = []
        for _ in range(3):
            started = time.process_time()
            work()
            times.append(time.process_time() - started)
        return round(1e6 * min(times) / count, 2)

    def of_game(game: str) -> dict[str, float]:
        characters, random = load_game(game).characters, np.random.default_rng(0)
        rows = [level.rows for level in pcgrl.generate(game, n=100)]
        grids = np.tile([grid_from_rows(each, characters) for each in rows], (100, 1, 1))
        noise = random.permuted(grids.reshape(len(grids), -1), axis=1).reshape(grids.shape)
        return {
            "measure": microseconds(lambda: [pcgrl.measure(game, each) for each in rows], len(rows)),
            "measure_many": microseconds(lambda: pcgrl.measure_many(game, grids), len(grids)),
            "measure_many, shuffled": microseconds(lambda: pcgrl.measure_many(game, noise), len(noise)),
        }

    record("archives", "microseconds a level", {game: of_game(game) for game in GAMES})


def archives() -> None:
    example = runpy.run_path(str(SOURCE / "examples/research/quality_diversity.py"))
    game, most = example["GAME"], MEASUREMENTS // CELLS

    def evolved(ranges: dict[str, Any], seed: int) -> tuple[Rows, int]:
        return example["rows_in"](example["evolve"](MEASUREMENTS, seed, ranges)[1]), MEASUREMENTS

    def asked_for_each_cell(agent: str) -> Callable[[dict[str, Any], int], tuple[Rows, int]]:
        """As the example's `infer` does it, which does not say how many measurements it used."""
        run = pcgrl.load(game=game, agent=agent, tries=most if agent == "search" else None)

        def make(ranges: dict[str, Any], seed: int) -> tuple[Rows, int]:
            cells = example["cells"](ranges)
            task = headline_task(run.task_for(cells[0], None, None)).changed(max_steps=MEASUREMENTS)
            targets = {name: np.array([cell[name] for cell in cells]) for name in ranges}
            ends = roll_out(
                task, run.agent, level_seeds(seed, CELLS), targets=targets, budget=Budget(measurements=most)
            )
            return [rows_from_grid(grid, task.game.characters) for grid in ends.grids], int(ends.measurements.sum())

        return make

    methods = {"evolved": evolved} | {agent: asked_for_each_cell(agent) for agent in ("policy", "blind", "search")}
    for ranges in (example["RANGES"], {"regions": (1, 10), "path-length": example["RANGES"]["path-length"]}):
        choice, results = ArchiveChoice.parse(ranges), dict[str, dict[str, list[float]]]()
        assert choice
        for name, method in methods.items():
            for seed in range(SEEDS):
                started = time.process_time()
                levels, measurements = method(ranges, seed)
                found = {"measurements": measurements, "cpu_seconds": time.process_time() - started}
                data = OutsideLevels(levels, load_game(game)).score(lambda _: None)
                archive = fill_archive(choice, data.terms, data.episodes, data.sizes)
                found |= {key: getattr(archive, key) for key in ("coverage", "playable_coverage", "qd_score")}
                for key, value in found.items():
                    results.setdefault(name, {}).setdefault(key, []).append(round(value, 2))
                if seed == 0 and ranges is example["RANGES"] and name in ("evolved", "policy"):
                    pcgrl.evaluate(levels=levels, game=game, name=name, archive=ranges, out=RUNS / "archives")
        record("archives", " by ".join(ranges), results)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, archives)}
    for name in sys.argv[1:] or parts:
        parts[name]()
