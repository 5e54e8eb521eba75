"""The formats with a platformer's tiles, and with any that someone may choose."""

import json
import random
import string
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from pcgrl import InputError
from pcgrl.games.identification import identify
from pcgrl.levels.formats import LevelFile, LevelWriter
from pcgrl.levels.level import Legend, fits
from pcgrl.levels.sprite_files import look_from_file
from tests.levels.samples import (
    COURSE,
    LEGENDS,
    PLATFORMER,
    SHARED,
    ZELDA,
    level_of,
    needs_shared,
    rows_in,
    saved,
    write,
)

GENERAL = ("txt", "jsonl", "csv", "tmj", "tmx")
AWKWARD = [',"', "<&", "10", "[]", '{"}', "<!-", ";/", ";Levl1", "\\'|", "#a", "=+@"]


def legend_of(characters, **changes):
    names = tuple(f"{'tT'[index % 2]}ile{index // 2}" for index in range(len(characters)))
    looks = tuple(f"#{index * 8:02x}4080" for index in range(len(characters)))
    return replace(Legend("mine", names, characters, looks, (), characters[1], characters[0], "?"), **changes)


def random_rows(rng, characters, width, height):
    return ["".join(rng.choices(characters, k=width)) for _ in range(height)]


@pytest.mark.parametrize("format", GENERAL)
def test_any_characters_are_read_back(format):
    rng = random.Random(0)
    marks = (string.ascii_letters + string.digits + string.punctuation).replace("?", "")
    for number, characters in enumerate(AWKWARD + ["".join(rng.sample(marks, rng.randint(2, 32))) for _ in range(10)]):
        legend = legend_of(characters)
        batch = [random_rows(rng, characters, rng.randint(1, 6), rng.randint(1, 4)) for _ in range(12)]
        batch += [[characters], [characters + characters[-1]] * 2]
        paths = write(f"out{number}", format, legend, batch)
        assert [rows for path in paths for rows in rows_in(path, legend)] == batch, characters
        if format == "txt":
            assert rows_in(write(f"{number}.txt", None, legend, batch)[0], legend) == batch, characters


def test_json_in_a_text_file_is_still_judged_as_json():
    with pytest.raises(InputError, match="not valid JSON"):
        rows_in(saved("cut.txt", '{"level": ["@K'), ZELDA)


def test_an_embedded_sprite_reaches_pictures_and_tilesets():
    Image.new("RGB", (4, 4), (9, 99, 199)).save("sea.png")
    legend = legend_of('<"', looks=("floor", look_from_file("sea.png")))
    with Image.open(write("one.png", None, legend, [['<"']])[0]) as picture:
        assert picture.getpixel((8 + 48, 8 + 16)) == (9, 99, 199)
    image = ElementTree.parse(write("one.tmx", None, legend, [['<"']])[0]).find("tileset/image")
    with Image.open(image.get("source")) as tileset:
        assert tileset.getpixel((48, 16)) == (9, 99, 199)
    with np.load(write("one.npz", None, legend, [['<"']])[0]) as arrays:
        assert (arrays["levels"].tolist(), arrays["characters"].tolist()) == ([[[0, 1]]], ["<", '"'])


def test_sizes_that_fit():
    assert all(fits(*size) for size in [(1, 1), (256, 256), (1024, 58), (257, 1)])
    assert not any(fits(*size) for size in [(0, 5), (5, 0), (257, 59), (1025, 1), (58, 257)])


@pytest.mark.slow
@pytest.mark.parametrize("format", [*GENERAL, "vglc"])
def test_the_longest_strip_is_read_back(format):
    rows = random_rows(random.Random(1), PLATFORMER.characters, 1024, 58)
    assert rows_in(write("out", format, PLATFORMER, [rows])[0], PLATFORMER) == [rows]
    with pytest.raises(InputError, match="1024x58"):
        rows_in(write("high", format, PLATFORMER, [[*rows, rows[0]]])[0], PLATFORMER)


def test_a_platformers_solution_is_written():
    level = level_of(PLATFORMER, COURSE, path=[(-2, 1), (-1, 1), (-1, 1), (0, 0), (0, -1)], moves="r.Jj")
    for suffix in ("jsonl", "tmj", "npz", "png"):
        with LevelWriter(f"one.{suffix}", None, PLATFORMER, count=1) as writer:
            writer.add(level)
    record, tiled = (json.loads(Path(name).read_text()) for name in ("one.jsonl", "one.tmj"))
    properties = {entry["name"]: entry["value"] for entry in tiled["properties"]}
    with np.load("one.npz") as arrays:
        assert record["solution"] == properties["solution"] == arrays["solutions"][0].decode() == "r.Jj"


def test_vglc_spells_out_pipes():
    (path,) = write("out", "vglc", PLATFORMER, [COURSE])
    assert path.read_text().split() == ["--o-?S----", "------<>--", "-E----[]-<", "XXX-XXXXXX"]
    with pytest.raises(InputError, match=r"needs a game with the tiles .* symbols.vglc"):
        write("other", "vglc", ZELDA, [["@"]])


def test_vglc_is_recognised():
    ((legend, level),) = identify(LevelFile(saved("a.txt", "Big Bob\n[]QB\n<>-b\n")), [*LEGENDS, PLATFORMER])
    assert (legend, level.title, level.rows) == (PLATFORMER, "Big Bob", ["TT?X", "TT-X"])
    assert rows_in(saved("b.txt", "[]_\n[]?\n"), PLATFORMER, blank="_") == [["TT_", "TT?"]]
    with pytest.raises(InputError, match="line 2: 'Z' in row 2, column 3"):
        rows_in(saved("c.txt", "<>--\n[]Z-\n"), PLATFORMER)


@needs_shared
@pytest.mark.parametrize("number", [1, 2, 3])
def test_the_corpus_comes_back_with_its_pipes(number):
    path = SHARED / "smb" / f"mario-1-{number}.txt"
    ((legend, level),) = identify(LevelFile(path), [*LEGENDS, PLATFORMER])
    assert write("out", "vglc", legend, [level.rows])[0].read_text() == path.read_text().replace("Q", "?")


def test_a_trailing_slash_makes_a_folder():
    with LevelWriter("name.txt/", None, PLATFORMER, count=1) as writer:
        writer.add(level_of(PLATFORMER, COURSE))
    assert [path.as_posix() for path in writer.paths] == ["name.txt/level_0001.txt"]
