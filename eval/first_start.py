"""One level by `pcgrl generate`, from start to exit: with no compiled kernel, on later starts, and for a second game.

python eval/first_start.py [--against FOLDER]

With --against, it takes turns with another checkout, prints the ratios, and records nothing.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any

from common import SOURCE, environment_for, print_ratio, record, timed_python

GENERATE = ["-m", "pcgrl", "generate"]
NEXT_GAME = "sokoban_ctrl"

Timings = list[dict[str, Any]]


def time_starts(checkouts: list[Path], rounds: int) -> dict[str, list[Timings]]:
    """For each kind of start, each checkout's timings."""
    environments = [environment_for(checkout) for checkout in checkouts]
    for environment in environments:
        # Python's own bytecode is no part of the wait: pip makes it on installing.
        timed_python(["-m", "compileall", "-q", f"{environment['PYTHONPATH']}/pcgrl"], environment)

    def take_turns(flags: list[str], caches: Path, rounds: int = 1) -> list[Timings]:
        timings: list[Timings] = [[] for _ in checkouts]
        for _ in range(rounds):
            for number, environment in enumerate(environments):
                cache = {"NUMBA_CACHE_DIR": str(caches / str(number))}
                timings[number].append(timed_python([*GENERATE, *flags], environment | cache))
        return timings

    with tempfile.TemporaryDirectory() as folder:
        plain, styled = Path(folder, "plain"), Path(folder, "styled")
        return {
            "first start": take_turns([], plain),
            "later start": take_turns([], plain, rounds),
            f"first start of {NEXT_GAME}, after those": take_turns(["--game", NEXT_GAME], plain),
            "first start in a style": take_turns(["--like", "rooms"], styled),
        }


def medians(timings: Timings) -> dict[str, float]:
    return {key: round(statistics.median(timing[key] for timing in timings), 2) for key in timings[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--against", type=Path, metavar="FOLDER", help="Another checkout of pcgrl.")
    parser.add_argument("--rounds", type=int, default=9, help="Of later starts.")
    flags = parser.parse_args()
    checkouts = [SOURCE, flags.against] if flags.against else [SOURCE]
    for start, timings in time_starts(checkouts, flags.rounds).items():
        if not flags.against:
            record("engine", start, medians(timings[0]))
            continue
        for unit in ("seconds", "cpu_seconds"):
            ours, theirs = ([timing[unit] for timing in of_checkout] for of_checkout in timings)
            print_ratio(f"{start}, {unit}", ours, theirs)


if __name__ == "__main__":
    main()
