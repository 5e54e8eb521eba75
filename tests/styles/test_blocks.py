import copy
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pcgrl
from pcgrl.experiments.sweep.job_planner import JobPlanner, baseline_run
from pcgrl.experiments.sweep.spec import read_sweep_spec
from pcgrl.levels.level import rows_from_grid
from pcgrl.search.styled.tables import UNSEEN
from tests import oracle
from tests.experiments.specs import write_spec
from tests.helpers import TINY, same_weights
from tests.styles import reference
from tests.styles.test_generating import is_in_style
from tests.styles.test_scores import saved

pytestmark = pytest.mark.slow

LIKE = reference.examples("halls")
STYLED = TINY | {"width": 14, "height": 12, "channels": 0, "representation": "blocks"}


def rows_in(env):
    return rows_from_grid(env.unwrapped._engine.grids[0], ".#@KDbsx")


def test_every_step_stays_in_style_and_is_measured_truly():
    env = gymnasium.make("zelda_ctrl-narrow-v0", like="halls", width=16, height=14, swaps=True, pin_share=1)
    env.reset(seed=0)
    env.action_space.seed(0)
    start, pins, seen = rows_in(env), env.unwrapped._engine.pinned[0].copy(), set()
    for _ in range(300):
        *_, info = env.step(env.action_space.sample())
        seen.add(tuple(rows := rows_in(env)))
        assert info["metrics"] == oracle.measure("zelda_ctrl", rows)[0]
    assert is_in_style(map(list, seen), LIKE) and len({tuple(reference.bare(rows)) for rows in seen}) > 5
    assert pins.any() and all(start[y][x] == rows[y][x] for y, x in zip(*np.nonzero(pins), strict=True))


def test_a_copy_goes_on_alike():
    env = gymnasium.make("zelda_ctrl-narrow-v0", like="caves", width=16, height=14)
    env.reset(seed=1)
    env.step(env.action_space.n - 1)
    twin = copy.deepcopy(env)
    for each in (env, twin):
        for _ in range(30):
            each.step(env.action_space.n - 1)
    assert rows_in(env) == rows_in(twin)


def test_a_run_keeps_its_examples_and_resumes_exactly(cli):
    whole = pcgrl.train(run="whole", like=saved("floors.txt", LIKE), **STYLED)
    parted = pcgrl.training.trainer.run_training(STYLED | {"like": "floors.txt"}, "parted", pause_at=500)
    Path("floors.txt").unlink()
    assert same_weights(whole, pcgrl.train(run=parted))
    settings = json.loads((whole / "settings.json").read_text())["settings"]
    assert settings["representation"] == "blocks" and settings["like"] == LIKE

    (level,) = pcgrl.generate(run=whole, targets={"path-length": 25})
    assert level.metrics["path-length"] == 25 and is_in_style([level.rows], LIKE)
    policy, search = pcgrl.evaluate(whole, fix_trgs=True, targets={"path-length": 25}, maps=4, baselines=["search"])
    assert "style" in policy.aids and search.scores["exact"] == 1
    assert policy.style_scores["foreign"] == search.style_scores["foreign"] == 0
    with pytest.raises(pcgrl.InputError, match="like is"):
        pcgrl.train(run=whole, like="rooms")


def test_blocks_take_the_games_own_examples():
    env = gymnasium.make("ddave_ctrl-narrow-v0", representation="blocks")
    env.reset(seed=0)
    assert env.unwrapped._engine.task.settings.window == 3
    assert not env.unwrapped._engine.batch.style.tallies[0, UNSEEN]


def test_the_search_keeps_to_its_style_and_to_every_budget():
    terms = {"game": "ddave_ctrl", "agent": "search", "suite": "standard", "maps": 6, "baselines": "none"}
    (start,) = pcgrl.evaluate(**terms | {"agent": "random"}, max_steps=1, change_percentage=0.006, out="start")
    (few,) = pcgrl.evaluate(**terms, max_measurements=120, out="few")
    assert few.episodes.measurements.max() <= 120 and few.style_scores["foreign"] < 0.02
    (near,) = pcgrl.evaluate(**terms, change_percentage=0.05, max_steps=2000, out="near")
    changes = (near.episodes.grids != start.episodes.grids).sum(axis=(-2, -1))
    # The one random step may itself have redrawn a block.
    assert 0 < near.episodes.edits.max() <= near.budgets["edits"] == 9
    assert np.all(abs(changes - near.episodes.edits) <= start.episodes.edits)


def test_a_sweeps_baselines_have_the_style_of_their_trial():
    grid = '[grid]\nrepresentation = ["blocks", "narrow"]'
    planner = JobPlanner(read_sweep_spec(write_spec(grid, "", game="ddave_ctrl")), Path("sweep"))
    for trial, greedy in zip(planner.spec.known_trials(), ([], ["greedy"]), strict=True):
        agents = ["blind", "untrained", *greedy, "search", "random"]
        jobs = planner.baselines(trial, planner.runs(trial)[0])
        assert [job.agent for job in jobs] == agents
        assert {bool(baseline_run(job).task.style) for job in jobs} == {"greedy" not in agents}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"representation": "blocks"}, "give examples with `like`"),
        ({"representation": "wide", "like": "rooms"}, "cannot go with wide"),
        ({"observation": "lookahead", "like": "rooms"}, "cannot go with lookahead"),
    ],
)
def test_blocks_and_examples_go_together(settings, words):
    with pytest.raises(pcgrl.InputError, match=words):
        pcgrl.train("zelda_ctrl", **settings)
