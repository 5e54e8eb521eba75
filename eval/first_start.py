"""CPU seconds until a game's first level: with no compiled kernel, after another game's start, and on later starts.

python eval/first_start.py
"""

import os
import resource
import subprocess
import sys
import tempfile

from common import record


def cpu_seconds(game: str, cache: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "pcgrl", "generate", "--game", game]
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return round(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        starts = {
            "maze_ctrl, first": "maze_ctrl",
            "maze_ctrl, again": "maze_ctrl",
            "sokoban_ctrl, next": "sokoban_ctrl",
        }
        record("engine", "first start", {name: cpu_seconds(game, folder) for name, game in starts.items()})
