"""The gallery's levels: made and verified as `generate` does it, and measured for their cards."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.generation.faults import faults_of
from pcgrl.generation.pack import Pack
from pcgrl.generation.production import Step
from pcgrl.generation.ramps import parse_ramps, ramp_steps
from pcgrl.generation.request import GenerateOptions
from pcgrl.generation.sketch import Sketch
from pcgrl.generation.variety import outline_of
from pcgrl.grid.symmetry import SYMMETRIES
from pcgrl.levels.level import Legend, Level, grid_from_rows
from pcgrl.metrics.targets import Target
from pcgrl.runs.run import Run
from pcgrl.search.measurement import describe_level
from pcgrl.stop_request import StopRequest
from pcgrl.studio.art import thumbnail
from pcgrl.studio.goals import (
    MAX_STUDIO_BUDGET,
    obstacle,
    out_of_range,
    past_playable,
    pinned_sketch,
    slider_goal,
    studio_request,
    waiver_note,
)
from pcgrl.studio.messages import Order, check_size
from pcgrl.studio.styles import examples_of

SECONDS, SECONDS_A_LEVEL = 30, 3
MOST_STEPS_NAMED = 3

Card = dict[str, Any]


def measured(game: Game, rows: list[str], targets: dict[str, Target] | None = None) -> Level:
    check_size(rows)
    grid = grid_from_rows(rows, game.legend.characters)
    return describe_level(game, grid, "exact", targets, None, [MAX_STUDIO_BUDGET])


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
    # A level has at most eight turns and mirror images, so among eight times as many there are enough that differ.
    count = order.count if ramps else SYMMETRIES * (order.count + len(order.known))
    steps = ramp_steps(ramps, min(count, len(run.task.game.tiles) ** min(count, int((~pins).sum()))))
    waived = past_playable(run.task, [order.targets | step for step, _ in steps])
    sketch, like = pinned_sketch(run.task.game, drawing.tiles, pins), examples_of(order.style, run.task.game)
    # The sliders start where they do for the level in hand, whatever its pins.
    sliders = studio_request(run, GenerateOptions(width, height, like=like, is_editing=True), waived)
    request, jobs = studio_request(run, GenerateOptions(width, height, sketch, like=like), waived), []
    for step, count in steps:
        goal = slider_goal(sliders, order.targets | step, has_stacks=bool(sketch and sketch.has_stacks))
        reason = out_of_range(goal.problem, order.targets | step)
        if reason := reason or obstacle(sliders, goal, drawing.tiles, pins, order.area):
            raise InputError(reason)
        if pins.all():
            raise InputError("Every cell is pinned, so no other level is like this one. Unpin some.")
        jobs.append(Step(request.job({name: goal.targets[name] for name in goal.asked}), count, tuple(ramps)))

    pack, problem = Pack(request, jobs, order.seed, 1, bool(ramps), stop), jobs[0].job.goal.problem
    seconds, made = max(SECONDS, SECONDS_A_LEVEL * order.count), 0
    legend = run.task.game.legend
    outlines = {_outline(rows, legend) for rows in order.known if set("".join(rows)) <= set(legend.characters)}
    ceilings = dict(zip(problem.names, problem.ceilings, strict=True))
    pack.prepare()
    with closing(pack.levels(seconds, lambda _: None)) as levels:
        for level in levels:
            if (outline := _outline(level.rows, legend)) in outlines:
                continue
            outlines.add(outline)
            asked = {name: target for name, target in level.targets.items() if target != (0, ceilings[name])}
            deliver({"rows": level.rows, "targets": asked, "fallbacks": level.fallbacks})
            if (made := made + 1) == order.count:
                break
    notes = [*waiver_note(waived), *dict.fromkeys(note for each in jobs for note in each.job.goal.notes)]
    if made < order.count and not stop.requested:
        causes = [each.step.heading + words for each in pack.short if (words := each.misses.describe())]
        blocking = [f"In the way: {', '.join(pack.blocking_metrics)}."] if pack.blocking_metrics else []
        found = f"Found {made} of {order.count} in {seconds} CPU seconds."
        notes.insert(0, " ".join([found, *blocking, *causes[:MOST_STEPS_NAMED]]))
    return notes


def _outline(rows: list[str], legend: Legend) -> bytes:
    return outline_of(grid_from_rows(rows, legend.characters), legend)
