import io
import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from PIL import Image

import pcgrl
from pcgrl.levels.formats import load_tile_map
from pcgrl.search.measurement import describe_level
from tests import oracle
from tests.levels.samples import DUNGEON, LEGENDS, PUZZLE, SOKOBAN, ZELDA, saved, write


@pytest.mark.parametrize(
    ("game", "rows", "problems"),
    [
        ("binary", ".#.", ["its open cells form 2 separate areas, and it needs 1 area"]),
        ("zelda", "@@D", ["it has 2 player tiles, and needs 1", "it has no key tile, and needs 1"]),
        ("zelda", "@.D.K", ["the key cannot be reached from the player"]),
        ("zelda", "@K#D", ["the door cannot be reached from the key"]),
        ("sokoban", "@$$.", ["it has 2 crate tiles but 1 target tile"]),
        ("sokoban", "-$.", ["it has no player tile, and needs 1"]),
        ("sokoban", "@--", ["it has no crate tile, and needs at least 1"]),
        ("sokoban", "+-$", ["1 crate tile can never be pushed to any target"]),
        ("sokoban", "@$*.", ["no order of pushes brings every crate to its own target"]),
        ("sokoban", "@*", []),
    ],
)
def test_the_cause_is_given_once(game, rows, problems):
    (level,) = pcgrl.check(saved("a.txt", rows), game=game)
    assert list(level.problems) == problems and level.playable == level.passed == (not problems)


@pytest.mark.slow
def test_levels_of_mixed_games_agree_with_the_oracle_and_each_fault_has_a_cause():
    rng, records = random.Random(0), []
    for _ in range(300):
        legend, pieces = rng.choice(list(zip(LEGENDS, ["", "@KDb", "@$."], strict=True)))
        cells = rng.sample(pieces + "".join(rng.choices(legend.floor * 5 + "##" + pieces[:1], k=12 - len(pieces))), 12)
        records.append({"game": legend.name, "level": ["".join(cells[start : start + 4]) for start in (0, 4, 8)]})
    levels = pcgrl.check([saved("a.jsonl", "\n".join(map(json.dumps, records)))])
    for line, (record, level) in enumerate(zip(records, levels, strict=True), 1):
        metrics, playable = oracle.measure(record["game"], record["level"])
        assert metrics.items() <= level.metrics.items() and level.line == line
        assert level.playable == playable == (not level.problems)
    with ThreadPoolExecutor(2) as pool:
        again = pool.map(lambda level: pcgrl.measure(level.game, level.rows), levels[::-1])
        assert list(again)[::-1] == [level.metrics for level in levels]


def test_the_report_for_people(cli):
    saved("a.txt", "; Hall\nwwwww\nwA.+w\nwg.1w\nwwwww\n")
    saved("b.xsb", "#####\n#@.$#\n#####\n\n######\n#@ $.#\n######\n")
    status, out, err = cli("check", "a.txt", "b.xsb")
    assert (status, err) == (1, "2 of 3 playable.\n")
    assert out.split("\n\n")[0] == (
        'a.txt:2 "Hall" (zelda_ctrl, 3x2): playable\n'
        "  player=1  key=1  door=1  enemies=1  regions=1  nearest-enemy=3  path-length=5\n"
        "  solution: from x=1, y=1: rrlld"
    )
    assert "b.xsb:1 (sokoban_ctrl, 3x1): not playable\n  - 1 crate tile can never" in out
    assert "solution: rR\n" in out


def test_targets_make_a_gate(cli):
    saved("short.txt", "@KDb"), saved("long.txt", "@..K..Db"), saved("shut.txt", "@K#Db")
    assert cli("check", "--target", "path-length=2..6", "short.txt", "long.txt")[0] == 0
    status, out, err = cli("check", "short.txt", "--target", "path-length=3..", "enemies=1", "long.txt")
    assert (status, err) == (1, "2 of 2 playable, 1 on target.\n")
    assert out.count("off target") == 1 and "path-length is 2, and the target is 3+" in out
    assert cli("check", "shut.txt", "--target", "enemies=1")[0] == 1
    assert [level.passed for level in pcgrl.check(["short.txt", "long.txt"], targets={"path-length": (3, 9)})] == [
        False,
        True,
    ]


def test_a_level_past_the_budget_is_unknown_and_the_rest_go_on(cli, monkeypatch):
    monkeypatch.setattr("pcgrl.generation.checker.describe_level", partial(describe_level, solver_budgets=[10]))
    saved("a.txt", "@-----\n-$--$-\n------\n.----.\n\n@$.\n")
    status, out, err = cli("check", "a.txt", "--json", "--game", "sokoban")
    hard, easy = map(json.loads, out.splitlines())
    assert (status, err) == (1, "1 of 2 playable, 1 unknown.\n") and list(hard["audit"]) == ["unknown"]
    assert (hard["unknown"], hard["playable"], hard["metrics"]["sol-length"]) == (True, False, None)
    assert "budget" in hard["problems"][0] and easy["solution"] == "R"
    assert cli("check", "a.txt", "--game", "sokoban", "--target", "sol-length=0..")[0] == 1


def test_bad_files_do_not_hide_the_others(cli):
    saved("good.txt", "@KDb"), saved("bad.txt", "@KD\n.!."), Path("empty").mkdir()
    status, out, err = cli("check", "bad.txt", "missing.txt", "empty", "good.txt", "--json")
    assert status == 2 and [json.loads(line)["file"] for line in out.splitlines()] == ["good.txt"]
    causes = ["bad.txt, line 2: '!'", "Cannot read missing.txt", "empty holds no level files", "3 of the files"]
    assert all(cause in line for cause, line in zip(causes, err.splitlines(), strict=True))
    with pytest.raises(pcgrl.InputError, match="line 2"):
        pcgrl.check(["good.txt", "bad.txt"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give the files"),
        (["a.txt", "--game", "zeldo"], "Did you mean 'zelda'"),
        (["a.txt", "--target", "path-lenght=4"], "a.txt: Unknown zelda_ctrl metric 'path-lenght'. Did you mean"),
        (["a.txt", "--target", "40"], "such as path-length=40"),
        (["a.txt", "--tile-map", "none.toml"], "Cannot read none.toml"),
        (["a.txt", "--out", "pictures"], "--render"),
    ],
)
def test_bad_usage_gets_one_message(cli, arguments, message):
    saved("a.txt", "@KDb")
    status, out, err = cli("check", *arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 1) and message in err


def test_a_folder_is_checked_without_the_list_beside_its_levels():
    paths = write("out", "txt", ZELDA, [DUNGEON] * 2)
    write("out/details.jsonl", "jsonl", ZELDA, [DUNGEON] * 2)
    assert [level.file for level in pcgrl.check("out")] == list(map(str, paths))
    write("alone", "jsonl", SOKOBAN, [PUZZLE] * 3)
    assert len(pcgrl.check(Path("alone"))) == 3


def test_its_own_json_can_be_checked_again(cli):
    saved("a.xsb", "; One\n#####\n#@$.#\n#####\n")
    first = cli("check", "a.xsb", "--json")[1]
    second = cli("check", saved("b.jsonl", first), "--json")[1]
    assert json.loads(second) == json.loads(first) | {"file": "b.jsonl", "line": 1, "border": 0}


def test_render_draws_the_path_and_saves_pictures(cli):
    saved("a.txt", "@.K\nb#D\n")
    status, out, _ = cli("check", "a.txt", "--render", "--out", "pictures")
    assert status == 0 and "  @ \N{BULLET} K \n  b # D \n" in out
    with Image.open("pictures/0001_a.png") as picture:
        assert picture.size == (112, 80)
    assert cli("check", "a.txt", "--render", "--out", "pictures")[0] == 2
    status, out, err = cli("check", "a.txt", "--render", "--out", "pictures", "--overwrite", "--json")
    assert status == 0 and json.loads(out)["passed"] and "\N{BULLET}" in err


def test_a_title_cannot_steer_the_terminal(cli):
    out = cli("check", saved("a.jsonl", json.dumps({"title": "\x1b[2J <b>&", "level": ["@KDb"]})))[1]
    assert r'"\x1b[2J <b>&"' in out and "\x1b" not in out


def test_a_title_that_the_output_cannot_encode_is_no_error(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert cli("check", saved("a.txt", "; Ход one\n@KDb\n"))[0] == 0
    assert b'"??? one"' in stream.buffer.getvalue()


def test_the_tile_map_in_the_docs_works():
    page = Path(__file__).parents[2] / "docs" / "formats.md"
    saved("art/dungeon.tsx", '<tileset name="Dungeon" tilewidth="16" tileheight="16"/>')
    tile_map = saved("tiles.toml", page.read_text().split("```toml")[1].split("```")[0])
    write("mine.tmx", None, ZELDA, [DUNGEON], tile_map=load_tile_map(tile_map))
    assert pcgrl.check("mine.tmx", tile_map=tile_map)[0].rows == DUNGEON


@pytest.mark.slow
def test_a_pipe_is_checked_without_torch():
    code = "import sys, pcgrl; print(pcgrl.check('/dev/stdin', game='sokoban')[0].moves, 'torch' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", code], input="@$-.", capture_output=True, text=True, check=True)
    assert result.stdout == "RR False\n"
