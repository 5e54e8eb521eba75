import pytest

import pcgrl
from tests import oracle
from tests.helpers import TINY


@pytest.mark.parametrize("representation", ["narrow", "turtle", "wide"])
def test_ppo_learns_from_tiles_alone(representation):
    """Without lookahead, whose starting bias would solve part of the task untrained."""
    settings = {"game": "zelda", "width": 4, "height": 4, "observation": "tiles", "representation": representation}
    settings |= {"threads": 1, "n_envs": 64, "n_steps": 16, "batch_size": 256, "learning_rate": 0.003, "hidden": 64}

    def playable(name, frames):
        run = pcgrl.train(run=name, frames=frames, eval_every=frames, eval_episodes=4, **settings)
        return sum(level.playable for level in pcgrl.infer(run, n=100))

    assert playable("untrained", 1) < 15
    assert playable("trained", 200_000) > 60


@pytest.mark.parametrize("representation", ["narrowcast", "turtlecast", "narrowmulti", "cellular"])
@pytest.mark.parametrize("preset", [None, "paper"])
def test_the_multi_cell_representations_train_resume_and_generate(representation, preset):
    settings = TINY | {"representation": representation, "preset": preset, "max_steps": 6}
    pcgrl.train(**settings | {"frames": 128})
    run = pcgrl.load(pcgrl.train(**settings | {"frames": 256}))
    assert run.frames == 256
    (level,) = pcgrl.generate(run=run, targets={"path-length": 9}, width=7)
    assert oracle.measure("zelda", level.rows)[0]["path-length"] == 9
