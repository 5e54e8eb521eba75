"""Levels in a style: their scores and CPU time, and a policy beside random blocks.

python eval/styles.py scores [FOLDER ...]    our styles, or these examples
python eval/styles.py learning STYLE         trains a run, unless it is there
"""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from common import RUNS, record

import pcgrl
from pcgrl.styles.examples import style_names

GAME, TARGETS = "zelda_ctrl", {"path-length": 80}
SIZES = {(32, 24): 20, (100, 75): 5}
LEARNT = {"controls": ["path-length"], "control_ranges": {"path-length": (40, 200)}, "frames": 1_500_000}


def scores(style: str) -> None:
    """CPU time is of all threads, and includes reading and learning the examples."""
    pcgrl.generate(GAME, like=style)
    result: dict[str, Any] = {}
    for (width, height), count in SIZES.items():
        started = time.process_time()
        levels = pcgrl.generate(GAME, like=style, width=width, height=height, targets=TARGETS, n=count)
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
    started = time.process_time()
    run = pcgrl.train(GAME, like=style, run=RUNS / f"blocks_{Path(style).stem}", threads=1, **LEARNT)  # type: ignore[arg-type]
    result: dict[str, Any] = {"training_cpu_seconds": round(time.process_time() - started)}
    caps: dict[str, Any] = {"max_steps": 20_000, "max_measurements": 3000}
    for data in pcgrl.evaluate(run, bins=9, maps=20, baselines=["blind", "search"], **caps):
        costs = {name: round(data.costs[name], 1) for name in ("measurements", "cpu_ms")}
        shares = {name: round(data.scores[name], 3) for name in ("on_target", "exact")}
        result[data.agent] = shares | costs | {"distance": round(data.style_scores["distance"], 3)}
    record("styles", f"learning/{Path(style).stem}", result)


if __name__ == "__main__":
    for given in sys.argv[2:] or style_names():
        {"scores": scores, "learning": learning}[sys.argv[1]](given)
