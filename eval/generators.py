"""The shipped generators in the product's suites, beside the baselines, and over the default grid.

python eval/generators.py [PART ...] [GAME ...]

The parts are costs, seeds, hard, standard, sizes, pins, changes and grids, as in docs/benchmarks.md.
`costs` is the standard suite with one cap for every agent, high enough for `blind`. `seeds` is the same for the runs
of `python eval/learning.py GAME-S --game GAME --seed S --threads 1`. `changes` scores a policy too if there is one,
from `python eval/learning.py GAME-narrow --game GAME --representation narrow --threads 1`.
"""

import sys
from typing import Any

import numpy as np
from common import GAMES, RUNS, record, result_of, standard_benchmark, timed_command

import pcgrl
from pcgrl.eval.scoreboard import case_of
from pcgrl.eval.scores import score_episodes
from pcgrl.generators.rollout import headline_task, level_seeds, roll_out
from pcgrl.runs.run import Run
from pcgrl.runs.settings import as_list
from pcgrl.runs.shipped import SHIPPED
from pcgrl.shell import command_line

MORE_GAMES = ("maze_ctrl", "dungeon_ctrl")
WITH_RULES = ("ice_ctrl", "mdungeon_ctrl", "ddave_ctrl", "loderunner_ctrl")
GAMES_OF_2020 = ("binary", "zelda", "sokoban")
SIZES = {"binary_ctrl": [(32, 32), (24, 10)], "zelda_ctrl": [(32, 32), (24, 10)], "sokoban_ctrl": [(7, 7), (8, 5)]}
CAP = 20_000
CHANGES = (0.2, 0.4, 1)


def run_suite(
    table: str, game: str, suite: str, baselines: list[str] | None, agent: str = "", label: str = "", **budgets: Any
) -> None:
    """Record each row of `pcgrl evaluate --suite` in results/<table>.json, under `label` or the game's name.

    `agent` is "search" or a run's folder, and by default the game's shipped policy.
    """
    flags = [f"--{name.replace('_', '-')}={','.join(map(str, as_list(values)))}" for name, values in budgets.items()]
    flags += [f"--baselines={','.join(baselines)}"] if baselines else []
    if agent == "search":
        run, chosen = pcgrl.load(game=game, agent=agent), ["--game", game, "--agent", agent]
    else:
        run, chosen = pcgrl.load(agent or SHIPPED / game), ["--run", agent or f"policies/{game}"]
    command = command_line("pcgrl", "evaluate", *chosen, "--suite", suite, *flags)
    for data in pcgrl.evaluate(run, suite=suite, out=RUNS / "suites" / (label or game), baselines=baselines, **budgets):
        case = case_of(data)
        given = data.terms.settings.model_dump() | {"max_measurements": data.budgets["measurements"]}
        name = " ".join([label or game, case["size"], data.agent, *(str(given[key]) for key in budgets)])
        terms = {"command": command, "suite_version": data.suite_version, "targets": case["targets"]}
        record(table, name, terms | {"aids": data.aids, "budgets": data.budgets} | result_of(data))


def costs(game: str) -> None:
    run_suite("costs", game, "standard", ["blind", "search", "generate"], max_steps=CAP, max_measurements=CAP)


def seeds(game: str) -> None:
    """The baselines are timed again beside each seed, since the machine's speed drifts."""
    baselines = ["blind", "search"] if game in GAMES else ["search"]
    for folder in sorted(RUNS.glob(f"{game}-[0-9]")):
        run_suite("seeds", game, "standard", baselines, str(folder), folder.name, max_steps=CAP, max_measurements=CAP)
        if game in GAMES:
            record("seeds", f"{folder.name} pinned", pinned_shares(pcgrl.load(folder)))


def changes(game: str) -> None:
    run_suite("changes", game, "standard", ["greedy"], "search", change_percentage=CHANGES)
    if (trained := RUNS / f"{game}-narrow").exists():
        run_suite("changes", game, "standard", ["untrained"], str(trained), change_percentage=CHANGES)


def sizes(game: str) -> None:
    run = pcgrl.load(SHIPPED / game)
    for width, height in SIZES[game]:
        record("sizes", f"{game} {width}x{height}", standard_benchmark(run, width=width, height=height))


def pinned_shares(run: Run) -> dict[str, float]:
    """The standard suite's targets, with random pins on every level. Some of those rule their target out."""
    task = headline_task(run.task).changed(pin_share=1)
    episodes = roll_out(task, run.agent, level_seeds(0, 400))
    scores = score_episodes(episodes, task.weights, np.isin(task.names, task.controls), task.gap_rule())
    return {name: round(float(scores[name].mean()), 3) for name in ("on_target", "exact", "playable")}


def pins(game: str) -> None:
    record("sizes", f"{game} pinned", pinned_shares(pcgrl.load(SHIPPED / game)))


def grid(game: str) -> None:
    out = RUNS / f"grid_{game}"
    result = {"command": timed_command(["evaluate", "--run", f"policies/{game}", "--out", str(out)])["command"]}
    data = pcgrl.EvalData.load(next(out.glob("*_eval_data.pkl")))
    result |= {name: round(data.scores[name], 3) for name in ("on_target", "exact", "playable", "ctrl_progress")}
    second = data.metrics[data.ctrl_names[0]] - np.array(data.ctrl_targets[0])[:, None, None, None]
    record("grids", game, result | {"second_control_met": round(float((second == 0).mean()), 3)})


PARTS = {
    "costs": (GAMES + MORE_GAMES + WITH_RULES, costs),
    "seeds": (GAMES + WITH_RULES, seeds),
    "hard": (GAMES + WITH_RULES[:1], lambda game: run_suite("hard", game, "hard", ["blind", "search"])),
    "standard": (GAMES, lambda game: run_suite("standard", game, "standard", None)),
    "sizes": (GAMES, sizes),
    "pins": (GAMES, pins),
    "changes": (GAMES_OF_2020, changes),
    "grids": (GAMES, grid),
}

if __name__ == "__main__":
    asked_games = [word for word in sys.argv[1:] if word not in PARTS]
    if unknown := set(asked_games) - {*GAMES, *MORE_GAMES, *WITH_RULES, *GAMES_OF_2020}:
        raise SystemExit(f"{unknown.pop()} is neither a part nor a game.\n\n{__doc__}")
    for part in [word for word in sys.argv[1:] if word in PARTS] or PARTS:
        games, measure = PARTS[part]
        for game in games:
            if game in asked_games or not asked_games:
                measure(game)
