import numpy as np
import pytest

import pcgrl
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.generators.agent import Agent
from pcgrl.generators.annealing import Annealing
from pcgrl.generators.budget import Budget
from pcgrl.generators.rollout import headline_task, level_seeds, roll_out, start_batch
from pcgrl.generators.user_agent import UserAgent
from pcgrl.search.measurement import describe_level

SEEDS = level_seeds(5, 12)
COUNTERS = {"steps": "steps", "changes": "edits", "measurements": "measurements"}


def starts_of(task):
    return start_batch(task, [(seed, 0) for seed in SEEDS])[0].grids


def generator_for(name):
    if name != "user":
        run = pcgrl.load(game="zelda_ctrl", agent=name)
        return headline_task(run.task), run.agent
    task = Task(EnvSettings.parse({"game": "zelda_ctrl", "observation": "lookahead"}))
    return task, UserAgent(lambda seen: np.random.randint(task.action_count, size=len(seen["view"])))


@pytest.mark.parametrize("limit", COUNTERS)
@pytest.mark.parametrize("name", ["policy", "untrained", "blind", "greedy", "random", "search", "user"])
def test_every_generator_spends_its_budget_and_no_more(name, limit):
    task, generator = generator_for(name)
    most = 7 if limit == "changes" else 40
    episodes = roll_out(task, generator, SEEDS, budget=Budget(**{limit: most}))
    spent = getattr(episodes, COUNTERS[limit])
    # An agent with lookahead stops up to one step's measurements short.
    assert most - 12 * (limit == "measurements") <= spent.max() <= most
    assert ((episodes.grids != starts_of(task)).sum((1, 2)) <= episodes.edits).all()


@pytest.mark.parametrize("representation", ["wide", "narrowcast", "turtlecast", "narrowmulti", "cellular"])
def test_edits_of_many_cells_stay_within_a_budget(representation):
    settings = {"game": "binary_ctrl", "width": 5, "height": 5, "observation": "lookahead", "max_steps": 200}
    task = Task(EnvSettings.parse(settings | {"representation": representation, "targets": {"regions": 13}}))
    agent = Agent(lambda _, draws: (draws * task.action_count).astype(np.int64))
    for changes in (4, 31):
        assert roll_out(task, agent, SEEDS, budget=Budget(changes=changes)).edits.max() == changes
    assert 0 < roll_out(task, agent, SEEDS, budget=Budget(measurements=60)).measurements.max() <= 60


@pytest.mark.parametrize("name", ["greedy", "search"])
def test_a_budget_of_changes_is_the_same_limit_as_change_percentage(name):
    task, generator = generator_for(name)
    held = roll_out(task, generator, SEEDS[:3], budget=Budget(changes=32))
    by_share = roll_out(task.changed(change_percentage=32 / 256), generator, SEEDS[:3])
    assert all(np.array_equal(*pair) for pair in zip(held, by_share, strict=True))


def test_a_budget_above_a_generators_own_changes_nothing():
    task, generator = generator_for("greedy")
    task = task.changed(max_steps=50, change_percentage=0.05)
    held = roll_out(task, generator, SEEDS, budget=Budget(steps=51, changes=200, measurements=10**6))
    assert all(np.array_equal(*pair) for pair in zip(held, roll_out(task, generator, SEEDS), strict=True))


def test_the_search_meets_targets_within_few_changes_and_reports_them_truly():
    run = pcgrl.load(game="sokoban_ctrl", agent="search")
    task = run.task.changed(controls=[], targets={"sol-length": (4, 20)})
    episodes = roll_out(task, run.agent, SEEDS, budget=Budget(changes=10))
    assert np.array_equal(episodes.edits, (episodes.grids != starts_of(task)).sum((1, 2)))
    assert episodes.edits.max() <= 10 and np.array_equal(episodes.steps, episodes.measurements)
    levels = [describe_level(task.game, grid) for grid in episodes.grids]
    assert [level.playable for level in levels] == episodes.playable.tolist()
    assert sum(level.playable and 4 <= level.metrics["sol-length"] <= 20 for level in levels) >= 9


def test_the_search_pauses_within_a_level_and_is_the_same_for_it():
    task, _ = generator_for("search")
    shares = []
    paused = roll_out(task, Annealing(300), SEEDS[:1], watch=lambda _, done: shares.append(done))
    assert len(set(shares)) > 20 and shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    assert np.array_equal(paused.grids, roll_out(task, Annealing(300), SEEDS[:2]).grids[:1])


@pytest.mark.parametrize("value", [0, -3, 2.5, True, "9", 10**10])
def test_a_budget_is_a_positive_whole_number(value):
    with pytest.raises(pcgrl.InputError, match="A budget of measurements is a whole number"):
        Budget(measurements=value)
