"""A user's game file, through every command."""

import json
import shutil
from pathlib import Path

import gymnasium
import pytest
from PIL import Image

import pcgrl
from pcgrl.games.catalog import DATA, load_game
from tests.helpers import flags


@pytest.fixture
def island(cli):
    assert cli("games", "new", "island")[0] == 0
    return Path("island.toml")


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.slow
def test_every_command_takes_the_file_and_the_run_outlives_it(cli, island):
    Image.new("RGB", (8, 8), (250, 0, 200)).save("sea.png")
    rewrite(island, 'look = "water"', 'look = "sea.png"')
    assert "search" in cli("generate", "--game", island)[2]
    assert cli("train", *flags(game=island))[0] == 0
    (run,) = Path("rl_runs").glob("island_narrow_*")
    assert "Resuming" in cli("train", *flags(game=island, frames=1408))[2]
    for command in (["infer"], ["evaluate", "--bins", 1, "--maps", 1], ["export"], ["generate", "--out", "made.txt"]):
        status, _, err = cli(*command, "--game", island)
        assert status == 0 and run.name in err
    assert cli("check", "made.txt", "--game", island, "--target", "islands=1")[0] == 0

    island.unlink(), Path("sea.png").unlink()
    assert cli("train", "--run", run, "--frames", 1536)[0] == cli("infer", "--game", "island")[0] == 0
    assert cli("train", "--config", run, "--run", "again", "--frames", 128)[0] == 0
    assert cli("check", "made.txt", "--game", run)[0] == cli("games", "show", run, "--out", "starts.png")[0] == 0
    assert (250, 0, 200) in {colour for _, colour in Image.open("starts.png").getcolors(1 << 20)}


def test_changed_rules_are_never_taken_for_the_runs(cli, island):
    run = pcgrl.train(island, frames=64, n_envs=2, max_steps=5, eval_episodes=1)
    rewrite(island, 'look = "water"', 'look = "lava"')
    assert pcgrl.load(game=island).path == run
    rewrite(island, "weight = 5", "weight = 4")
    for command in ("train", "infer"):
        status, _, err = cli(command, "--game", island, "--run", run)
        assert status == 2 and "differs" in err and "metrics" in err
    assert f"Passing over {run}" in cli("generate", "--game", island)[2]
    assert "There is no run" in cli("infer", "--game", island)[2]


def test_a_copy_of_a_built_in_game_gets_its_generator_only_while_the_rules_agree(cli):
    copy = Path(shutil.copy(DATA / "envs" / "sokoban_ctrl.toml", "copy.toml"))
    assert "shipped" in cli("generate", "--game", copy)[2]
    rewrite(copy, "target = [2, 3]", "target = 1")
    status, out, err = cli("generate", "--game", copy, "--target", "sol-length=4..", "--json")
    assert status == 0 and "shipped" not in err and "".join(json.loads(out)["level"]).count("$") == 1
    assert json.loads(out)["game"] == "copy" and "goes by copy" in err


def test_a_route_with_no_word_on_what_is_playable_is_refused(island):
    island.write_text(island.read_text().replace("\nplayable =", "\n# playable ="))
    with pytest.raises(pcgrl.InputError, match=r'path-length\].playable: .*Add playable = "solved"'):
        load_game(island)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('kind = "regions"', 'kind = "region"', r"metrics\[islands\].kind: .*Did you mean 'regions'"),
        ('kind = "regions"', "", r"metrics\[islands\].kind: a value is required"),
        ('walls = ["water"]', 'walls = ["watr"]', r"metrics\[islands\].walls: .*Did you mean 'water'"),
        ('walls = ["water"]', 'walls = "water"', r"metrics\[islands\].walls: should be a valid list"),
        ('walls = ["water"]', "", r"metrics\[islands\].walls: a value is required"),
        ("weight = 5", "wieght = 5", r"metrics\[islands\]: .*Did you mean 'weight'"),
        ("target = [2, 6]", "target = [6, 2]", r"metrics\[coins\].target: .*low end first"),
        ("target = [2, 6]", "target = 101", r"metrics\[coins\].target: .*0..100"),
        ('"area / 10"', '"aera / 10"', r"metrics\[coins\].control_range: .*Did you mean 'area'"),
        ("playable = 1", 'playable = "solved"', r"metrics\[hero\].playable: .*Give the value"),
        ('"hero", "flag"]', '"hero", "flag"]\nleg_walls = []', r"metrics\[path-length\].leg_walls: .*1 legs"),
        ('controls = ["coins"', 'controls = ["coin"', r"controls: .*Did you mean 'coins'"),
        ("playable = 1", "playable = true", r'metrics\[hero\].playable: write "solved"'),
        ("playable = 1", f"playable = {10**20}", r"metrics\[hero\].playable: .*from 0 to 100,000,000"),
        ("weight = 5", "weight = 1e40", r"metrics\[islands\].weight: should be less than"),
        ("format_version = 1", 'format_version = "1"', "drop the quotes"),
        ("format_version = 1", "format_version = 1.0", "write 1 in place of 1.0"),
        ("target = [2, 6]", 'target = "2..6"', r"metrics\[coins\].target: .*as \[15, 30\]"),
        ('"hero", "flag"]', '"hero", "flag"]\nleg_walls = ["coin"]', r"leg_walls: give a list of tiles for each leg"),
        ('char = "~"', 'char = "~~"', r"tiles\[water\].char: should be one ASCII character"),
        ('char = "~"', 'char = "?"', r"blank: .*Set `blank`"),
        ('look = "water"', 'look = "sea.png"', r"tiles\[water\].look: .*sea.png"),
        ("share = 0.04", "share = 0.9", r"tiles: the shares add up to 1.12"),
        ("width = 10", "width = 300", r"width and height: .*1 to 256"),
        ("width = 10", "width = ", r"not valid TOML.*line 7"),
    ],
)
def test_a_mistake_names_its_key_and_the_fix(island, old, new, message):
    rewrite(island, old, new)
    with pytest.raises(pcgrl.InputError, match=f"island.toml.*{message}"):
        load_game(island)


def test_a_game_with_no_target_is_checked_but_not_trained(cli):
    Path("lava.toml").write_text(
        "width = 6\nheight = 3\n"
        'metrics = [{name = "run", kind = "platformer", walls = ["rock"], playable = "solved"}]\n'
        'tiles = [{name = "air", char = "-", look = "sky"}, {name = "rock", char = "X", look = "ground"}]'
    )
    Path("flat.txt").write_text("------\nXXXXXX\nXXXXXX\n")
    assert cli("check", "flat.txt", "--game", "lava.toml")[0] == 0
    status, _, err = cli("train", *flags(game="lava.toml"))
    assert status == 2 and "nothing to learn" in err


def test_a_weight_that_would_overflow_is_refused_by_name(cli):
    status, _, err = cli("train", "--weight", "regions=1e40")
    assert status == 2 and "regions" in err and "learning" not in err and not Path("rl_runs").exists()


def test_a_registered_game_has_a_name_and_gymnasium_ids(island):
    with pytest.raises(pcgrl.InputError, match="should be a path"):
        pcgrl.register_game("a\0b")
    assert pcgrl.register_game(island) == "island"
    assert pcgrl.measure("island", ["@.~", "o.F"])["path-length"] == 3
    assert gymnasium.make("island-wide-v0").action_space.n == 500


def test_games_lists_and_new_keeps_a_file(cli, island):
    listed = {game["game"]: game for game in map(json.loads, cli("games", "--json")[1].splitlines())}
    assert listed["zelda_ctrl"]["metrics"][-1]["control_range"] == [10, 90]
    assert "10..90" in (text := cli("games")[1]) and "largest-region" in text
    rewrite(island, "width = 10", "width = 7")
    assert cli("games", "new", "island")[0] == 2
    assert len(json.loads(cli("games", "show", island, "--json")[1])["starts"][0]["level"][0]) == 7
