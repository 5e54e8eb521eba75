"""A module gives Python's levels. Each game and style that ships joins this by itself."""

import re

import pytest

import pcgrl
from pcgrl.games.catalog import builtin_game_names, load_game
from pcgrl.styles.examples import style_names
from tests.export.helpers import EXAMPLES, as_record, in_node, in_python

pytestmark = pytest.mark.slow
RECIPES = {name: {"game": name} for name in builtin_game_names()}
RECIPES |= {style: {"game": "zelda_ctrl", "like": style, "width": 32, "height": 24} for style in style_names()}
RECIPES["puzzlescript"] = {"game": EXAMPLES / "puzzlescript/bridges.txt"}


@pytest.mark.parametrize("name", RECIPES)
def test_the_module_gives_the_levels_of_generate(name, caplog):
    caplog.set_level("INFO", "pcgrl")
    terms, game = RECIPES[name], load_game(RECIPES[name]["game"])
    folder = pcgrl.export(format="web", out="web", **terms)
    assert int(re.search(r"holds up to (\d+) MB", caplog.text)[1]) < 64
    (first,) = pcgrl.generate(**terms, seed=1)
    # What one level has, another can have.
    targets = {control: [first.metrics[control]] * 2 for control in game.controls[-1:]}
    width, height = len(first.rows[0]), len(first.rows)
    plain = [(x, y) for y, row in enumerate(first.rows) for x, cell in enumerate(row) if cell == game.legend.floor]
    pins = [{"x": x, "y": y, "tile": game.legend.name_of(game.legend.floor)} for x, y in (plain[0], plain[-1])]
    requests = [{"seed": 1}, {"seed": 2, "targets": targets}, {"seed": 3, "pins": pins}, {"seed": 4, "slice": 0}]

    for request, answer in zip(requests, in_node(folder, requests), strict=True):
        assert as_record(answer) == in_python(terms, request, (width, height)), request
