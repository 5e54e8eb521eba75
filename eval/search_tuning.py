"""Whether other settings would make the search cheaper. A setting that wins belongs in the product.

python eval/search_tuning.py [GAME ...]

It scales one setting at a time, on other levels than the suites' own. Each cell is the measurements within which .95 of
levels are on target, and then the mean that a level takes until it is exact. The last is their geometric mean over the
games, as a ratio to that of the product's settings.
"""

import sys
from dataclasses import replace
from typing import Any
from unittest import mock

import numpy as np
from common import GAMES

import pcgrl
from pcgrl.envs.task import Task
from pcgrl.eval.suites import find_suite, plan_suite, suite_names
from pcgrl.games.catalog import load_game
from pcgrl.search.proposals import cells as cell_proposals
from pcgrl.search.stages import cells as cell_search

FACTORS = {"temperature": (0.3, 3), "cycle": (0.25, 3), "swaps": (0.25, 0.5)}
LEVELS = {"standard": 300, "hard": 60}
SEED, CAP = 1, 40_000


def costs(game: str, suite: str, temperature: float = 1, cycle: float = 1, swaps: float = 1) -> tuple[float, float]:
    """On the suite's first case, with these times the product's settings."""
    run = pcgrl.load(game=game, agent="search")
    rules, usual_cycle = run.task.game, cell_search.cooling_cycle(run.task.problem)
    warmer = rules.model_copy(update={"search_temperature": rules.search_temperature * temperature})
    run = replace(run, task=Task(run.task.settings, warmer))
    terms: dict[str, Any] = {"seed": SEED, "maps": LEVELS[suite], "max_steps": CAP, "max_measurements": CAP}
    plan = plan_suite(run, suite, find_suite(rules, suite), **terms)[0]
    with (
        mock.patch.object(cell_proposals, "SWAP_SHARE", cell_proposals.SWAP_SHARE * swaps),
        mock.patch.object(cell_search, "cooling_cycle", return_value=round(usual_cycle * cycle)),
    ):
        data = plan.carry_out(run, lambda _: None)
    return min(CAP, data.cost_to_target["measurements"].value), float(data.episodes.measurements.mean())


if __name__ == "__main__":
    games = sys.argv[1:] or GAMES
    cases = [(game, suite) for game in games for suite in LEVELS if suite in suite_names(load_game(game))]
    print(f"{'':16}", *(f"{game.removesuffix('_ctrl')} {suite}".rjust(17) for game, suite in cases))
    usual = None
    for change in [{}, *({name: factor} for name, factors in FACTORS.items() for factor in factors)]:
        found = np.array([costs(game, suite, **change) for game, suite in cases])
        usual = found if usual is None else usual
        cells = [
            *(f"{tail:,.0f} {mean:,.0f}".rjust(17) for tail, mean in found),
            np.exp(np.log(found / usual).mean(0)).round(2),
        ]
        print(
            f"{' '.join(f'{name} x{factor}' for name, factor in change.items()) or 'as it is':16}", *cells, flush=True
        )
