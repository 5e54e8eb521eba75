"""The built-in games `city_ctrl` and `park_ctrl`, from the outside."""

import json

import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.validation import warn_once
from tests.simulated.city_oracle import City
from tests.simulated.oracle import word
from tests.simulated.park_oracle import Park

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("published", "ours"), [("MicropolisEnv", "city_ctrl"), ("RCT", "park_ctrl")])
def test_a_published_name_trains_our_game_and_says_so(cli, published, ours):
    warn_once.cache_clear()
    tiny = "--frames 64 --n-envs 2 --max-steps 8 --eval-episodes 2 --threads 1"
    status, _, err = cli("train", "--game", published, *tiny.split())
    assert status == 0 and f"{published} is {ours} here" in err and "pcgrl's own simulation" in err
    run = pcgrl.load(game=published)
    assert run.task.game == load_game(ours) and run.frames == 64 and run.path.name.startswith(ours)


def test_a_users_game_keeps_a_published_name():
    pcgrl.register_game(load_game("binary").model_dump(exclude_none=True) | {"name": "rct"})
    assert load_game("rct").tile_names == ["empty", "solid"]


def test_cities_to_order_have_one_network_of_streets_and_about_their_residents_with_other_luck(cli):
    status, out, _ = cli("generate", "--game", "city_ctrl", "--ramp", "residential=60..160", "-n", 2, "--json")
    assert status == 0
    for line, asked in zip(out.splitlines(), (60, 160), strict=True):
        runs = [City(json.loads(line)["level"], word(1, run)).run() for run in range(3)]
        assert [runs[0][name] for name in ("strays", "unpowered", "no-exit", "networks", "plants")] == [0, 0, 0, 1, 16]
        assert sum(run["residential"] for run in runs) / 3 == pytest.approx(asked, abs=30)


def test_parks_to_order_have_paths_that_lead_somewhere_and_pass_the_check(cli):
    levels = pcgrl.generate("park_ctrl", targets={"happiness": "200..", "rides": "12.."}, n=2, out="parks/")
    for level in levels:
        figures = Park(level.rows, 1).run()
        assert [figures[name] for name in ("strays", "unreachable", "idle-paths")] == [0, 0, 0]
        assert figures["rides"] >= 12 and figures["paths"] >= 64 and figures["remote"] <= 32
    assert cli("check", "parks", "--target", "happiness=200..")[0] == 0


@pytest.mark.parametrize(
    ("game", "rows", "fault"),
    [
        ("city_ctrl", ["RooIoo", "oooooo", "oooooo", "######"], "2 of its zones have no power"),
        ("city_ctrl", ["RooIooKooo", "oooooooooo", "oooooooooo", "#.....oooo"], "1 of its zones have no road"),
        ("city_ctrl", ["RooIooKooo", "oooooooooo", "oooooooooo", "#####ooooo"], "1 of its cells are no part"),
        ("park_ctrl", ["f...", "####"], "it has no ride"),
        ("park_ctrl", ["..Co", "#.oo"], "1 of its doors cannot be reached"),
    ],
)
def test_check_says_what_is_wrong(cli, tmp_path, game, rows, fault):
    (tmp_path / "level.txt").write_text("\n".join(rows))
    status, out, err = cli("check", "level.txt", "--game", game)
    assert status == 1 and fault in out + err
