"""`evaluate` with the user's own agent, with budgets, and from given start maps."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pcgrl
from tests import oracle

SMALL = {"width": 6, "height": 5}
GRID = {"eval_controls": ["path-length"], "bins": 2, "maps": 3}


def skip(observation):
    return np.zeros(len(observation["status"]), int)


def rows_of(data):
    return [data.rows(*index) for index in np.ndindex(data.episodes.playable.shape)]


@pytest.mark.slow
@pytest.mark.parametrize("terms", [GRID, {"suite": "standard", "maps": 4, "baselines": "none"}])
def test_a_users_agent_gets_the_starts_and_targets_of_a_run(finished_run, terms):
    run = pcgrl.load(finished_run)
    # With one step, a run's levels are its starts but for one edit, which may be a swap.
    ours = np.ravel(pcgrl.evaluate(run, max_steps=1, out="ours", **terms))[0]
    theirs = np.ravel(pcgrl.evaluate(agent=skip, game="zelda_ctrl", env_kwargs=SMALL, max_steps=1, out="x", **terms))[0]
    assert np.array_equal(ours.episodes.targets, theirs.episodes.targets)
    assert np.array_equal(ours.episodes.start_gaps, theirs.episodes.start_gaps)
    assert (ours.levels != theirs.levels).sum((-2, -1)).max() <= 2
    assert (theirs.name, theirs.agent, theirs.aids) == ("skip", "external", [])


@pytest.mark.slow
@pytest.mark.parametrize("keywords", [{}, {"observation": "lookahead", "swaps": True, "crop_size": 3}])
def test_it_sees_what_gymnasium_would_show_it(keywords):
    seen = []
    data = pcgrl.evaluate(
        agent=lambda observation: seen.append(observation) or skip(observation),
        game="sokoban_ctrl-narrow-v0",
        env_kwargs=keywords,
        name="Mine <1>/x",
        fix_trgs=True,
        maps=1,
        max_steps=25,
        out="out",
    )
    env = gymnasium.make("sokoban_ctrl-narrow-v0", max_steps=25, **keywords)
    targets = dict(zip(data.metrics, data.episodes.targets[0, 0, 0].tolist(), strict=True))
    env.reset(seed=0, options={"start_map": data.rows(0, 0, 0), "targets": targets})
    # Both sweep the whole unchanged map, from different cells.
    views = sorted(env.step(0)[0]["view"].tobytes() for _ in range(25))
    assert sorted(observation["view"][0].tobytes() for observation in seen) == views
    assert all({key: part[0] for key, part in observation.items()} in env.observation_space for observation in seen)
    assert data.aids == ["lookahead", "swaps"] * bool(keywords)
    (scores,) = Path("out").glob("*_scores.json")
    assert json.loads(scores.read_text())["name"] == "Mine <1>/x"
    assert "Mine &lt;1&gt;/x" in next(Path("out").glob("*_report.html")).read_text()


@pytest.mark.slow
def test_a_stable_baselines_model_is_scored_and_repeats():
    from stable_baselines3 import PPO

    model = PPO("MultiInputPolicy", gymnasium.make("binary_ctrl-turtle-v0", **SMALL), seed=0)
    terms = {"game": "binary_ctrl", "fix_trgs": True, "maps": 4, "max_steps": 20}
    first, again = (
        pcgrl.evaluate(agent=model, env_kwargs=SMALL | {"representation": "turtle"}, **terms) for _ in range(2)
    )
    assert first.costs["edits"] > 0 and np.array_equal(first.levels, again.levels)
    assert first.scores["playable"] == np.mean([oracle.measure("binary", rows)[1] for rows in rows_of(first)])
    assert len(list(Path("rl_runs").glob("binary_ctrl_ppo-*/eval/*_report.html"))) == 1
    with pytest.raises(pcgrl.InputError, match="The agent PPO has the actions"):
        pcgrl.evaluate(agent=model, env_kwargs=SMALL, **terms)


@pytest.mark.slow
def test_named_agents_take_env_keywords_and_stand_beside_each_other():
    rows = pcgrl.evaluate(agent="search", game="zelda_ctrl", env_kwargs=SMALL, baselines="untrained,random", **GRID)
    assert [(data.name, data.aids) for data in rows] == [
        ("search", ["swaps", "undo"]),
        ("untrained", []),
        ("random", []),
    ]
    assert all(np.array_equal(data.episodes.start_gaps, rows[0].episodes.start_gaps) for data in rows)
    assert rows[0].scores["on_target"] > rows[1].scores["on_target"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keyword", "asked", "counter", "most"),
    [
        ("max_steps", [40, 5], "steps", [5, 40]),
        ("change_percentage", [0.1, 0.2], "edits", [2, 5]),
        ("max_measurements", [20, 90], "measurements", [20, 90]),
    ],
)
def test_every_agent_is_held_to_each_budget(keyword, asked, counter, most):
    rows = pcgrl.evaluate(game="sokoban_ctrl", suite="standard", maps=6, out="out", **{keyword: asked})
    assert [data.agent for data in rows[::2]] == ["policy", "blind", "untrained", "greedy", "search"]
    for data, limit in zip(rows, most * 5, strict=True):
        used = getattr(data.episodes, counter)
        assert data.budgets[counter] == limit and limit / 3 < used.max() <= limit
        assert data.costs[counter] == used.mean()
    assert Path(f"out/standard_{keyword}_curve.pdf").read_bytes().startswith(b"%PDF")
    assert len(list(Path("out").glob("*_scores.json"))) == 10


@pytest.mark.slow
def test_a_budget_may_be_above_the_agents_own():
    impossible = {"game": "sokoban_ctrl", "fix_trgs": True, "targets": {"crate": 24}, "maps": 1}
    assert pcgrl.evaluate(agent=skip, max_steps=700, **impossible).costs["steps"] == 700
    assert pcgrl.evaluate(agent="search", max_measurements=21_000, **impossible).costs["measurements"] == 21_000


@pytest.mark.slow
def test_each_start_map_is_used_in_turn(cli):
    maps = [["#" * count + "." * (4 - count), "....", ".#.."] for count in range(3)]
    Path("starts").mkdir()
    for number, rows in enumerate(maps):
        Path(f"starts/{number}.txt").write_text("\n".join(rows) + "\n")
    data = pcgrl.evaluate(agent=skip, game="binary_ctrl", start_maps="starts", eval_controls=["path-length"], bins=2)
    assert rows_of(data) == maps * 2
    status, out, _ = cli(
        "evaluate", "--game=binary_ctrl", "--agent=greedy", "--start-maps=starts", "--fix-trgs", "--json"
    )
    assert status == 0 and [json.loads(out)[key] for key in ("levels", "width", "height")] == [3, 4, 3]
    Path("starts/9.txt").write_text("..#\n...\n")
    with pytest.raises(pcgrl.InputError, match=r"0.txt, line 1 is 4x3 and .*9.txt, line 1 is 3x2"):
        pcgrl.evaluate(agent=skip, game="binary_ctrl", start_maps="starts")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"game": None}, "which game"),
        ({"env_kwargs": {"widht": 5}}, "Did you mean 'width'"),
        ({"env_kwargs": [1]}, "env_kwargs should be a dict"),
        ({"agent": 3}, "This is neither"),
        ({"agent": "serch"}, "Did you mean 'search'"),
        ({"agent": "policy", "env_kwargs": {}}, "has its own env"),
        ({"name": "two\nlines"}, "one line of text"),
        ({"out": ["a"]}, "out should be a path"),
        ({"start_maps": 7}, "start_maps should be a path"),
        ({"maps": 2.5}, "`maps`"),
        ({"max_steps": 0}, "max_steps"),
        ({"max_measurements": 0}, "budget of measurements"),
        ({"max_measurements": []}, "from 1 to 32 numbers"),
        ({"change_percentage": 20}, "0.6 is 60%"),
        ({"max_steps": [1, 2], "max_measurements": [1, 2]}, "Only one budget"),
        ({"baselines": ["gredy"]}, "Did you mean 'greedy'"),
        ({"suite": "standard", "bins": 3}, "takes no `bins`"),
        ({"suite": "standard", "maps": 0}, "`maps`"),
        ({"suite": "standard", "max_steps": "many"}, "max_steps"),
        ({"suite": "hrad"}, "Did you mean 'hard'"),
        ({"suite": "hard", "game": "zelda"}, r"zelda has no hard suite.*\[suites.hard\]"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(keywords, message):
    with pytest.raises(pcgrl.InputError, match=message):
        pcgrl.evaluate(**{"agent": skip, "game": "sokoban_ctrl"} | keywords)
    assert not list(Path().iterdir())
