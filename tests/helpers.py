import csv

import numpy as np
from safetensors.numpy import load_file

TINY = {
    "game": "zelda_ctrl",
    "width": 6,
    "height": 5,
    "max_steps": 40,
    "n_envs": 8,
    "n_steps": 16,
    "frames": 1280,
    "checkpoint_every": 384,
    "eval_every": 256,
    "eval_episodes": 4,
    "channels": 4,
    "hidden": 16,
    "threads": 1,
    "device": "cpu",
}


def flags(**changes):
    return [text for name, value in (TINY | changes).items() for text in (f"--{name.replace('_', '-')}", str(value))]


def weights(run, checkpoint="latest"):
    arrays = load_file(run / "checkpoints" / f"{checkpoint}.safetensors")
    return {name: array for name, array in arrays.items() if name.startswith("policy.")}


def same_weights(first, second, checkpoint="latest"):
    first, second = weights(first, checkpoint), weights(second, checkpoint)
    assert first and first.keys() == second.keys()
    return all(np.array_equal(first[name], second[name]) for name in first)


def table(path):
    """A CSV file's rows, without the columns that depend on the clock."""
    with path.open() as file:
        return [
            {key: value for key, value in row.items() if key not in ("seconds", "fps")} for row in csv.DictReader(file)
        ]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "console.log"}
