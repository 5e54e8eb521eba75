"""How well the city and the park agree with the engines that they follow, and how long a measurement takes.

python eval/simulations.py VECTORS

VECTORS is a folder with city.jsonl and park.jsonl. Each line has a `level` as rows, and each metric's `mean` and `sd`
over several seeds of the original engine.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from common import SOURCE, record
from scipy.stats import spearmanr

from pcgrl.games.catalog import load_game
from pcgrl.games.game import Game
from pcgrl.levels.level import grid_from_rows
from pcgrl.metrics.simulated.kind import SimulatedMetric
from pcgrl.search.measurement import Judge

GAMES = {kind: SOURCE / "examples" / "simulated" / f"{kind}.toml" for kind in ("city", "park")}
OTHER_SEEDS = range(1, 11)


def with_seed(game: Game, seed: int) -> Game:
    first = next(metric for metric in game.metrics if isinstance(metric, SimulatedMetric))
    metrics = [metric.model_copy(update={"seed": seed}) if metric is first else metric for metric in game.metrics]
    return game.model_copy(update={"metrics": metrics})


def measure_all(game: Game, levels: list[list[str]]) -> tuple[dict[str, np.ndarray], list[float]]:
    """The whole numbers that the game gives, divided by their `scale`. And each measurement's CPU milliseconds."""
    judges = {size: Judge(game, *size) for size in {(len(rows[0]), len(rows)) for rows in levels}}
    values, times = [], []
    for rows in levels:
        judge, grid = judges[len(rows[0]), len(rows)], grid_from_rows(rows, game.characters)
        started = time.thread_time()
        judge.take(grid)
        times.append(1000 * (time.thread_time() - started))
        values.append(judge.values[0] / [getattr(metric, "scale", 1) for metric in game.every_metric])
    return dict(zip([metric.name for metric in game.every_metric], np.transpose(values), strict=True)), times


def agreement(game: Game, lines: list[dict[str, Any]]) -> dict[str, Any]:
    levels = [line["level"] for line in lines]
    (ours, _), others = measure_all(game, levels), [measure_all(with_seed(game, seed), levels) for seed in OTHER_SEEDS]
    times = np.median([times for _, times in others], axis=0)
    result = {"levels": len(levels), "mean_ms": round(times.mean(), 2), "slowest_ms": round(times.max(), 2)}
    for name in lines[0]["mean"]:
        means, noise = (np.array([line[key][name] for line in lines]) for key in ("mean", "sd"))
        result[name] = {
            "rank_correlation": round(spearmanr(ours[name], means).statistic, 3),
            "lowest_with_other_seeds": round(min(spearmanr(values[name], means).statistic for values, _ in others), 3),
            "mean_error": round(np.abs(ours[name] - means).mean(), 2),
            "originals_sd": round(noise.mean(), 2),
        }
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vectors", type=Path)
    folder = parser.parse_args().vectors
    for kind, game in GAMES.items():
        lines = [json.loads(line) for line in (folder / f"{kind}.jsonl").read_text().splitlines()]
        record("simulations", f"{kind}-agreement", agreement(load_game(game), lines))


if __name__ == "__main__":
    main()
