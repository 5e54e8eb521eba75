from itertools import pairwise
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pcgrl
from tests import oracle
from tests.metrics.test_built_in_games import describe, vectors


def test_the_vectors():
    for row in vectors("smb"):
        published, exact = row["metrics"], row["exact"]
        legacy = pcgrl.measure("smb_ctrl", row["level"], "legacy")
        for name in published.keys() - {"jumps", "jumps-dist"}:
            assert legacy[name] == published[name]
        assert (legacy["sol-length"], legacy["dist-win"]) == (exact["min_steps"] or 0, exact["dist_win"])
        assert not exact["playable"] or legacy["jumps"] == exact["jumps_range"][0]
        assert describe("smb_ctrl", row["level"]).playable == exact["playable"]


def check_against_the_oracle(rows):
    level, (metrics, playable) = describe("smb_ctrl", rows), oracle.measure("smb", rows)
    assert {name: level.metrics[name] for name in metrics} == metrics, rows
    assert level.playable == playable == bool(level.path)
    if playable:
        states, take_offs = [(1, len(rows) - 3, 0)], []
        for move in level.moves:
            state, took_off = oracle.smb_step(rows, states[-1], move)
            take_offs += [states[-1][0]] * took_off
            states.append(state)
        assert [(x - 3, y) for x, y, _ in states] == level.path
        assert (len(level.moves), len(take_offs)) == (metrics["sol-length"], metrics["jumps"])
        assert states[-1][0] == len(rows[0]) + 4
        assert level.metrics["jumps-dist"] == max(b - a for a, b in pairwise([0, *take_offs, len(rows[0])]))
    return level


@pytest.mark.parametrize(("width", "height"), [(1, 1), (3, 2), (5, 3), (12, 6), (20, 14), (63, 8), (65, 5), (6, 58)])
def test_random_levels_and_their_routes(width, height):
    rng = np.random.default_rng(width)
    for density in np.linspace(0, 0.6, 40):
        tiles = rng.choice(list("-EXT"), (height, width), p=[0.95 - density, 0.05, density / 2, density / 2])
        check_against_the_oracle(["".join(row) for row in tiles])


def test_a_jump_clears_four_and_not_five():
    def wall(high):
        return ["---X---" if y >= 8 - high else "-------" for y in range(8)] + ["XXXXXXX"] * 2

    assert check_against_the_oracle(wall(4)).playable
    assert check_against_the_oracle(wall(5)).metrics["dist-win"] == 6


def test_the_longest_level():
    rows = ["-" * 1024] * 56 + ["X" * 1024] * 2
    metrics = pcgrl.measure("smb_ctrl", rows)
    assert (metrics["sol-length"], metrics["jumps"]) == (1027, 1)
    for game, size in (("smb_ctrl", {"width": 1025}), ("smb_ctrl", {"height": 59}), ("zelda", {"width": 257})):
        with pytest.raises(pcgrl.InputError, match=r"width|height"):
            gymnasium.make(f"{game}-narrow-v0", **size)


@pytest.mark.slow
def test_the_paper_preset_has_the_published_targets_and_weights():
    task = pcgrl.load(
        pcgrl.train("smb_ctrl", preset="paper", frames=1, n_envs=2, n_steps=2, max_steps=2, eval_episodes=1)
    ).task
    asked = {
        name: (task.problem.describe_target(name, target), weight)
        for name, target, weight in zip(task.names, task.fixed_targets, task.weights, strict=True)
        if weight and task.problem.describe_target(name, target) != "any"
    }
    assert asked == {
        "dist-floor": ("0", 2),
        "disjoint-tubes": ("0", 1),
        "enemies": ("10..30", 1),
        "empty": ("900+", 1),
        "noise": ("0", 4),
        "jumps": ("20+", 2),
        "jumps-dist": ("0", 2),
        "dist-win": ("0", 5),
    }


def test_a_repair_names_the_fault_and_can_keep_to_it(cli):
    Path("pit.txt").write_text(("-" * 24 + "\n") * 6 + ("XXXX" + "-" * 13 + "XXXXXXX\n") * 2)
    assert "the flag cannot be reached" in cli("generate", "--game", "smb_ctrl", "--from", "pit.txt")[2]
    lifted = dict.fromkeys(("flaws", "gaps", "pipes", "platforms", "enemies", "jumps"), "0..")
    (level,) = pcgrl.generate("smb_ctrl", sketch="pit.txt", repair=True, targets=lifted)
    assert len(level.changes) == 1 and oracle.measure("smb", level.rows)[1]
