"""A metric whose solver ran out of budget meets no target, and is worse than any known value."""

import pickle

import gymnasium
import numpy as np
import pytest

import pcgrl
from pcgrl.envs.engine import Engine
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.eval.summaries import cell_rows
from pcgrl.eval.terms import Terms
from pcgrl.generators.annealing import Annealing
from pcgrl.metrics.targets import UNKNOWN_VALUE
from pcgrl.search.goal import Goal, Preference
from pcgrl.training.aim_reward import aim_reward
from pcgrl.training.rewards import linear_reward, log_reward
from pcgrl.training.transition import Levels, Transition
from tests.search.making import searched

pytestmark = pytest.mark.slow

# The crate can be stuck against any of the four sides. The wall at the top left leaves fewer states.
OPEN = ["-----", "-----", "-@$.-", "-----", "-----"]
WALLED = ["#----", *OPEN[1:]]
# Between the states of those two levels.
BUDGET = 560
FLOOR, WALL = 0, 1


@pytest.fixture
def game(tmp_path):
    text = """
        name = "traps"
        width = 5
        height = 5
        tiles = [
            { name = "floor", char = "-", look = "floor" },
            { name = "solid", char = "#", look = "wall", share = 0.3 },
            { name = "player", char = "@", look = "player", share = 0.03, piece = true },
            { name = "crate", char = "$", look = "crate", share = 0.05, piece = true },
            { name = "target", char = ".", look = "goal", share = 0.05, piece = true },
        ]
        metrics = [
            { name = "player", kind = "count", tiles = ["player"], target = 1 },
            { name = "moves", kind = "fewest-moves", playable = "solved" },
            { name = "traps", kind = "soft-locks", target = 0 },
        ]
        [play]
        player = "player"
        walls = ["solid"]
        objects = ["crate"]
        rules = ["push ahead", "go ahead"]
        win = "every crate is on target"
    """
    (path := tmp_path / "traps.toml").write_text(text)
    return str(path)


def engine_at(game, rows, **settings):
    task = Task(EnvSettings.parse({"game": game, "solver_budget": BUDGET, "representation": "wide", **settings}))
    engine = Engine(task, 1, seed=0)
    engine.reset(grids=task.problem.check_map(rows))
    return engine


def first_step(game, **settings):
    env = gymnasium.make("binary_ctrl-narrow-v0", game=game, solver_budget=BUDGET, **settings)
    env.reset(seed=0, options={"start_map": OPEN})
    return env.step(0)


def test_an_episode_does_not_succeed_with_an_unknown_metric(game):
    *_, terminated, _, info = first_step(game)
    assert info["unknown"] and info["playable"] and not terminated and not info["is_success"]
    assert info["loss"] > pcgrl.measure(game, WALLED)["traps"] > 100


@pytest.mark.parametrize("settings", [{"targets": {"traps": "0.."}}, {"weights": {"traps": 0}}])
def test_an_unknown_metric_of_which_nothing_is_asked_does_not_block_success(game, settings):
    *_, terminated, _, info = first_step(game, **settings)
    assert info["unknown"] and terminated and info["loss"] == 0


@pytest.mark.parametrize("target", [0, (0, 5), (3, 9), (1, 10**6), 5000])
@pytest.mark.parametrize("controls", [[], ["traps"]])
def test_exhausting_the_solver_never_pays(game, target, controls):
    engine = engine_at(game, WALLED, targets={"traps": target}, controls=controls, observation="lookahead")
    assert not engine.batch.unknown.any()
    *_, fall, _, would_succeed, _ = engine.observe()["lookahead"][0].reshape(25 * 5, -1)[FLOOR]
    assert fall < 0 and not would_succeed

    before, actions = Levels(engine), np.array([FLOOR])
    rewards, succeeded, timed_out = engine.step(actions)
    step = Transition(before, Levels(engine), actions, rewards.sum(axis=1), succeeded, timed_out)
    assert engine.batch.unknown[0, 2] and not succeeded[0]
    assert max(log_reward(step, 1), linear_reward(step, 1), aim_reward(step, engine.task, 1.0, wall_weight=0)) < 0
    assert (engine.task.gap_rule().distances(engine.values, engine.targets) == np.abs(engine.gaps)).all()


def test_the_guard_takes_back_an_edit_that_exhausts_the_solver_and_keeps_one_that_relieves_it(game):
    engine = engine_at(game, WALLED, guard=True)
    engine.step([FLOOR])
    assert engine.grids[0, 0, 0] == WALL
    engine = engine_at(game, OPEN, guard=True)
    engine.step([WALL])
    assert engine.grids[0, 0, 0] == WALL


def test_a_saved_engine_with_an_unknown_metric_is_restored(game):
    engine, other = engine_at(game, OPEN), engine_at(game, WALLED)
    other.restore(engine.save())
    assert other.values[0, 2] == UNKNOWN_VALUE and np.array_equal(other.gaps, engine.gaps)


def test_the_search_goes_on_from_an_unknown_metric(game):
    engine = engine_at(game, OPEN, representation="narrow", targets={"moves": "1.."})
    problem, values = engine.task.problem, engine.values[0]
    assert Goal(problem, {"traps": (0, 0)}).gaps(values).any() and not Goal(problem, {}).gaps(values).any()
    for _ in Annealing().edit(engine, np.ones(1, np.uint64)):
        pass
    assert pcgrl.measure(game, ["".join("-#@$."[tile] for tile in row) for row in engine.grids[0]])["traps"] == 0


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_preferred_metric_is_made_known(game, sign):
    engine = engine_at(game, OPEN)
    best = searched(engine.task.problem, OPEN, {"player": (1, 1)}, preferences=[Preference("traps", sign)])
    engine.reset(grids=best.grid)
    assert engine.playable[0] and engine.values[0, 2] != UNKNOWN_VALUE
    assert engine.values[0, 2] == 0 if sign < 0 else engine.values[0, 2] > 100


def evaluation_of(engine):
    episodes, task = engine.episodes().take(np.zeros((1, 1, 1), int)), engine.task
    named = {"run": "mine", "checkpoint": "latest", "frames": 0, "seed": 0, "agent": "policy"}
    terms = Terms(settings=task.settings, game=task.game, ctrl_names=["traps"], ctrl_targets=[], **named)
    return pcgrl.EvalData(terms, episodes, episodes.grids)


@pytest.mark.parametrize(("target", "is_met"), [("0", False), ("0..10", False), ("0..", True)])
def test_an_evaluation_does_not_take_unknown_for_zero(game, target, is_met):
    data = evaluation_of(engine_at(game, OPEN, targets={"traps": target}))
    assert data.scores["playable"] == 1
    assert data.scores["on_target"] == data.scores["exact"] == data.scores["ctrl_progress"] == is_met
    assert cell_rows(data)[0]["mean/traps"] is None


def test_an_evaluation_that_stored_unknown_as_zero_is_scored_rightly(game, tmp_path, monkeypatch):
    data = evaluation_of(engine_at(game, OPEN))
    data.episodes.values[..., 2] = 0
    with monkeypatch.context() as patch:
        patch.setattr("pcgrl.eval.data.EVAL_FORMAT_VERSION", 2)
        (tmp_path / "old.pkl").write_bytes(pickle.dumps(data))
    loaded = pcgrl.EvalData.load(tmp_path / "old.pkl")
    assert [values.item() for values in loaded.metrics.values()] == [1, 1, UNKNOWN_VALUE]
    assert loaded.scores["exact"] == 0
