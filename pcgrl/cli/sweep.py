"""`pcgrl sweep`."""

import json
import logging
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pcgrl.cli import options
from pcgrl.cli.compare import print_ranking
from pcgrl.eval.tables import plain_table
from pcgrl.policies import require_torch


def sweep(
    spec: Annotated[Path, Argument(help="A TOML file with a name, seeds, [base], and [grid] or [search].")],
    dry_run: Annotated[bool, Option("--dry-run", help="Check the spec and list its runs.")] = False,
    dev: Annotated[bool, Option("--dev", help="Try each run for a few seconds, in a folder of its own.")] = False,
    status: Annotated[bool, Option("--status", help="Show where the runs stand.")] = False,
    executor: Annotated[str, Option(help="local or slurm.")] = "local",
    workers: Annotated[
        int | None, Option(help="Runs at a time. By default as many as the cores, or Slurm, allow.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The sweep's folder. By default rl_runs/<name>.")] = None,
    as_json: options.Json = False,
) -> None:
    """Train, evaluate and compare runs over seeds and settings. The same command again finishes them."""
    if not status:
        require_torch("A sweep")
    from pcgrl.experiments.sweep.sweeper import sweep

    rows = sweep(spec, out=out, executor=executor, workers=workers, dry_run=dry_run, dev=dev, status=status)
    if not (dry_run or status):
        print_ranking(rows, as_json)
        return
    if as_json:
        for row in rows:
            print(json.dumps(row))
    elif rows:
        shown = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        print(plain_table([{name: str(row[name]) if name == "seed" else row[name] for name in shown} for row in rows]))
    counts = ", ".join(f"{count} {state}" for state, count in Counter(row["state"] for row in rows).items())
    logging.getLogger("pcgrl").info("%d run(s)%s.", len(rows), counts and f": {counts}")
