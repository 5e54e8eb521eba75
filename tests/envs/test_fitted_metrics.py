"""Metrics that are asked for by their kind, and that the game's file does not list."""

import gymnasium
import pytest

import pcgrl
from pcgrl.games.catalog import has_builtin_rules, load_game, parse_game
from pcgrl.levels.level import grid_from_rows


def test_the_game_supplies_the_keys():
    grid = grid_from_rows(["@.#.b", "K...D"], load_game("zelda_ctrl").characters)
    expected = {"symmetry": 60, "symmetry-top-bottom": 40, "symmetry-solid": 100, "count-empty": 5}
    expected |= {"nearest-door": 5, "nearest-bat": 6, "dead-ends": 1}
    assert pcgrl.measure_many("zelda_ctrl", grid[None], metrics=list(expected)) == expected


def test_the_shipped_generator_meets_one_and_check_agrees():
    (level,) = pcgrl.generate("binary_ctrl", targets={"symmetry": "80..", "path-length": 30}, out="made")
    assert sum(one == other for row in level.rows for one, other in zip(row, row[::-1], strict=True)) >= 0.8 * 256
    assert pcgrl.check("made", targets={"symmetry": "80.."})[0].metrics["symmetry"] == level.metrics["symmetry"]


def test_one_is_a_control_of_an_env():
    env = gymnasium.make("binary_ctrl-narrow-v0", controls=["symmetry"], control_ranges={"symmetry": (70, 75)})
    assert 70 <= env.reset(seed=0)[1]["targets"]["symmetry"][0] <= 75


@pytest.mark.parametrize(("name", "metric"), [("zelda_ctrl", "symmetry"), ("ice_ctrl", "furthest-solid")])
def test_a_stored_game_with_one_is_still_the_built_in_game(name, metric):
    stored = parse_game(load_game(name).measuring([metric]).model_dump(mode="json"), "stored")
    assert stored.metric_names[-1] == metric and has_builtin_rules(stored)


@pytest.mark.parametrize(
    ("game", "name", "message"),
    [
        ("zelda_ctrl", "nearest", "needs a tile, as in nearest-spider"),
        ("zelda_ctrl", "route", "needs `stops`, so it has to be in the game's file"),
        ("zelda_ctrl", "pushes", "needs a fewest-moves or push-moves metric"),
        ("zelda_ctrl", "soft-locks", r"soft-locks does not fit zelda_ctrl.*\[play\] table"),
        ("zelda_ctrl", "count-lava", "Unknown zelda_ctrl metric 'count-lava'"),
        ("sokoban_ctrl", "search-efort", "Did you mean 'search-effort'"),
        ("zelda_ctrl", "platformer", "seen from above"),
        ("binary_ctrl", "reach-solid", "has no player"),
        ("sokoban_ctrl", "nearest-crate", "cannot be stacked"),
    ],
)
def test_a_kind_that_does_not_fit_is_refused(game, name, message):
    with pytest.raises(pcgrl.InputError, match=message):
        pcgrl.generate(game, targets={name: 1})
