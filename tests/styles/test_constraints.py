"""Each level is held to its style, and a size or a target that the style cannot give is refused."""

import logging
import re
from pathlib import Path

import pytest

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.generation.generator_choice import choose_basis
from pcgrl.generation.pack import Pack
from pcgrl.generation.production import Step
from pcgrl.generation.request import GenerateOptions, Request
from pcgrl.levels.level import grid_from_rows
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.play.status import PLAYING
from pcgrl.stop_request import StopRequest
from tests.styles import reference

pytestmark = pytest.mark.slow

DATA = Path(__file__).parent / "data"
HOP = DATA / "hop.toml"


def cells_with(rows, chars):
    return {(x, y) for y, row in enumerate(rows) for x, char in enumerate(row) if char in chars}


def touched_in_hop(rows):
    game = load_game(HOP)
    course = game.metrics[0].course(JudgedLevel(grid_from_rows(rows, game.characters), game.tile_names, {}).holding)
    seen, waiting, feet = set(), [course.start], set()
    while waiting:
        if (state := waiting.pop()) not in seen:
            seen.add(state)
            steps = [course.step(state, move) for move in ".rjJ"]
            afters = [after for after, outcome in steps if outcome == PLAYING]
            # A step goes sideways, and then up or down.
            feet |= {(after.x, y) for after in afters for y in (state.y, after.y)}
            waiting += afters
    return {(x, y - up) for x, y in feet for up in range(2)}


def assert_like_hop(rows):
    assert {len(run) for row in rows for run in re.findall("o+", row)} <= {3, 4}
    assert cells_with(rows, "o") <= touched_in_hop(rows)
    assert all(rows[y + 1][x] == "X" for x, y in cells_with(rows, "E"))


def test_coins_stay_in_rows_and_in_reach():
    for level in pcgrl.generate(HOP, like=DATA / "hop", ramp={"jumps": (6, 20)}, n=4):
        assert level.metrics["coins"] >= 6
        assert_like_hop(level.rows)


def test_a_furnished_plan_gets_rows_of_coins():
    plan = reference.bare((DATA / "hop" / "b.txt").read_text().split(), "oE", "-")
    for level in pcgrl.generate(HOP, like=DATA / "hop", sketch=plan, furnish=True, targets={"coins": 11}, n=2):
        assert reference.bare(level.rows, "oE", "-") == plan and level.metrics["coins"] == 11
        assert_like_hop(level.rows)


def test_seen_from_above_nothing_is_sealed_off():
    like = reference.examples("rooms")
    for level in pcgrl.generate("zelda_ctrl", like=like, targets={"regions": 3, "enemies": 5}, n=4):
        floor, walked = cells_with(level.rows, ".Kbsx"), [*cells_with(level.rows, "@")]
        for x, y in walked:
            steps = floor & {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}
            floor -= steps
            walked += steps
        assert cells_with(level.rows, "bsx") <= set(walked) and floor


def test_no_level_is_bare():
    example = (DATA / "no_border.txt").read_text()
    for level in pcgrl.generate("zelda_ctrl", like=DATA / "no_border.txt", n=24):
        assert 2 * "".join(level.rows).count("#") >= example.count("#") - 1


def test_a_wall_around_an_empty_room_is_bare():
    rows = (DATA / "no_border.txt").read_text().split()
    walled = ["#" * 18, *(f"#{row}#" for row in rows), "#" * 18]
    for level in pcgrl.generate("zelda_ctrl", like=[walled], n=12):
        assert sum(row[1:-1].count("#") for row in level.rows[1:-1]) >= 14


def test_a_small_sealed_example_is_refused(cli):
    arguments = "--game", "zelda_ctrl", "--like", DATA / "small_example.txt", "--width", 16, "--height", 12
    status, out, err = cli("generate", *arguments)
    assert (status, out) == (2, "") and "too small" in err and "sealed" in err


@pytest.mark.parametrize("size", [(30, 1), (1, 30), (30, 2), (3, 3), (4, 4)])
def test_a_size_with_no_room_is_refused(size):
    with pytest.raises(pcgrl.InputError, match=f"give no {size[0]}x{size[1]} level|No playable"):
        pcgrl.generate(like="rooms", width=size[0], height=size[1])


def test_the_targets_of_a_users_own_game_are_never_widened(caplog):
    spec = load_game("zelda_ctrl").model_dump()
    spec["metrics"][3]["target"] = (9, 11)
    with caplog.at_level(logging.INFO, "pcgrl"):
        levels = pcgrl.generate(pcgrl.register_game(spec | {"name": "mine"}), like="rooms", n=3)
    assert all(9 <= level.metrics["enemies"] <= 11 for level in levels)
    assert "miss the game file's target for enemies" in caplog.text and "widened" not in caplog.text


def test_nor_are_those_of_a_users_copy_of_a_built_in_game():
    Path("copy.toml").write_text((Path(__file__).parents[2] / "envs" / "zelda_ctrl.toml").read_text())
    crowded = [[row.replace(".....", "..b..") for row in rows] for rows in reference.examples("halls")]
    assert 2 <= pcgrl.generate("copy.toml", like=crowded)[0].metrics["enemies"] <= 5


def test_terrain_that_the_games_examples_lack_is_to_be_drawn_there():
    starter = (Path(pcgrl.__file__).parent / "envs" / "mechanics_starter.toml").read_text()
    lava = '    { name = "lava"'
    text = starter.replace(lava, '    { name = "water", char = "w", look = "water" },\n' + lava)
    Path("wet.toml").write_text(f'{text}\n[[metrics]]\nname = "swim"\nkind = "passed"\ntiles = ["water"]\ntarget = 2\n')
    with pytest.raises(pcgrl.InputError, match=r"no example has any water.*game file's `examples`"):
        pcgrl.generate("wet.toml")


@pytest.mark.parametrize(("game", "like", "banned"), [("loderunner_ctrl", None, "-"), ("zelda_ctrl", "rooms", "bs")])
def test_a_banned_tile_is_never_placed(game, like, banned):
    basis = choose_basis(game, None, False, searches=bool(like))
    request = Request(basis, GenerateOptions(like=like and reference.examples(like), banned=banned))
    levels = list(Pack(request, [Step(request.job({}), 4)], 0, 1, False, StopRequest()).levels(300, lambda _: None))
    assert len(levels) == 4 and not any(cells_with(level.rows, banned) for level in levels)


def test_a_count_that_the_rows_do_not_add_up_to_is_refused():
    with pytest.raises(pcgrl.InputError, match=r"coins=5: .* only in groups of 3 or 4"):
        pcgrl.generate(HOP, like=DATA / "hop", targets={"coins": 5})


def test_coins_that_no_metric_counts_are_kept_and_in_reach_too():
    text = "\n".join(line for line in HOP.read_text().splitlines() if 'name="coins"' not in line)
    Path("free.toml").write_text(text)
    for level in pcgrl.generate("free.toml", like=DATA / "hop", n=3):
        assert set() < cells_with(level.rows, "o") <= touched_in_hop(level.rows)


def test_a_thin_level_never_loses_its_outer_wall():
    with pytest.raises(pcgrl.InputError, match="give no 30x4 level"):
        pcgrl.generate(like="halls", width=30, height=4)
    (level,) = pcgrl.generate(like="halls", width=30, height=5)
    assert level.rows[0] == level.rows[-1] == "#" * 30
