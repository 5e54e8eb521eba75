"""`generate --out` and `check --out` replace only pcgrl's own files, and `check` accounts for a whole folder."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

import pcgrl
from pcgrl.generation.delivery import Delivery
from pcgrl.levels.formats import FORMATS
from pcgrl.output_folder import LEDGER
from tests.helpers import contents
from tests.levels.samples import SOKOBAN, ZELDA, level_of, saved
from tests.levels.test_whole_files import GRID, SLC
from tests.levels.test_writing import sample

each_format = pytest.mark.parametrize("format", FORMATS)
SOLVABLE, STUCK = "#####\n#@$.#\n#####\n", "#####\n#$@.#\n#####\n"
GATE = ("--game", "sokoban_ctrl", "--target", "regions=0..")


def deliver(out, format, count=2, overwrite=False, flipped=False):
    legend, rows = sample(format)
    with Delivery(out, format, legend, count, ["regions"], overwrite, None, None) as delivery:
        for _ in range(count):
            delivery.add(level_of(legend, rows[::-1] if flipped else rows))
    return names_in(delivery.sheet.parent)


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir() if path.name != LEDGER)


def strangers_file(path):
    if path.suffix == ".png":
        Image.new("RGB", (64, 64), "white").save(path)
    else:
        path.write_text('{"level": ["@KD"]}\n' if path.suffix == ".jsonl" else SOLVABLE)


@each_format
@pytest.mark.parametrize("has_ledger", [True, False])
def test_a_strangers_file_under_any_of_our_names_is_refused_and_kept(format, has_ledger):
    for number, name in enumerate(deliver("ours", format)):
        alone, among_ours = Path(f"alone{number}"), Path(shutil.copytree("ours", f"among{number}"))
        alone.mkdir()
        if not has_ledger:
            (among_ours / LEDGER).unlink()
        for folder in (alone, among_ours):
            strangers_file(folder / name)
            before = contents(folder)
            with pytest.raises(pcgrl.InputError, match="is in the way") as refusal:
                deliver(folder, format, overwrite=True)
            assert contents(folder) == before and name in str(refusal.value)


@pytest.mark.slow
@each_format
@pytest.mark.parametrize("earlier_format", [None, "tmx", "sok"])
def test_an_earlier_batch_is_replaced_whole(format, earlier_format):
    deliver("out", earlier_format or format, count=3, flipped=True)
    with pytest.raises(pcgrl.InputError, match="pass --overwrite"):
        deliver("out", format)
    names = deliver("out", format, overwrite=True)
    assert names == deliver("fresh", format)
    assert all(Path("out", name).read_bytes() == Path("fresh", name).read_bytes() for name in names)


def test_overwrite_covers_the_named_file_but_not_the_files_beside_it():
    saved("pack.txt", "mine"), saved("pack_details.jsonl", "mine too")
    with pytest.raises(pcgrl.InputError, match=r"pack_details\.jsonl is in the way"):
        deliver("pack.txt", "txt", overwrite=True)
    assert Path("pack.txt").read_text() == "mine"
    Path("pack_details.jsonl").unlink()
    deliver("pack.txt", "txt", overwrite=True)
    assert deliver("pack.txt", "txt", overwrite=True) == ["pack.txt", "pack_contact_sheet.png", "pack_details.jsonl"]


def test_checks_pictures_follow_the_rule(cli):
    command = ("check", saved("a.txt", "@KDb"), "--render", "--out", "pictures", "--overwrite")
    holiday = saved("pictures/2024_holiday.png", "mine")
    assert cli(*command[:-1])[0] == 0
    assert cli(*command)[0] == 0
    strangers_file(Path("pictures/0001_a.png"))
    before = contents(Path("pictures"))
    status, out, err = cli(*command)
    assert (status, out) == (2, "") and "0001_a.png is in the way" in err
    assert contents(Path("pictures")) == before and holiday.read_text() == "mine"


@pytest.mark.parametrize("format", ["txt", "xsb", "sok", "tmx", "png", "jsonl"])
def test_our_side_files_do_not_fail_a_gate(cli, format):
    with Delivery("out", format, SOKOBAN, 2, ["regions"], False, None, None) as delivery:
        delivery.add(level_of(SOKOBAN, ["@$."])), delivery.add(level_of(SOKOBAN, [".$@"]))
    status, _, err = cli("check", "out", *GATE)
    assert status == 0 and "2 of 2 playable" in err and "contact_sheet.png" in err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("stuck.slc", SLC.replace("#@$.#", "#$@.#")),
        ("stuck.lvl", STUCK),
        ("stuck", STUCK),
        (".stuck.xsb", STUCK),
        ("stuck.json", '{"level": ["$@."]}'),
        ("boss_details.jsonl", '{"level": ["$@."]}'),
        ("grid.map", GRID),
    ],
    ids=lambda value: value[:12],
)
def test_a_level_under_any_name_is_judged(cli, name, text):
    saved("gate/ok.xsb", SOLVABLE), saved(f"gate/deep/{name}", text)
    status, out, _ = cli("check", "gate", *GATE)
    assert status == 1 and any(name in line and "not playable" in line for line in out.splitlines())


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.npz", b"PK\0"),
        ("a.dat", b"\0\0\1"),
        ("a.ldtkl", '{"layerInstances": [{"intGridCsv": [1, 1, 1, 1, 0, 1, 1, 1, 1]}]}'),
        ("a.lvl", "..Z..\nWWWWW"),
        ("a.json", "[[0, 1, 1], [1, 0, 1]]"),
    ],
)
def test_a_gate_fails_on_what_may_be_a_level_but_is_not_read(cli, name, data):
    saved("gate/ok.xsb", SOLVABLE), saved(f"gate/{name}", data)
    status, _, err = cli("check", "gate", *GATE)
    assert status == 2 and name in err and "1 of the files could not be read" in err
    with pytest.raises(pcgrl.InputError, match=name):
        pcgrl.check("gate", targets={"regions": "0.."})


def test_files_that_hold_no_level_are_counted_and_named(cli):
    others = {
        "README.txt": STUCK,
        "art.png": "",
        "notes": "To do: more.",
        "settings.json": json.dumps({"level": "debug", "a": [1, 2]}),
    }
    for name, text in (others | {"ok.xsb": SOLVABLE, ".git/config": ""}).items():
        saved(f"gate/{name}", text)
    status, _, err = cli("check", "gate", *GATE)
    assert status == 0 and all(name in err for name in [*others, ".git", "5 other file(s) passed over"])


def test_linked_folders_are_searched_once():
    saved("gate/ok.xsb", SOLVABLE), saved("elsewhere/stuck.xsb", STUCK)
    Path("gate/more").symlink_to("../elsewhere"), Path("gate/loop").symlink_to(".")
    assert [level.playable for level in pcgrl.check("gate")] == [True, False]


def test_a_level_too_wide_for_its_game_is_refused_by_name():
    with pytest.raises(pcgrl.InputError, match=r"wide\.txt, line 2: .*300x1"):
        pcgrl.check(saved("wide.txt", "; Hall\n@KD" + "." * 297), game=ZELDA.name)


@pytest.mark.parametrize("arguments", [{"files": [["a.txt"]]}, {"files": 7}, {"files": b"a"}, {"tile_map": ["a"]}])
def test_what_is_no_path_gets_a_message(arguments):
    with pytest.raises(pcgrl.InputError, match=f"{next(iter(arguments))} should be a path"):
        pcgrl.check(**{"files": "a.txt"} | arguments)


def test_overwrite_spares_the_examples_and_a_tileset_that_a_subfolder_may_use():
    pcgrl.generate(n=2, out="out", format="tmx")
    before = contents(Path("out"))
    for like in ("out", "out/level_0002.tmx"):
        with pytest.raises(pcgrl.InputError, match=r"example .*level_000..tmx is a level that `overwrite=True` would"):
            pcgrl.generate(like=like, n=2, out="out", overwrite=True)
    assert contents(Path("out")) == before
    Path("out/keep").mkdir()
    Path("out/keep/boss.tmx").write_text('<map><tileset><image source="../zelda_ctrl_tiles.png"/></tileset></map>')
    pcgrl.generate(n=2, out="out", format="txt", overwrite=True)
    assert Path("out/zelda_ctrl_tiles.png").exists() and not Path("out/level_0001.tmx").exists()
