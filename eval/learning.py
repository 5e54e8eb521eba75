"""Train once, from scratch, and score the last weights on the standard benchmark.

python eval/learning.py NAME --game zelda_ctrl [any flags of pcgrl train]
"""

import sys

from common import RUNS, record, standard_benchmark, timed_command

import pcgrl
from pcgrl.cli.spellings import take_plugins
from pcgrl.games.plugins import add_plugins
from pcgrl.runs.folder import RunFolder


def main(name: str, *flags: str) -> None:
    folder = RUNS / name
    result = timed_command(["train", *flags, "--run", str(folder), "--overwrite"])
    add_plugins(take_plugins(list(flags))[0])
    run = pcgrl.load(folder)
    seconds = RunFolder(folder).training_log.rows()[-1]["seconds"]
    result |= {"threads": run.settings.threads, "frames": run.frames, "frames_per_second": round(run.frames / seconds)}
    record("learning", name, result | standard_benchmark(run))


if __name__ == "__main__":
    main(*sys.argv[1:])
