import pytest

import pcgrl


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
