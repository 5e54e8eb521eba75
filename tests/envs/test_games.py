import pytest

from pcgrl import InputError
from pcgrl.games.catalog import load_game, parse_game
from pcgrl.metrics.formula import evaluate_formula


def test_formulas():
    assert evaluate_formula("ceil(width / 2) * 3 - min(1, 2) + width // 2", {"width": 5}) == 10
    assert [evaluate_formula(text, {"area": 9}) for text in ("-2 + area", "+area * -(1 - 2)", -3)] == [7, 9, -3]


@pytest.mark.parametrize(
    "formula", ["open('x')", "width.real", "9 ** 9", "1 / 0", "depth", "1 +", "1" * 300, "min()", "1e999"]
)
def test_a_formula_is_never_executed(formula):
    with pytest.raises(InputError, match="formula"):
        evaluate_formula(formula, {"width": 5})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda game: game.update(format_version=2), "Upgrade pcgrl"),
        (lambda game: game["tiles"][1].update(char="."), "used twice"),
        (lambda game: game["tiles"][1].update(look="wal"), "Did you mean 'wall'"),
        (lambda game: game["metrics"][0].update(walls=["soild"]), "Did you mean 'solid'"),
        (lambda game: game["metrics"][0].update(wieght=2), "Did you mean 'weight'"),
    ],
)
def test_a_mistake_in_a_game_is_named(spoil, message):
    table = load_game("binary").model_dump(mode="json")
    assert parse_game(table, "game") == load_game("binary")
    spoil(table)
    with pytest.raises(InputError, match=message):
        parse_game(table, "game")


def test_a_legend_is_no_part_of_a_game_or_of_its_copies():
    table = load_game("sokoban").model_dump(mode="json")
    game = parse_game(table, "game")
    assert game.legend.name == "sokoban" and game.model_copy(update={"name": "other"}).legend.name == "other"
    assert game.model_dump(mode="json") == table and game == parse_game(table, "game")
