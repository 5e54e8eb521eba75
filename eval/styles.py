"""Levels in a style: their scores and CPU time, and a policy beside the search.

python eval/styles.py scores [FOLDER ...]    our styles, or these examples
python eval/styles.py learning STYLE         trains three seeds anew
"""

import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from common import RUNS, record

import pcgrl
from pcgrl.eval.costs import TO_TARGET, cost_to_target
from pcgrl.eval.data import EvalData
from pcgrl.styles.examples import style_names

GAME, TARGETS = "zelda_ctrl", {"path-length": 80}
SIZES = {(32, 24): 20, (100, 75): 5}
LEARNT: dict[str, Any] = {"controls": ["path-length"], "control_ranges": {"path-length": (40, 200)}}
SEEDS = (0, 1, 2)
TERMS: dict[str, Any] = {
    "bins": 9,
    "maps": 20,
    "max_steps": 20_000,
    "max_measurements": 3000,
    "baselines": ["blind", "search"],
}


def scores(style: str) -> None:
    """CPU time is of all threads, and includes reading and learning the examples."""
    pcgrl.generate(GAME, like=style)
    result: dict[str, Any] = {}
    for (width, height), count in SIZES.items():
        started = time.process_time()
        levels = pcgrl.generate(GAME, like=style, width=width, height=height, targets=TARGETS, n=count, choices=1)
        seconds = (time.process_time() - started) / count
        data = pcgrl.evaluate(levels=levels, game=GAME, like=style, out=RUNS / "styles")
        result[f"{width}x{height}"] = {
            "exact": data.scores["exact"],
            **{name: score and round(score, 3) for name, score in data.style_scores.items()},
            "cpu_seconds": round(seconds, 3),
            "fallbacks": dict(Counter(fallback for level in levels for fallback in level.fallbacks)),
        }
    record("styles", style if style in style_names() else f"examples/{Path(style).stem}", result)


def learning(style: str) -> None:
    """Each seed's policy and baselines have start maps of their own. Scores are of all the seeds' levels together."""
    seconds, rows = [], defaultdict[str, list[EvalData]](list)
    for seed in SEEDS:
        started, folder = time.process_time(), RUNS / f"style_{Path(style).stem}_{seed}"
        run = pcgrl.train(GAME, like=style, run=folder, seed=seed, threads=1, overwrite=True, **LEARNT)
        seconds.append(round(time.process_time() - started))
        for data in pcgrl.evaluate(run, seed=seed, **TERMS):
            rows[data.agent].append(data)
    result = {agent: _pooled(seeds) for agent, seeds in rows.items()}
    record("styles", f"learning/{Path(style).stem}", {"training_cpu_seconds": seconds} | result)


def _pooled(seeds: list[EvalData]) -> dict[str, Any]:
    costs = {name: np.stack([data.level_costs[name] for data in seeds]) for name in TO_TARGET.values()}
    figures = [data.scores | data.style_scores | data.costs for data in seeds]
    names = ("on_target", "exact", "distance", "novelty", "foreign", "measurements", "cpu_ms")
    by_seed = {name: [round(each[name] or 0, 3) for each in figures] for name in names}
    return by_seed | {name: str(cost_to_target(each)) for name, each in costs.items()}


if __name__ == "__main__":
    for given in sys.argv[2:] or style_names():
        {"scores": scores, "learning": learning}[sys.argv[1]](given)
