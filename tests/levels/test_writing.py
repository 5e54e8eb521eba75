import json
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor

from pcgrl import InputError
from pcgrl.games.catalog import load_game
from pcgrl.levels.formats import FORMATS, LevelWriter
from pcgrl.levels.palette import GREEN, SKY
from pcgrl.output_folder import LEDGER
from tests.levels.samples import (
    BINARY,
    COURSE,
    DUNGEON,
    PLATFORMER,
    PUZZLE,
    SOKOBAN,
    ZELDA,
    level_of,
    saved,
    write,
)
from tests.puzzlescript.games import BRIDGES

SAMPLES = {"gvgai": (ZELDA, DUNGEON), "vglc": (PLATFORMER, COURSE)}


def sample(format):
    if format == "puzzlescript":
        return load_game(BRIDGES).legend, ["PL~F", "..~#"]
    return SAMPLES.get(format, (SOKOBAN, PUZZLE))


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.name != LEDGER}


@pytest.mark.parametrize("format", FORMATS)
def test_files_depend_only_on_the_levels_and_are_not_overwritten_unasked(format, monkeypatch):
    legend, rows = sample(format)
    write("first", format, legend, [rows] * 2)
    monkeypatch.setattr(time, "time", lambda: 2e9)
    write("second", format, legend, [rows[::-1]] * 3)
    before = contents("second")
    with pytest.raises(InputError, match=r"already.*--overwrite"):
        LevelWriter(Path("second"), format, legend, count=2)
    with LevelWriter(Path("second"), format, legend, count=2, overwrite=True):
        pass
    assert contents("second") == before != contents("first")
    write("second", format, legend, [rows] * 2, overwrite=True)
    assert contents("second") == contents("first")


@pytest.mark.parametrize("format", FORMATS)
def test_an_interrupted_batch_keeps_its_levels_and_an_empty_one_writes_nothing(format):
    legend, rows = sample(format)
    with LevelWriter(Path("none"), format, legend, count=5) as writer:
        pass
    assert not writer.paths and not Path("none").exists()
    with pytest.raises(KeyboardInterrupt), LevelWriter(Path("cut"), format, legend, count=5) as writer:
        writer.add(level_of(legend, rows))
        writer.add(level_of(legend, rows))
        raise KeyboardInterrupt
    assert [path.name for path in writer.paths] == [path.name for path in write("whole", format, legend, [rows] * 2)]
    assert contents("cut") == contents("whole")


def test_overwriting_leaves_other_files_alone(caplog):
    others = {saved(f"out/{name}", "mine").name for name in ("level_1.txt", "level_0009.txt", "notes.txt")}
    write("out", "txt", BINARY, [["."]] * 3)
    write("out", "txt", BINARY, [["."]], overwrite=True)
    assert "Leaving 1 file(s) of levels in out" in caplog.text
    assert set(contents("out")) == others | {"level_0001.txt"}


def test_maps_share_a_tileset_but_do_not_replace_another_picture():
    write("out/a.tmj", None, ZELDA, [DUNGEON])
    write("out/b.TMX", None, ZELDA, [DUNGEON])
    assert set(contents("out")) == {"a.tmj", "b.TMX", "zelda_ctrl_tiles.png"}
    saved("out/zelda_ctrl_tiles.png", "repainted")
    with pytest.raises(InputError, match=r"tiles\.png is in the way, and has changed"):
        write("out/c.tmj", None, ZELDA, [DUNGEON], overwrite=True)


@pytest.mark.parametrize(
    ("out", "format", "message"),
    [
        ("out", "xsb", "needs a game with the tiles"),
        ("out", "gvgai", "needs a game with the tiles"),
        ("out", "tmz", "Did you mean"),
        ("a.tmj", None, "holds one level, not 2"),
        ("a.txt", "tmj", "named as a txt file"),
        ("a.json", None, "No format is written as .json"),
        ("file/inside", None, "is a file, not a folder"),
        ("x" * 300, None, "Cannot write"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_destination_that_cannot_work_is_refused_at_once(out, format, message):
    saved("file", "")
    with pytest.raises(InputError, match=message):
        LevelWriter(Path(out), format, BINARY, count=2)
    assert set(contents(".")) == {"file"}


def test_a_record_carries_its_version_and_details():
    assert json.loads(write("out", "jsonl", ZELDA, [DUNGEON])[0].read_text()) == {
        "format_version": 1,
        "game": "zelda_ctrl",
        "level": DUNGEON,
        "metrics": {"regions": 1, "length": None},
        "playable": True,
        "targets": {"regions": [1, 3]},
        "seed": 7,
        "solution": [[0, 0], [0, 1]],
    }


def test_numpy_reads_the_arrays():
    with LevelWriter(Path("a.npz"), None, SOKOBAN, count=2) as writer:
        writer.add(level_of(SOKOBAN, PUZZLE))
        writer.add(level_of(SOKOBAN, PUZZLE[::-1], seed=None, moves="luRRd", playable=False, targets={}))
    with np.load("a.npz", allow_pickle=False) as arrays:
        found = {name: arrays[name].tolist() for name in arrays}
        assert [["".join(row) for row in level] for level in arrays["characters"][arrays["levels"]]] == [
            PUZZLE,
            PUZZLE[::-1],
        ]
    assert found["metrics"] == [[1, -1]] * 2 and found["metric_names"] == ["regions", "length"]
    assert found["targets"] == [[[1, 3], [-1, -1]], [[-1, -1], [-1, -1]]]
    assert (found["seeds"], found["playable"], found["solutions"]) == ([7, -1], [True, False], [b"dR", b"luRRd"])
    assert (found["format_version"], found["game"], found["tile_names"][3]) == (1, "sokoban_ctrl", "crate")


@pytest.mark.slow
@pytest.mark.parametrize("format", ["jsonl", "npz"])
def test_a_collection_is_not_held_in_memory(format):
    level = level_of(BINARY, ["." * 256] * 64)
    tracemalloc.start()
    with LevelWriter(Path("out"), format, BINARY, count=300) as writer:
        for _ in range(300):
            writer.add(level)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * 256 * 64 / 3


def test_a_picture_shows_the_solution_and_the_target_under_a_crate():
    with Image.open(write("out", "png", SOKOBAN, [PUZZLE])[0]) as picture:
        assert picture.size == (3 * 32 + 16,) * 2
        assert picture.getpixel((8 + 16, 8 + 48)) == ImageColor.getrgb(SKY)
        assert picture.getpixel((8 + 48, 8 + 34)) == ImageColor.getrgb(GREEN)
