"""`pcgrl generate` as a user runs it, start-up included, with every level checked by the tests' plain-Python oracle.

python eval/orders.py
"""

import json
import shutil
import sys
from pathlib import Path

from common import RUNS, record, timed_command

sys.path.append(str(Path(__file__).parents[1]))
from tests import oracle

# Game, metric, its range, levels and format.
REQUESTS = (
    ("zelda_ctrl", "path-length", 40, 50, 200, "tmj"),
    ("zelda_ctrl", "path-length", 40, 50, 2000, "tmj"),
    ("zelda_ctrl", "path-length", 40, 50, 20_000, "tmj"),
    ("binary_ctrl", "path-length", 14, 16, 30, "txt"),
    ("binary_ctrl", "path-length", 88, 88, 30, "txt"),
    ("sokoban_ctrl", "sol-length", 27, 27, 50, "sok"),
)

if __name__ == "__main__":
    out = RUNS / "request"
    for game, metric, low, high, count, format in REQUESTS:
        shutil.rmtree(out, ignore_errors=True)
        flags = f"--game {game} --target {metric}={low}..{high} -n {count} --out {out} --format {format} --json"
        result = timed_command(["generate", *flags.split()], stdout=RUNS / "request.jsonl")
        levels = [json.loads(line) for line in (RUNS / "request.jsonl").read_text().splitlines()]
        measured = [oracle.measure(game, rows) for rows in {tuple(level["level"]) for level in levels}]
        result["confirmed"] = sum(playable and low <= metrics[metric] <= high for metrics, playable in measured)
        stages = [level["stage"] for level in levels]
        record(
            "orders",
            f"{game} {low}..{high} x{count}",
            result | {name: stages.count(name) for name in sorted(set(stages))},
        )
