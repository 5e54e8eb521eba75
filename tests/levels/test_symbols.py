"""A game's symbols in other tools' formats: its own, or those of a built-in game with the same tiles."""

import pytest

from pcgrl import InputError
from pcgrl.files import DATA, read_table
from pcgrl.games.catalog import game_from, is_builtin, load_game, parse_game
from tests.levels.samples import COURSE, DUNGEON, PUZZLE, rows_in, saved, write

BUILT_IN = [("zelda_ctrl", "gvgai", DUNGEON), ("smb_ctrl", "vglc", COURSE), ("sokoban_ctrl", "xsb", PUZZLE)]


def variant(game, characters=None, **keys):
    """A built-in game's file without its symbols, and perhaps with other characters."""
    table = read_table(DATA / "envs" / f"{game}.toml") | {"name": "mine", "symbols": {}}
    for tile, character in zip(table["tiles"], characters or "", strict=False):
        tile["char"] = character
    return game_from(table | keys, "mine")


@pytest.mark.parametrize(("name", "format", "rows"), BUILT_IN)
def test_a_stored_copy_needs_no_symbols(name, format, rows):
    stored = load_game(name).model_dump(mode="json")
    copy = parse_game(stored, "copy")
    assert not stored["symbols"] and is_builtin(copy)
    assert rows_in(write("out", format, copy.legend, [rows])[0], copy.legend) == [rows]


def test_a_game_with_a_built_ins_tile_names_borrows_its_gvgai_symbols():
    assert rows_in(saved("a.txt", "wwww\nwA+w\nwg3w\nwwww\n"), variant("zelda", "_XPkdabc").legend) == [["Pk", "db"]]


def test_a_game_with_a_built_ins_characters_borrows_its_vglc_symbols_unless_they_clash():
    tiles = read_table(DATA / "envs" / "smb_ctrl.toml")["tiles"]
    lava, spring = ({"name": "more", "char": character, "look": "lava"} for character in "^Q")
    assert rows_in(saved("a.txt", "<>Q\n[]^\n"), variant("smb_ctrl", tiles=[*tiles, lava]).legend) == [["TT?", "TT^"]]
    assert rows_in(saved("a.txt", "-Q\nXX\n"), variant("smb_ctrl", tiles=[*tiles, spring]).legend) == [["-Q", "XX"]]


def test_a_games_own_symbols_are_used_and_stored_and_change_no_rule():
    symbols = {"xsb": read_table(DATA / "envs" / "sokoban.toml")["symbols"]["xsb"]}
    plain, game = variant("sokoban", "_Xpco"), variant("sokoban", "_Xpco", symbols=symbols)
    assert not game.differences_from(plain) and not plain.legend.symbols
    legend = parse_game(game.model_dump(mode="json"), "copy").legend
    assert "\n######\n#@ $.#\n######\n" in write("a.xsb", None, legend, [["p_co"]])[0].read_text()
    assert rows_in("a.xsb", legend) == rows_in(saved("b.txt", "6#|#@-$.#|6#"), legend) == [["p_co"]]
    assert rows_in(saved("c.txt", "p_co"), legend) == [["p_co"]]


def test_symbols_that_are_also_the_games_characters_for_other_tiles():
    legend = variant("maze_ctrl", symbols={"vglc": {"B": "solid", "b": "solid", "#": "door", "M": "player"}}).legend
    assert write("a.txt", "vglc", legend, [["@.D", "###"]])[0].read_text() == "M.#\nBBB\n"
    assert rows_in("a.txt", legend) == rows_in(saved("b.txt", "@.D\n###\n"), legend) == [["@.D", "###"]]


@pytest.mark.parametrize(
    ("symbols", "message"),
    [
        ({"gvgia": {"w": "solid"}}, "symbols: .*Did you mean 'gvgai'"),
        ({"gvgai": {"w": "soild"}}, "symbols.gvgai: .*Did you mean 'solid'"),
        ({"gvgai": {" ": "solid"}}, "symbols.gvgai: .* no space"),
        ({"vglc": {"<>": "solid", ">": "door"}}, "'>' stands for both solid and door"),
    ],
)
def test_a_mistake_in_the_symbols_is_named(symbols, message):
    with pytest.raises(InputError, match=message):
        variant("zelda", symbols=symbols)
