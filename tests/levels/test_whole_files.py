"""Every line that looks like a map is read, or the file is refused; and titles and notes still pass."""

import random
import re

import pytest

from pcgrl import InputError
from pcgrl.games.catalog import builtin_game_names, load_game
from pcgrl.games.identification import GameInDoubt, identify
from pcgrl.levels.formats import LevelFile
from tests.levels.samples import BINARY, PLATFORMER, SOKOBAN, ZELDA, read_levels, rows_in, saved
from tests.levels.test_own_games import legend_of

BUILT_IN = [load_game(name).legend for name in builtin_game_names()]
BOARD = "######\n#@$ .#\n######\n"
OTHER_GAMES = {
    "side-on": ("--g--SSS----\n------##----\n-M--tt---g--\nXXXXXXXXXXXX\n", "g#Mt"),
    "rooms": ("WWWWWWW\nWWFFFWW\nWWFMFWW\nWWWDWWW\nWW---WW\nWW---WW\n", "FMD"),
    "lava": ("---##---\nLLLLLLLL\n", "L"),
    "open air": ("  M   G\n########\n########\n", "MG"),
    "ladder": ("..Y.....\nbbbb#bbb\n....#..Z\nBBBBBBBB\n", "YZ"),
}


@pytest.mark.parametrize("name", ["a.txt", "a.xsb", "a.sok", "a"])
@pytest.mark.parametrize(("text", "unknown"), OTHER_GAMES.values(), ids=OTHER_GAMES)
def test_another_games_map_is_refused_in_its_own_characters(name, text, unknown):
    file = LevelFile(saved(name, text))
    with pytest.raises(InputError) as guessing:
        identify(file, BUILT_IN)
    with pytest.raises(InputError) as told:
        file.levels(SOKOBAN)
    for error in (guessing.value, told.value):
        quoted = set(re.findall(r"'(.)'", str(error)))
        assert set(text) >= quoted >= set(unknown) - set("#") and str(error).startswith(name)


def test_an_open_wall_is_blamed_on_the_files_own_character():
    with pytest.raises(InputError, match="not closed: 'b' in column 1"):
        read_levels(saved("a.xsb", "#####\nb @.#\n#####\n"), SOKOBAN)


STRAY_ROWS = [
    "XXXXXX",
    "XXXXXXXXXXXX",
    "--g--S",
    "~~~~~~",
    "WWFOFW",
    "#abcd#",
    "# xy #",
    "@$.",
    "#@$ foo.#",
    "..M.....",
]


@pytest.mark.parametrize("row", STRAY_ROWS)
@pytest.mark.parametrize("layout", ["{row}\n{board}", "{board}{row}\n", "{board}\n{row}\n{row}\n\n{board}"])
def test_a_stray_row_beside_a_board_is_not_skipped(row, layout):
    with pytest.raises(InputError, match=r"a\.sok, line"):
        read_levels(saved("a.sok", layout.format(row=row, board=BOARD)), SOKOBAN)


@pytest.mark.parametrize(
    "text",
    [
        "qqqqq\n@K.D\n",
        "@K.D\n\nqzq\nzqz\n",
        "@K.D\n\n1 0 1 0\n0 1 1 0\n",
        "@K.D\n.#.. the cellar\n....\n",
        "@K.D the start\n",
        "@K.D.....\n.. abc ..\n.........\n",
        "@K.D\n;#..\n....\n",
    ],
)
def test_a_stray_row_in_our_text_is_not_taken_for_a_title(text):
    with pytest.raises(InputError, match=r"a\.txt, line"):
        read_levels(saved("a.txt", text), ZELDA)


SMALL_MAPS = ["LAVA\nLAVA", "1010\n0101", "0,1,0\n1,0,0", "WWW WWW\nWoF FoW", "+---+\n|A o|\n+---+", "----\n-~=-"]


@pytest.mark.parametrize("small", SMALL_MAPS)
@pytest.mark.parametrize(("name", "level"), [("a.txt", "@K.D\n"), ("a.xsb", BOARD)])
def test_a_small_map_of_unknown_tiles_is_no_note(name, level, small):
    for text in (f"{level}\n{small}\n", f"{small}\n\n{level}"):
        with pytest.raises(InputError, match=", line"):
            identify(LevelFile(saved(name, text)), BUILT_IN)


@pytest.mark.parametrize("text", ["@K.D\n....\n\nxxxx\n", "bsx\n@K.D\n", "wwwww\nwA+gw\nwwwww\n\n@KD\n"])
def test_a_row_of_one_game_is_no_title_in_another(text):
    with pytest.raises(InputError, match=", line"):
        identify(LevelFile(saved("a.txt", text)), BUILT_IN)


@pytest.mark.parametrize(
    "note", ["Cellar\n======", "1-1\n---", "WFC", "lvl_01", "Water\nWoods", "by me\n1 May", "BigCave\nIceHall"]
)
def test_short_notes_of_one_width_still_pass(note):
    assert rows_in(saved("a.txt", f"{note}\n\n@K.D\n"), ZELDA) == [["@K.D"]]
    assert rows_in(saved("a.xsb", f"{note}\n\n{BOARD}"), SOKOBAN) == [["@$-."]]


@pytest.mark.parametrize("stray", ["#@$ #", "<Row>#@$ #</Row>", "<l>#@$ #</l>"])
def test_a_row_outside_an_l_element_is_not_skipped(stray):
    text = f"<SokobanLevels><Level><L>#####</L>{stray}<L>#@$.#</L><L>#####</L></Level></SokobanLevels>"
    with pytest.raises(InputError, match="looks like a row"):
        read_levels(saved("a.slc", text), SOKOBAN)


@pytest.mark.parametrize("header", ["type octile\nheight 2\nwidth 3", "type: octile\nwidth: 3\nheight: 2\nmap"])
def test_a_loosely_typed_movingai_header_still_makes_walls(header):
    assert rows_in(saved("a.map", f"{header}\n@..\n..@\n"), ZELDA) == [["#..", "..#"]]


TITLES = ["Second", "Level1", "'Duh!'", "1-10-2", "No. 12", "XXVIII", "U.F.O.", "Hmm...", "Hmmm...", "A & B", "1234"]
TITLES += ["======", "*** 7 ***", "(c) 1999", "2005-03-01", "Château", "Уровень", "S O K O B A N", "L-12"]


@pytest.mark.parametrize("title", TITLES)
def test_titles_without_a_comment_mark_still_pass(title):
    text = f"{title}\n{BOARD}{title}\n{BOARD}\n{title}\n\n{BOARD}Author: me@example.org\nSolution\nrrrrrU\n3r2(lU)\n"
    assert rows_in(saved("a.sok", text), SOKOBAN) == [["@$-."]] * 3


def test_markdowns_fences_are_no_rows():
    assert rows_in(saved("a.txt", "```text\n@KD\n```\n"), ZELDA) == [["@KD"]]
    assert rows_in(saved("a.xsb", f"```xsb\n{BOARD}```\n"), SOKOBAN) == [["@$-."]]


@pytest.mark.parametrize("above", ["", "\n", "My levels\n\n", "```\n"])
def test_boxoban_loses_its_wall_whatever_stands_above_it(above):
    assert rows_in(saved("a.txt", f"{above}; 0\n#####\n#@$.#\n#####\n"), SOKOBAN) == [["@$."]]


def test_a_banner_of_walls_is_no_board():
    assert rows_in(saved("a.xsb", f"##########\n# My set #\n##########\n\n{BOARD}"), SOKOBAN) == [["@$-."]]


@pytest.mark.slow
def test_of_random_maps_in_any_tiles_no_row_is_lost():
    rng, read = random.Random(0), 0
    for _ in range(400):
        tiles = rng.choice(["#-", "W-", "#.", "X-", "w."]) * 4 + "".join(
            rng.sample("FMDBPOgtE@$.#-b1~", rng.randint(0, 3))
        )
        width, height = rng.randint(5, 12), rng.randint(3, 8)
        rows = ["".join(rng.choices(rng.choice([tiles, tiles[:2], tiles[0]]), k=width)) for _ in range(height)]
        file = LevelFile(saved("a.txt", "\n".join(rows)))
        try:
            legends = [identify(file, BUILT_IN)[0][0]]
        except GameInDoubt as doubt:
            legends = doubt.candidates
        except InputError:
            continue
        read += 1
        for legend in legends:
            assert sum(len(level.rows) + 2 * level.border for level in file.levels(legend)) == height, rows
    assert read > 50


@pytest.mark.parametrize("first", ["wall,lava,pit", "rock,rock,", "lava pit,deep water,tall grass", "#####,,"])
def test_a_row_of_unknown_names_is_no_title(first):
    with pytest.raises(InputError, match=r"a\.csv, line 1: .* no tile"):
        read_levels(saved("a.csv", f"{first}\nplayer,key,door\n"), ZELDA)
    assert rows_in(saved("a.csv", "Column1,Column2,Column3\nplayer,key,door\n"), ZELDA) == [["@KD"]]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("tile", ",;|")
@pytest.mark.parametrize("rows", [["T.T", "TTT"], ["T", ".", "T"], [".T", "TT"], ["TTTT"]], ids=str)
def test_a_tile_is_not_taken_for_the_separator(separator, tile, rows):
    cell = f'"{tile}"' if tile == separator else tile
    text = "".join(separator.join(row).replace("T", cell) + "\n" for row in rows)
    assert rows_in(saved("a.csv", text), legend_of("." + tile)) == [[row.replace("T", tile) for row in rows]]


SLC = """<?xml version="1.0" encoding="ISO-8859-1"?>
<SokobanLevels xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><Title>Mine</Title><LevelCollection>
<Level Id="Début" Width="5" Height="3"><L>#####</L><L>#@$.#</L><L>#####</L></Level>
<Level Id="2">
<L> ####</L>
<L>##+$#</L>
<L>#*  #</L>
<L>#####</L>
</Level></LevelCollection></SokobanLevels>"""


@pytest.mark.parametrize("name", ["a.slc", "a.xml", "a.txt"])
def test_an_slc_collection(name):
    found = identify(LevelFile(saved(name, SLC.encode("latin-1"))), [ZELDA, SOKOBAN])
    assert [(legend, level.title, level.line, level.rows) for legend, level in found] == [
        (SOKOBAN, "Début", 3, ["@$."]),
        (SOKOBAN, "2", 5, ["#+$", "*--"]),
    ]


GRID = "type octile\nheight 3\nwidth 5\nmap\n.G...\n.@OT.\nSW...\n"


@pytest.mark.parametrize("name", ["a.map", "a.txt"])
def test_a_movingai_grid(name):
    path, rows = saved(name, GRID), [".....", ".###.", ".#..."]
    assert rows_in(path, load_game("maze_ctrl").legend) == [rows]
    with pytest.raises(InputError, match=r"fit binary_ctrl, .* --game"):
        identify(LevelFile(path), BUILT_IN)


@pytest.mark.parametrize(
    ("name", "text", "legend", "message"),
    [
        ("a.slc", SLC.replace("#*  #", "#* x#"), SOKOBAN, "line 7: 'x' in row 3"),
        ("a.slc", SLC.replace("<L>#####</L><L>#@$.#</L><L>#####</L>", "5#|#@$.#|5#"), SOKOBAN, "line 3: .* no rows"),
        ("a.slc", SLC, ZELDA, "needs a game with"),
        ("a.map", GRID + ".....\n", BINARY, "line 1: the MovingAI header says 5x3, but the grid is 5x4"),
        ("a.map", ".....\n" + GRID, BINARY, "line 1: this looks like a row"),
        ("a.map", GRID.replace("G", "#"), BINARY, "line 5: '#' in row 1, column 2 is no tile of a MovingAI grid"),
        ("a.map", GRID.replace("3", "512"), BINARY, "line 1: .* not 5x512"),
        ("a.map", GRID, PLATFORMER, "MovingAI format needs a game with floor and walls"),
    ],
    ids=lambda value: value[-12:] if isinstance(value, str) else "",
)
def test_a_bad_collection_or_grid_is_named(name, text, legend, message):
    with pytest.raises(InputError, match=f"{name}.*({message})"):
        read_levels(saved(name, text), legend)
