"""What Gymnasium, pickle and sb3-contrib expect of an env."""

import copy
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import gymnasium
import numba
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import pcgrl
from tests.envs.test_plugins import game_with, top_row

UNMET = {"width": 4, "height": 3, "targets": {"regions": 6, "path-length": 6}}


@pytest.mark.parametrize(("limit", "steps"), [(None, 108), (-1, 108), (5, 5), (108, 108), (1000, 108)])
def test_max_episode_steps_only_caps_the_budget(limit, steps):
    single = gymnasium.make("binary_ctrl-narrow-v0", max_episode_steps=limit, **UNMET)
    batch = gymnasium.make_vec("binary_ctrl-narrow-v0", num_envs=2, max_episode_steps=limit, **UNMET)
    single.reset(seed=0), batch.reset(seed=0)
    assert next(step for step in count(1) if single.step(0)[3]) == steps
    assert next(step for step in count(1) if batch.step(np.zeros(2, int))[3].all()) == steps


def test_it_raises_no_smaller_shapes_budget():
    def first_ends(**limit):
        envs = gymnasium.make_vec("binary_ctrl-narrow-v0", num_envs=32, vary_shape=True, width=4, height=3, **limit)
        envs.reset(seed=0)
        return np.array([np.any(envs.step(np.zeros(32, int))[2:4], axis=0) for _ in range(108)]).argmax(axis=0) + 1

    free = first_ends()
    assert free.min() < 60 < free.max() and (first_ends(max_episode_steps=60) == np.minimum(free, 60)).all()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("function", [None, top_row, lambda level: level.sum()])
def test_a_copy_goes_on_as_the_env_does_and_apart_from_it(clone, function):
    env = gymnasium.make(f"{game_with(function) if function else 'sokoban_ctrl'}-narrow-v0", observation="lookahead")
    env.reset(seed=1), env.step(1)
    twin, before = clone(env), env.unwrapped.level
    steps = [twin.step(action % 4) for action in range(20)]
    assert env.unwrapped.level == before != twin.unwrapped.level
    assert data_equivalence([env.step(action % 4) for action in range(20)], steps, exact=True)


@pytest.mark.slow
def test_a_pickled_env_takes_its_function_to_another_process():
    env = gymnasium.make(f"{game_with(numba.njit(lambda level: level.sum()))}-wide-v0", start_maps=[["abc"]])
    env.reset()
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).step(2)[-1]['metrics'])"
    done = subprocess.run([sys.executable, "-c", code], input=pickle.dumps(env), capture_output=True, check=True)
    assert done.stdout.strip() == b"{'mine': 5}"


@pytest.mark.slow
@pytest.mark.parametrize("context", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_envs_in_other_processes_play_as_those_here_do(context):
    def played(**mode):
        envs = gymnasium.make_vec("sokoban_ctrl-narrow-v0", num_envs=2, observation="lookahead", **mode)
        steps = [envs.reset(seed=0), *(envs.step(np.array([action % 6, 2])) for action in range(20))]
        envs.close()
        return steps

    here = played(vectorization_mode="sync")
    assert data_equivalence(played(vectorization_mode="async", vector_kwargs={"context": context}), here, exact=True)


def test_envs_on_several_threads_play_as_they_do_alone():
    def played(seed):
        envs = gymnasium.make_vec("zelda_ctrl-narrow-v0", num_envs=64, observation="lookahead")
        envs.reset(seed=seed), envs.action_space.seed(seed)
        return [envs.step(envs.action_space.sample()) for _ in range(20)]

    with ThreadPoolExecutor(3) as pool:
        assert data_equivalence(list(pool.map(played, range(3))), list(map(played, range(3))), exact=True)


def test_measure_calls_the_function_that_was_registered_last():
    game = game_with(lambda level: 1)
    assert pcgrl.measure(game, ["ab"]) == {"mine": 1}
    pcgrl.register_metric("mine")(lambda level: 2)
    assert pcgrl.measure(game, ["ab"]) == {"mine": 2}


@pytest.mark.slow
@pytest.mark.parametrize("representation", ["narrow", "turtle", "wide", "narrowcast", "narrowmulti", "cellular"])
def test_a_masked_action_is_one_that_does_nothing(representation):
    aids = {"swaps": True} if representation in ("narrow", "turtle", "narrowcast") else {}
    env = gymnasium.make(f"sokoban_ctrl-{representation}-v0", width=3, height=2, pin_share=1, **aids).unwrapped
    pins = [[True, False, False], [False, False, True]]
    for seed in range(3):
        _, info = env.reset(seed=seed, options={"pinned": pins})
        masks = env.action_masks().reshape(*env.action_space.shape, -1)
        tiles = np.array(["-#@$.".index(tile) for tile in "".join(env.level)])
        idle = {"narrowmulti": np.zeros(9, int), "cellular": tiles}.get(representation, np.array(0))
        for *part, choice in np.ndindex(masks.shape):
            twin, action = copy.deepcopy(env), idle.copy()
            action[tuple(part)] = choice
            moved = twin.step(action)[-1]["cursor"] != info["cursor"] and representation == "turtle"
            is_skip = representation not in ("turtle", "wide") and (action == idle).all()
            if representation == "cellular" and not np.ravel(pins)[part[0]]:
                assert masks[*part, choice]
            else:
                assert masks[*part, choice] == (twin.level != env.level or moved or is_skip)


def test_measurements_count_each_edit_that_is_worked_out():
    calls = []
    game = game_with(lambda level: calls.append(1) or 0)
    env = gymnasium.make(f"{game}-narrow-v0", observation="lookahead").unwrapped
    env.reset(seed=0), calls.clear()
    engine, first = env._engine, int(env._engine.measurements[0])
    for action in (0, 1, 2, 3, 1, 2):
        env.step(action)
    assert engine.measurements[0] - first == len(calls) > 12 and first == 2
