"""Suites: named, versioned benchmarks, whose sizes, targets and budgets are the same for every agent."""

import logging
from collections import Counter
from typing import Any

from pcgrl.envs.task import Task
from pcgrl.errors import InputError, unknown_name
from pcgrl.eval.plans import EvalPlan, SuiteMark, agent_words, budget_words, check_level_count, chosen_tries, held_to
from pcgrl.games.catalog import builtin_game_names, load_game
from pcgrl.games.game import Game
from pcgrl.games.suites import Case, Suite
from pcgrl.generators.rollout import level_seeds
from pcgrl.metrics.formula import Formula, evaluate_formula, size_names
from pcgrl.runs.run import Run

SUITE_MAPS, SIZES_MAPS = 400, 100
# Of the suites that every game has.
DEFAULT_VERSION = 2
SIZE_FACTORS = (0.75, 1, 1.5)
# The settings that define the task, which a suite takes from the game. The others are the agent's own.
_GAMES_OWN: dict[str, Any] = {
    "targets": {},
    "control_ranges": {},
    "weights": {},
    "rules": "exact",
    "max_steps": None,
    "change_percentage": None,
    "solver_budget": None,
    "start_maps": None,
    "pinned": None,
}

log = logging.getLogger("pcgrl")


def suite_names(game: Game) -> list[str]:
    return list(dict.fromkeys([*_default_suites(game), *_builtin_suites(game), *game.suites]))


def find_suite(game: Game, name: str) -> Suite:
    """A built-in game is scored on today's suites. Otherwise the game's own suite counts, and then the default one."""
    names = suite_names(game)
    if name in ("hard", "sizes") and name not in names:
        raise InputError(
            f"{game.name} has no {name} suite; it has {', '.join(names)}. To add one, write a [suites.{name}] table "
            "in a copy of its game file (see docs/evaluating.md), and give that file as --game."
        )
    if name not in names:
        raise unknown_name(f"{game.name} suite", name, names)
    own, builtin = game.suites.get(name), _builtin_suites(game).get(name)
    # A user's copy of a built-in game may define the suite anew, unless its version is lower.
    if own and (builtin is None or own.version >= builtin.version):
        return own
    return builtin or _default_suites(game)[name]


def _builtin_suites(game: Game) -> dict[str, Suite]:
    return load_game(game.name).suites if game.name in builtin_game_names() else {}


def _default_suites(game: Game) -> dict[str, Suite]:
    standard = Suite(version=DEFAULT_VERSION)
    if game.simulator:
        return {"standard": standard}
    return {"standard": standard, "sizes": Suite(version=DEFAULT_VERSION, maps=SIZES_MAPS, cases=_default_sizes(game))}


def plan_suite(
    run: Run,
    suite_name: str,
    suite: Suite,
    *,
    seed: int = 0,
    trials: int = 1,
    name: str | None = None,
    **changes: Any,
) -> list[EvalPlan]:
    """A plan for each of the suite's cases. `changes` replace keys of every case, and are noted in the results."""
    changes = {key: value for key, value in changes.items() if value is not None}
    cases = [case.model_copy(update=changes) for case in suite.whole_cases()]
    changed = [key for key in changes if any(getattr(case, key) != changes[key] for case in suite.whole_cases())]
    is_changed = {"seed": seed != 0, "trials": trials != 1, "tries": bool(chosen_tries(run))}
    changed += [key for key in is_changed if is_changed[key]]
    mark = SuiteMark(suite_name, suite.version, changed)

    plans, sizes = [], Counter[str]()
    for case in (case for number, case in enumerate(cases) if case not in cases[:number]):
        task = _case_task(run.task, case)
        steps, measurements = (
            changes[key] if key in changes else _amount(getattr(case, key), task)
            for key in ("max_steps", "max_measurements")
        )
        task, budget = held_to(task, steps, case.change_percentage, measurements)
        maps = SUITE_MAPS if case.maps is None else case.maps
        check_level_count(task, 1, maps, trials)
        size = f"{task.width}x{task.height}"
        sizes[size] += 1
        words = [suite_name]
        if len(cases) > 1 or "width" in changes or "height" in changes:
            words.append(size if sizes[size] == 1 else f"{size}-{sizes[size]}")
        budgets = budget_words(*map(changes.get, ("max_steps", "change_percentage", "max_measurements")))
        stem = "_".join([*words, *agent_words(run, name), *budgets])
        plans.append(
            EvalPlan(task, task.controls, [], seed, level_seeds(seed, maps), trials, stem, budget, None, name, mark)
        )
    return plans


def note_replaced_settings(run: Run) -> None:
    """Say which of the agent's own settings a suite does not use."""
    settings, game = run.task.settings, run.task.game
    replaced = [key for key, usual in _GAMES_OWN.items() if getattr(settings, key) != usual]
    if (run.task.width, run.task.height) != (game.width, game.height):
        replaced.append("size")
    if replaced:
        log.info("The suite's terms replace the agent's own %s.", ", ".join(replaced))


def _case_task(own: Task, case: Case) -> Task:
    """A task with the case's size and targets, and the agent's own observation and representation."""
    game = own.game
    width = game.width if case.width is None else case.width
    height = game.height if case.height is None else case.height
    task = own.for_scoring(**_GAMES_OWN, width=width, height=height, controls=[])
    ranges, targets = (
        {name: task.problem.span(name, span) for name, span in (spans or {}).items()}
        for spans in (case.control_ranges, case.targets)
    )
    drawn = game.controls[-1:] if case.control_ranges is None else list(ranges)
    return task.changed(
        controls=[name for name in drawn if name not in targets], control_ranges=ranges, targets=targets
    )


def _amount(most: Formula | None, task: Task) -> Any:
    return evaluate_formula(most, size_names(task.width, task.height)) if isinstance(most, str) else most


def _default_sizes(game: Game) -> list[Case]:
    """Cases that are smaller than, equal to and larger than the game's map. A platformer keeps its height."""
    widest, highest = game.largest_map
    return [
        Case(
            width=min(widest, round(factor * game.width)),
            height=game.height if game.is_side_on else min(highest, round(factor * game.height)),
        )
        for factor in SIZE_FACTORS
    ]
