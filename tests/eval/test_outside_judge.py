"""eval/outside_judge.py and its games, without the benchmark itself."""

import importlib
from pathlib import Path
from types import SimpleNamespace

import pytest

import pcgrl
from pcgrl.games.catalog import load_game


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "eval")
    return importlib.import_module("outside_judge")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "control", "built_in", "counts"),
    [
        ("binary", {"path": 50}, "binary_ctrl", {}),
        ("zelda", {"player_key": 12, "key_door": 15}, "zelda_ctrl", {"b": (2, 4)}),
        ("sokoban", {"crates": 1}, "sokoban_ctrl", {"$": (1, 2)}),
        ("mdungeons", {"col_treasures": 5, "solution_length": 22}, "mdungeon_ctrl", {"$": (1, 9)}),
        ("ddave", {"sx": 0, "sy": 6, "ex": 9, "ey": 2, "diamonds": 3}, "ddave_ctrl", {"$": (3, 3)}),
        ("loderunner", {"ladder": 60, "rope": 30}, "loderunner_ctrl", {"H": (47, 73), "-": (17, 43)}),
        ("smb", {"enemies": 2, "jumps": 9, "coins": 4}, "smb_ctrl", {"o": (4, 4)}),
    ],
)
def test_a_control_gives_a_level_that_the_built_in_game_can_play(script, game, control, built_in, counts):
    (level,) = script.make_levels(game, [control])
    assert set(load_game(script.GAMES / f"{game}.toml").characters) <= set(script.PROBLEMS[game].characters)
    assert all(low <= "".join(level.rows).count(tile) <= high for tile, (low, high) in counts.items())
    Path("level.txt").write_text("\n".join(level.rows))
    assert pcgrl.check("level.txt", game=built_in)[0].playable


def test_a_missing_level_fails_every_score(script):
    seen = []

    def evaluate(contents, controls):
        seen.extend([contents, controls])
        return 0, 0, 0, {"quality": [1, 1, 0.99], "diversity": [1, 0.5, 1], "controlability": [1, 1, 1]}, []

    level, controls = SimpleNamespace(rows=["#."]), [{"path": path} for path in range(4)]
    scores = script.scores(SimpleNamespace(evaluate=evaluate), "binary", controls, [level, None, level, level])
    assert scores == {"quality": 0.5, "diversity": 0.5, "control": 0.75, "all_three": 0.25}
    assert seen == [[[[0, 1]]] * 3, [controls[0], *controls[2:]]]
