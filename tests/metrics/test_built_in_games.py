import json
from itertools import pairwise
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.measurement import describe_level
from tests import oracle


def vectors(game):
    rows = [
        json.loads(line) for line in (Path(__file__).parents[1] / "vectors" / f"{game}.jsonl").read_text().splitlines()
    ]
    assert len(rows) == (40 if game == "smb" else 200)
    return rows


def describe(game, rows, **options):
    spec = load_game(game)
    return describe_level(spec, grid_from_rows(rows, spec.characters), **options)


def test_binary_vectors():
    for row in vectors("binary"):
        assert pcgrl.measure("binary_ctrl", row["level"], rules="legacy") == row["metrics"]
        assert pcgrl.measure("binary", row["level"]) == row["metrics"] | {"path-length": row["exact"]["diameter"]}


def test_zelda_vectors():
    for row in vectors("zelda"):
        length = row["exact"]["path_length"]
        assert pcgrl.measure("zelda_ctrl", row["level"], rules="legacy") == row["metrics"]
        assert pcgrl.measure("zelda", row["level"]) == row["metrics"] | {"path-length": length or 0}
        assert describe("zelda", row["level"], rules="legacy").playable == (length is not None)


@pytest.mark.parametrize("rules", ["exact", "legacy"])
def test_sokoban_vectors(rules):
    for row in vectors("sokoban"):
        metrics, moves = pcgrl.measure("sokoban_ctrl", row["level"], rules), row["exact"]["min_moves"]
        distance = metrics.pop("dist-win")
        assert distance == 0 if moves else distance > 0
        counts = {name: row["metrics"][name] for name in ("player", "crate", "target", "regions", "ratio")}
        assert metrics == metrics | counts | {"sol-length": moves or 0}


@pytest.mark.parametrize("game", ["binary", "zelda"])
def test_paths_can_be_walked(game):
    for row in vectors(game):
        rows, level = row["level"], describe(game, row["level"])
        tiles = "".join(rows[y][x] for x, y in level.path)
        assert max(0, len(tiles) - 1) == level.metrics["path-length"]
        assert all(abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1 for a, b in pairwise(level.path))
        assert "#" not in tiles
        if game == "zelda" and level.playable:
            assert tiles[0] == "@" and "K" in tiles and tiles.index("D") == len(tiles) - 1


def test_sokoban_solutions_win():
    for row in vectors("sokoban"):
        rows, level = row["level"], describe("sokoban", row["level"])
        assert len(level.moves or "") == (row["exact"]["min_moves"] or 0)
        if level.moves:
            player, crates = oracle.cells(rows, "@")[0], frozenset(oracle.cells(rows, "$"))
            for letter in level.moves:
                player, after = oracle.sokoban_move(set(oracle.cells(rows, "-@$.")), player, crates, letter.lower())
                assert letter.isupper() == (after != crates)
                crates = after
            assert crates == set(oracle.cells(rows, "."))


def test_a_spent_solver_budget_is_unknown_and_never_playable():
    rows = ["@------", "-$---$-", "-------", "-------", "--.-.--"]
    level = describe("sokoban", rows, solver_budgets=[50])
    assert (level.metrics["sol-length"], level.playable, level.moves) == (None, False, None)
    _, info = gymnasium.make("sokoban-narrow-v0", start_maps=[rows], solver_budget=50).reset()
    assert info["unknown"] and not info["playable"]
    assert pcgrl.measure("sokoban", rows)["sol-length"] == oracle.measure("sokoban", rows)[0]["sol-length"] > 0


def test_the_largest_maps():
    snake = ["." * 256 if y % 2 == 0 else "#" * 255 + "." if y % 4 == 1 else "." + "#" * 255 for y in range(256)]
    assert pcgrl.measure("binary", snake) == {"regions": 1, "path-length": 128 * 256 + 127}
    assert pcgrl.measure("binary", ["." * 256] * 256)["path-length"] == 510
    assert pcgrl.measure("binary", [".#" * 128, "#." * 128] * 128)["regions"] == 32768
    assert pcgrl.measure("sokoban", ["@$" + "-" * 253 + ".", "-" * 256])["sol-length"] == 254


SIZES = {
    "binary": [(1, 1), (1, 9), (9, 1), (7, 6), (62, 2), (63, 2), (64, 2), (2, 40), (127, 1), (130, 2)],
    "zelda": [(1, 5), (4, 4), (9, 7), (16, 16), (63, 3), (64, 3), (30, 25), (129, 2)],
    "sokoban": [(6, 1), (4, 4), (5, 5), (66, 1), (3, 6), (15, 4), (3, 17)],
    "maze": [(1, 4), (6, 5), (63, 3), (70, 4)],
    "dungeon": [(9, 1), (4, 4), (65, 2)],
}
PIECES = {"binary": "", "zelda": "@KDbs", "sokoban": "@$.$.", "maze": "@D", "dungeon": "@kdKD$$e"}


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["exact", "legacy"])
@pytest.mark.parametrize(("game", "width", "height"), [(game, *size) for game in SIZES for size in SIZES[game]])
def test_metrics_follow_random_edits(game, width, height, rules):
    """Starts are well formed, and edits keep them so often enough to exercise the searches."""
    rng, characters = np.random.default_rng(width * height), load_game(f"{game}_ctrl").characters
    env = gymnasium.make(f"{game}_ctrl-turtle-v0", width=width, height=height, rules=rules, swaps=True, max_steps=999)
    odds = np.array([2] * 4 + [4, 2] + [0.1] * (len(characters) - 2) + [2] * (env.action_space.n - 4 - len(characters)))
    for episode in range(4):
        tiles = rng.choice(list(characters[:2]), width * height, p=[0.9 - episode / 10, 0.1 + episode / 10])
        tiles[rng.permutation(len(tiles))[: len(PIECES[game])]] = list(PIECES[game])
        env.reset(seed=episode, options={"start_map": ["".join(row) for row in tiles.reshape(height, width)]})
        seen = None
        for action in rng.choice(len(odds), 70, p=odds / odds.sum()):
            info = env.step(action)[-1]
            if env.unwrapped.level != seen:
                seen = env.unwrapped.level
                metrics, playable = oracle.measure(game, seen, rules)
            assert {name: info["metrics"][name] for name in metrics} == metrics, seen
            assert info["playable"] == playable


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("..#", "list of strings"),
        ([], "1 to 256"),
        (["." * 257], "1 to 256"),
        (["..", "."], "Row 2"),
        ([".?"], "column 2"),
    ],
)
def test_a_bad_level_is_explained(rows, message):
    with pytest.raises(pcgrl.InputError, match=message):
        pcgrl.measure("binary", rows)
