"""No cycle of edits can be repeated for pay."""

import numpy as np
import pytest

from pcgrl.envs.engine import Engine
from pcgrl.runs.resumption import new_spec
from pcgrl.training.training_env import REWARD_SCALE, TrainingEnv

LEVELS, SIDE, LAPS = 64, 8, 30
SETUPS = [
    {"game": "binary_ctrl", "preset": "no-aids"},
    {"game": "zelda_ctrl", "preset": "no-aids"},
    {"game": "binary_ctrl", "guard": False},
    {"game": "maze_ctrl", "guard": False},
]


def pay_by_lap(given):
    """(laps, levels): the reward for each lap of a random cycle, which edits some cells and then puts them back."""
    shape = {"representation": "wide", "observation": "tiles", "width": SIDE, "height": SIDE, "max_steps": 10**6}
    narrow = new_spec(given).settings
    own = {"reward": narrow.reward, "reward_options": narrow.reward_options, "success_bonus": 0, "pin_share": 0}
    spec = new_spec({"game": given["game"], "targets": {"path-length": 40}} | shape | own)
    env, random, tiles = (
        TrainingEnv(Engine(spec.task, LEVELS, 0), spec.settings),
        np.random.default_rng(0),
        len(spec.game.tiles),
    )
    env.engine.reset()
    starts = env.engine.grids.copy()
    cells = random.permuted(np.tile(np.arange(SIDE**2), (LEVELS, 1)), axis=1)[:, :8]
    away = cells * tiles + random.integers(tiles, size=cells.shape)
    back = random.permuted(cells * tiles + np.take_along_axis(starts.reshape(LEVELS, -1), cells, axis=1), axis=1)
    pay = np.zeros((LAPS, LEVELS))
    for lap in range(LAPS):
        for actions in np.hstack([away, back]).T:
            _, rewards, done, _ = env.step(actions)
            pay[lap] += rewards / REWARD_SCALE
            assert not done.any()
        assert (env.engine.grids == starts).all()
    return pay


@pytest.mark.parametrize("given", SETUPS, ids=str)
def test_going_round_a_cycle_again_earns_nothing(given):
    pay = pay_by_lap(given)
    # The first lap may pass a better level than any before it, and be paid for that once.
    assert pay[0].any() and pay[1:].max() < 1e-4


@pytest.mark.parametrize("given", SETUPS[:2], ids=str)
def test_a_clip_alone_pays_for_some_of_those_cycles_on_every_lap(given):
    assert (pay_by_lap(given | {"reward": "aim"}).min(axis=0) > 0.1).any()
