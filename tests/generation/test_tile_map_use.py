"""Numbers and colours are read through a tile map, and a tile map is never ignored in silence."""

import base64
import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.generation.delivery import Delivery
from pcgrl.levels.formats import load_tile_map
from pcgrl.studio.messages import Upload
from pcgrl.studio.opening import open_files
from pcgrl.studio.store import WorkStore
from tests.levels.samples import BINARY, DUNGEON, ZELDA, level_of, rows_in, saved, write

INVERTED = "[tiles]\nempty = 1\nsolid = 0\n"
COLOURS = '[tiles]\nempty = "#FFFFFF"\nsolid = "#000000"\n'
NUMBERS, ROWS = [[1, 0, 1], [1, 0, 0]], [".#.", ".##"]


def checked(path, tile_map=INVERTED, game="binary_ctrl"):
    return [level.rows for level in pcgrl.check(path, game=game, tile_map=saved("tiles.toml", tile_map))]


def npz(**arrays):
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def png(pixels, mode=None, **options):
    image = Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(buffer := io.BytesIO(), "PNG", **options)
    return buffer.getvalue()


GREY = np.array(NUMBERS, np.uint8) * 255


@pytest.mark.parametrize(
    ("name", "content", "count"),
    [
        ("a.csv", "1,0,1\n1,0,0\n", 1),
        ("a.json", json.dumps(NUMBERS), 1),
        ("a.json", json.dumps(NUMBERS, indent=2), 1),
        ("a.txt", json.dumps(np.array(NUMBERS, float).tolist()), 1),
        ("a.json", json.dumps([NUMBERS] * 2), 2),
        ("a.jsonl", f"{NUMBERS}\n{json.dumps({'level': NUMBERS})}\n", 2),
        ("a.txt", "101\n100\n", 1),
        ("a.txt", "; One\n1 0 1\n1 0 0\n\n1, 0, 1,\n1, 0, 0\n", 2),
        ("a.json", json.dumps(np.array(NUMBERS, str).tolist()), 1),
        (
            "a.txt",
            "Cave 2\n# By numpy\n" + "\n".join(" ".join(f"{x:.18e}" for x in row) for row in NUMBERS),
            1,
        ),
        ("a.npz", npz(maps=np.array([NUMBERS] * 2)), 2),
        ("a.npz", npz(levels=np.array(NUMBERS, bool), other=np.zeros(3)), 1),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 8 else "",
)
def test_numbers_are_read_through_the_tile_map(name, content, count):
    assert checked(saved(name, content)) == [ROWS] * count


@pytest.mark.parametrize(("name", "content"), [("a.csv", "7,7,12\n-1,9,12\n"), ("a.json", "[[7,7,12],[-1,9,12]]")])
def test_cells_with_no_tile_or_an_ignored_one_are_unpainted(name, content):
    tiles = "ignore = 9\n[tiles]\nempty = 7\nsolid = 12\n"
    assert checked(saved(name, content), f'unpainted = "empty"\n{tiles}') == [["..#"] * 2]
    with pytest.raises(pcgrl.InputError, match=r"has no tile.*unpainted"):
        checked(name, tiles)
    assert rows_in(name, BINARY, tile_map=load_tile_map("tiles.toml"), blank="?") == [["..#", "??#"]]


@pytest.mark.parametrize(
    "content",
    [
        *(png(GREY, mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        png(GREY.astype(np.uint16) * 257),
        png(np.dstack([GREY] * 3 + [np.full_like(GREY, 200)])),
    ],
    ids=["1", "L", "LA", "P", "RGB", "RGBA", "16 bits", "translucent"],
)
def test_a_png_has_a_pixel_for_each_cell(content):
    assert checked(saved("a.PNG", content), COLOURS) == [ROWS]


@pytest.mark.parametrize(
    "content", [png(np.dstack([0 * GREY] * 3 + [255 - GREY])), png(GREY, "P", transparency=255)], ids=["alpha", "index"]
)
def test_a_transparent_pixel_has_no_tile_whatever_its_colour(content):
    assert checked(saved("a.png", content), 'unpainted = "empty"\ntiles = { solid = "#000000" }') == [ROWS]
    with pytest.raises(pcgrl.InputError, match="x=0, y=0 has no tile"):
        checked("a.png", COLOURS)


@pytest.mark.parametrize("name", ["a.gif", "a.bmp"])
def test_other_lossless_pictures_are_read_too(name):
    Path("pack").mkdir()
    Image.fromarray(GREY).save(f"pack/{name}")
    assert checked("pack", COLOURS) == [ROWS]


def test_a_tile_map_for_the_maps_that_are_written_leaves_a_sketch_in_the_games_own_tiles():
    saved("art.tsx", '<tileset name="art" tilewidth="8" tileheight="8"/>')
    tile_map = load_tile_map(saved("tiles.toml", 'tileset = "art.tsx"\n[tiles]\nempty = 7\nsolid = 12'))
    assert rows_in(saved("ours.csv", "0,1,-1"), BINARY, tile_map=tile_map, blank="?") == [[".#?"]]
    assert rows_in(saved("theirs.csv", "7,12,-1"), BINARY, tile_map=tile_map, blank="?") == [[".#?"]]


def test_train_refuses_a_tile_map_that_it_cannot_use(cli):
    for like in ([], ["--like", "rooms"]):
        status, _, err = cli("train", *like, "--tile-map", saved("tiles.toml", INVERTED))
        assert status == 2 and "tile map tiles.toml" in err


def test_the_studio_asks_what_a_pictures_colours_are():
    file = {"name": "a.png", "data": base64.b64encode(png(GREY)).decode()}
    asked, games = {"generator": "open", "files": [file]}, {"open": load_game("binary_ctrl")}
    rows = open_files(Upload.parse(asked), games, WorkStore())["unknown"]
    guesses = {row["key"]: row["guess"] for row in rows}
    assert guesses == {"#ffffff": "empty", "#000000": "solid"} and [row["count"] for row in rows] == [3, 3]
    (shelf,) = open_files(Upload.parse(asked | {"meanings": guesses}), games, WorkStore())["shelves"]
    assert [level["rows"] for level in shelf["levels"]] == [ROWS]


def test_sixteen_bit_grey_is_scaled():
    path = saved("a.png", png(np.array([[0x8080, 0xFFFF]], np.uint16)))
    assert checked(path, COLOURS.replace("000000", "808080")) == [["#."]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "1,0,2\n", "'2' in column 3 .* tiles.toml"),
        ("a.json", "[[1, 5, 5, 7]]", "numbers.*: 5, 7. Add them to tiles.toml"),
        ("a.txt", "1 0 1\n1 0 1\nwall 0 0\n", "'wall' in row 3"),
        ("a.txt", "1 0 1\n1 0 1\nwall wall 0\n", "line 3: .* has words"),
        ("a.json", "[[1, 0], [1]]", "row 2 has 1 tiles"),
        ("a.json", "[[1, 0.5]]", "0.5 in row 1, column 2"),
        ("a.json", "[[1, null]]", "None in row 1, column 2"),
        ("a.json", "[[1, 0], 1]", "row 2 should be"),
        ("a.json", "[[]]", "not 0x1"),
        ("a.json", json.dumps([[0] * 300] * 300), "not 300x300"),
        ("a.png", png(GREY // 2), "colours.*: #7f7f7f. Add them"),
        ("a.png", png(np.zeros((300, 300), np.uint8)), "not 300x300"),
        ("a.png", png(np.zeros((3000, 3000), bool)), "too large"),
        ("a.png", png(GREY)[:50], "damaged"),
        ("a.png", png(GREY, save_all=True, append_images=[Image.fromarray(255 - GREY)]), "animated"),
        ("a.npz", npz(levels=np.array([[None]])), "plain arrays"),
        ("a.npz", npz(levels=np.zeros((2, 2))), "whole numbers"),
        ("a.npz", npz(levels=np.zeros((2, 2), int))[:-30], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_bad_grid_is_named_with_its_cause(name, content, message):
    with pytest.raises(pcgrl.InputError, match=f"{name}.*{message}"):
        checked(saved(name, content), '[tiles]\nempty = [1, "#ffffff"]\nsolid = [0, "#000000"]')


@pytest.mark.parametrize(
    ("name", "content"), [("a.json", json.dumps(NUMBERS)), ("a.png", png(GREY))], ids=["json", "png"]
)
def test_without_a_tile_map_the_message_lists_what_it_needs(name, content):
    for game in (None, "binary_ctrl"):
        with pytest.raises(pcgrl.InputError, match=r"(0, 1|1, 0|#ffffff).*`tile_map"):
            pcgrl.check(saved(name, content), game=game)


def test_only_the_levels_among_a_folders_pictures_are_read(cli):
    for format in ("png", "tmx"):
        with Delivery(f"pack/{format}/", format, BINARY, 1, [], False, None, None) as delivery:
            delivery.add(level_of(BINARY, [".."]))
    saved("pack/level.png", png(GREY))
    (
        saved("pack/art/walls.png", png(GREY)),
        saved("pack/walls.tsx", '<tileset><image source="art/walls.png"/></tileset>'),
    )
    saved("pack/photo.png", png(np.arange(64, dtype=np.uint8).reshape(8, 8)))
    assert checked("pack", COLOURS) == [ROWS, [".."], [".."]]
    saved("pack/wrong_grey.png", png(GREY // 2 + 9))
    status, _, err = cli("check", "pack", "--game", "binary_ctrl", "--tile-map", "tiles.toml")
    assert status == 2 and "wrong_grey.png" in err and "#888888" in err


@pytest.mark.parametrize("format", ["txt", "jsonl", "npz", "gvgai"])
def test_a_tile_map_that_cannot_apply_is_refused_by_name(cli, format):
    (path,) = write("out", format, ZELDA, [DUNGEON])
    status, out, err = cli("check", "out", "--tile-map", saved("tiles.toml", INVERTED))
    assert (status, out) == (2, "") and "tiles.toml cannot apply" in err and path.name in err


def test_a_csv_is_refused_with_a_tile_map_that_has_no_numbers():
    with pytest.raises(pcgrl.InputError, match=r"tiles\.toml cannot apply to a\.csv"):
        checked(saved("a.csv", "1,0\n"), COLOURS)


def test_in_a_mixed_folder_the_files_that_it_does_not_apply_to_are_named(cli):
    saved("pack/a.csv", "1,0,1\n1,0,0\n"), saved("pack/b.txt", "\n".join(ROWS))
    write("pack/ours.csv", None, BINARY, [ROWS]), write("pack/ours_details.jsonl", None, BINARY, [ROWS])
    assert checked("pack") == [ROWS] * 3
    assert "b.txt" in cli("check", "pack", "--game", "binary_ctrl", "--tile-map", "tiles.toml")[2]


def test_a_csv_is_written_in_the_tile_maps_numbers():
    tile_map = load_tile_map(saved("tiles.toml", INVERTED))
    write("a.csv", None, BINARY, [ROWS], tile_map=tile_map), write("a_details.jsonl", None, BINARY, [ROWS])
    assert Path("a.csv").read_text() == "1,0,1\n1,0,0\n" and checked("a.csv") == [ROWS]
    with pytest.raises(pcgrl.InputError, match="needs a number for player, key"):
        write("b.csv", None, ZELDA, [DUNGEON], tile_map=tile_map)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "tile_map"), [("a.json", INVERTED), ("a.png", COLOURS), ("a.csv", INVERTED)], ids=["json", "png", "csv"]
)
def test_every_reader_takes_them(name, tile_map):
    numbers = np.ones((6, 6), np.uint8)
    numbers[1:3, 1:3] = 0
    rows = ["".join("#."[cell] for cell in row) for row in numbers]
    csv = "\n".join(",".join(map(str, row)) for row in numbers)
    saved(name, {"a.json": json.dumps(numbers.tolist()), "a.png": png(numbers * 255), "a.csv": csv}[name])
    options = {"game": "binary_ctrl", "tile_map": saved("tiles.toml", tile_map)}
    assert pcgrl.evaluate(levels=name, **options).rows(0, 0, 0) == rows
    assert pcgrl.check(name, like=name, **options)[0].style.foreign == 0
    assert pcgrl.generate(sketch=name, targets={"path-length": "1.."}, **options)[0].rows == rows


def test_generate_refuses_a_tile_map_that_nothing_uses(cli):
    saved("tiles.toml", INVERTED), saved("sketch.txt", "..??\n????\n")
    for more in ([], ["--out", "a.jsonl"], ["--from", "sketch.txt", "--out", "a.npz"]):
        status, out, err = cli("generate", "--game", "binary_ctrl", "--tile-map", "tiles.toml", *more)
        assert (status, out) == (2, "") and "tiles.toml cannot apply" in err


@pytest.mark.slow
def test_a_tile_map_may_serve_only_what_generate_writes():
    options = {"targets": {"path-length": "1.."}, "tile_map": saved("tiles.toml", INVERTED), "out": "a.csv"}
    (level,) = pcgrl.generate("binary_ctrl", sketch=saved("sketch.txt", "..??\n#???\n"), **options)
    assert Path("a.csv").read_text().startswith("1,1,") and checked("a.csv") == [level.rows]


def test_evaluate_refuses_a_tile_map_that_nothing_uses():
    with pytest.raises(pcgrl.InputError, match=r"tiles\.toml cannot apply to a\.txt"):
        pcgrl.evaluate(levels=saved("a.txt", "..#"), game="binary_ctrl", tile_map=saved("tiles.toml", INVERTED))
