"""What the benchmark scripts share: the standard suite, timed commands, and the results files."""

import json
import os
import platform
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

import pcgrl
from pcgrl.cores import available_cores
from pcgrl.eval.costs import cost_record
from pcgrl.eval.data import EvalData
from pcgrl.eval.diversity import ON_TARGET_DIVERSITY
from pcgrl.files import write_json
from pcgrl.runs.run import Run

GAMES = ("binary_ctrl", "zelda_ctrl", "sokoban_ctrl")
SOURCE = Path(__file__).resolve().parents[1]
RESULTS, RUNS = Path(__file__).parent / "results", Path("rl_runs/benchmarks")
STDOUT = RUNS / "stdout.txt"
BANDS = 5
SCORES = (
    "on_target",
    "exact",
    "playable",
    "diversity",
    "shared_start_diversity",
    "progress",
    "steps",
    *ON_TARGET_DIVERSITY,
)


def standard_benchmark(run: Run, **changes: Any) -> dict[str, Any]:
    """The run's own row of the standard suite."""
    (data,) = pcgrl.evaluate(run, suite="standard", baselines="none", out=RUNS / "suites" / run.path.name, **changes)
    return result_of(data)


def result_of(data: EvalData) -> dict[str, Any]:
    """What is recorded of one row of a suite. Bands are the fifths of the headline control's range."""
    result: dict[str, Any] = {
        name: None if np.isnan(data.scores[name]) else round(data.scores[name], 3) for name in SCORES
    }
    result |= {f"{name}_per_level": round(data.costs[name] or 0, 2) for name in ("measurements", "cpu_ms")}
    result["cost_to_target"] = cost_record(data.level_costs)
    for name, (low, high) in zip(data.ctrl_names, data.ctrl_ranges, strict=True):
        asked = data.episodes.targets[..., data.task.names.index(name), 0]
        bands = {
            f"{band[0]}-{band[-1]}": np.isin(asked, band)
            for band in np.array_split(np.arange(low, high + 1), BANDS)
            if len(band)
        }
        hits = data.level_scores["on_target"]
        result["on_target_by_band"] = {
            band: round(hits[within].mean(), 2) for band, within in bands.items() if within.any()
        }
    return result


def environment_for(source: Path) -> dict[str, str]:
    """In which Python imports the `pcgrl` of this checkout, and keeps its bytecode as an installed package does."""
    if not (source / "pcgrl" / "__init__.py").is_file():
        raise SystemExit(f"{source} is no checkout of pcgrl.")
    return os.environ | {"PYTHONPATH": str(source.resolve()), "PYTHONDONTWRITEBYTECODE": ""}


def timed_python(
    arguments: Sequence[str], environment: dict[str, str], stdout: Path = STDOUT, may_fall_short: bool = False
) -> dict[str, Any]:
    """One Python process, from start to exit."""
    RUNS.mkdir(parents=True, exist_ok=True)
    started = time.monotonic()
    with stdout.open("w") as file:
        process = subprocess.Popen([sys.executable, "-P", *arguments], stdout=file, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status and not may_fall_short:
        raise SystemExit(f"python {shlex.join(arguments)} failed.")
    return {
        "seconds": round(time.monotonic() - started, 2),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_megabytes": usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10),
    }


def timed_command(
    arguments: Sequence[str], stdout: Path = STDOUT, source: Path = SOURCE, may_fall_short: bool = False
) -> dict[str, Any]:
    """Run the `pcgrl` of the checkout `source` as a user would, start-up included."""
    timing = timed_python(["-m", "pcgrl", *arguments], environment_for(source), stdout, may_fall_short)
    return {"command": shlex.join(["pcgrl", *arguments])} | timing


def print_ratio(name: str, ours: Sequence[float], theirs: Sequence[float]) -> None:
    """Print the medians of two checkouts' figures, one for each round, and the median of their ratios."""
    ratio = statistics.median(one / other for one, other in zip(ours, theirs, strict=True))
    medians = f"{statistics.median(ours):,.6g} here and {statistics.median(theirs):,.6g} there"
    print(f"{name}: {medians}, a ratio of {ratio:.2f}", flush=True)


def record(table: str, name: str, result: dict[str, Any]) -> None:
    """Print a result, and put it in results/<table>.json in place of the one before."""
    print(name, json.dumps(result), flush=True)
    path = RESULTS / f"{table}.json"
    RUNS.mkdir(parents=True, exist_ok=True)
    with FileLock(RUNS / "results.lock"):
        results = json.loads(path.read_text()) if path.exists() else {}
        results["machine"] = f"{platform.machine()}, {available_cores()} cores, Python {platform.python_version()}"
        write_json(path, dict(sorted((results | {name: result}).items())))
