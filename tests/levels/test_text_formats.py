import json
import os

import pytest

from pcgrl import InputError, check
from pcgrl.levels.formats import LevelFile
from tests.levels.samples import (
    BINARY,
    DUNGEON,
    LEGENDS,
    PUZZLE,
    SOKOBAN,
    ZELDA,
    guess_legend,
    read_levels,
    rows_in,
    saved,
    write,
)

RAGGED = "  ####\n###  #\n#+$* #\n#  ###\n####\n"
RAGGED_ROWS = ["##--", "+$*-", "--##"]
CORRIDOR = "#####\n#@$.#\n#####\n"


@pytest.mark.parametrize("name", ["a.xsb", "a.sok", "a.txt", "no-suffix"])
@pytest.mark.parametrize(
    "board",
    [RAGGED, "--####\n###__#\n#Pb*-#\n#--###\n####--\n", "2-4W|3W2-W|WPbB-W|W2-3W|4W", RAGGED.replace(" ", "-")],
)
def test_what_lies_outside_a_boards_walls_is_wall(name, board):
    assert rows_in(saved(name, board), SOKOBAN) == [RAGGED_ROWS]


@pytest.mark.parametrize(
    ("text", "legend", "rows"),
    [(RAGGED, SOKOBAN, RAGGED_ROWS), ("wwww\nwA.w\nw+gw\nwwww\n", ZELDA, ["@.", "KD"])],
    ids=["xsb", "gvgai"],
)
def test_walls_tell_a_blank_line_inside_a_level_from_one_between_two(text, legend, rows):
    lines = text.splitlines()
    for place in range(1, len(lines)):
        broken = "\n".join([*lines[:place], " ", *lines[place:]])
        assert rows_in(saved("a.txt", f"{text}\n{broken}\n\n{text}"), legend) == [rows] * 3


def test_a_board_may_have_a_row_without_walls_and_crates_in_its_wall():
    text = f"##*##\n#@$.#\n#####\n-\n{CORRIDOR.replace('@', ' ')}"
    assert rows_in(saved("a.sok", text), SOKOBAN) == [["##*##", "#@$.#", "#####", "#####", "#####", "#-$.#", "#####"]]


@pytest.mark.parametrize(
    ("text", "titles", "lines"),
    [
        ("; A set\n; of two\n; by me\n \n; 1\n\n{0}\n; 2\n'Easy'\n\n{0}", ["1", "2 Easy"], [7, 14]),
        ("Title: Set\nAuthor: Me\n\n{0}Title: One\n\n{0}Author: Me\nTitle: Two\n", ["One", "Two"], [4, 9]),
        ("Title: One\n{0}\nTitle: Two\nAuthor: Me\n{0}", ["One", "Two"], [2, 8]),
        ("; 0\n{0}; 1\n{0}", ["0", "1"], [2, 6]),
        ("{0}; First\n\n{0}; Second\n", ["First", "Second"], [1, 6]),
        (":: # @ $ ::\n########\n\nOne\n\n{0}\nBest\nR\n2(lr)\n\nTwo\n\n{0}\nR\n", ["One", "Two"], [6, 16]),
        ("{0}\n{0}", ["", ""], [1, 5]),
    ],
)
def test_collections_keep_their_titles_and_lines(text, titles, lines):
    levels = read_levels(saved("set.sok", text.format(CORRIDOR)), SOKOBAN)
    assert [(level.rows, level.title, level.line) for level in levels] == [
        (["@$."], *each) for each in zip(titles, lines, strict=True)
    ]


def test_the_exports_are_what_their_users_expect():
    walled = "#####\n#+$ #\n# * #\n##  #\n#####\n"
    assert write("b", "boxoban", SOKOBAN, [PUZZLE] * 2)[0].read_text() == f"; 0\n{walled}\n; 1\n{walled}\n"
    assert write("g", "gvgai", ZELDA, [DUNGEON])[0].read_text() == "wwwwww\nwA.wgw\nw+.1.w\nw32w.w\nwwwwww\n"
    assert write("t", "txt", ZELDA, [DUNGEON])[0].read_text() == "@.#D\nK.b.\nsx#.\n"
    assert write("c", "csv", ZELDA, [DUNGEON])[0].read_text() == "2,0,1,4\n3,0,5,0\n6,7,1,0\n"
    assert write("s", "sok", SOKOBAN, [PUZZLE])[0].read_text() == (
        f"Level 1\n\n{walled}pcgrl format: 1\npcgrl game: sokoban_ctrl\nSeed: 7\nTargets: regions=1..3\n"
        "Metrics: regions=1 length=unknown\n\nSolution\ndR\n\n"
    )
    assert "; Seed: 7\n" in write("x", "xsb", SOKOBAN, [PUZZLE])[0].read_text()


def test_our_text_holds_several_levels():
    levels = read_levels(saved("a.txt", "Two halls\n@.\nKD\n\nD.\nK@\n// last\n@KD\nLevel 4\nDK@\n"), ZELDA)
    assert [(level.title, level.line, level.rows) for level in levels] == [
        ("Two halls", 2, ["@.", "KD"]),
        ("", 5, ["D.", "K@"]),
        ("last", 8, ["@KD"]),
        ("Level 4", 10, ["DK@"]),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "2;0\n3;4\n",
        "sep=;\n2;0\n3;4\n",
        "2\t0\n3\t4\n",
        '"2","0"\n"3", "4"\n',
        "2.0,0.0\n3.000e+00,4E0\n",
        "Cellar, by me;;;\n;;;\n;2;0;\n;3;4;\n;;;\n",
        "'@,.\nK,D\n",
        "Player,empty\nkey,DOOR\n",
    ],
)
def test_csv_as_spreadsheets_save_it(text):
    assert rows_in(saved("a.csv", text), ZELDA) == [["@.", "KD"]]


def test_records_need_no_version_and_may_be_a_list():
    first, second = {"game": "zelda", "level": DUNGEON}, {"level": ["@KD"], "title": "Hall"}
    for name, text in [
        ("a.jsonl", f"{json.dumps(first)}\n\n{json.dumps(second)}"),
        ("a.json", json.dumps([first, second], indent=2)),
        ("a.txt", json.dumps(first, indent=1) + json.dumps(second)),
    ]:
        levels = read_levels(saved(name, text), ZELDA)
        assert [(level.rows, level.title) for level in levels] == [(DUNGEON, ""), (["@KD"], "Hall")]


@pytest.mark.parametrize(
    ("name", "text", "legend", "rows"),
    [
        ("a.txt", "@??\n???\n", ZELDA, ["@??", "???"]),
        ("a.txt", "wwww\nwA?w\nwwww\n", ZELDA, ["@?"]),
        ("a.xsb", "#####\n#@ ?#\n#####\n", SOKOBAN, ["@-?"]),
        ("a.csv", "2,-1,?\n", ZELDA, ["@??"]),
        ("a.jsonl", '{"level": ["@?"]}', ZELDA, ["@?"]),
    ],
)
def test_only_a_sketch_may_have_open_cells(name, text, legend, rows):
    assert rows_in(saved(name, text), legend, blank="?") == [rows]
    with pytest.raises(InputError, match=name):
        read_levels(name, legend)


@pytest.mark.parametrize(
    ("name", "text", "legend", "message"),
    [
        ("a.txt", "Hall\n@..\n.q.\n", ZELDA, "line 3: 'q' in row 2, column 2 is no tile of zelda_ctrl"),
        ("a.txt", "qqq\n@KD\n", ZELDA, "line 1: 'q' in row 1"),
        ("a.txt", "@KD\nqq\n...\n", ZELDA, "line 2: 'q' in row 2"),
        ("a.txt", "@..\n. .\n", ZELDA, "line 2: ' ' in row 2"),
        ("a.txt", "@..\n..\n", ZELDA, "line 2: row 2 has 2 tiles, but row 1 has 3"),
        ("a.txt", "@..\n\nK..\nD..\n", ZELDA, "line 2: this blank line may lie inside a level"),
        ("a.txt", f"@$-.\n--\n\n{CORRIDOR}", SOKOBAN, "line 2: row 2 has 2 tiles"),
        ("a.txt", "@-x-\n#$.#\n", SOKOBAN, "line 1: 'x' in row 1"),
        ("a.txt", "wwww\nwA4w\nwwww\n", ZELDA, "line 2: '4' in row 2, column 3 is no tile of GVGAI"),
        ("a.txt", "." * 1025, BINARY, "line 1: .* from 1 to 256 .*, not 1025x1"),
        ("a.txt", "..\n" + "." * 100_001, BINARY, "line 2: a line may have 100,000 characters"),
        ("a.txt", " \n\n", BINARY, "holds no level"),
        ("a.txt", "Only some words.\n", BINARY, "holds no binary_ctrl level"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0", BINARY, "is not a text file"),
        ("a.txt", "..\n".encode("utf-16")[:-1], BINARY, "cut short"),
        ("a.npz", "", BINARY, "not an .npz file"),
        ("a.xsb", CORRIDOR, ZELDA, "needs a game with the tiles"),
        ("a.xsb", "; 1\n#####\n#@$.#\n# x #\n#####\n", SOKOBAN, "line 4: 'x' in row 3, column 3"),
        ("a.xsb", "#####\n#@$.#\n#  \n#####\n", SOKOBAN, "line 2: the wall is not closed: '@' in column 2"),
        ("a.xsb", f"#####\n#@$.#\n\n{CORRIDOR}", SOKOBAN, "line 2: the wall is not closed"),
        ("a.xsb", "5#|2(#@$.#|5#", SOKOBAN, r"line 1: a \( is not closed"),
        ("a.xsb", "5#|#@$.#)|5#", SOKOBAN, r"line 1: a \) has no \("),
        ("a.xsb", "999(999(999(999#)))", SOKOBAN, "line 1: the run lengths make a board larger"),
        ("a.xsb", "(" * 17 + "#" + ")" * 17, SOKOBAN, "line 1: brackets may nest 16 deep"),
        ("a.sok", f"{CORRIDOR}pcgrl format: 2\n", SOKOBAN, "Upgrade pcgrl"),
        ("a.csv", "0,1\n0,9\n", ZELDA, "line 2: '9' in column 2 is no tile"),
        ("a.csv", "0,1\n0\n", ZELDA, "line 2: column 2 is empty"),
        ("a.csv", "9,9\n0,1\n", ZELDA, "line 1: '9' in column 1"),
        ("a.csv", '0,1\n0,"1\n', ZELDA, "line 2: this is not valid CSV"),
        ("a.txt", "..\n" * 30_000, BINARY, "line 1: .* over 20,000 rows"),
        ("a.txt", "some words\n" * 30_000, BINARY, "line 20001: .* hold no level"),
        ("a.csv", "0\n" * 2000, ZELDA, "from 1 to 256"),
        ("a.jsonl", '{"level": [".."]}\n{"level": [".."', ZELDA, "line 2: this is not valid JSON"),
        ("a.jsonl", '{"level": [".."]}\n{"rows": []}', ZELDA, 'line 2: a record needs a "level"'),
        ("a.jsonl", '{"level": ".."}', ZELDA, "should be a list of strings"),
        ("a.jsonl", '{"level": [""]}', ZELDA, "not 0x1"),
        ("a.jsonl", '{"level": ["."], "level": ["#"]}', ZELDA, "given twice"),
        ("a.jsonl", '{"format_version": 2, "level": ["."]}', ZELDA, "Upgrade pcgrl"),
        ("a.jsonl", "[" * 100_000, ZELDA, "nested too deeply"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_line_and_cause(name, text, legend, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_levels(saved(name, text), legend)


@pytest.mark.parametrize(("name", "megabytes"), [("a.txt", 64), ("a.tmx", 16), ("a.csv", 16), ("a.jsonl", 256)])
def test_a_file_past_its_limit_is_refused_unread(name, megabytes):
    os.truncate(saved(name, ""), (megabytes << 20) + 1)
    with pytest.raises(InputError, match=f"limit of {megabytes} MB"):
        LevelFile(name)


@pytest.mark.parametrize(("limit", "unit"), [("MAX_LEVELS", "levels"), ("MAX_CELLS", "cells"), ("MAX_LINES", "lines")])
@pytest.mark.parametrize("line", ['{"level": ["."]}\n', "3#|#.#|3#\n"], ids=["jsonl", "text"])
def test_a_file_that_holds_too_much_is_refused(limit, unit, line, monkeypatch):
    module = "stored" if unit == "levels" else "level_file"
    monkeypatch.setattr(f"pcgrl.levels.formats.{module}.{limit}", 4 if unit == "lines" else 2)
    level = line + ("\n" if "{" in line else "; next\n")
    assert len(read_levels(saved("a.txt", level * 2), SOKOBAN)) == 2
    with pytest.raises(InputError, match=f"limit of . {unit}"):
        read_levels(saved("a.txt", level * 3), SOKOBAN)


@pytest.mark.parametrize(
    ("text", "sketch", "answer"),
    [
        ("#.\n..\n", False, "fit binary_ctrl, zelda_ctrl and sokoban_ctrl"),
        ("@K\n.D\n", False, ZELDA),
        ("@KD\n\n; next\n.#.\n", False, ZELDA),
        ("wwwww\nwA+gw\nwwwww\n", False, ZELDA),
        ("@$.\n", False, SOKOBAN),
        (RAGGED, False, SOKOBAN),
        ("K?\n??\n", True, ZELDA),
        ("@.\n.#\n", False, "fit zelda_ctrl and sokoban_ctrl. Say which game it is of with --game"),
        ("#.\n??\n", True, "fit binary_ctrl, zelda_ctrl and sokoban_ctrl"),
        ("@K\n.D\n.$\n", False, "line 3: '[$]' .* zelda_ctrl.* no other game"),
        ('{"game": "zelda_crtl", "level": ["."]}', False, "line 1: .* Did you mean 'zelda_ctrl'"),
    ],
)
def test_the_game_is_worked_out_or_asked_for(text, sketch, answer):
    path = saved("a.txt", text)
    if isinstance(answer, str):
        with pytest.raises(InputError, match=answer):
            guess_legend(path, LEGENDS, sketch=sketch)
    else:
        assert guess_legend(path, LEGENDS, sketch=sketch) is answer


def test_numbers_do_not_tell_the_game():
    with pytest.raises(InputError, match="--game"):
        guess_legend(saved("a.csv", "0,1\n1,0\n"), LEGENDS)


def test_words_in_the_letters_of_the_park_are_no_level_but_its_mistyped_row_is_named(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("BasicGame\n  how to play\n")
    with pytest.raises(InputError, match="holds no level"):
        check(path)
    path.write_text("Cooas\nooo!s\noooas\n")
    with pytest.raises(InputError, match="line 2: '!'"):
        check(path)
