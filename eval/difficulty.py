"""The measures of difficulty.

python eval/difficulty.py order NAME FILE ...    how well each follows the order in which authors put their levels
python eval/difficulty.py pack                   the example's teaching pack, with and without its target for waiting

A FILE is a collection of Sokoban levels or a PuzzleScript game. The figure is Spearman's rank correlation within each
file, averaged by the files' numbers of levels. Its 95% interval is from a bootstrap of each file's levels.
`at_equal_length` is the partial correlation, with the solution's length held fixed.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from common import SOURCE, STDOUT, record, timed_command
from scipy.stats import rankdata

from pcgrl.games.catalog import load_game
from pcgrl.games.game import Game
from pcgrl.games.puzzlescript.own_levels import own_levels
from pcgrl.levels.formats import LevelFile
from pcgrl.levels.formats.puzzlescript.entries import PUZZLESCRIPT
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.measurement import describe_level

LENGTH = "sol-length"
OF_ONE_SEARCH = ("interactions", "interaction-runs", "waiting", "unused-floor", "search-effort")
OF_MORE_SEARCHES = ("unneeded",)
# In states. Those that take more searches have the smaller budget.
BUDGET, SMALLER_BUDGET = 1_000_000, 100_000
FEWEST_LEVELS, RESAMPLES, PACKS = 4, 2000, 3

Values = dict[str, int | None]


def levels_in(path: Path) -> Iterator[tuple[Game, np.ndarray]]:
    file, sokoban = LevelFile(path), load_game("sokoban_ctrl")
    is_script = file.format is PUZZLESCRIPT
    for game, level in own_levels(file) if is_script else ((sokoban, level) for level in file.levels(sokoban.legend)):
        yield game, grid_from_rows(level.rows, game.legend.characters)


def measured(game: Game, grid: np.ndarray) -> Values:
    """Empty if the fewest moves are out of reach. `cells` is no metric: it shows how much of an order is only size."""
    level = describe_level(game.measuring(OF_ONE_SEARCH), grid, solver_budgets=[BUDGET])
    if not level.metrics[LENGTH]:
        return {}
    more = describe_level(game.measuring(OF_MORE_SEARCHES), grid, solver_budgets=[SMALLER_BUDGET])
    values = {name: level.metrics[name] for name in (LENGTH, *OF_ONE_SEARCH)}
    return values | {name: more.metrics[name] for name in OF_MORE_SEARCHES} | {"cells": grid.size}


def correlations(rows: np.ndarray) -> np.ndarray:
    """(samples, levels, columns) -> (samples, columns, columns). A constant column has 0 with any other."""
    ranks = rankdata(rows, axis=1)
    ranks -= ranks.mean(1, keepdims=True)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    return ranks.swapaxes(1, 2) @ ranks


def judged(files: Sequence[Sequence[Values]], name: str) -> dict[str, Any]:
    """The measure and the length, both on the levels where the measure is known."""
    rng, sums, levels = np.random.default_rng(0), np.zeros((1 + RESAMPLES, 3, 3)), []
    for file in files:
        rows = np.array([(at, one[name], one[LENGTH]) for at, one in enumerate(file) if one.get(name) is not None])
        if len(rows) >= FEWEST_LEVELS:
            picks = np.vstack([np.arange(len(rows)), rng.integers(len(rows), size=(RESAMPLES, len(rows)))])
            sums += len(rows) * correlations(rows[picks])
            levels.append(len(rows))
    own, length, between = (sums[:, row, column] / sum(levels) for row, column in ((0, 1), (0, 2), (1, 2)))
    partial = (own - length * between) / np.sqrt(np.maximum((1 - length**2) * (1 - between**2), 1e-9))

    def with_interval(samples: np.ndarray) -> list[float]:
        return [round(float(value), 2) for value in (samples[0], *np.percentile(samples[1:], [2.5, 97.5]))]

    figures = {"correlation": own, "of_length": length, "gain": own - length, "at_equal_length": partial}
    return {"files": len(levels), "levels": sum(levels)} | {key: with_interval(each) for key, each in figures.items()}


def order(name: str, *paths: str) -> None:
    files = {Path(path).stem: [measured(*level) for level in levels_in(Path(path))] for path in paths}
    names = (LENGTH, *OF_ONE_SEARCH, *OF_MORE_SEARCHES, "cells")
    in_reach = {stem: f"{sum(map(bool, file))} of {len(file)}" for stem, file in files.items()}
    record(
        "difficulty", f"order/{name}", {"in_reach": in_reach} | {one: judged([*files.values()], one) for one in names}
    )


def pack() -> None:
    game, chapters = (str(SOURCE / "examples" / "mechanics" / f"keepers{end}.toml") for end in ("", "_chapters"))
    command = ["generate", "--game", game, "--chapters", chapters, "--json", "--timeout", "600"]
    for waiting in ("0", "0.."):
        seconds, metrics = [], []
        for seed in range(PACKS):
            timing = timed_command([*command, "--target", f"waiting={waiting}", "--seed", str(seed)])
            seconds.append(timing["cpu_seconds"])
            metrics += [json.loads(line)["metrics"] for line in STDOUT.read_text().splitlines()]
        counts = {name: sum(level[name] > 0 for level in metrics) for name in ("goblins", "waiting")}
        record(
            "difficulty", f"pack/waiting={waiting}", {"levels": len(metrics), "cpu_seconds": seconds, "with": counts}
        )


if __name__ == "__main__":
    if sys.argv[1:] == ["pack"]:
        pack()
    elif sys.argv[1:2] == ["order"] and len(sys.argv) > 3:
        order(*sys.argv[2:])
    else:
        raise SystemExit(__doc__)
