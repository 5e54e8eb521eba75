"""Levels to order: `pcgrl generate` as a user runs it, and the time to a level where the solver is expensive.

python eval/orders.py [requests] [rate] [expensive] [--against FOLDER]

requests  several commands, start-up included. The tests' plain-Python oracle checks every level.
rate      2,000 zelda levels on all cores and on one. With --against, by turns with the checkout in FOLDER: the
          ratios are printed, and nothing is recorded.
expensive 8x8 sokoban with four crates: CPU time for each verified level, of the policy and the search.
"""

import argparse
import hashlib
import json
import os
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from common import RUNS, SOURCE, print_ratio, record, timed_command

import pcgrl
from pcgrl.levels.level import Level

sys.path.append(str(SOURCE))
from tests import oracle


class Order(NamedTuple):
    game: str
    metric: str
    low: int
    high: int
    levels: int
    format: str

    @property
    def name(self) -> str:
        return f"{self.game} {self.low}..{self.high} x{self.levels}"


RATE = Order("zelda_ctrl", "path-length", 40, 50, 2000, "tmj")
REQUESTS = (
    RATE._replace(levels=200),
    RATE._replace(levels=20_000),
    Order("binary_ctrl", "path-length", 14, 16, 30, "txt"),
    Order("binary_ctrl", "path-length", 88, 88, 30, "txt"),
    Order("sokoban_ctrl", "sol-length", 27, 27, 50, "sok"),
)
EXPENSIVE_TARGETS = {"crate": 4, "sol-length": 60}
EXPENSIVE: dict[str, Any] = {"targets": EXPENSIVE_TARGETS, "width": 8, "height": 8}
EXPENSIVE_AGENTS = (("policy", None), ("search", 20_000))


def timed_order(order: Order, source: Path = SOURCE) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """What the command took, and the records of its levels."""
    out, printed = RUNS / "request", RUNS / "request.jsonl"
    shutil.rmtree(out, ignore_errors=True)
    flags = f"--game {order.game} --target {order.metric}={order.low}..{order.high} -n {order.levels}"
    result = timed_command(f"generate {flags} --out {out} --format {order.format} --json".split(), printed, source)
    return result, [json.loads(line) for line in printed.read_text().splitlines()]


def compile_for(order: Order, source: Path = SOURCE) -> None:
    """With a timeout, `generate` compiles all that it might need."""
    timed_command(["generate", "--game", order.game, "--timeout", "600"], source=source)


def checked(order: Order, levels: list[dict[str, Any]]) -> dict[str, int]:
    """How many different levels the oracle confirms, and how many came from each stage."""
    measured = [oracle.measure(order.game, rows) for rows in {tuple(level["level"]) for level in levels}]
    confirmed = sum(playable and order.low <= metrics[order.metric] <= order.high for metrics, playable in measured)
    stages = [level["stage"] for level in levels]
    return {"confirmed": confirmed} | {name: stages.count(name) for name in sorted(set(stages))}


def time_requests() -> None:
    for order in REQUESTS:
        compile_for(order)
        result, levels = timed_order(order)
        record("orders", order.name, result | checked(order, levels))


@contextmanager
def on_cores(count: int | None) -> Iterator[None]:
    """Commands that are started meanwhile get only this many. It needs Linux."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def compare_rates(other: Path, rounds: int) -> None:
    for source in (SOURCE, other):
        compile_for(RATE, source)
    timings = [(timed_order(RATE, SOURCE)[0], timed_order(RATE, other)[0]) for _ in range(rounds)]
    for key in ("seconds", "cpu_seconds"):
        print_ratio(f"{RATE.name}, {key}", [ours[key] for ours, _ in timings], [theirs[key] for _, theirs in timings])


def time_rate(rounds: int) -> None:
    """The cases take turns, so that a busy spell falls on all of them. Each gets its medians."""
    cases = {"": None, " on one core": 1}
    compile_for(RATE, SOURCE)
    timings: dict[str, list[dict[str, Any]]] = {name: [] for name in cases}
    made = {}
    for name, cores in [*cases.items()] * rounds:
        with on_cores(cores):
            result, made[name] = timed_order(RATE, SOURCE)
        timings[name].append(result)
    if made[""] != made[" on one core"]:
        raise SystemExit("The levels depend on the number of cores.")
    for name, results in timings.items():
        result = results[0] | {
            key: statistics.median(one[key] for one in results) for key in ("seconds", "cpu_seconds")
        }
        result["sha256"] = hashlib.sha256(json.dumps(made[name]).encode()).hexdigest()[:12]
        record("orders", RATE.name + name, result | checked(RATE, made[name]))


def time_expensive_case(count: int) -> None:
    """`infer` makes one rollout a level and measures it afresh, so misses cost time and count for nothing."""
    for agent, tries in EXPENSIVE_AGENTS:
        run = pcgrl.load(game="sokoban_ctrl", agent=agent, tries=tries)
        _time_expensive(agent + f" {tries}" * bool(tries), partial(pcgrl.infer, run), count)
    for agent in ("policy", "search"):
        run = pcgrl.load(game="sokoban_ctrl", agent=agent)
        _time_expensive(f"generate with the {agent}", partial(pcgrl.generate, run=run, timeout=60 * count), count)


def _time_expensive(name: str, make: Callable[..., Sequence[Level]], count: int) -> None:
    make(n=1)
    # On one core, no thread works ahead on levels that turn out not to be needed.
    with on_cores(1):
        started = time.process_time()
        levels = make(n=count, **EXPENSIVE)
        seconds = time.process_time() - started
    verified = sum(level.playable and _meets_targets(level) for level in levels)
    each = round(1000 * seconds / verified, 1) if verified else None
    result = {"levels": count, "verified": verified, "cpu_seconds": round(seconds, 1), "cpu_ms_per_verified": each}
    record("orders", f"sokoban_ctrl 8x8, {name}", {"targets": EXPENSIVE_TARGETS} | result)


def _meets_targets(level: Level) -> bool:
    return all(low <= (level.metrics[name] or 0) <= high for name, (low, high) in level.targets.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="By default all three.")
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    parser.add_argument("--rounds", type=int, default=3, help="Of rate.")
    parser.add_argument("--levels", type=int, default=20, help="Of each generator in expensive.")
    flags = parser.parse_args()
    parts: dict[str, Callable[[], None]] = {
        "requests": time_requests,
        "rate": partial(time_rate, flags.rounds),
        "expensive": partial(time_expensive_case, flags.levels),
    }
    if unknown := set(flags.parts) - set(parts):
        parser.error(f"Choose from {', '.join(parts)}, not {', '.join(unknown)}.")
    if flags.against:
        if flags.parts != ["rate"]:
            parser.error("--against goes only with rate.")
        parts["rate"] = partial(compare_rates, flags.against.resolve(), flags.rounds)
    for part in flags.parts or parts:
        parts[part]()
