"""The kinds of metric that no built-in game's oracle covers."""

import gymnasium
import numpy as np
import pytest

import pcgrl

PATTERNS = [
    {"rows": ["a !b"], "worth": 3},
    {"rows": ["* dark", "a *", "b b"], "x": [1, "width - 3"], "y": ["height - 4", "height"]},
    {"rows": [" ".join(["!c", *["*"] * 62, "c"])]},
]
GAME = {
    "name": "textures",
    "width": 4,
    "height": 4,
    "tiles": [{"name": name, "char": name, "look": "#336699"} for name in "abc"],
    "groups": {"dark": ["b", "c"]},
    "stamps": [{"rows": ["ab", "?c"]}],
    "metrics": [
        {"name": "mirror", "kind": "symmetry", "target": 100},
        {"name": "flip", "kind": "symmetry", "mirror": "top-bottom", "tiles": ["a", "b"]},
        {"name": "turn", "kind": "symmetry", "mirror": "half-turn"},
        {"name": "noise", "kind": "noise"},
        {"name": "found", "kind": "patterns", "patterns": PATTERNS},
    ],
}


def expected(rows):
    grid = np.array([list(row) for row in rows])
    (height, width), found = grid.shape, 0
    for y, x in np.ndindex(grid.shape):
        found += 3 * (x + 1 < width and grid[y, x] == "a" and grid[y, x + 1] != "b")
        found += x + 63 < width and grid[y, x] != "c" and grid[y, x + 63] == "c"
        if 1 <= x <= width - 3 and height - 4 <= y < height - 2:
            found += grid[y, x + 1] != "a" and grid[y + 1, x] == "a" and rows[y + 2][x : x + 2] == "bb"
    return {
        "mirror": 100 * (grid == grid[:, ::-1]).sum() // grid.size,
        "flip": 100 * ((grid == "c") == (grid[::-1] == "c")).sum() // grid.size,
        "turn": 100 * (grid == grid[::-1, ::-1]).sum() // grid.size,
        "noise": (grid[1:] != grid[:-1]).sum() + (grid[:, 1:] != grid[:, :-1]).sum(),
        "found": found,
    }


@pytest.mark.parametrize(("width", "height"), [(1, 1), (5, 4), (9, 6), (64, 2), (70, 4), (130, 3)])
def test_they_follow_random_edits(width, height):
    env = gymnasium.make(
        f"{pcgrl.register_game(GAME)}-narrowcast-v0", width=width, height=height, stamps=True, observation="lookahead"
    ).unwrapped
    env.reset(seed=width), env.action_space.seed(0)
    for _ in range(150):
        assert env.step(env.action_space.sample())[-1]["metrics"] == expected(env.level)
