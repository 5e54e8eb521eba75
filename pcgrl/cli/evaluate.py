"""`pcgrl evaluate`."""

import json
import logging
from typing import Annotated, Any

from typer import Option

from pcgrl.cli import options
from pcgrl.envs.settings import split_names
from pcgrl.errors import InputError


def evaluate(
    run: options.RunFolder = None,
    game: options.Game = None,
    representation: options.Representation = None,
    controls: options.Controls = None,
    experiment_id: options.ExperimentId = None,
    load_best: options.LoadBest = False,
    checkpoints: options.Checkpoints = None,
    agent: options.Agent = "policy",
    tries: options.Tries = None,
    fix_trgs: Annotated[bool, Option("--fix-trgs", help="Evaluate the game's fixed targets, not a grid.")] = False,
    eval_controls: Annotated[
        list[str] | None, Option(help="One or two metrics to sweep. By default the run's controls.")
    ] = None,
    bins: Annotated[
        list[str] | None, Option(help="Targets along each axis: one number, or two.  [default: 10]")
    ] = None,
    maps: Annotated[int | None, Option(help="Start maps in each cell.  [default: 10, or 100 with --fix-trgs]")] = None,
    trials: Annotated[int, Option(help="Rollouts from each start map.")] = 1,
    control_ranges: Annotated[
        list[str] | None, Option("--control-range", metavar="NAME=10..90", help="The range to sweep a control over.")
    ] = None,
    targets: options.Targets = None,
    seed: options.Seed = 0,
    width: options.Width = None,
    height: options.Height = None,
    vis_only: Annotated[bool, Option("--vis-only", help="Redraw everything from the stored EvalData.")] = False,
    out: options.Out = None,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Sweep a generator over a grid of targets, into heatmaps, mosaics, scores and a report."""
    counts = split_names(bins or [])
    if not all(count.isdecimal() for count in counts):
        raise InputError(f"--bins takes whole numbers, such as 10 or 5,10, not {' '.join(counts)}.")
    wanted: dict[str, Any] = {
        "game": game,
        "representation": representation,
        "controls": controls,
        "experiment_id": experiment_id,
    }
    from pcgrl.eval.figures import TITLES
    from pcgrl.eval.history import history_rows
    from pcgrl.eval.outputs import redraw, summary
    from pcgrl.eval.tables import plain_table
    from pcgrl.runs.folder import EVAL
    from pcgrl.runs.lookup import find_source

    if vis_only:
        if checkpoints or any(
            (load_best, tries, eval_controls, bins, maps, trials != 1, control_ranges, targets, seed, width, height)
        ):
            raise InputError("--vis-only redraws what is stored, so it takes no flag that changes the evaluation.")
        folder = out or find_source(run, agent, wanted).output / EVAL
        logging.getLogger("pcgrl").info("Redrawing from %s.", folder)
        results = redraw(folder, fix_trgs)
    else:
        from pcgrl.eval.evaluation import evaluate
        from pcgrl.runs.run import load

        trained = load(run, **wanted, best=load_best, agent=agent, tries=tries, device=device)
        terms: dict[str, Any] = {
            "fix_trgs": fix_trgs,
            "eval_controls": eval_controls,
            "bins": [int(count) for count in counts] or None,
            "maps": maps,
            "trials": trials,
            "targets": targets,
            "control_ranges": control_ranges,
            "seed": seed,
            "width": width,
            "height": height,
        }
        data = evaluate(trained, checkpoints=checkpoints, out=out, progress=True, **terms)
        results = data if isinstance(data, list) else [data]
    if checkpoints is not None and not as_json:
        print(plain_table(history_rows(results)))
        return
    for result in map(summary, results):
        if as_json:
            print(json.dumps(result))
            continue
        subject = "the fixed targets" if result["fixed_targets"] else " by ".join(result["controls"])
        print(f"{result['game']}, {result['levels']:,} levels over {subject}")
        for name, title in TITLES.items():
            score = result["scores"][name]
            print(f"  {title:30}{'n/a' if score is None else f'{score:.3f}'}")
