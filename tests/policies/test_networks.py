import numpy as np
import pytest

from pcgrl.envs.engine import Engine
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.generators.agent import sample
from pcgrl.policies.agents import action_probabilities
from pcgrl.runs.network_choice import build_network
from pcgrl.runs.settings import TrainSettings


@pytest.mark.parametrize(("representation", "crop"), [("narrow", 1), ("narrow", 32), ("turtle", 4), ("wide", 5)])
def test_edits_that_change_nothing_are_never_chosen(representation, crop):
    task = Task(
        EnvSettings(game="zelda", representation=representation, crop_size=crop, pin_share=1, width=5, height=3)
    )
    engine = Engine(task, 20, seed=0)
    engine.reset()
    probabilities = action_probabilities(build_network(TrainSettings(channels=4, hidden=8), task), engine.observe())
    start = engine.save()
    for action in range({"narrow": 1, "turtle": 4, "wide": 0}[representation], task.action_count):
        engine.restore(start)
        engine.step(np.full(20, action))
        assert np.array_equal(probabilities[:, action] > 0, engine.edits == 1)


def test_sampling_follows_the_probabilities():
    probabilities = np.tile(np.array([0, 0.25, 0, 0.75, 0], np.float32), (100, 1))
    assert np.bincount(sample(probabilities, np.arange(100) / 100), minlength=5).tolist() == [0, 25, 0, 75, 0]
