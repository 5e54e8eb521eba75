"""Training's rate and time to .95 on target, a busy machine, the batched VecEnv, and fine-tuning at another size.

python eval/training.py {rate,to_target,busy,vec_env,init_from}
python eval/training.py rate --against FOLDER [--rounds N] [--frames N]

`rate` and `busy` need an otherwise quiet machine. With --against, the checkout in FOLDER trains by turns with this
one, on one thread. The ratios are printed, and nothing is recorded.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from common import GAMES, RUNS, SOURCE, print_ratio, record, timed_command
from stable_baselines3.common.callbacks import BaseCallback

import pcgrl
from pcgrl.runs.folder import RunFolder

UPDATES, ROUNDS = 20, 2
RATE_FRAMES = 800_000


class _Clock(BaseCallback):
    """Times each whole update but the first, and then ends training."""

    def __init__(self) -> None:
        super().__init__()
        self.starts: list[tuple[float, int]] = []

    def _on_rollout_start(self) -> None:
        self.starts.append((time.monotonic(), self.model.num_timesteps))
        if len(self.starts) == UPDATES + 2:
            raise StopIteration

    def _on_step(self) -> bool:
        return True


@contextmanager
def _busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def _default_training() -> tuple[float, bytes]:
    """Frames a second, and the weights that they led to."""
    clock, folder = _Clock(), RUNS / "busy"
    with suppress(StopIteration):
        pcgrl.train("zelda_ctrl", run=folder, overwrite=True, progress=False, eval_every=10**6, callbacks=clock)
    (started, first), (ended, last) = clock.starts[1], clock.starts[-1]
    weights = RunFolder(folder).read_weights().weights
    return (last - first) / (ended - started), b"".join(weights[name].tobytes() for name in sorted(weights))


def busy() -> None:
    """`spinning` is what torch does when left alone. Torch is imported before training starts, as in a notebook."""
    if hasattr(os, "getloadavg") and (load := os.getloadavg()[0]) > 1:
        print(f"The load is {load:.1f}, so the quiet figures will be too low.", file=sys.stderr)
    rates: dict[str, list[float]] = {}
    weights = set()
    for _ in range(ROUNDS):
        for threads in ("spinning", "sharing"):
            for machine, beside in (("quiet", nullcontext), ("busy", _busy_process)):
                # OpenMP has read its variables already, so this only tells pcgrl to keep out.
                with (
                    mock.patch.dict(os.environ, {"GOMP_SPINCOUNT": "300000"} if threads == "spinning" else {}),
                    beside(),
                ):
                    rate, ended_with = _default_training()
                rates.setdefault(f"{threads}_{machine}", []).append(rate)
                weights.add(ended_with)
    result: dict[str, Any] = {name: round(statistics.mean(found)) for name, found in rates.items()}
    result["busy_share_of_quiet"] = round(result["sharing_busy"] / result["sharing_quiet"], 2)
    result["quiet_share_of_spinning"] = round(result["sharing_quiet"] / result["spinning_quiet"], 2)
    threads_used = RunFolder(RUNS / "busy").read_spec().settings.threads
    record("training", "busy", result | {"threads": threads_used, "same_weights": len(weights) == 1})


def _timed_training(game: str, frames: int, flags: str = "", source: Path = SOURCE) -> tuple[int, float]:
    """A default run's frames a second after its first update, and its CPU seconds from start to exit."""
    folder = RUNS / "rate"
    shutil.rmtree(folder, ignore_errors=True)
    command = f"train --game {game} --frames {frames} --eval-every 1e9 --checkpoint-every 1e9 --run {folder} {flags}"
    timing = timed_command(command.split(), source=source)
    first, *_, last = RunFolder(folder).training_log.rows()
    return round((last["frames"] - first["frames"]) / (last["seconds"] - first["seconds"])), timing["cpu_seconds"]


def rate() -> None:
    for game in GAMES:
        cases = {"default threads": "", "one thread": "--threads 1"}
        rates = {name: _timed_training(game, RATE_FRAMES, flags)[0] for name, flags in cases.items()}
        record("training", f"rate {game}", rates)


class _CpuClock(BaseCallback):
    """Notes the CPU time at the start of each update."""

    def __init__(self) -> None:
        super().__init__()
        self.starts: list[float] = []

    def _on_rollout_start(self) -> None:
        self.starts.append(time.process_time())

    def _on_step(self) -> bool:
        return True


def time_to_target(game: str, seed: int) -> dict[str, float]:
    """Until training's own evaluation is first at .95. The median update stands for all, which leaves those out."""
    terms: dict[str, Any] = {"stop_at": {"on_target": 0.95}, "eval_every": 50_000, "eval_episodes": 200, "threads": 1}
    clock, folder = _CpuClock(), RUNS / "to_target"
    run = pcgrl.train(game, run=folder, overwrite=True, progress=False, seed=seed, callbacks=clock, **terms)
    seconds = len(clock.starts) * float(np.median(np.diff(clock.starts)))
    return {"frames": pcgrl.load(run).frames, "cpu_seconds": round(seconds, 1)}


def to_target() -> None:
    for game in GAMES:
        for seed in range(3):
            record("training", f"to_target {game} {seed}", time_to_target(game, seed))


def compare_rates(other: Path, rounds: int, frames: int) -> None:
    for game in GAMES:
        # Kernels are compiled before anything is timed.
        for source in (SOURCE, other):
            _timed_training(game, 20_000, "--threads 1", source)
        ours, theirs = [], []
        for _ in range(rounds):
            ours.append(_timed_training(game, frames, "--threads 1"))
            theirs.append(_timed_training(game, frames, "--threads 1", other))
        for column, unit in enumerate(("frames a second", "CPU seconds")):
            print_ratio(f"{game}, {unit}", [one[column] for one in ours], [one[column] for one in theirs])


def _cpu_seconds(step: Callable[[np.ndarray], object], actions: np.ndarray) -> float:
    started = time.process_time()
    for batch in actions:
        step(batch)
    return time.process_time() - started


def _vec_env_share(env_id: str, n_envs: int, observation: str) -> dict[str, float]:
    """Both take the same random actions from the same seed, by turns. The engine steps, resets and observes."""
    env, other = (pcgrl.make_sb3_vec_env(env_id, n_envs=n_envs, seed=0, observation=observation) for _ in range(2))
    env.reset(), other.reset()
    engine, random = other.engine, np.random.default_rng(0)

    def bare(actions: np.ndarray) -> object:
        _, succeeded, timed_out = engine.step(actions)
        if (done := succeeded | timed_out).any():
            engine.reset(np.flatnonzero(done))
        return engine.observe()

    # Long enough for every episode to end.
    steps, seconds = (engine.task.max_steps // 50 + 1) * 50, np.zeros(2)
    for _ in range(steps // 50):
        actions = random.integers(engine.task.action_count, size=(50, n_envs))
        seconds += _cpu_seconds(bare, actions), _cpu_seconds(env.step, actions)
    ours, theirs = (steps * n_envs / seconds).round().tolist()
    return {"engine": ours, "vec_env": theirs, "share": round(theirs / ours, 2)}


def vec_env() -> None:
    _vec_env_share("sokoban_ctrl-narrow-v0", 2, "lookahead")
    for game in ("binary_ctrl", "zelda_ctrl", "sokoban_ctrl"):
        for n_envs, observation in ((16, "tiles"), (64, "tiles"), (256, "tiles"), (64, "lookahead")):
            # A round lasts a fraction of a second, so one pause can halve it.
            rounds = [_vec_env_share(f"{game}-narrow-v0", n_envs, observation) for _ in range(5)]
            shares = sorted(result["share"] for result in rounds)
            median = next(result for result in rounds if result["share"] == shares[2])
            record("training", f"vec_env {game} {observation} {n_envs}", median | {"lowest_share": shares[0]})


def init_from() -> None:
    """Training's own evaluation after each of the first updates of a default run, beside a run from fresh weights."""
    for width, parent in ((6, "sokoban_ctrl"), (7, "sokoban_ctrl"), (7, None)):
        name = f"init_from {parent or 'nothing'} width {width}"
        folder = pcgrl.train(
            "sokoban_ctrl",
            init_from=parent,
            width=width,
            run=RUNS / name.replace(" ", "-"),
            overwrite=True,
            threads=1,
            eval_every=1,
            callbacks=lambda local, _: local["self"].num_timesteps < 6 * 8192,
        )
        record("training", name, {"on_target": [row["on_target"] for row in RunFolder(folder).evaluation_log.rows()]})


if __name__ == "__main__":
    parts = {"rate": rate, "to_target": to_target, "busy": busy, "vec_env": vec_env, "init_from": init_from}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="With --against.")
    parser.add_argument("--frames", type=int, default=RATE_FRAMES, help="With --against.")
    arguments = parser.parse_args()
    if arguments.against and arguments.part != "rate":
        parser.error("--against goes only with rate.")
    if arguments.against:
        compare_rates(arguments.against, arguments.rounds, arguments.frames)
    else:
        parts[arguments.part]()
