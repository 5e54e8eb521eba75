import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.studio.menu import Menu
from pcgrl.studio.tab import Tab
from tests.helpers import flags
from tests.studio.test_tab import draft_of, finish


def halls(size):
    table = load_game("maze_ctrl").model_dump(mode="json") | {"name": "halls", "controls": [], "width": 7, "height": 6}
    room = {"name": "room", "kind": "clearance", "walls": ["solid"], "size": size, "target": 100, "weight": 0.1}
    return table | {"metrics": [*table["metrics"][:2], room, table["metrics"][-1]]}


def roomy_cells(rows, size):
    is_open = np.array([list(row) for row in rows]) != "#"
    roomy = np.zeros_like(is_open)
    for y, x in np.ndindex(is_open.shape):
        roomy[y : y + size, x : x + size] |= is_open[y : y + size, x : x + size].sum() == size * size
    return roomy, is_open


def expected(rows, size):
    roomy, is_open = roomy_cells(rows, size)
    return 100 * roomy.sum() // max(1, is_open.sum())


@pytest.mark.slow
def test_levels_worked_by_hand():
    game = pcgrl.register_game(halls(2))
    for rows, value in [(["..", ".."], 100), (["...."], 0), (["##"], 0), (["....", "..##"], 66), ([".#.", "..."], 0)]:
        assert pcgrl.measure(game, rows)["room"] == value


@pytest.mark.parametrize(
    ("width", "height", "size"), [(1, 1, 1), (5, 4, 2), (9, 9, 3), (63, 3, 2), (64, 4, 3), (130, 4, 2), (4, 3, 9)]
)
def test_it_follows_random_edits(width, height, size):
    name = f"{pcgrl.register_game(halls(size))}-wide-v0"
    env = gymnasium.make(name, observation="hints", start_maps=[["." * width] * height]).unwrapped
    env.reset(seed=0), env.action_space.seed(0)
    for _ in range(60):
        observation, *_, info = env.step(env.action_space.sample())
        roomy, is_open = roomy_cells(env.level, size)
        assert info["metrics"]["room"] == expected(env.level, size)
        assert (observation["view"][..., env.plane_names.index("room: cramped")] == is_open & ~roomy).all()


@pytest.mark.slow
def test_it_works_in_every_command(cli):
    Path("halls.json").write_text(json.dumps(halls(2)))
    assert cli("train", *flags(game="halls.json", frames=256))[0] == 0
    levels = pcgrl.generate("halls.json", n=3, out="levels")
    assert [expected(level.rows, 2) for level in levels] == [100] * 3
    assert cli("check", "levels", "--game", "halls.json", "--target", "room=100")[0] == 0
    Path("narrow.txt").write_text("@..D\n..##\n")
    status, out, _ = cli("check", "narrow.txt", "--game", "halls.json", "--target", "room=100")
    assert status == 1 and "room is 66" in out
    assert "clearance" in cli("games")[1]


@pytest.mark.slow
def test_the_studio_steers_it():
    Path("halls.json").write_text(json.dumps(halls(2)))
    menu = Menu(game="halls.json")
    frame = finish(Tab(menu), draft_of(["?" * 7] * 6, menu.first, room=100))
    assert frame["metrics"]["room"]["value"] == expected(frame["rows"], 2) == 100
