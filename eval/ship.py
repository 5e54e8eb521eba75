"""Put the weights of a run of learning.py into policies/, with its settings, command and scores.

python eval/ship.py NAME
"""

import json
import shutil
import sys

from common import RESULTS, RUNS

import pcgrl
from pcgrl.files import write_json
from pcgrl.runs.checkpoints import prefixed, weights_of, write_checkpoint
from pcgrl.runs.folder import SETTINGS
from pcgrl.runs.lookup import SHIPPED, SHIPPED_WEIGHTS


def main(name: str) -> None:
    run = pcgrl.load(RUNS / name)
    assert run.network
    folder = SHIPPED / run.task.game.name
    write_checkpoint(folder / SHIPPED_WEIGHTS, prefixed("policy", weights_of(run.network)), {"frames": run.frames})
    shutil.copy(run.path / SETTINGS, folder)
    write_json(folder / "scores.json", json.loads((RESULTS / "learning.json").read_text())[name])


if __name__ == "__main__":
    main(*sys.argv[1:])
