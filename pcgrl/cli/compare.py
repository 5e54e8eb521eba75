"""`pcgrl compare`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pcgrl.cli import options
from pcgrl.errors import PcgrlError
from pcgrl.eval.tables import plain_table


def compare(
    folders: Annotated[
        list[Path], Argument(metavar="FOLDER...", help="Runs, sweeps, evaluations, or folders of them.")
    ],
    score: Annotated[str | None, Option(help="What to rank by. By default the sweep's, or on_target.")] = None,
    suite: Annotated[
        str | None, Option(help="Rank by the evaluations on this suite, where there are others too.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default the sweep's comparison/, or rl_runs/comparison.")
    ] = None,
    zip: Annotated[bool, Option("--zip", help="Also pack the results into results.zip, to share.")] = False,
    as_json: options.Json = False,
) -> None:
    """Compare runs and methods from their files: learning curves, a ranked table, the best settings and a report."""
    from pcgrl.experiments.compare.comparison import write_comparison

    comparison = write_comparison(folders, score=score, suite=suite, out=out, zip=zip)
    print_ranking(comparison.rows if as_json else comparison.timed_rows, as_json)
    if comparison.left_out:
        raise PcgrlError(f"The comparison leaves out {len(comparison.left_out):,} folder(s) or file(s), named above.")


def print_ranking(rows: list[dict[str, Any]], as_json: bool) -> None:
    from pcgrl.experiments.compare.ranks import for_reading

    print("\n".join(map(json.dumps, rows)) if as_json else plain_table(for_reading(rows)))
