"""Diversity of the shipped generators, the search and random edits, and of one level decorated many times.

python eval/diversity.py [GAME ...]
"""

import sys
import time

import numpy as np
from common import record

import pcgrl
from pcgrl.envs.episodes import Episodes
from pcgrl.envs.task import Task
from pcgrl.eval.diversity import known_mean, on_target_diversity
from pcgrl.eval.scores import accepted_values, diversity, score_episodes
from pcgrl.generators.global_state import torch_threads
from pcgrl.generators.rollout import headline_task, level_seeds, roll_out
from pcgrl.runs.run import Run
from pcgrl.runs.shipped import SHIPPED
from pcgrl.search.measurement import describe_level

GAMES = ("binary_ctrl", "zelda_ctrl", "sokoban_ctrl", "maze_ctrl", "dungeon_ctrl", "smb_ctrl")
TARGETS, LEVELS, DECORATING_TRIES = 4, 10, 100


def levels_of(run: Run) -> tuple[Task, Episodes]:
    """Episodes of shape (targets, levels), with the targets spread evenly over the headline control's range."""
    task = headline_task(run.task.changed(control_ranges={}, controls=None))
    (name,) = task.controls
    asked = np.linspace(*task.control_ranges[task.names.index(name)], TARGETS).round().astype(int).repeat(LEVELS)
    with torch_threads(1):
        flat = roll_out(task, run.agent, level_seeds(0, len(asked)), targets={name: np.stack([asked, asked], axis=1)})
    return task, flat.take(np.arange(len(asked)).reshape(TARGETS, LEVELS))


def on_target(task: Task, episodes: Episodes) -> np.ndarray:
    return score_episodes(episodes, task.weights, np.isin(task.names, task.controls), task.gap_rule())["on_target"] > 0


def decorated(task: Task, episodes: Episodes) -> Episodes:
    """Copies of one level for each target, given random tiles off its solution wherever that leaves it on target."""
    firsts = on_target(task, episodes).argmax(axis=1)
    copies = episodes.take((np.arange(TARGETS)[:, None], np.tile(firsts[:, None], LEVELS)))
    scenery = [tile for tile in range(len(task.game.tiles)) if tile not in task.game.pieces]
    random = np.random.default_rng(0)
    for index in np.ndindex(TARGETS, LEVELS):
        grid, values = copies.grids[index], copies.values[index]
        low, high = accepted_values(copies.targets[index], task.weights, np.isin(task.names, task.controls))
        path = describe_level(task.game, grid).path
        for y, x in random.integers(0, grid.shape, (DECORATING_TRIES, 2)).tolist():
            if (x, y) in path:
                continue
            changed = grid.copy()
            changed[y, x] = random.choice(scenery)
            level = describe_level(task.game, changed, solver_budgets=[task.problem.solver_budget])
            measured = np.array([level.metrics[name] for name in task.names], float)
            if level.playable and ((low <= measured) & (measured <= high)).all():
                grid[:], values[:] = changed, measured
    return copies


def scores_of(task: Task, episodes: Episodes) -> dict[str, float | None]:
    marks = on_target(task, episodes)
    describe_level(task.game, episodes.grids[0, 0])
    started = time.process_time()
    cells = on_target_diversity(task, episodes.grids, episodes.values, episodes.targets, marks)
    cost = 1000 * (time.process_time() - started) / marks.size
    scores = {"on_target": marks.mean(), "diversity": np.mean([diversity(grids) for grids in episodes.grids])}
    scores |= {name: known_mean(each) for name, each in cells.items()} | {"scoring_cpu_ms_per_level": cost}
    return {name: None if np.isnan(score) else round(float(score), 2) for name, score in scores.items()}


if __name__ == "__main__":
    for game in sys.argv[1:] or GAMES:
        task, episodes = levels_of(pcgrl.load(SHIPPED / game))
        record("diversity", f"{game} policy", scores_of(task, episodes))
        record("diversity", f"{game} decorated", scores_of(task, decorated(task, episodes)))
        for agent in ("search", "random"):
            record("diversity", f"{game} {agent}", scores_of(*levels_of(pcgrl.load(game=game, agent=agent))))
