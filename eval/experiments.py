"""The figures of docs/experiments.md.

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

EXAMPLES, DATASETS, PICTURES = Path("examples/sweeps"), Path("rl_runs/datasets"), Path("docs/pictures")
SHIPPED = ["--run", "policies/sokoban_ctrl"]


def fresh(name: str) -> Path:
    shutil.rmtree(RUNS / name, ignore_errors=True)
    return RUNS / name


def sweep_arguments(name: str, folder: Path) -> list[str]:
    return ["sweep", str(EXAMPLES / f"{name}.toml"), "--out", str(folder), "--workers", "1", "--json"]


def swept(name: str, folder: Path) -> dict[str, Any]:
    table = RUNS / f"{folder.name}.jsonl"
    command = timed_command(sweep_arguments(name, folder), table)["command"]
    return {"command": command, "table": list(map(json.loads, table.read_text().splitlines()))}


def representations() -> dict[str, Any]:
    result = swept("representations", RUNS / "representations")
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
    result = swept("learning_rate", whole)
    command = [sys.executable, "-m", "pcgrl", *sweep_arguments("learning_rate", broken)]
    process = subprocess.Popen(command, start_new_session=True)
    while not (broken / "learning_rate=0.003" / "seed0" / "eval.csv").exists():
        if process.poll() is not None:
            raise SystemExit("The sweep ended before it could be killed.")
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    swept("learning_rate", broken)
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
    return swept("pretrain", RUNS / "pretrain")


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (representations, hundred, killed, collect, pretrain)}
    for name in sys.argv[1:]:
        record("experiments", name, benchmarks[name]())
