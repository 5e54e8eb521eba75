import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pcgrl
from tests import oracle

FILE = """
[[chapters]]
name = "Alone"
levels = 2
width = 6
height = 5
targets = { enemies = 0, nearest-enemy = "0.." }
ramps = { path-length = "6..9" }

[[chapters]]
levels = 3
height = 7
ramps = { enemies = [1, 3] }
"""
FLAGS = ("--width", 9, "--target", "path-length=15..20")


@pytest.mark.parametrize("saved", [FILE.encode(), FILE.replace("\n", "\r\n").encode("utf-8-sig")])
def test_each_chapter_has_its_own_terms_and_else_the_flags(cli, saved):
    Path("pack.toml").write_bytes(saved)
    status, out, _ = cli("generate", "--chapters", "pack.toml", *FLAGS, "--json")
    records = [json.loads(line) for line in out.splitlines()]
    found = [oracle.measure("zelda_ctrl", record["level"])[0] for record in records]
    assert status == 0
    assert [record["chapter"] for record in records] == ["Alone"] * 2 + ["2"] * 3
    assert [(len(each["level"][0]), len(each["level"])) for each in records] == [(6, 5)] * 2 + [(9, 7)] * 3
    assert [each["enemies"] for each in found] == [0, 0, 1, 2, 3]
    assert [each["path-length"] for each in found[:2]] == [6, 9]
    assert all(15 <= each["path-length"] <= 20 for each in found[2:])


@pytest.mark.parametrize("out", ["pack.txt", "pack.jsonl", "pack.ldtk", "pack/"])
def test_levels_of_several_sizes_are_written_and_drawn(out):
    Path("chapters.toml").write_text(FILE)
    levels = pcgrl.generate(chapters="chapters.toml", width=9, out=out)
    assert [level.rows for level in pcgrl.check(out)] == [level.rows for level in levels]
    (sheet,) = Path().rglob("*contact_sheet.png")
    with Image.open(sheet) as picture:
        drawn = [(part < 200).any(axis=2).sum() for part in np.array_split(np.asarray(picture), 5, axis=1)]
    assert 0 < max(drawn[:2]) < min(drawn[2:])


def test_a_metric_that_only_a_later_chapter_measures_is_kept():
    chapters = [{"levels": 1, "targets": {"sol-length": 8}}, {"levels": 1, "targets": {"box-lines": 3}}]
    pcgrl.generate("sokoban_ctrl", chapters=chapters, out="pack.npz")
    with np.load("pack.npz") as stored:
        assert stored["metrics"][1, list(stored["metric_names"]).index("box-lines")] == 3


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (FILE, ("-n", 4), "leave out -n"),
        (FILE, ("--out", "pack.npz"), "one size only"),
        (FILE.replace("ramps = { e", "ramp = { e"), (), "'ramps'"),
        (FILE.replace("levels = 3", ""), (), "chapters[2].levels: a value is required"),
        (FILE.replace("enemies = 0", "enemys = 0"), (), "Chapter 'Alone': Unknown zelda_ctrl metric 'enemys'"),
        (FILE.replace("6..9", "6..900"), (), "Chapter 'Alone': No 6x5 level"),
        (FILE.replace("enemies = 0", "path-length = 7"), (), "has both"),
        (FILE.replace("width = 6", "width = 0"), (), "Chapter 'Alone': width"),
        ("chapters = []", (), "from 1 to 100 chapters"),
        (f"format_version = 2\n{FILE}", (), "Upgrade pcgrl"),
    ],
)
def test_a_mistake_is_named_before_any_work(cli, text, flags, message):
    Path("pack.toml").write_text(text)
    status, out, err = cli("generate", "--chapters", "pack.toml", *flags)
    assert (status, out) == (2, "") and message in err
