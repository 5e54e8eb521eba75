"""The shipped generators against the baselines, on other map sizes, and over the default grid.

python eval/generators.py [baselines] [sizes] [grids]
"""

import sys

import numpy as np
from common import GAMES, RUNS, record, standard_benchmark, timed_command

import pcgrl
from pcgrl.runs.lookup import SHIPPED
from pcgrl.runs.run import Run

TRIES = (300, 1000, 3000, 10_000, 30_000)
SIZES = {"binary_ctrl": [(32, 32), (24, 10)], "zelda_ctrl": [(32, 32), (24, 10)], "sokoban_ctrl": [(7, 7), (8, 5)]}


def shipped(game: str) -> Run:
    return pcgrl.load(SHIPPED / game)


def baselines() -> None:
    for game in GAMES:
        runs = {"policy": shipped(game)} | {agent: pcgrl.load(game=game, agent=agent) for agent in ("random", "greedy")}
        runs |= {f"search {tries}": pcgrl.load(game=game, agent="search", tries=tries) for tries in TRIES}
        for name, run in runs.items():
            record("baselines", f"{game} {name}", standard_benchmark(run.task, run.agent))


def sizes() -> None:
    for game, shapes in SIZES.items():
        run = shipped(game)
        for width, height in shapes:
            record("sizes", f"{game} {width}x{height}", standard_benchmark(run.task_for({}, width, height), run.agent))


def grids() -> None:
    for game in GAMES:
        out = RUNS / f"grid_{game}"
        result = timed_command(["evaluate", "--run", f"policies/{game}", "--out", str(out)])
        data = pcgrl.EvalData.load(next(out.glob("*_eval_data.pkl")))
        result |= {name: round(data.scores[name], 3) for name in ("on_target", "exact", "playable", "ctrl_progress")}
        second = data.metrics[data.ctrl_names[0]] - np.array(data.ctrl_targets[0])[:, None, None, None]
        record("grids", game, result | {"second_control_met": round(float((second == 0).mean()), 3)})


if __name__ == "__main__":
    parts = {"baselines": baselines, "sizes": sizes, "grids": grids}
    for part in sys.argv[1:] or parts:
        parts[part]()
