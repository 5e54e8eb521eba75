"""The benchmarks of the city and the park.

python eval/simulations.py agreement VECTORS
python eval/simulations.py orders [NAME ...]
python eval/simulations.py {costs,hard,sizes,grids} [GAME ...]

`agreement` compares the simulations with the engines that they follow, and times a measurement. VECTORS is a folder
with city.jsonl and park.jsonl. Each line has a `level` as rows, and each metric's `mean` and `sd` over several seeds
of the original engine.

`orders` times `generate`, and measures the levels that it delivers again with other seeds.

`costs` scores the shipped policy, the blind agent and the search on the standard suite, with one cap for all three.
`hard` is the same on the hard suite, `sizes` scores the policy on other maps, and `grids` sweeps both controls.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from common import RUNS, STDOUT, record, result_of, standard_benchmark, timed_command
from scipy.stats import spearmanr

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.games.game import Game
from pcgrl.levels.level import grid_from_rows
from pcgrl.metrics.formula import evaluate_formula, size_names
from pcgrl.metrics.simulated.kind import SimulatedMetric
from pcgrl.runs.shipped import SHIPPED
from pcgrl.search.measurement import Judge

GAMES = {"city": "city_ctrl", "park": "park_ctrl"}
OTHER_SEEDS = range(1, 11)
COST_TERMS: dict[str, Any] = {"suite": "standard", "maps": 100, "max_steps": 10_000, "max_measurements": 10_000}
SIZES, SIZES_MAPS = ((12, 12), (24, 12), (24, 24)), 30
ORDERS = {
    "city-ramp": ("city_ctrl", "--ramp residential=40..240"),
    "city-quiet": ("city_ctrl", "--target residential=150.. --minimize traffic"),
    "park-happy": ("park_ctrl", "--target happiness=200.. --target rides=12.."),
    "park-ramp": ("park_ctrl", "--ramp income=15..50"),
}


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
        # Many layouts are dead, and have no noise. Those that are like delivered levels have more.
        metric = game.metrics[game.metric_names.index(name)]
        if isinstance(metric, SimulatedMetric) and metric.control_range:
            size = size_names(game.width, game.height)
            low, high = (evaluate_formula(end, size) / metric.scale for end in metric.control_range)
            result[name]["originals_sd_in_control_range"] = round(noise[(low <= means) & (means <= high)].mean(), 2)
    return result


def drift(game: Game, levels: list[list[str]]) -> dict[str, Any]:
    """How far each figure that has chance in it moves, from the game's own seed to the mean of the others."""
    ours, others = measure_all(game, levels)[0], [measure_all(with_seed(game, seed), levels)[0] for seed in OTHER_SEEDS]
    result = {}
    for metric in game.metrics:
        if isinstance(metric, SimulatedMetric) and metric.figures[metric.figure].needs_runs:
            shifts = np.mean([values[metric.name] for values in others], axis=0) - ours[metric.name]
            result[metric.name] = {
                "delivered": round(ours[metric.name].mean(), 2),
                "with_other_seeds": round((ours[metric.name] + shifts).mean(), 2),
                "mean_shift": round(np.abs(shifts).mean(), 2),
                "largest_shift": round(np.abs(shifts).max(), 2),
            }
    return result


def order(name: str) -> dict[str, Any]:
    game, flags = ORDERS[name]
    output = ["--json", "--out", f"{RUNS / name}/", "--overwrite"]
    timing = timed_command(["generate", "--game", game, *flags.split(), "-n", "10", *output])
    records = [json.loads(line) for line in STDOUT.read_text().splitlines()]
    levels = [each["level"] for each in records]
    different = len({tuple(each["level"]) for each in records if each["playable"]})
    return timing | {"different_and_playable": different} | drift(load_game(game), levels)


def costs(game: str) -> None:
    for data in pcgrl.evaluate(SHIPPED / game, baselines="blind,search", out=RUNS / "suites" / game, **COST_TERMS):
        record("simulations", f"{game} {data.agent}", COST_TERMS | {"aids": data.aids} | result_of(data))


def hard(game: str) -> None:
    for data in pcgrl.evaluate(SHIPPED / game, suite="hard", baselines="blind,search", out=RUNS / "suites" / game):
        record("simulations", f"{game} hard {data.agent}", {"aids": data.aids} | result_of(data))


def sizes(game: str) -> None:
    for width, height in SIZES:
        result = standard_benchmark(pcgrl.load(SHIPPED / game), width=width, height=height, maps=SIZES_MAPS)
        record("simulations", f"{game} {width}x{height}", {"maps": SIZES_MAPS} | result)


def grids(game: str) -> None:
    out = RUNS / f"grid_{game}"
    timing = timed_command(["evaluate", "--run", f"policies/{game}", "--bins", "5", "--maps", "6", "--out", str(out)])
    scores = pcgrl.EvalData.load(next(out.glob("*_eval_data.pkl"))).scores
    record("simulations", f"{game} grid", timing | {name: round(scores[name], 3) for name in ("on_target", "playable")})


BY_GAME = {part.__name__: part for part in (costs, hard, sizes, grids)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("agreement").add_argument("vectors", type=Path)
    parts.add_parser("orders").add_argument("names", nargs="*", default=list(ORDERS))
    for part in BY_GAME:
        parts.add_parser(part).add_argument("games", nargs="*", default=list(GAMES.values()))
    arguments = parser.parse_args()
    if arguments.part == "orders":
        for name in arguments.names:
            record("simulations", name, order(name))
    elif arguments.part in BY_GAME:
        for game in arguments.games:
            BY_GAME[arguments.part](game)
    else:
        for kind, game in GAMES.items():
            lines = [json.loads(line) for line in (arguments.vectors / f"{kind}.jsonl").read_text().splitlines()]
            record("simulations", f"{kind}-agreement", agreement(load_game(game), lines))


if __name__ == "__main__":
    main()
