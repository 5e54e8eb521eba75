"""Whether other settings would give the search a better score, or the same for fewer measurements.

python eval/search_tuning.py [GAME ...]

For each suite it tries one setting at a time, keeps what wins, and scores the winner on the suite's own levels.
"""

import sys
from dataclasses import replace
from typing import Any
from unittest import mock

from common import GAMES, RUNS, record, result_of

import pcgrl
from pcgrl.envs.task import Task
from pcgrl.search.proposals import cells as cell_proposals
from pcgrl.search.stages import cells as cell_search

# Times the product's own.
FACTORS = {"temperature": (0.1, 0.3, 3, 10), "cycle": (0.1, 0.3, 3), "swaps": (0.25, 0.5, 1.75)}
TUNING = {"maps": 100, "seed": 1}
# In the first case's share of exact levels, a difference that counts for more than any in measurements.
NOTICEABLE = 0.02


def score(game: str, suite: str, factors: dict[str, float], **changes: Any) -> dict[str, Any]:
    """Of the suite's first case."""
    run = pcgrl.load(game=game, agent="search")
    rules, cycle = run.task.game, round(cell_search.cooling_cycle(run.task.problem) * factors["cycle"])
    suites = {name: each.model_copy(update={"cases": each.cases[:1]}) for name, each in rules.suites.items()}
    warmer = {"search_temperature": rules.search_temperature * factors["temperature"], "suites": suites}
    run = replace(run, task=Task(run.task.settings, rules.model_copy(update=warmer)))
    swaps = mock.patch.object(cell_proposals, "SWAP_SHARE", cell_proposals.SWAP_SHARE * factors["swaps"])
    with swaps, mock.patch.object(cell_search, "cooling_cycle", return_value=cycle):
        (data,) = pcgrl.evaluate(run, suite=suite, baselines="none", out=RUNS / "search_tuning", **changes)
    return result_of(data)


def is_better(new: dict[str, Any], old: dict[str, Any]) -> bool:
    gain = new["exact"] - old["exact"]
    return gain > 0 if abs(gain) > NOTICEABLE else new["measurements_per_level"] < old["measurements_per_level"]


def tune(game: str, suite: str) -> None:
    factors = dict.fromkeys(FACTORS, 1.0)
    best, has_pieces = score(game, suite, factors, **TUNING), bool(pcgrl.load(game=game).task.game.pieces)
    for name, choices in FACTORS.items():
        for factor in choices if has_pieces or name != "swaps" else ():
            if is_better(result := score(game, suite, factors | {name: factor}, **TUNING), best):
                best, factors = result, factors | {name: factor}
    record("baselines", f"{game} {suite} tuned search", {"factors": factors} | score(game, suite, factors))


if __name__ == "__main__":
    for game in sys.argv[1:] or GAMES:
        for suite in ("standard", "hard"):
            tune(game, suite)
