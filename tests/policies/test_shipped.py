import json

import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.runs.shipped import SHIPPED
from tests import oracle


@pytest.mark.parametrize(
    ("game", "metric", "target"),
    [
        ("binary_ctrl", "path-length", 50),
        ("zelda_ctrl", "path-length", 45),
        ("sokoban_ctrl", "sol-length", 17),
        ("maze_ctrl", "path-length", 30),
        ("dungeon_ctrl", "path-length", 50),
        ("smb_ctrl", "jumps", 9),
    ],
)
@pytest.mark.slow
def test_with_no_run_the_shipped_generator_makes_levels_to_order(cli, game, metric, target):
    status, out, err = cli("infer", "--game", game, "--target", f"{metric}={target}", "-n", 8, "--json")
    assert status == 0 and "shipped" in err
    measured = [oracle.measure(game, json.loads(line)["level"]) for line in out.splitlines()]
    assert sum(playable and metrics[metric] == target for metrics, playable in measured) >= 6
    assert sum(path.stat().st_size for path in (SHIPPED / game).iterdir()) < 2_000_000


@pytest.mark.parametrize(
    "folder", sorted(path.parent for path in SHIPPED.glob("*/settings.json")), ids=lambda path: path.name
)
def test_it_holds_the_game_as_it_is_built_in(folder):
    assert pcgrl.load(folder).task.game == load_game(folder.name)


@pytest.mark.slow
def test_its_output_goes_under_rl_runs_and_can_be_redrawn(cli):
    assert cli("evaluate", "--bins", 1, "--maps", 2)[0] == 0
    assert cli("evaluate", "--vis-only")[0] == 0
    assert str(pcgrl.load().path) == "rl_runs/zelda_ctrl_shipped"
