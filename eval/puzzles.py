"""CPU time of twelve 7x7 Sokoban puzzles of 4 to 15 box lines, and of checking collections.

python eval/puzzles.py [COLLECTION.xsb ...]
"""

import statistics
import sys
import time

import pcgrl
from pcgrl.levels.level import Level

SEEDS, BOX_LINES = range(20), range(4, 16)


def puzzle(box_lines: int, seed: int) -> Level:
    targets = {"box-lines": box_lines, "unused-floor": (0, 1)}
    return pcgrl.generate("sokoban_ctrl", width=7, height=7, targets=targets, seed=seed)[0]


def time_puzzles() -> None:
    puzzle(BOX_LINES[0], 0)
    seconds, levels = [], []
    for seed in SEEDS:
        started = time.process_time()
        levels += [puzzle(box_lines, 100 * seed + box_lines) for box_lines in BOX_LINES]
        seconds.append(time.process_time() - started)
    stacked = sum("*" in "".join(level.rows) for level in levels)
    print(f"Twelve puzzles: median {statistics.median(seconds):.2f} CPU s, most {max(seconds):.2f}.")
    print(f"{stacked} of {len(levels)} start with a crate on a goal.")


def time_check(path: str) -> None:
    started = time.process_time()
    levels = pcgrl.check(path)
    playable, exact = sum(level.playable for level in levels), sum(not level.unknown for level in levels)
    seconds = time.process_time() - started
    print(f"{path}: {playable} of {len(levels)} playable, {exact} with the fewest moves, in {seconds:.1f} CPU s.")


if __name__ == "__main__":
    time_puzzles()
    for collection in sys.argv[1:]:
        time_check(collection)
