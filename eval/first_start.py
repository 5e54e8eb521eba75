"""One level by `pcgrl generate`, from start to exit: with no compiled kernel, on later starts, and for a second game.

python eval/first_start.py [--release FOLDER]

The later starts take turns with `python -c "import torch"`, and with a checkout of another version in FOLDER.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any

from common import SOURCE, environment_for, record, timed_python

GENERATE = ["-m", "pcgrl", "generate"]
NEXT_GAME = "sokoban_ctrl"
TORCH = "import torch"


def time_starts(sources: dict[str, Path], folder: Path, rounds: int) -> dict[str, dict[str, list[dict[str, Any]]]]:
    """The timings of each kind of start, by source. Each source gets an empty cache of kernels in `folder`."""
    caches = {name: environment_for(path) | {"NUMBA_CACHE_DIR": str(folder / name)} for name, path in sources.items()}
    for environment in caches.values():
        # Python's own bytecode is no part of the wait: pip makes it on installing.
        timed_python(["-m", "compileall", "-q", f"{environment['PYTHONPATH']}/pcgrl"], environment)
    first = {name: [timed_python(GENERATE, environment)] for name, environment in caches.items()}
    later: dict[str, list[dict[str, Any]]] = {name: [] for name in (*caches, TORCH)}
    for _ in range(rounds):
        for name, environment in caches.items():
            later[name].append(timed_python(GENERATE, environment))
        later[TORCH].append(timed_python(["-c", TORCH], environment_for(SOURCE)))
    other = {
        name: [timed_python([*GENERATE, "--game", NEXT_GAME], environment)] for name, environment in caches.items()
    }
    return {"first start": first, "later start": later, f"first start of {NEXT_GAME}, after those": other}


def medians(timings: list[dict[str, Any]]) -> dict[str, float]:
    return {key: round(statistics.median(timing[key] for timing in timings), 2) for key in timings[0]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--release", type=Path, metavar="FOLDER")
    parser.add_argument("--rounds", type=int, default=5, help="Of later starts.")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as caches:
        checkouts = {"this": SOURCE} | ({"release": flags.release} if flags.release else {})
        starts = time_starts(checkouts, Path(caches), flags.rounds)
    for start, by_source in starts.items():
        result: dict[str, Any] = dict(ours := medians(by_source.pop("this")))
        for name, timings in by_source.items():
            result[name] = theirs = medians(timings)
            result[f"share of {name}"] = {key: round(ours[key] / theirs[key], 2) for key in ("seconds", "cpu_seconds")}
        record("engine", start, result)
