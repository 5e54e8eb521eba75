"""The actions that change several cells."""

import gymnasium
import numpy as np
import pytest

EMPTY = ["....."] * 4


def started(representation, rows=EMPTY, game="binary_ctrl", **settings):
    env = gymnasium.make(f"{game}-{representation}-v0", start_maps=[rows], **settings).unwrapped
    return env, *env.reset(seed=0)


def painted(rows, tiles):
    return ["".join(tiles.get((x, y), old) for x, old in enumerate(row)) for y, row in enumerate(rows)]


def block(x, y):
    return [(x + dx, y + dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]


@pytest.mark.parametrize(("representation", "first_edit"), [("narrowcast", 1), ("turtlecast", 4)])
def test_a_cast_paints_a_cell_or_a_block_within_the_map_and_around_pins(representation, first_edit):
    pinned = np.zeros((4, 5), bool)
    pinned[1, 1] = True
    env, *_ = started(representation, pinned=pinned)
    assert env.action_space.n == first_edit + 4
    for seed in range(30):
        for action, cells in ((first_edit + 1, lambda x, y: [(x, y)]), (first_edit + 3, block)):
            cursor = env.reset(seed=seed)[1]["cursor"]
            edits = env.step(action)[-1]["edits"]
            assert env.level == painted(EMPTY, {cell: "#" for cell in cells(*cursor) if cell != (1, 1)})
            assert edits == "".join(env.level).count("#")


def test_narrowmulti_chooses_each_cell_of_the_block():
    rows = ["#.#.#", ".#.#.", "##..#", "..###"]
    env, _, info = started("narrowmulti", rows)
    env.action_space.seed(0)
    for _ in range(45):
        action, (x, y) = env.action_space.sample(), info["cursor"]
        rows = painted(rows, {cell: " .#"[choice] for cell, choice in zip(block(x, y), action, strict=True) if choice})
        info = env.step(action)[-1]
        assert env.level == rows and info["cursor"] == [(x + 1) % 5, (y + (x == 4)) % 4]


def test_cellular_rewrites_the_map_but_for_pins_and_within_the_edit_budget():
    pinned = np.eye(4, 5, dtype=bool)
    env, *_ = started("cellular", pinned=pinned)
    env.step(np.ones(20, int))
    assert env.level == [".####", "#.###", "##.##", "###.#"]
    env, *_ = started("cellular", pinned=pinned, change_percentage=0.3)
    assert env.step(np.ones(20, int))[3]
    assert env.level == [".####", "#.#..", ".....", "....."]


@pytest.mark.parametrize("representation", ["narrowcast", "narrowmulti", "cellular"])
def test_lookahead_foretells_whether_an_edit_makes_the_level_playable(representation):
    rows, foretold = [".#...", "##.#.", ".....", "##.##"], 0
    env, *_ = started(representation, rows, observation="lookahead")
    kept = np.array([".#".index(tile) for tile in "".join(rows)])
    for seed in range(8):
        for edit, features in enumerate(env.reset(seed=seed)[0]["lookahead"]):
            env.reset(seed=seed)
            action = {"narrowcast": 1 + edit, "narrowmulti": np.zeros(9, int), "cellular": kept.copy()}[representation]
            if representation != "narrowcast":
                action[edit // 2] = edit % 2 + (representation == "narrowmulti")
            info = env.step(action)[-1]
            assert (features[-3], features[-1]) == (info["playable"], env.level != rows)
            foretold += info["playable"]
    assert foretold


def test_a_stamp_is_whole_or_nothing_and_a_scattered_sweep_visits_every_cell():
    rows, pinned = ["-" * 9] * 8, np.zeros((8, 9), bool)
    pinned[7, 4] = True
    env, _, info = started("narrow", rows, "smb_ctrl", stamps=True, pinned=pinned)
    seen = set()
    for _ in range(71):
        seen.add(tuple(info["cursor"]))
        info = env.step(0)[-1]
    assert len(seen) == 71 and (4, 7) not in seen
    for seed in range(200):
        x, y = env.reset(seed=seed)[1]["cursor"]
        env.step(8)
        fits = y == 6 and x in (0, 1, 5, 6)
        assert env.level == painted(rows, {(x + dx, y + dy): "X" for dx in range(3) for dy in range(2) if fits})
        seen -= {(x, y)} if fits else set()
    assert len(seen) < 71
