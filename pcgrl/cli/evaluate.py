"""`pcgrl evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pcgrl.cli import options
from pcgrl.cli.spellings import flag_of
from pcgrl.envs.settings import split_names
from pcgrl.errors import InputError, PcgrlError

_SEVERAL = "Several give a figure of score against budget."


def evaluate(
    run: options.RunFolder = None,
    game: options.Game = None,
    representation: options.Representation = None,
    controls: options.Controls = None,
    experiment_id: options.ExperimentId = None,
    load_best: options.LoadBest = False,
    checkpoints: options.Checkpoints = None,
    agent: Annotated[
        str,
        Option(
            help="policy; untrained, its network with fresh weights; a baseline: blind, random, greedy or search; "
            "or generate, the whole recipe that `pcgrl generate` runs."
        ),
    ] = "policy",
    tries: options.Tries = None,
    no_guard: Annotated[bool, Option("--no-guard", help="Score the run's policy without its guard.")] = False,
    no_swaps: Annotated[bool, Option("--no-swaps", help="The same, with its swaps masked.")] = False,
    no_stamps: Annotated[bool, Option("--no-stamps", help="The same, with its stamps masked.")] = False,
    no_back_and_forth: Annotated[
        bool, Option("--no-back-and-forth", help="The same, with a cursor that does not turn round.")
    ] = False,
    no_revisits: Annotated[bool, Option("--no-revisits", help="The same, with a cursor that never goes back.")] = False,
    observation: Annotated[str | None, Option(help="Only the run's own will do, as it is the network's input.")] = None,
    suite: Annotated[
        str | None, Option(metavar="NAME", help="standard, hard, sizes, or one in the game's file. Prints one table.")
    ] = None,
    baselines: Annotated[
        list[str] | None,
        Option(
            metavar="NAMES",
            help="Other rows, or none.  [default: in a suite blind,untrained,greedy,search]",
        ),
    ] = None,
    levels: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Score the levels in this file or folder, not a generator.")
    ] = None,
    like: options.ScoredLike = None,
    name: Annotated[str | None, Option(help="What tables and `pcgrl compare` call it.")] = None,
    fix_trgs: Annotated[bool, Option("--fix-trgs", help="Evaluate the game's fixed targets, not a grid.")] = False,
    eval_controls: Annotated[
        list[str] | None, Option(help="One or two metrics to sweep. By default the run's controls.")
    ] = None,
    bins: Annotated[
        list[str] | None, Option(help="Targets along each axis: one number, or two.  [default: 10]")
    ] = None,
    maps: Annotated[
        int | None, Option(help="Start maps in each cell.  [default: 10, 100 with --fix-trgs, or the suite's]")
    ] = None,
    trials: Annotated[int, Option(help="Rollouts from each start map.")] = 1,
    control_ranges: Annotated[
        list[str] | None, Option("--control-range", metavar="NAME=10..90", help="The range to sweep a control over.")
    ] = None,
    targets: options.Targets = None,
    seed: options.Seed = 0,
    width: options.Width = None,
    height: options.Height = None,
    max_steps: Annotated[list[str] | None, Option(metavar="N,...", help=f"Step budget of a level. {_SEVERAL}")] = None,
    change_percentage: Annotated[
        list[str] | None,
        Option(metavar="SHARE,...", help=f"Share of the cells that may change (0.2 is 20%). {_SEVERAL}"),
    ] = None,
    max_measurements: Annotated[
        list[str] | None, Option(metavar="N,...", help=f"Edits that may be measured for a level. {_SEVERAL}")
    ] = None,
    start_maps: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Start from each level in this file or folder, not from noise.")
    ] = None,
    tile_map: options.TileMap = None,
    mosaic: Annotated[
        list[str] | None, Option(metavar="best|random|worst", help="More mosaics to draw, beside the usual one.")
    ] = None,
    expressive_range: Annotated[
        list[str] | None,
        Option(metavar="METRIC", help="The two metrics of the expressive-range plot: across, then upward."),
    ] = None,
    archive: Annotated[
        list[str] | None,
        Option(
            metavar="METRIC[=0..90]", help="Two metrics over which to give coverage and the QD score, and draw them."
        ),
    ] = None,
    archive_bins: Annotated[
        list[str] | None,
        Option(metavar="N", help="The archive's cells along each axis: one number, or two.  [default: 10]"),
    ] = None,
    quality: Annotated[
        str | None, Option(metavar="METRIC", help="What the QD score sums.  [default: 1 / (1 + loss)]")
    ] = None,
    vis_only: Annotated[bool, Option("--vis-only", help="Redraw everything from the stored EvalData.")] = False,
    out: options.Out = None,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Score a generator on a suite or a grid of targets, or score levels from files, into figures and a report."""
    counts = split_names(bins or [])
    if not all(count.isdecimal() for count in counts):
        raise InputError(f"--bins takes whole numbers, such as 10 or 5,10, not {' '.join(counts)}.")
    wanted: dict[str, Any] = {"representation": representation, "controls": controls, "experiment_id": experiment_id}
    terms: dict[str, Any] = {
        "checkpoints": checkpoints,
        "suite": suite,
        "baselines": baselines or None,
        "name": name,
        "eval_controls": eval_controls or None,
        "bins": [int(count) for count in counts] or None,
        "maps": maps,
        "targets": targets or None,
        "control_ranges": control_ranges or None,
        "width": width,
        "height": height,
        "max_steps": _numbers(max_steps, "max_steps"),
        "change_percentage": _numbers(change_percentage, "change_percentage"),
        "max_measurements": _numbers(max_measurements, "max_measurements"),
        "levels": levels[0] if levels and len(levels) == 1 else levels or None,
        "start_maps": start_maps or None,
        "tile_map": tile_map,
        "like": like or None,
    }
    terms |= {"fix_trgs": fix_trgs, "trials": trials, "seed": seed, "vis_only": vis_only}
    terms |= {"guard": not no_guard, "swaps": not no_swaps, "stamps": not no_stamps, "observation": observation}
    terms |= {"back_and_forth": not no_back_and_forth, "revisits": not no_revisits}
    terms |= {"archive": archive or None, "archive_bins": _numbers(archive_bins, "archive_bins"), "quality": quality}
    terms |= {"mosaic": mosaic or None, "expressive_range": expressive_range or None}

    from pcgrl.eval.agent_choice import stored_folder
    from pcgrl.eval.evaluation import evaluate
    from pcgrl.eval.history import history_rows
    from pcgrl.eval.scoreboard import table_text
    from pcgrl.eval.summaries import summary, summary_text
    from pcgrl.eval.tables import plain_table
    from pcgrl.runs.run import load

    generator: Any = None
    if vis_only:
        if load_best or tries:
            raise InputError("--vis-only redraws what is stored, so it takes no --load-best or --tries.")
        out = out or stored_folder(run, agent, wanted | {"game": game})
    elif agent == "generate" and not levels:
        if any((*wanted.values(), tries)):
            raise InputError("--agent generate chooses its generator as `generate` does: by --run or --game alone.")
        generator = load(run, game=game, best=True, device="cpu") if load_best else run
        terms["agent"] = agent
    elif not levels:
        generator = load(run, game=game, **wanted, best=load_best, agent=agent, tries=tries, device=device)
    elif any((run, *wanted.values(), load_best, agent != "policy", tries)):
        raise InputError("--levels scores finished levels, so it takes no flag that chooses a generator.")
    found = evaluate(generator, game=game, out=out, progress=True, **terms)
    if isinstance(found, list) and not (as_json or vis_only):
        print(table_text(found) if checkpoints is None else plain_table(history_rows(found)))
        return
    for data in found if isinstance(found, list) else [found]:
        print(json.dumps(summary(data)) if as_json else summary_text(data))
    if levels and (count := len(found.terms.unreadable)):
        raise PcgrlError(f"{count} could not be read as levels, and each was scored as one that failed.")


def _numbers(texts: list[str] | None, keyword: str) -> Any:
    """None, the one number, or a list of several."""
    if not texts:
        return None
    try:
        numbers = [float(word) for word in split_names(texts)]
    except ValueError:
        examples = {"change_percentage": "0.2 or 0.2,0.4,1", "archive_bins": "10 or 5,10"}
        example = examples.get(keyword, "500 or 100,1000,1e4")
        raise InputError(f"{flag_of(keyword)} takes numbers, such as {example}, not {' '.join(texts)}.") from None
    whole = [int(number) if number.is_integer() else number for number in numbers]
    return whole[0] if len(whole) == 1 else whole
