"""Put the weights of a run of learning.py into policies/, with its settings, command and scores.

python eval/ship.py NAME
"""

import json
import sys

from common import RESULTS, RUNS

from pcgrl.runs.folder import RunFolder
from pcgrl.runs.shipped import SHIPPED


def main(name: str) -> None:
    run = RunFolder(RUNS / name)
    spec, checkpoint = run.read_spec(), run.read_weights()
    scores = json.loads((RESULTS / "learning.json").read_text())[name]
    RunFolder(SHIPPED / spec.game.name).write_shipped(spec, checkpoint.weights, checkpoint.frames, scores)


if __name__ == "__main__":
    main(*sys.argv[1:])
