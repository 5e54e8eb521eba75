import copy
import math

import gymnasium
import numpy as np
import pytest

from tests import oracle

LEVEL = ["@.#K.", "..#..", "b....", "###.#", ".#..D"]


def planes(env, observation):
    return dict(zip(env.unwrapped.plane_names, np.moveaxis(observation["view"], -1, 0), strict=True))


@pytest.mark.parametrize("crop", [1, 3, 4, 11])
def test_the_view_is_centred_on_the_cell_to_edit(crop):
    env = gymnasium.make("zelda-narrow-v0", start_maps=[LEVEL], crop_size=crop)
    env.reset(seed=0)
    for _ in range(26):
        observation, *_, info = env.step(0)
        left, top = (axis - crop // 2 for axis in info["cursor"])
        seen = [[".#@KDbsx "[cell.argmax()] for cell in row] for row in observation["view"]]
        assert seen == [
            [LEVEL[y][x] if 0 <= x < 5 and 0 <= y < 5 else " " for x in range(left, left + crop)]
            for y in range(top, top + crop)
        ]


def test_hints_match_the_oracle_after_edits():
    env = gymnasium.make("zelda-narrow-v0", start_maps=[LEVEL], crop_size=9, observation="hints")
    env.reset(seed=0)
    rng = np.random.default_rng(0)
    for _ in range(60):
        observation, *_, info = env.step(0)
        x, y = info["cursor"]
        if env.unwrapped.level[y][x] in ".#":
            observation, *_, info = env.step(rng.choice([1, 1, 2]))
        rows, (x, y) = env.unwrapped.level, info["cursor"]
        shown = {name: plane[4 - y : 9 - y, 4 - x : 9 - x] for name, plane in planes(env, observation).items()}
        marked = {name: {(i, j) for j, i in np.argwhere(plane)} for name, plane in shown.items()}
        floor = set(oracle.cells(rows, ".@Kb"))
        assert marked["regions: with cursor"] == (set(oracle.distances(floor, (x, y))) if (x, y) in floor else set())
        assert len(marked["regions: largest"]) == max(len(oracle.distances(floor, cell)) for cell in floor)
        from_player = oracle.distances(floor, (0, 0))
        assert len(marked["path-length: path to key"]) == from_player.get((3, 0), -1) + 1
        for (i, j), distance in from_player.items() if (x, y) in from_player else ():
            assert shown["path-length: from player"][j, i] == np.clip(distance - from_player[x, y], -8, 8)


def test_sokoban_hints():
    env = gymnasium.make("sokoban-wide-v0", start_maps=[["@$-.-"]], observation="hints")
    shown = planes(env, env.reset(seed=0)[0])
    rows = [shown[f"sol-length: {name}"][0].tolist() for name in ("walked", "pushed", "live")]
    assert rows == [[1, 1, 1, 0, 0], [0, 1, 1, 1, 0], [0, 1, 1, 1, 0]]


def test_status_gives_every_metrics_gap():
    env = gymnasium.make(
        "binary_ctrl-narrow-v0", start_maps=[["..#.."]], targets={"regions": 1, "path-length": 4}, max_steps=10
    )
    env.reset(seed=0)
    status = env.step(0)[0]["status"]
    assert status == pytest.approx([-1, -1 / 9, 2 / 34, 1, 3 / 11, 1 / 33, 0.1, 0, 0, 0.8, 0.2])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "start"),
    [
        ("binary", [row.translate({ord(c): "." for c in "@KDb"}) for row in LEVEL]),
        ("zelda", LEVEL),
        ("sokoban", ["@---#", "-$$--", "-.-.-", "-----"]),
    ],
)
def test_lookahead_foretells_each_action(game, start):
    env = gymnasium.make(
        f"{game}_ctrl-narrow-v0", start_maps=[start], observation="lookahead", swaps=True, solver_budget=20_000
    ).unwrapped
    observation, info = env.reset(seed=1)
    rng = np.random.default_rng(0)

    def gap(info, name):
        (low, high), value = info["targets"][name], info["metrics"][name]
        return max(low - value, value - high, 0)

    for _ in range(30):
        for action, features in enumerate(observation["lookahead"], 1):
            after = copy.deepcopy(env).step(action)[-1]
            for index, name in enumerate(info["metrics"]):
                rise = after["metrics"][name] - info["metrics"][name]
                fall = math.log1p(gap(info, name)) - math.log1p(gap(after, name))
                assert features[2 * index : 2 * index + 2] == pytest.approx(
                    [rise / (3 + abs(rise)), fall / (0.25 + abs(fall))]
                )
            assert features[-3] == after["playable"] - info["playable"]
        observation, *_, info = env.step(rng.choice([0, 0, env.action_space.n - 1]))


@pytest.mark.parametrize(("shown", "charge"), [("training", 0.15), ("gaps", 0)])
def test_lookahead_shows_the_loss_that_training_pays_unless_asked_for_the_gaps_alone(shown, charge):
    start, terms = [".....", ".....", "....."], {"controls": "NONE", "targets": {"path-length": 2}}
    env = gymnasium.make(
        "binary_ctrl-wide-v0", start_maps=[start], observation="lookahead", lookahead_loss=shown, **terms
    )
    # A wall in the middle leaves the longest path at 6, which is 4 too long, and takes away one open cell.
    fall, features = charge * 4 / 4.5, env.reset(seed=0)[0]["lookahead"][2 * (5 + 2) + 1]
    assert features[0] == pytest.approx(fall / (0.25 + fall), abs=1e-6)


def test_wides_lookahead_foretells_every_action():
    start = ["@.#K", "..#.", "b..D"]
    env = gymnasium.make(
        "zelda_ctrl-wide-v0", start_maps=[start], observation="lookahead", controls="NONE", targets={"path-length": 12}
    ).unwrapped
    observation, info = env.reset(seed=0)
    weights = {"player": 3, "key": 3, "door": 3, "regions": 5}

    def loss(rows):
        metrics, playable = oracle.measure("zelda_ctrl", rows)
        gaps = {
            name: max(low - metrics[name], metrics[name] - high, 0) for name, (low, high) in info["targets"].items()
        }
        return sum(weights.get(name, 1) * math.log1p(gap) for name, gap in gaps.items()), playable

    for action, features in enumerate(observation["lookahead"]):
        (y, x), tile = divmod(action // 8, 4), ".#@KDbsx"[action % 8]
        rows = [row[:x] + tile + row[x + 1 :] if index == y else row for index, row in enumerate(start)]
        (before, was_playable), (after, playable) = loss(start), loss(rows)
        fall = before - after
        assert features == pytest.approx(
            [fall / (0.25 + abs(fall)), playable - was_playable, 0, int(rows != start)], abs=1e-6
        )


@pytest.mark.parametrize(("width", "height"), [(2, 2), (4, 4), (5, 4), (4, 5), (5, 5), (2, 3), (11, 7)])
def test_the_turtles_tour_is_a_round_trip(width, height):
    env = gymnasium.make("binary_ctrl-turtle-v0", width=width, height=height, observation="hints").unwrapped
    observation, visited = env.reset(seed=0)[0], []
    for _ in range(2 * width * height):
        observation, *_, info = env.step(observation["tour"].argmax())
        visited.append(tuple(info["cursor"]))
    assert len(set(visited[-width * height :])) == width * height // 2 * 2
