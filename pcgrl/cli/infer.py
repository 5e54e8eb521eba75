"""`pcgrl infer`."""

import json
import logging
from typing import Annotated, Any

from typer import Option

from pcgrl.cli import options
from pcgrl.errors import InputError


def infer(
    run: options.RunFolder = None,
    game: options.Game = None,
    representation: options.Representation = None,
    controls: options.Controls = None,
    experiment_id: options.ExperimentId = None,
    load_best: options.LoadBest = False,
    agent: options.Agent = "policy",
    tries: options.Tries = None,
    targets: options.Targets = None,
    n: Annotated[int, Option("-n", help="How many levels to make.")] = 1,
    seed: options.Seed = 0,
    width: options.Width = None,
    height: options.Height = None,
    render: Annotated[bool, Option("--render", help="Show the levels being edited, and save that as a GIF.")] = False,
    out: options.Out = None,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Make levels with a trained generator: one rollout each, unfiltered."""
    if out and not render:
        raise InputError("--out is where --render saves its GIF. To save levels, use --json > levels.jsonl.")
    wanted: dict[str, Any] = {
        "game": game,
        "representation": representation,
        "controls": controls,
        "experiment_id": experiment_id,
    }
    from pcgrl.eval.inference import infer
    from pcgrl.eval.scenes import beside_readings
    from pcgrl.runs.run import load

    trained = load(run, **wanted, best=load_best, agent=agent, tries=tries, device=device)
    levels = infer(
        trained, n=n, targets=targets, seed=seed, width=width, height=height, render=render, out=out, progress=True
    )
    task = trained.task.changed(width=len(levels[0].rows[0]), height=len(levels[0].rows), targets={}, control_ranges={})
    for level in levels:
        if as_json:
            print(json.dumps(level.to_json()))
        else:
            print(beside_readings(level.rows, task.width, task, level, f"seed {level.seed}"))
            print(f"solution: {level.moves}\n" if level.moves else "")
    logging.getLogger("pcgrl").info("%d of %d playable.", sum(level.playable for level in levels), len(levels))
