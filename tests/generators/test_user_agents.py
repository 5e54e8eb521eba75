import random

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO

import pcgrl
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.generators import rollout
from pcgrl.generators.rollout import level_seeds, roll_out
from pcgrl.generators.user_agent import UserAgent

# On so small a map, episodes end at many different steps.
KEYWORDS = {"width": 3, "height": 3, "max_steps": 30, "crop_size": 5, "targets": {"path-length": (2, 3)}}
SEEDS = level_seeds(1, 24)


def task_of(**changes):
    return Task(EnvSettings.parse({"game": "binary_ctrl"} | KEYWORDS | changes))


def model_of(algorithm, representation="narrow", **changes):
    env = gymnasium.make(f"binary_ctrl-{representation}-v0", **KEYWORDS | changes)
    if algorithm is RecurrentPPO:
        return RecurrentPPO("MultiInputLstmPolicy", env, seed=0, device="cpu", policy_kwargs={"lstm_hidden_size": 8})
    return algorithm("MultiInputPolicy", env, seed=0, device="cpu")


def global_states():
    return (
        random.getstate(),
        np.random.get_state()[1].tolist(),
        np.random.get_state()[2],
        torch.get_rng_state().tolist(),
    )


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [PPO, RecurrentPPO, MaskablePPO])
@pytest.mark.parametrize("representation", ["narrow", "cellular"])
def test_real_models_sample_repeatably_and_leave_the_global_generators_alone(algorithm, representation):
    task, agent = task_of(representation=representation), UserAgent(model_of(algorithm, representation))
    before = global_states()
    first = roll_out(task, agent, SEEDS)
    assert global_states() == before
    torch.manual_seed(99)
    assert np.array_equal(first.edits, roll_out(task, agent, SEEDS).edits)
    assert not np.array_equal(first.edits, roll_out(task, agent, SEEDS, trials=[1] * len(SEEDS)).edits)


def test_a_maskable_model_wastes_no_action():
    task = task_of(representation="wide")
    masked = roll_out(task, UserAgent(model_of(MaskablePPO, "wide")), SEEDS)
    plain = roll_out(task, UserAgent(model_of(PPO, "wide")), SEEDS)
    assert np.array_equal(masked.edits, masked.steps) and plain.edits.sum() < 0.8 * plain.steps.sum()


@pytest.mark.slow
def test_a_recurrent_model_remembers_each_level_as_if_it_were_alone(monkeypatch):
    model = model_of(RecurrentPPO)
    with torch.no_grad():
        for weights in (*model.policy.lstm_actor.parameters(), model.policy.action_net.weight):
            weights.normal_(0, 1)
    choose = model.policy._predict
    monkeypatch.setattr(
        model.policy, "_predict", lambda *given, **named: choose(*given, **named | {"deterministic": True})
    )
    alone = [roll_out(task_of(), UserAgent(model), [seed]) for seed in SEEDS]
    monkeypatch.setattr(rollout, "MAX_BATCH", 4)
    together = roll_out(task_of(), UserAgent(model), SEEDS)
    assert len(set(together.steps)) > 2
    assert [(one.steps[0], one.edits[0]) for one in alone] == list(zip(together.steps, together.edits, strict=True))
    forgetful = roll_out(task_of(), UserAgent(lambda seen: model.predict(seen)[0]), SEEDS)
    assert not np.array_equal(forgetful.edits, together.edits)


@pytest.mark.parametrize("returns_state", [True, False])
def test_a_memory_of_any_layout_stays_with_its_level(monkeypatch, returns_state):
    class Counter:
        def predict(self, observation, state=None, episode_start=None):
            assert episode_start.all() == episode_start.any() and (state is None) >= episode_start.all()
            if episode_start.all():
                self.first = observation["view"].sum((1, 2, 3)) + observation["status"].argmax(1)
                self.step = 0
            self.step += 1
            first = state["first"] if state else self.first
            return (first + self.step**2 // 3) % 3, {"first": first} if returns_state else None

    alone = [roll_out(task_of(), UserAgent(Counter()), [seed]).grids[0] for seed in SEEDS]
    monkeypatch.setattr(rollout, "MAX_BATCH", 4)
    together = roll_out(task_of(), UserAgent(Counter()), SEEDS)
    assert len(set(together.steps)) > 2 and np.array_equal(alone, together.grids)


@pytest.mark.parametrize("kind", [list, np.float32, torch.tensor])
def test_a_function_may_return_whole_numbers_of_any_type(kind):
    def walls(seen):
        return kind([2] * len(seen["view"]))

    episodes = roll_out(task_of(targets={"path-length": 6}), UserAgent(walls), SEEDS)
    assert episodes.edits.sum() > 20 and (episodes.grids[episodes.steps == 30] == 1).all()


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda count: np.zeros((count, 2), int), r"shape \(24, 2\) for 24 observation\(s\), not \(24,\)"),
        (lambda count: 1, r"shape \(\)"),
        (lambda count: np.full(count, np.nan), "NaN"),
        (lambda count: np.full(count, np.inf), "the action inf"),
        (lambda count: np.full(count, 0.5), "the action 0.5, but actions are whole numbers from 0 to 2"),
        (lambda count: np.full(count, 3), "the action 3"),
        (lambda count: np.full(count, -1), "the action -1"),
        (lambda count: None, "returned None"),
        (lambda count: ["up"] * count, "returned a list"),
        (lambda count: (np.zeros(count), None), "returned a tuple"),
        (lambda count: {}["lookahead"], "raised KeyError: 'lookahead'"),
    ],
)
def test_a_faulty_agent_gets_one_message_that_names_it(answer, words):
    def clumsy(seen):
        return answer(len(seen["view"]))

    class Clumsy:
        def predict(self, seen, **_):
            return clumsy(seen), None

    before = global_states()
    for agent, name in [(UserAgent(clumsy), "clumsy"), (UserAgent(Clumsy()), "Clumsy"), (UserAgent(clumsy, "a"), "a")]:
        with pytest.raises(pcgrl.InputError, match=f"^The agent {name} .*{words}"):
            roll_out(task_of(), agent, SEEDS)
    assert global_states() == before


def test_a_model_of_another_env_is_told_so():
    with pytest.raises(pcgrl.InputError, match=r"PPO has the actions Discrete\(3\).*keywords that it was trained with"):
        roll_out(task_of(representation="turtle"), UserAgent(model_of(PPO)), SEEDS)
    with pytest.raises(pcgrl.InputError, match=r"(?s)PPO raised ValueError.*keywords that it was trained with"):
        roll_out(task_of(crop_size=7), UserAgent(model_of(PPO)), SEEDS)


def test_what_is_no_agent_is_refused():
    class Bare:
        def predict(self, seen):
            return np.zeros(len(seen["view"]), int)

    for thing, words in [(3, "This is neither: 3"), (PPO, "PPO is a class")]:
        with pytest.raises(pcgrl.InputError, match=words):
            UserAgent(thing)
    with pytest.raises(pcgrl.InputError, match=r"Bare should return \(actions, state\)"):
        roll_out(task_of(), UserAgent(Bare()), SEEDS)
