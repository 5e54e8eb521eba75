"""What the benchmark scripts share: the standard benchmark, timed commands, and the results files."""

import json
import os
import platform
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from pcgrl.envs.task import Task
from pcgrl.eval.scores import mean_scores
from pcgrl.files import write_json
from pcgrl.generators.protocol import Generator
from pcgrl.generators.rollout import headline_task, level_seeds, roll_out
from pcgrl.policies.devices import torch_threads
from pcgrl.runs.defaults import available_cores

GAMES = ("binary_ctrl", "zelda_ctrl", "sokoban_ctrl")
RESULTS, RUNS = Path(__file__).parent / "results", Path("rl_runs/benchmarks")
EPISODES, BANDS, SEED = 400, 5, 0
SCORES = ("on_target", "exact", "playable", "diversity", "progress", "steps")


def standard_benchmark(task: Task, agent: Generator) -> dict[str, Any]:
    """One rollout from each of 400 starts, under the exact rules and the game's own target range, on one core."""
    task = headline_task(task.changed(rules="exact", control_ranges={}))
    with torch_threads(1):
        roll_out(task.changed(max_steps=1), agent, [SEED])
        started = time.process_time()
        episodes = roll_out(task, agent, level_seeds(SEED, EPISODES))
        seconds = time.process_time() - started
        repeats = roll_out(task, agent, np.repeat(level_seeds(SEED, 20), 2).tolist(), trials=[0, 1] * 20).grids
    scores = mean_scores(episodes, task.weights, task.names, task.controls)
    result: dict[str, Any] = {name: round(scores[name], 3) for name in SCORES}
    result["shared_start_diversity"] = round(float((repeats[::2] != repeats[1::2]).mean()), 3)
    result["cpu_ms_per_level"] = round(1000 * seconds / EPISODES, 2)
    for metric in map(task.names.index, task.controls):
        low, high = task.control_ranges[metric]
        result["on_target_by_band"] = {}
        for band in np.array_split(np.arange(low, high + 1), BANDS):
            within = episodes.take(np.isin(episodes.targets[:, metric, 0], band))
            share = mean_scores(within, task.weights, task.names, task.controls)["on_target"]
            result["on_target_by_band"][f"{band[0]}-{band[-1]}"] = round(share, 2)
    return result


def timed_command(arguments: Sequence[str], stdout: Path = RUNS / "stdout.txt") -> dict[str, Any]:
    """Run `pcgrl` as a user would, start-up included."""
    RUNS.mkdir(parents=True, exist_ok=True)
    started = time.monotonic()
    with stdout.open("w") as file:
        process = subprocess.Popen([sys.executable, "-m", "pcgrl", *arguments], stdout=file)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"pcgrl {shlex.join(arguments)} failed.")
    return {
        "command": shlex.join(["pcgrl", *arguments]),
        "seconds": round(time.monotonic() - started, 1),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime),
        "peak_megabytes": usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10),
    }


def record(table: str, name: str, result: dict[str, Any]) -> None:
    """Print a result, and put it in results/<table>.json in place of the one before."""
    print(name, json.dumps(result), flush=True)
    path = RESULTS / f"{table}.json"
    RUNS.mkdir(parents=True, exist_ok=True)
    with FileLock(RUNS / "results.lock"):
        results = json.loads(path.read_text()) if path.exists() else {}
        results["machine"] = f"{platform.machine()}, {available_cores()} cores, Python {platform.python_version()}"
        write_json(path, dict(sorted((results | {name: result}).items())))
