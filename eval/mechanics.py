"""The solver of rules beside the hand-written one, on Sokoban; and the orders for the games that have their own rules.

python eval/mechanics.py solver LEVELS...    files of Sokoban levels
python eval/mechanics.py orders
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from common import RUNS, SOURCE, record, timed_command

from pcgrl.games.catalog import load_game
from pcgrl.games.game import Game
from pcgrl.levels.formats import LevelFile
from pcgrl.levels.level import grid_from_rows
from pcgrl.play import maps
from pcgrl.play.rules.search import RulesMachine
from pcgrl.play.solver import STATE_COUNT
from pcgrl.search.batch import Batch
from pcgrl.search.measurement import SOLVER_BUDGETS
from pcgrl.search.problem import Problem

ORDERS = {
    "ice_ctrl": ["sol-length=15", "traps=0"],
    "mdungeon_ctrl": ["sol-length=35"],
    "ddave_ctrl": ["sol-length=40"],
    "loderunner_ctrl": ["gold-in-reach=100"],
}


def solved(game: Game, grid: np.ndarray) -> tuple[int | None, float, Batch]:
    """The fewest moves, and the CPU seconds of one search, within the first of `check`'s budgets that is enough."""
    for budget in SOLVER_BUDGETS:
        batch = Batch(Problem(game, grid.shape[1], grid.shape[0], given_solver_budget=budget))
        measuring = batch.driver(batch.measure)
        measuring.run()
        batch.grids[0], started = grid, time.process_time()
        measuring.run()
        seconds, index = time.process_time() - started, game.metric_index("sol-length")
        if not batch.unknown[0, index]:
            return int(batch.values[0, index]), seconds, batch
    return None, seconds, batch


def bytes_used(machine: RulesMachine) -> int:
    """Of the arrays' parts that the last search wrote."""
    search, store = machine.search, machine.store
    states, map_count = int(search.results[STATE_COUNT]), int(store.counts[maps.MAP_COUNT])
    changes = int(store.maps[:map_count, maps.CHANGE_COUNT].sum())
    parts = [search.states[:states], search.parents[:states], search.last_moves[:states], store.maps[:map_count]]
    entries = len(np.unique(search.states[:states] >> 6))
    slots = sum(size << (2 * count - 1).bit_length() for size, count in ((16, entries), (4, map_count)))
    return sum(part.nbytes for part in parts) + store.changes[:changes].nbytes + slots


def compare_solvers(path: Path) -> None:
    by_hand, by_rules = (
        load_game(name).with_stacks() for name in ("sokoban_ctrl", SOURCE / "examples/mechanics/sokoban.toml")
    )
    levels = LevelFile(path).levels(load_game("sokoban_ctrl").legend)
    totals, ratios, counts = np.zeros(4), [], {"by_hand": 0, "by_rules": 0, "both": 0, "agree": 0}
    for level in levels:
        grid = grid_from_rows(level.rows, by_hand.characters)
        (moves, hand_seconds, _), (ours, seconds, batch) = solved(by_hand, grid), solved(by_rules, grid)
        is_both = None not in (moves, ours)
        for key, flag in zip(
            counts, (moves is not None, ours is not None, is_both, is_both and moves == ours), strict=True
        ):
            counts[key] += flag
        if is_both:
            arguments: Any = batch.metrics.kernels[by_rules.metric_index("sol-length")].arguments
            machine = arguments.level.machine
            totals += hand_seconds, seconds, machine.search.results[STATE_COUNT], bytes_used(machine)
            ratios.append(seconds / hand_seconds)
    hand_seconds, seconds, states, used = totals.tolist()
    result = {
        "levels": len(levels),
        **counts,
        "cpu_seconds_by_hand": round(hand_seconds, 3),
        "cpu_seconds": round(seconds, 3),
    }
    result |= {
        "worst_ratio": round(max(ratios), 1),
        "states_per_second": round(states / seconds),
        "bytes_per_state": round(used / states),
    }
    record("mechanics", f"solver/{path.stem}", result)


def orders() -> None:
    for game, targets in ORDERS.items():
        arguments = ["generate", "--game", game, "--target", *targets, "-n", "10", "--json"]
        timed_command(arguments)
        result = timed_command(arguments, out := RUNS / "order.jsonl")
        levels = {tuple(json.loads(line)["level"]) for line in out.read_text().splitlines()}
        record("mechanics", f"orders/{game}", result | {"different_levels": len(levels)})


if __name__ == "__main__":
    if sys.argv[1] == "orders":
        orders()
    for given in sys.argv[2:]:
        compare_solvers(Path(given))
