"""Put the weights of a run of learning.py into policies/, with its settings, command and scores.

python eval/ship.py NAME

The weights are rounded to 8 binary digits, which halves what a game's players download. The scores are of those.
"""

import json
import sys

import numpy as np
from common import RESULTS, RUNS, standard_benchmark

import pcgrl
from pcgrl.runs.folder import RunFolder
from pcgrl.runs.shipped import SHIPPED


def rounded(weights: np.ndarray) -> np.ndarray:
    fractions, exponents = np.frexp(weights)
    return np.ldexp(np.round(fractions * 256) / 256, exponents).astype(weights.dtype)


def main(name: str) -> None:
    run = RunFolder(RUNS / name)
    spec, checkpoint = run.read_spec(), run.read_weights()
    scores = json.loads((RESULTS / "learning.json").read_text())[name]
    shipped = RunFolder(SHIPPED / spec.game.name)
    weights = {key: rounded(each) for key, each in checkpoint.weights.items()}
    shipped.write_shipped(spec, weights, checkpoint.frames, scores)
    shipped.write_shipped(spec, weights, checkpoint.frames, scores | standard_benchmark(pcgrl.load(shipped.path)))


if __name__ == "__main__":
    main(*sys.argv[1:])
