"""`pcgrl compare`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pcgrl.cli import options
from pcgrl.eval.tables import plain_table


def compare(
    folders: Annotated[list[Path], Argument(metavar="RUN_OR_SWEEP...", help="Runs, sweeps, or folders of them.")],
    score: Annotated[str | None, Option(help="What to rank by. By default the sweep's, or on_target.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default the sweep's comparison/, or rl_runs/comparison.")
    ] = None,
    zip: Annotated[bool, Option("--zip", help="Also pack the results into results.zip, to share.")] = False,
    as_json: options.Json = False,
) -> None:
    """Compare runs from their files: learning curves, a ranked table, the best settings and a report."""
    from pcgrl.experiments.compare.comparison import compare

    print_ranking(compare(*folders, score=score, out=out, zip=zip), as_json)


def print_ranking(rows: list[dict[str, Any]], as_json: bool) -> None:
    from pcgrl.experiments.compare.ranks import for_reading

    print("\n".join(map(json.dumps, rows)) if as_json else plain_table(for_reading(rows)))
