"""The figures of docs/experiments.md.

python eval/experiments.py representations | pretrain | killed | hundred | collect
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from common import RUNS, record, timed_command

EXAMPLES = Path("examples/sweeps")


def fresh(name: str) -> Path:
    shutil.rmtree(RUNS / name, ignore_errors=True)
    return RUNS / name


def timed_sweep(name: str, folder: Path) -> dict[str, Any]:
    table = RUNS / f"{folder.name}.jsonl"
    arguments = ["sweep", str(EXAMPLES / f"{name}.toml"), "--out", str(folder), "--workers", "1", "--json"]
    return timed_command(arguments, table) | {"table": list(map(json.loads, table.read_text().splitlines()))}


def representations() -> dict[str, Any]:
    return timed_sweep("representations", RUNS / "representations")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        record("experiments", name, globals()[name]())
