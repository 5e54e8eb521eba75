"""The gallery's levels: made and verified as `generate` does it, and measured for their cards."""

from collections.abc import Callable
from typing import Any

from pcgrl.envs.measurement import describe_level
from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.generation.faults import faults_of
from pcgrl.generation.pack import Pack
from pcgrl.generation.production import Production
from pcgrl.generation.ramps import parse_ramps, ramp_steps
from pcgrl.generation.request import GenerateOptions, Request
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.level import Level, grid_from_rows
from pcgrl.metrics.targets import Target
from pcgrl.runs.run import Run
from pcgrl.stop_request import StopRequest
from pcgrl.studio.art import thumbnail
from pcgrl.studio.editor import MAX_SOLVER_BUDGET, studio_task
from pcgrl.studio.goals import obstacle, past_playable, pinned_sketch, targets_in_force, waiver_note, waiving
from pcgrl.studio.messages import Order, check_size
from pcgrl.studio.styles import examples_of, styled_request, targets_of_style, within_budget

SECONDS, SECONDS_A_LEVEL = 30, 3
MOST_STEPS_NAMED = 3

Card = dict[str, Any]


def measured(game: Game, rows: list[str], targets: dict[str, Target] | None = None) -> Level:
    check_size(rows)
    grid = grid_from_rows(rows, game.legend.characters)
    return describe_level(game, grid, "exact", targets, None, [MAX_SOLVER_BUDGET])


def face(game: Game, rows: list[str]) -> Card:
    """What a card shows of its level, by the game as it now is. A sketch's blanks are taken for floor."""
    legend = game.legend
    try:
        level = measured(game, [row.replace(legend.blank, legend.floor) for row in rows])
    except InputError as error:
        return {"metrics": {}, "playable": False, "faults": [str(error).removesuffix(".")], "picture": None}
    faults, picture = faults_of(game, level), thumbnail(level, legend)
    return {"metrics": level.metrics, "playable": level.playable, "faults": faults, "picture": picture}


def fill(run: Run, order: Order, stop: StopRequest, deliver: Callable[[Card], None]) -> list[str]:
    """Returns what the designer should know, such as why it fell short. Raises InputError if no level can be made."""
    pins, drawing, ramps = order.pin_mask(), Sketch(order.rows, run.task.game), parse_ramps(order.ramp)
    (height, width), pins = pins.shape, pins & drawing.drawn
    steps = ramp_steps(ramps, min(order.count, len(run.task.game.tiles) ** min(order.count, int((~pins).sum()))))
    waived = past_playable(run.task, [order.targets | step for step, _ in steps])
    run, like = waiving(run, waived), examples_of(order.style, run.task.game)
    task = studio_task(run, width, height)
    usual = targets_of_style(styled_request(run, width, height, like)) if like or task.style else {}
    options = GenerateOptions(width, height, pinned_sketch(task, drawing.tiles, pins), like=like)
    requests = []
    for step, count in steps:
        targets = targets_in_force(task, usual | order.targets | step)
        if reason := obstacle(task, targets, drawing.tiles, pins):
            raise InputError(reason)
        if pins.all():
            raise InputError("Every cell is pinned, so no other level is like this one. Unpin some.")
        requests.append((Request(within_budget(run, width, height), targets, options), count))

    pack = Pack(requests, order.seed, 1, bool(ramps), stop)
    seconds, ceilings = max(SECONDS, SECONDS_A_LEVEL * pack.count), dict(zip(task.names, task.ceilings, strict=True))
    pack.productions[0].warm_up(thoroughly=False)
    for level in pack.levels(seconds, lambda _: None):
        asked = {name: target for name, target in level.targets.items() if target != (0, ceilings[name])}
        deliver({"rows": level.rows, "targets": asked, "fallbacks": level.fallbacks})
    notes = [*waiver_note(waived), *dict.fromkeys(note for request, _ in requests for note in request.notes)]
    if pack.short and not stop.requested:
        causes = [_step_named(each, ramps) + words for each in pack.short if (words := each.misses.describe())]
        blocking = [f"In the way: {', '.join(pack.blocking_metrics)}."] if pack.blocking_metrics else []
        found = f"Found {pack.made} of {pack.count} in {seconds} CPU seconds."
        notes.insert(0, " ".join([found, *blocking, *causes[:MOST_STEPS_NAMED]]))
    return notes


def _step_named(production: Production, ramps: dict[str, tuple[int, int]]) -> str:
    return "".join(f"For {name} {production.request.required[name][0]}: " for name in ramps)
