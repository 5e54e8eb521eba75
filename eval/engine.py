"""Engine steps a CPU-second through gymnasium.make_vec, with random narrow actions, beside plain Python.

python eval/engine.py [games] [sizes] [others] [--against FOLDER]

games   the three games at 256 envs with `tiles`, and at 1,024 with `hints` and swaps.
sizes   the same games at ten times the envs, and on larger maps.
others  the other games, and the platformer's slowest step.

With --against, the checkout in FOLDER takes the same steps, by turns with this one. The ratios are printed, and
nothing is recorded.
"""

import argparse
import itertools
import json
import math
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from common import GAMES, SOURCE, environment_for, print_ratio, record

from pcgrl.games.catalog import load_game
from pcgrl.levels.level import rows_from_grid

sys.path.append(str(SOURCE))
from tests import oracle

ENVS, SECONDS = 256, 1
DEFAULT = f"default, {ENVS} envs"
CASES: dict[str, dict[str, Any]] = {
    DEFAULT: {"num_envs": ENVS},
    "hints and swaps, 1024 envs": {"num_envs": 1024, "observation": "hints", "swaps": True},
    f"default, {10 * ENVS} envs": {"num_envs": 10 * ENVS},
    **{f"{side}x{side}, {ENVS} envs": {"num_envs": ENVS, "width": side, "height": side} for side in (32, 64)},
}
PARTS = {
    "games": (GAMES, list(CASES)[:2]),
    "sizes": (GAMES, list(CASES)[2:]),
    "others": (("maze_ctrl", "dungeon_ctrl", "smb_ctrl"), [DEFAULT]),
}


def start_timer(source: Path) -> subprocess.Popen[str]:
    command = [sys.executable, str(Path(__file__).with_name("stepping.py"))]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment_for(source), text=True
    )


def ask(timer: subprocess.Popen[str], *arguments: Any) -> dict[str, float]:
    assert timer.stdin and timer.stdout
    print(json.dumps(arguments), file=timer.stdin, flush=True)
    if not (answer := timer.stdout.readline()):
        raise SystemExit(f"Timing {arguments[0]} failed.")
    return json.loads(answer)


def engine_rate(game: str, case: str, rounds: int, timer: subprocess.Popen[str]) -> dict[str, float]:
    """The median over the rounds."""
    timings = [ask(timer, game, CASES[case], SECONDS, math.inf) for _ in range(rounds)]
    return {
        "steps_per_cpu_second": round(statistics.median(one["rate"] for one in timings)),
        "megabytes": round(timings[0]["megabytes"], 1),
    }


def compare_rates(cases: list[tuple[str, str]], rounds: int, other: Path) -> None:
    with start_timer(SOURCE) as timer, start_timer(other) as other_timer:
        for game, case in cases:
            ours, theirs = [], []
            for _ in range(rounds):
                timing = ask(timer, game, CASES[case], SECONDS, math.inf)
                ours.append(timing["rate"])
                theirs.append(ask(other_timer, game, CASES[case], math.inf, timing["steps"])["rate"])
            print_ratio(f"{game} {case}, steps a CPU-second", ours, theirs)


def record_rates(cases: list[tuple[str, str]], rounds: int) -> None:
    with start_timer(SOURCE) as timer:
        for game, case in cases:
            result = engine_rate(game, case, rounds, timer)
            if game in GAMES and case == DEFAULT:
                result["plain_python"] = round(python_rate(game))
                result["ratio"] = round(result["steps_per_cpu_second"] / result["plain_python"])
            record("engine", f"{game} {case}", result)


def python_rate(game: str) -> float:
    """The tests' oracle, run after each edit. It builds no observation, and takes the cheap two-sweep path."""
    envs = gymnasium.make_vec(f"{game}-narrow-v0", num_envs=ENVS)
    envs.reset(seed=0)
    spec, rng, steps, start = load_game(game), np.random.default_rng(0), 0, time.process_time()
    for level in envs.levels:  # type: ignore[attr-defined]
        rows = [list(row) for row in level]
        for step, action in enumerate(rng.integers(len(spec.tiles) + 1, size=600).tolist()):
            y, x = divmod(step % (spec.width * spec.height), spec.width)
            if action and rows[y][x] != spec.characters[action - 1]:
                rows[y][x] = spec.characters[action - 1]
                oracle.measure(game, rows, "legacy")
            steps += 1
        if time.process_time() - start > SECONDS:
            break
    return steps / (time.process_time() - start)


def platformer_step(width: int, height: int) -> dict[str, float]:
    """The slowest single step found, on maps of every density, where each step flips a block and so searches again."""
    env, rng, slowest = gymnasium.make("smb_ctrl-wide-v0", width=width, height=height), np.random.default_rng(0), 0.0
    for density in np.linspace(0, 0.5, 200):
        blocks = rng.random((height, width)) < density
        # A wall at the end leaves no way to win, so the search has to visit all that it can reach.
        blocks[:, -1], blocks[0, :-1] = True, density > 0.4
        env.reset(options={"start_map": rows_from_grid(blocks.astype(int), "-X")})
        times = []
        for flip in range(6):
            start = time.thread_time()
            env.step(int(blocks[0, 0]) ^ (flip + 1) % 2)
            times.append(time.thread_time() - start)
        slowest = max(slowest, float(np.median(times)))
    return {"slowest_step_ms": round(1000 * slowest, 2)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="By default all three.")
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    parser.add_argument("--rounds", type=int, default=3)
    flags = parser.parse_args()
    if unknown := set(flags.parts) - set(PARTS):
        parser.error(f"Choose from {', '.join(PARTS)}, not {', '.join(unknown)}.")
    parts = flags.parts or list(PARTS)
    chosen = [(game, case) for part in parts for game, case in itertools.product(*PARTS[part])]
    if flags.against:
        compare_rates(chosen, flags.rounds, flags.against)
    else:
        record_rates(chosen, flags.rounds)
        if "others" in parts:
            for width, height in ((114, 14), (1024, 58)):
                record("engine", f"smb_ctrl {width}x{height}, one step", platformer_step(width, height))
