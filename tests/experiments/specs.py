import json
import time
from pathlib import Path

from tests.helpers import TINY

BASE = TINY | {"frames": 256, "eval_every": 128, "max_steps": 20}
GRID = "[grid]\nlearning_rate = [0.001, 0.003]"


def write_spec(rest=GRID, top="seeds = [0, 1]\nbaselines = []", evaluate="fix_trgs = true\nmaps = 6", **base):
    settings = "\n".join(f"{name} = {json.dumps(value)}" for name, value in (BASE | base).items())
    path = Path("spec.toml")
    path.write_text(f'name = "lr"\n{top}\n[base]\n{settings}\n[evaluate]\n{evaluate}\n{rest}\n')
    return path


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, "it ended too soon"
        time.sleep(0.02)
