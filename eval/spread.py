"""What `generate --choices` gains: how far each solution of a batch is from the most similar other one.

python eval/spread.py
"""

import time

import numpy as np
from common import record

import pcgrl
from pcgrl.eval.diversity import solution_difference
from pcgrl.levels.level import spell_steps

ORDERS = {"zelda_ctrl": {"path-length": 20}, "sokoban_ctrl": {"sol-length": 12}}
LEVELS = 100
IMAGES = ("lrud", "rlud", "lrdu", "rldu", "udlr", "dulr", "udrl", "durl")
TURNS = [str.maketrans("lrudLRUD", image + image.upper()) for image in IMAGES]


def nearest_differences(solutions: list[str]) -> np.ndarray:
    """However the two are turned or mirrored."""
    differences = np.ones((len(solutions),) * 2)
    for first, second in zip(*np.triu_indices(len(solutions), 1), strict=True):
        least = min(solution_difference(solutions[first].translate(turn), solutions[second]) for turn in TURNS)
        differences[first, second] = differences[second, first] = least
    return differences.min(axis=1)


if __name__ == "__main__":
    for game, targets in ORDERS.items():
        pcgrl.generate(game, targets=targets)
        for choices in (1, None, 32):
            started = time.process_time()
            levels = pcgrl.generate(game, targets=targets, n=LEVELS, choices=choices)
            seconds = time.process_time() - started
            nearest = nearest_differences([level.moves or spell_steps(level.path) for level in levels])
            result = {"mean": round(nearest.mean(), 3), "under_a_fifth": int((nearest < 0.2).sum())}
            record("spread", f"{game}, choices {choices or 'default'}", result | {"cpu_seconds": round(seconds, 2)})
