"""Sweeps, comparisons and datasets: early learning, cloning, interruptions and size.

python eval/experiments.py representations hundred killed collect pretrain

`hundred` needs the runs of `representations`, and `pretrain` the datasets of `collect`. The two long sweeps resume.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from common import RUNS, record, timed_command

from pcgrl.files import write_atomically

EXAMPLES, DATASETS, PICTURES = Path("examples/sweeps"), Path("rl_runs/datasets"), Path("docs/pictures")
SHIPPED = ["--run", "policies/sokoban_ctrl"]
SMALL_SPEC = """
name = "small"
seeds = [0, 1]
baselines = ["greedy"]
base = { game = "sokoban_ctrl", frames = 8192, n_envs = 32, max_steps = 100, eval_every = 4096, eval_episodes = 8 }
grid = { learning_rate = [0.001, 0.003] }
evaluate = { fix_trgs = true, targets = { sol-length = 10 }, maps = 40 }
"""


def fresh(name: str) -> Path:
    shutil.rmtree(RUNS / name, ignore_errors=True)
    return RUNS / name


def sweep_arguments(spec: Path, folder: Path) -> list[str]:
    return ["sweep", str(spec), "--out", str(folder), "--workers", "1", "--json"]


def swept(spec: Path, folder: Path) -> dict[str, Any]:
    table = RUNS / f"{folder.name}.jsonl"
    command = timed_command(sweep_arguments(spec, folder), table)["command"]
    return {"command": command, "table": list(map(json.loads, table.read_text().splitlines()))}


def representations() -> dict[str, Any]:
    result = swept(EXAMPLES / "representations.toml", RUNS / "representations")
    shutil.copy(RUNS / "representations" / "comparison" / "curves_frames.png", PICTURES / "representations.png")
    return result


def hundred() -> dict[str, Any]:
    """Copies of the real runs, relabelled as 20 trials of 5 seeds."""
    real, folder = sorted((RUNS / "representations").glob("*=narrow/seed*/")), fresh("hundred")
    for number in range(100):
        path = shutil.copytree(real[number % len(real)], folder / f"run{number}") / "settings.json"
        stored = json.loads(path.read_text())
        stored["settings"] |= {"seed": number % 5, "gamma": (80 + number // 5) / 100}
        path.write_text(json.dumps(stored | {"given": [*stored["given"], "gamma"]}))
    return timed_command(["compare", str(folder), "--out", str(fresh("hundred_compared")), "--zip"])


def killed() -> dict[str, Any]:
    """The sweep and its worker get SIGKILL in the middle of the third of four runs."""
    whole, broken = fresh("whole"), fresh("broken")
    write_atomically(spec := RUNS / "small.toml", SMALL_SPEC)
    result = swept(spec, whole)
    command = [sys.executable, "-m", "pcgrl", *sweep_arguments(spec, broken)]
    process = subprocess.Popen(command, start_new_session=True)
    while not (broken / "learning_rate=0.003" / "seed0" / "eval.csv").exists():
        if process.poll() is not None:
            raise SystemExit("The sweep ended before it could be killed.")
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    swept(spec, broken)
    tables = [[path.read_bytes() for path in sorted(folder.glob("comparison/table.*"))] for folder in (whole, broken)]
    return result | {"table_files": len(tables[0]), "identical": tables[0] == tables[1]}


def collect() -> dict[str, Any]:
    sources = {
        "policy": [*SHIPPED, "-n", "1000"],
        "policy_large": [*SHIPPED, "-n", "5000"],
        "search": ["--game", "sokoban_ctrl", "--agent", "search", "-n", "1000"],
        "greedy": ["--game", "sokoban_ctrl", "--agent", "greedy", "-n", "200"],
    }
    results = {}
    for name, flags in sources.items():
        folder = DATASETS / f"{name}-v0"
        timing = timed_command(["collect", *flags, "--out", str(folder), "--overwrite"])
        metadata = json.loads((folder / "data" / "metadata.json").read_text())
        results[name] = timing | {"steps": metadata["total_steps"], "megabytes": metadata["dataset_size"]}
    return results


def pretrain() -> dict[str, Any]:
    return swept(EXAMPLES / "pretrain.toml", RUNS / "pretrain")


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (representations, hundred, killed, collect, pretrain)}
    for name in sys.argv[1:]:
        record("experiments", name, benchmarks[name]())
