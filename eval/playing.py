"""The playing envs: their speed beside peers', and the curriculum example. Results go to results/playing.json.

python eval/playing.py speed [PYTHON]    PYTHON is that of an environment with jumanji and gym-sokoban
python eval/playing.py curriculum
"""

import json
import runpy
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from common import SOURCE, record

import pcgrl

ID, ENVS, MAX_STEPS = "sokoban_ctrl-play-v0", 1024, 120
LEVELS, ROUNDS, SECONDS = 50, 3, 1.0


def walled_levels() -> list[list[str]]:
    """10x10 with an outer wall and four crates, which is all that Jumanji takes."""
    made = pcgrl.generate("sokoban_ctrl", n=LEVELS, width=8, height=8, targets={"crate": 4, "sol-length": (15, 60)})
    return [["#" * 10, *(f"#{row}#" for row in level.rows), "#" * 10] for level in made]


def rate(step: Callable[[Any], object], envs: int) -> float:
    """Steps a CPU second, with random actions that are drawn beforehand."""
    actions = np.random.default_rng(0).integers(4, size=(2 * MAX_STEPS, envs))
    steps, started = 0, time.process_time()
    while time.process_time() - started < SECONDS:
        for each in actions:
            step(each)
        steps += actions.size
    return steps / (time.process_time() - started)


def our_timers(levels: list[list[str]]) -> dict[str, Callable[[], float]]:
    def vector(count: int = ENVS, **keywords: Any) -> Callable[[], float]:
        envs = gymnasium.make_vec(ID, count, max_steps=MAX_STEPS, **keywords)
        envs.reset(seed=0)
        return lambda: rate(envs.step, count)

    sb3 = pcgrl.make_sb3_vec_env(ID, ENVS, seed=0, levels=levels, max_steps=MAX_STEPS)
    env = gymnasium.make(ID, levels=levels, max_steps=MAX_STEPS)
    sb3.reset(), env.reset(seed=0)
    return {
        "pcgrl, vector": vector(levels=levels),
        "pcgrl, vector of 64": vector(64, levels=levels),
        "pcgrl, SB3": lambda: rate(sb3.step, ENVS),
        "pcgrl, one env": lambda: rate(lambda action: any(env.step(action[0])[2:4]) and env.reset(), 1),
        "pcgrl, vector, 5x5": vector(levels=pcgrl.generate("sokoban_ctrl", n=LEVELS)),
        "pcgrl, vector, 5x5, generated": vector(targets={"sol-length": 20}),
    }


def speed(peers: str | None = None) -> None:
    """Ours and the peers' take turns, and each figure is the median of the rounds."""
    levels = walled_levels()
    timers, rates = our_timers(levels), dict[str, list[float]]()
    for _ in range(ROUNDS):
        found = {name: timer() for name, timer in timers.items()}
        if peers:
            terms = json.dumps([levels, ENVS, MAX_STEPS, SECONDS])
            command = [peers, "-I", str(Path(__file__).with_name("hosts") / "sokoban_peers.py")]
            found |= json.loads(
                subprocess.run(command, input=terms, text=True, stdout=subprocess.PIPE, check=True).stdout
            )
        for name, value in found.items():
            rates.setdefault(name, []).append(value)
    record("playing", "steps a CPU second", {name: round(statistics.median(each)) for name, each in rates.items()})


def curriculum() -> None:
    rows = runpy.run_path(str(SOURCE / "examples/research/curriculum.py"))["main"]()
    rounded = [{name: round(one, 3) if isinstance(one, float) else one for name, one in row.items()} for row in rows]
    record("playing", "curriculum", {"players": rounded})


if __name__ == "__main__":
    if sys.argv[1:2] == ["speed"]:
        speed(*sys.argv[2:3])
    elif sys.argv[1:] == ["curriculum"]:
        curriculum()
    else:
        raise SystemExit(__doc__)
