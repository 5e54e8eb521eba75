"""Seeded properties that every readable format must have."""

import codecs
import random
import re
from itertools import groupby

import pytest

from pcgrl import InputError
from pcgrl.games.identification import identify
from pcgrl.levels.formats import LevelFile
from tests.levels.samples import BINARY, DUNGEON, LEGENDS, PUZZLE, SOKOBAN, ZELDA, rows_in, saved, write

READABLE = [(name, legend) for name in ("txt", "jsonl", "csv", "tmj", "tmx", "ldtk") for legend in LEGENDS]
READABLE += [("xsb", SOKOBAN), ("sok", SOKOBAN), ("boxoban", SOKOBAN), ("gvgai", ZELDA)]
each_format = pytest.mark.parametrize(("format", "legend"), READABLE, ids=lambda value: getattr(value, "name", value))
SAMPLES = {BINARY: [".#.", "..#"], ZELDA: DUNGEON, SOKOBAN: PUZZLE}


def random_rows(rng, legend):
    """Often mostly wall, and so often with an outer wall of its own or with no floor."""
    width, height = rng.randint(1, 7), rng.randint(1, 7)
    characters = legend.characters + "#" * rng.choice([0, 5, 40])
    return ["".join(rng.choices(characters, k=width)) for _ in range(height)]


@each_format
def test_what_is_written_is_read_back(format, legend):
    rng = random.Random(1)
    batch = [random_rows(rng, legend) for _ in range(80)] + [[tile] for tile in legend.characters]
    paths = write("out", format, legend, batch)
    assert [rows for path in paths for rows in rows_in(path, legend)] == batch
    if format in ("txt", "xsb"):
        assert rows_in(write(f"all.{format}", None, legend, batch)[0], legend) == batch


@pytest.mark.slow
@each_format
def test_the_largest_level_is_read_back(format, legend):
    rng = random.Random(2)
    rows = ["".join(rng.choices(legend.characters, k=256)) for _ in range(256 if legend is SOKOBAN else 3)]
    assert rows_in(write("out", format, legend, [rows])[0], legend) == [rows]


SAVINGS = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "blank lines around": lambda text: f"\n \n{text}\n\n",
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "trailing space": lambda text: text.replace("\n", " \t\n"),
    "indented": lambda text: re.sub(r"(?m)^(?=.)", "  ", text),
}


@each_format
def test_files_as_people_save_them_give_the_same_levels(format, legend):
    rows = SAMPLES[legend]
    (clean,) = write("out", format, legend, [rows])
    for name, save in SAVINGS.items():
        path = saved(f"LEVEL{clean.suffix.upper()}", save(clean.read_text()))
        assert rows_in(path, legend) == [rows], name
        # A CSV's numbers, and bare floor and wall in text, do not tell the game.
        if format != "csv" and (format, legend.name) != ("txt", "binary_ctrl"):
            assert [(game, level.rows) for game, level in identify(LevelFile(path), LEGENDS)] == [(legend, rows)], name
    if clean.suffix in (".txt", ".csv", ".xsb", ".sok"):
        for title in ("My first level\n", "Château n° 2\n\n", "; 12 rooms\n", "# By Sam #1\n", "Warehouse\n"):
            assert rows_in(saved(f"titled{clean.suffix}", (title + clean.read_text()).encode("cp1252")), legend) == [
                rows
            ]


@pytest.mark.slow
@each_format
def test_a_damaged_file_gives_a_sound_level_or_a_message_that_names_it(format, legend):
    rng = random.Random(3)
    (clean,) = write("out", format, legend, [SAMPLES[legend]])
    pieces = re.findall(r"\w+|\W", clean.read_text())
    noise = [*pieces, "-1", "0", "99999999999999999999", "null", "[]", "{}", "1e999", "(", ")", "|", "\x1b", "é", "?"]
    refused = 0
    for _ in range(100):
        spoilt = list(pieces)
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(spoilt))
            spoilt[place : place + rng.randint(0, 1)] = rng.choices(noise, k=rng.randint(0, 1))
        path = saved(f"spoilt{clean.suffix}", "".join(spoilt))
        try:
            found = rows_in(path, legend)
        except InputError as error:
            assert path.name in str(error) and str(error).isprintable()
            refused += 1
            continue
        for rows in found:
            assert len({len(row) for row in rows}) == 1 and set("".join(rows)) <= set(legend.characters)
    assert refused > 10


def test_run_length_boards_equal_plain_ones():
    rng = random.Random(4)
    for _ in range(50):
        rows = random_rows(rng, SOKOBAN)
        board = ["#" * (len(rows[0]) + 2), *(f"#{row}#" for row in rows), "#" * (len(rows[0]) + 2)]
        packed = [re.sub(r"(.)\1+", lambda run: f"{len(run[0])}{run[1]}", row) for row in board]
        line = "".join(f"{len(list(same))}({row}|)" for row, same in groupby(packed))
        for text in ("\n".join(packed), "|".join(packed), line):
            assert rows_in(saved("packed.sok", text), SOKOBAN) == [rows]
