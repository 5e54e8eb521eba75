import copy
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pcgrl
from pcgrl.levels.level import rows_from_grid
from tests import oracle
from tests.helpers import TINY, same_weights
from tests.styles import reference
from tests.styles.test_generating import is_in_style
from tests.styles.test_scores import saved

pytestmark = pytest.mark.slow

LIKE = reference.examples("halls")
STYLED = TINY | {"width": 14, "height": 12, "channels": 0}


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


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"representation": "blocks"}, "give examples with --like"),
        ({"representation": "wide", "like": "rooms"}, "cannot go with wide"),
        ({"observation": "lookahead", "like": "rooms"}, "cannot go with lookahead"),
    ],
)
def test_blocks_and_examples_go_together(settings, words):
    with pytest.raises(pcgrl.InputError, match=words):
        pcgrl.train("zelda_ctrl", **settings)
