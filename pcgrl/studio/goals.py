"""From the page's sliders and pins to a request and its goal, and why no level could meet that."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.generation.basis import Basis
from pcgrl.generation.feasibility import refuse_impossible_sketch
from pcgrl.generation.request import GenerateOptions, Request
from pcgrl.generation.sketch import Sketch
from pcgrl.levels.level import rows_from_grid
from pcgrl.metrics.limits import Impossible
from pcgrl.metrics.targets import BOUNDLESS, Target
from pcgrl.runs.run import Run
from pcgrl.search.goal import Goal
from pcgrl.search.problem import Problem
from pcgrl.studio.enclosures import room_without_way_in, shut_in
from pcgrl.studio.messages import Area

MAX_STUDIO_BUDGET = 500_000


def studio_request(run: Run, options: GenerateOptions, waived: Collection[str] = ()) -> Request:
    """`generate`'s request, with a solver budget that keeps the page quick. `waived` metrics need not be playable."""
    basis, game = Basis.of_run(run), run.task.game
    assert options.width and options.height
    if waived:
        metrics = [each.model_copy(update={"playable": None}) if each.name in waived else each for each in game.metrics]
        game = game.model_copy(update={"metrics": metrics})
    budget = replace(basis.problem, width=options.width, height=options.height).solver_budget
    problem = replace(basis.problem, game=game, given_solver_budget=min(budget, MAX_STUDIO_BUDGET))
    has_own_size = (options.width, options.height) == (problem.width, problem.height)
    start_maps = basis.start_maps if has_own_size and options.is_editing else None
    return Request(replace(basis, problem=problem, start_maps=start_maps, pinned=None), options)


def measuring_request(game: Game, width: int, height: int) -> Request:
    """A request with no style and no policy, which neither of those can make fail."""
    budget = min(Problem(game, width, height).solver_budget, MAX_STUDIO_BUDGET)
    basis = Basis(Problem(game, width, height, given_solver_budget=budget))
    return Request(basis, GenerateOptions(width, height, is_editing=True))


def slider_names(task: Task) -> list[str]:
    """The metrics that get a slider, the headline control first. A game with no controls gets its last target."""
    usual = [name for name in reversed(task.game.controls) if name in task.controls or not task.controls]
    return list(dict.fromkeys([*usual, *task.controls])) or [task.game.headline]


def slider_span(request: Request, problem: Problem, name: str) -> Target:
    """The ends of a metric's slider. One with no range and no ceiling goes up by the map's area."""
    low, high = request.basis.control_range(problem, name)
    return low, high if high < BOUNDLESS else low + problem.area


def slider_goal(request: Request, chosen: Mapping[str, Target], has_stacks: bool = False) -> Goal:
    """What `generate` would be asked: the designer's targets, and those at which the other sliders start."""
    usual = request.goal(request.basis.targets, has_stacks)
    problem, asked = usual.problem, dict(request.basis.targets)
    for name, target in chosen.items():
        ceiling = problem.ceilings[problem.game.metric_index(name)]
        low, high = (max(0, min(end, ceiling)) for end in target)
        # "Any" must not ask for an optional metric, which could lift other targets.
        if low > 0 or high < ceiling or name in asked or name not in problem.game.optional_names:
            asked[name] = low, high
    is_set = {*asked, *problem.game.lifted_by(asked), *request.basis.unweighted}
    starts: dict[str, Target] = {}
    for metric in problem.game.metrics:
        # These are directions rather than values, and the level would never come to rest.
        if metric.target == "top" or metric.from_start:
            middle = sum(slider_span(request, problem, metric.name)) // 2
            starts[metric.name] = middle, middle
    # In a style, the solution is at least as long as the examples' are.
    starts |= {name: (enough or 0, BOUNDLESS) for name, _, enough in usual.preferences}
    return request.goal({name: start for name, start in starts.items() if name not in is_set} | asked, has_stacks)


def pinned_sketch(game: Game, grid: np.ndarray, pins: np.ndarray) -> Sketch | None:
    """The pinned cells as a sketch, or None without any. `game` is without its stacks, and `grid` may hold some."""
    if not pins.any():
        return None
    marked = np.where(pins, grid, len(game.legend.characters))
    return Sketch(rows_from_grid(marked, game.legend.characters + game.legend.blank), game)


def out_of_range(problem: Problem, chosen: Mapping[str, Target]) -> str | None:
    """The refusal of a target that the metric cannot take, which `slider_goal` would cut to fit."""
    try:
        problem.check_targets(chosen)
    except InputError as error:
        return str(error)
    return None


def obstacle(request: Request, goal: Goal, grid: np.ndarray, pins: np.ndarray, area: Area | None = None) -> str | None:
    """Why the generator should leave this level alone, if a reason is known. Cells of `grid` below 0 are blank.

    `pins` include every cell outside the `area`.
    """
    game = request.basis.problem.game
    sketch, kept, walls = pinned_sketch(game, grid, pins), "the pinned part", "pinned walls"
    if area:
        left, top, right, bottom = area
        has_pins = pins[top : bottom + 1, left : right + 1].any()
        kept = "the fixed part" if has_pins else "the part outside the area"
        walls = "walls that are pinned or outside the area" if has_pins else "walls outside the area"
    try:
        request.refuse_impossible(goal)
        if sketch:
            refuse_impossible_sketch(goal, sketch)
    except Impossible as proof:
        words = proof.worded(sketch=kept, blank="free")
        return f"{words} That part is the pins, and all outside the area." if "the fixed part" in words else words
    return shut_in(game, grid, pins, walls) or room_without_way_in(goal, grid, pins, walls) if sketch else None


def past_playable(task: Task, choices: Iterable[Mapping[str, Target]]) -> frozenset[str]:
    """The controls that are set to what no playable level has, such as a maze in three parts."""
    names = set()
    for name, (low, high) in (pair for chosen in choices for pair in chosen.items() if pair[0] in slider_names(task)):
        index = task.names.index(name)
        least, most = task.problem.playable_ranges[index]
        if task.game.metrics[index].playable not in (None, "solved") and (low > most or high < least):
            names.add(name)
    return frozenset(names)


def waiver_note(names: Collection[str]) -> list[str]:
    return [f"This game counts no level with this many {name} as playable." for name in sorted(names)]
