"""`pcgrl infer`."""

import json
import logging
from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from pcgrl.cli import options
from pcgrl.cli.streams import stdout_is_closed
from pcgrl.errors import InputError

if TYPE_CHECKING:
    from pcgrl.envs.task import Task
    from pcgrl.levels.level import Level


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
    n: Annotated[int | None, Option("-n", help="How many levels to make.  [default: 1]")] = None,
    seed: options.Seed = 0,
    width: options.Width = None,
    height: options.Height = None,
    max_steps: Annotated[int | None, Option(metavar="N", help="Step budget of a level.")] = None,
    max_measurements: Annotated[int | None, Option(metavar="N", help="Edits that may be measured for a level.")] = None,
    render: Annotated[bool, Option("--render", help="Show the levels being edited, and save that as a GIF.")] = False,
    endless: Annotated[
        bool, Option("--endless", help="With --render: go on to new levels until stopped, and save no GIF.")
    ] = False,
    out: options.Out = None,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Make levels with a trained generator: one rollout each, unfiltered."""
    if out and not render and not endless:
        raise InputError("--out is where --render saves its GIF. To save levels, use --json > levels.jsonl.")
    wanted: dict[str, Any] = {
        "game": game,
        "representation": representation,
        "controls": controls,
        "experiment_id": experiment_id,
    }
    from pcgrl.eval.inference import check_budgets, check_endless, endless_levels, infer
    from pcgrl.runs.run import load

    if endless:
        check_endless(render, n is not None, out)
        check_budgets(render, max_steps, max_measurements)
    trained = load(run, **wanted, best=load_best, agent=agent, tries=tries, device=device)
    size = {name: side for name, side in (("width", width), ("height", height)) if side is not None}
    task = trained.task.changed(**size, targets={}, controls=[], control_ranges={})
    if endless:
        with closing(endless_levels(trained, targets, seed, width, height)) as shown:
            _print_levels(shown, task, as_json)
        return
    levels = infer(
        trained,
        n=1 if n is None else n,
        targets=targets,
        seed=seed,
        width=width,
        height=height,
        max_steps=max_steps,
        max_measurements=max_measurements,
        render=render,
        out=out,
        progress=True,
    )
    _print_levels(levels, task, as_json)


def _print_levels(levels: Iterable["Level"], task: "Task", as_json: bool) -> None:
    """Print each level as it is made, until stdout is closed."""
    from pcgrl.eval.scenes import beside_readings

    playable = count = 0
    for level in levels:
        playable, count = playable + level.playable, count + 1
        if as_json:
            print(json.dumps(level.to_json()), flush=True)
        else:
            print(beside_readings(level.rows, task.width, task, level, f"seed {level.seed}"))
            doubt = " (a shorter one may exist)" * (None in level.metrics.values())
            print(f"solution: {level.moves}{doubt}\n" if level.moves else "", flush=True)
        if stdout_is_closed():
            return
    logging.getLogger("pcgrl").info("%d of %d playable.", playable, count)
