import shutil

import numpy as np
import pytest

import pcgrl
from pcgrl.envs.engine import Engine
from pcgrl.envs.episodes import Episodes
from pcgrl.envs.task import Task
from pcgrl.runs.defaults import complete
from pcgrl.runs.settings import TrainSettings
from pcgrl.training.curricula import AlpGmm
from pcgrl.training.training_env import TrainingEnv
from tests.helpers import TINY, same_weights, weights


@pytest.mark.slow
def test_alp_gmm_prefers_targets_whose_results_change():
    np.random.seed(0)
    curriculum = AlpGmm(Task(TrainSettings(game="binary_ctrl", controls=["path-length"], observation="tiles")))
    for round_number in range(4):
        asked = np.random.randint(10, 91, 300)
        reached = np.where((asked < 30) & (round_number % 2 == 0), 0, asked)
        values, points = (np.column_stack([np.ones(300, int), column]) for column in (reached, asked))
        curriculum.record(
            Episodes(None, values, np.stack([points, points], -1), points - [1, 0], *np.ones((5, 300), bool))
        )
    curriculum.refit()
    drawn = curriculum.draw(500)["path-length"]
    assert (drawn < 33).mean() > 0.85 and drawn.min() >= 10


def test_mid_episode_targets_keep_the_map():
    settings = complete(TrainSettings(game="zelda_ctrl", midep_trgs=True, max_steps=20, fixed_share=0))
    env = TrainingEnv(Engine(Task(settings), 200, seed=0), settings)
    np.random.seed(0)
    env.engine.reset()
    before = env.engine.save()
    done = env.step(np.zeros(200, int))[2]
    assert 2 < done.sum() < 25
    assert np.array_equal(env.engine.grids, before["grids"])
    assert np.array_equal((env.engine.targets != before["targets"]).any(axis=(1, 2)), done)


@pytest.mark.parametrize("extra", [{"alp_gmm": True, "midep_trgs": True}, {"vary_shape": True, "game": "sokoban_ctrl"}])
@pytest.mark.slow
def test_curricula_resume_exactly(extra):
    run = pcgrl.train(run="alone", **TINY | extra | {"max_steps": 2, "checkpoint_every": 1024})
    copy = shutil.copytree(run, run.with_name("resumed"))
    (copy / "checkpoints" / "latest.safetensors").unlink()
    assert same_weights(pcgrl.train(run=copy), run)


@pytest.mark.parametrize(("game", "planes", "flat"), [("zelda_ctrl", 11, 5 * 5 * 64), ("sokoban_ctrl", 8, 4 * 4 * 64)])
@pytest.mark.slow
def test_the_paper_preset(game, planes, flat):
    small = {"n_envs": 2, "n_steps": 4, "frames": 1, "max_steps": 3, "threads": 1}
    run = pcgrl.load(pcgrl.train(game, preset="paper", **small))
    shapes = [array.shape for name, array in sorted(weights(run.path).items()) if "trunk" in name and "weight" in name]
    assert shapes == [(32, planes, 3, 3), (64, 32, 3, 3), (64, 64, 3, 3), (512, flat)]
    assert (run.settings.rules, run.settings.reward, run.settings.swaps) == ("legacy", "linear", False)
    assert run.settings.control_ranges in (
        {"nearest-enemy": (1, 144), "path-length": (3, 271)},
        {"crate": (1, 7), "sol-length": (1, 40)},
    )
    assert pcgrl.train(game, preset="paper", **small) == run.path
    wide = weights(pcgrl.train(game, preset="paper", representation="wide", **small))
    assert sum(array.shape[2:] == (3, 3) for array in wide.values()) == 8
