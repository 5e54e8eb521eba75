"""Engine steps a CPU-second through gymnasium.make_vec, with random narrow actions and `tiles`, beside plain Python.

python eval/engine.py
"""

import sys
import time
import tracemalloc
from pathlib import Path

import gymnasium
import numpy as np
from common import GAMES, record

from pcgrl.games.catalog import load_game
from pcgrl.levels.level import rows_from_grid

sys.path.append(str(Path(__file__).parents[1]))
from tests import oracle

ENVS, SECONDS = 256, 3
# Side of the map (None for the game's own), and envs.
CASES = ((None, ENVS), (None, 10 * ENVS), (32, ENVS), (64, ENVS))


def engine_rate(game: str, side: int | None, size: int) -> dict[str, float]:
    def started() -> gymnasium.vector.VectorEnv:
        envs = gymnasium.make_vec(f"{game}-narrow-v0", num_envs=size, width=side, height=side)
        envs.reset(seed=0)
        envs.step(np.zeros(size, int))
        return envs

    envs = started()
    tracemalloc.start()
    started()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    rng, actions, steps, start = np.random.default_rng(0), len(load_game(game).tiles) + 1, 0, time.process_time()
    while time.process_time() - start < SECONDS:
        for batch in rng.integers(actions, size=(50, size)):
            envs.step(batch)
            steps += size
    return {"steps_per_cpu_second": round(steps / (time.process_time() - start)), "megabytes": round(peak / 2**20, 1)}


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
    for game in GAMES:
        for side, size in CASES:
            result = engine_rate(game, side, size)
            if (side, size) == CASES[0]:
                result["plain_python"] = round(python_rate(game))
                result["ratio"] = round(result["steps_per_cpu_second"] / result["plain_python"])
            record("engine", f"{game} {f'{side}x{side}' if side else 'default'}, {size} envs", result)
    for game in ("maze_ctrl", "dungeon_ctrl", "smb_ctrl"):
        record("engine", f"{game} default, {ENVS} envs", engine_rate(game, None, ENVS))
    for width, height in ((114, 14), (1024, 58)):
        record("engine", f"smb_ctrl {width}x{height}, one step", platformer_step(width, height))
