"""Every test here uses `infer`, whose levels are the policy's own. `generate` would let the search repair them."""

import pytest

import pcgrl
from tests import oracle
from tests.helpers import TINY, table

pytestmark = pytest.mark.slow
MULTI_CELL = ["narrowcast", "turtlecast", "narrowmulti", "cellular"]
# Without lookahead, whose starting bias would solve part of the task untrained.
UNAIDED = {"preset": "no-aids", "observation": "tiles", "threads": 1, "n_envs": 64, "n_steps": 16, "batch_size": 256}
UNAIDED |= {"eval_every": 10**6, "eval_episodes": 2}
WALLS = {
    "name": "walls",
    "width": 4,
    "height": 4,
    "controls": ["walls"],
    "tiles": [
        {"name": "floor", "char": ".", "look": "floor"},
        {"name": "wall", "char": "#", "look": "wall", "share": 0.5},
    ],
    "metrics": [{"name": "walls", "kind": "count", "tiles": ["wall"], "control_range": [0, 16]}],
}


@pytest.mark.parametrize("representation", ["narrow", "turtle", "wide"])
def test_ppo_learns_from_tiles_alone(representation):
    run = pcgrl.train("zelda", representation=representation, width=4, height=4, frames=200_000, hidden=64, **UNAIDED)

    def playable(agent):
        return sum(level.playable for level in pcgrl.infer(pcgrl.load(run, agent=agent), n=100))

    assert playable("untrained") < 15
    assert playable("policy") > 60


def test_a_logged_score_is_that_of_the_weights_at_its_frame():
    """Here a policy that meets its targets is wrecked halfway. None of training's own episodes has ended by then."""

    def wreck(local, _):
        model = local["self"]
        if model.num_timesteps > 512:
            model.policy.network.module.actor.bias.data[0] = 1000
        return True

    schedule = {"n_envs": 16, "n_steps": 16, "frames": 1024, "eval_every": 512, "eval_episodes": 20, "threads": 1}
    run = pcgrl.train(init_from="zelda_ctrl", learning_rate=1e-9, callbacks=wreck, progress=False, **schedule)
    before, good, between, wrecked = (row["on_target"] for row in table(run / "train.csv"))
    assert before == between == "" and float(good) >= 0.7 and float(wrecked) == 0


@pytest.mark.parametrize("representation", MULTI_CELL)
def test_the_multi_cell_representations_learn_to_follow_a_target(representation):
    """The two targets lie on either side of the start maps, so no liking for one tile can meet both."""
    small = {"max_steps": 16, "hidden": 32, "channels": 4, "crop_size": 3, "pin_share": 0}
    quick = {"frames": 30_000, "gamma": 0.9, "learning_rate": 0.01}
    run = pcgrl.train(pcgrl.register_game(WALLS), representation=representation, **UNAIDED, **small, **quick)

    def mean_miss(agent, walls):
        levels = pcgrl.infer(pcgrl.load(run, agent=agent), n=50, targets={"walls": walls})
        return sum(abs("".join(level.rows).count("#") - walls) for level in levels) / len(levels)

    for walls in (2, 14):
        assert mean_miss("untrained", walls) > 4
        assert mean_miss("policy", walls) < 2


@pytest.mark.parametrize("representation", MULTI_CELL)
@pytest.mark.parametrize("network", ["default", "paper"])
def test_the_multi_cell_representations_resume_and_edit_a_map_of_another_size(representation, network):
    preset = "paper" if network == "paper" else None
    settings = TINY | {"representation": representation, "preset": preset, "rules": "exact", "max_steps": 6}
    pcgrl.train(**settings | {"frames": 128})
    run = pcgrl.load(pcgrl.train(**settings | {"frames": 256}))
    assert (run.frames, run.settings.network) == (256, network)
    (level,) = pcgrl.infer(run, n=1, width=7)
    assert len(level.rows[0]) == 7 and oracle.measure("zelda", level.rows)[0].items() <= level.metrics.items()
