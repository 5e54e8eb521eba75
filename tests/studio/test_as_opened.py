"""What was opened comes back as it was, but for the edits."""

import base64
import io
import json
import random
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
import pytmx

import pcgrl
from pcgrl.games.catalog import load_game
from pcgrl.studio.menu import Menu
from pcgrl.studio.scripts import kept_scripts
from pcgrl.studio.store import USUAL_FOLDER
from pcgrl.studio.tab import Tab
from tests.puzzlescript.games import BRIDGES
from tests.studio.test_tab import ZELDA, upload, zipped

SOKOBAN = "game:sokoban_ctrl"
TILED = Path(__file__).parents[2] / "examples/tiled"
COLLECTION = """\
Cellars, by Zoë
Copyright: all of us

; First steps

  #####
###   #
#@$ . #
#######
Author: Ann

; The bend

######
#@   #
# $  #
#  . #
######
Author: Bob
Comment: mind the corner

; Last

5#|#@$.#|5#
Author: Cy
"""
SLC = """\
<?xml version="1.0" encoding="utf-8"?>
<SokobanLevels>
  <Title>Cellars</Title>
  <!-- by hand -->
  <LevelCollection Copyright="Ann">
    <Level Id="One" Width="6" Height="3" Copyright="Bob">
      <L>######</L>
      <L>#@$ .#</L>
      <L>######</L>
    </Level>
    <Level Id="Two" Width="5" Height="3">
      <L>#####</L>
      <L>#@$.#</L>
      <L>#####</L>
    </Level>
  </LevelCollection>
</SokobanLevels>
"""


@pytest.fixture
def tab():
    return Tab(Menu())


def opened(tab, files, generator=ZELDA):
    (shelf,) = upload(tab, files, generator)["shelves"]
    return shelf


def returned(tab, shelf, levels=None, format="as opened", name="pack.zip"):
    """The files of a download by name. None of them may have needed writing afresh."""
    levels = shelf["levels"] if levels is None else levels
    values = {"generator": shelf["generator"], "format": format, "levels": levels, "source": shelf["source"]}
    file = tab.download(values | {"name": name, "is_whole": True})
    assert not [note for note in file["notes"] if "do not fit" in note]
    data = base64.b64decode(file["data"])
    if not file["name"].endswith(".zip"):
        return {file["name"]: data}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def painted(card, *cells):
    rows = [list(row) for row in card["rows"]]
    for x, y, tile in cells:
        rows[y][x] = tile
    return card | {"rows": list(map("".join, rows))}


def saved(files):
    for name, data in files.items():
        (path := Path("out", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return Path("out")


def test_a_collection_keeps_its_header_titles_authors_and_bytes(tab):
    def as_saved(text):
        return {"cellars.xsb": text.replace("\n", "\r\n").encode("cp1252")}

    shelf = opened(tab, as_saved(COLLECTION))
    first, second, third = shelf["levels"]
    assert returned(tab, shelf) == as_saved(COLLECTION)
    edited = painted(second, (3, 0, "#"))
    assert returned(tab, shelf, [first, edited, third]) == as_saved(COLLECTION.replace("#@   #", "#@  ##"))

    header, one, _, three = COLLECTION.rstrip().split("\n\n; ")
    added = {"rows": ["@$-."], "targets": {}, "title": "New"}
    wanted = "\n\n; ".join([header, three, one, "New\n######\n#@$ .#\n######\n"])
    assert returned(tab, shelf, [third, first, added]) == as_saved(wanted)
    # The new floor lies where the board had no wall round it.
    carved = painted(first, (0, 0, "-"))
    folder = saved(returned(tab, shelf, [carved, painted(third, (1, 0, "-"))]))
    assert [level.rows for level in pcgrl.check(folder)] == [carved["rows"], ["@-."]]


def test_a_card_from_another_collection_brings_its_notes(tab):
    other = opened(tab, {"other.xsb": b"Others\n\n; Far\n\n######\n#@ $.#\n######\nAuthor: Di\n"})
    shelf = opened(tab, {"cellars.xsb": COLLECTION.encode()})
    (data,) = returned(tab, shelf, shelf["levels"] + other["levels"]).values()
    assert data.decode() == COLLECTION + "\n; Far\n\n######\n#@ $.#\n######\nAuthor: Di\n"


@pytest.mark.parametrize(
    ("generator", "name", "text", "cell", "old", "new"),
    [
        (ZELDA, "halls.txt", "// Halls\n\n; One\n  @.K\n  ..D\n\n; Two\nD.K\n..@\n", (1, 0, "#"), "@.K", "@#K"),
        (ZELDA, "gvgai.txt", "wwwww\nwA.+w\nw..gw\nwwwww\n", (1, 0, "b"), "A.+", "A1+"),
        (ZELDA, "sheet.csv", "Great hall\n2;0;3\nempty;0;4\n", (1, 1, "#"), "empty;0", "empty;1"),
        (ZELDA, "a.jsonl", '{"by": "Ann", "level": ["@.KD"]}\n{"level":["DK@"]}\n', (1, 0, "#"), "@.KD", "@#KD"),
        ("game:smb_ctrl", "vglc.txt", "--Q-B\n--<>b\nXXXXX\n", (0, 0, "o"), "--Q-B", "o-Q-B"),
        ("game:binary_ctrl", "a.map", "type octile\nheight 2\nwidth 3\nmap\n.T.\nG..\n", (2, 1, "#"), "G..", "G.@"),
        (SOKOBAN, "cellars.slc", SLC, (2, 0, "#"), "#@$ .#", "#@$#.#"),
    ],
    ids=lambda value: value if "." in value[-6:] and "\n" not in value else "",
)
def test_an_edit_changes_only_its_cell(tab, generator, name, text, cell, old, new):
    shelf = opened(tab, {name: text.encode()}, generator)
    first, *others = shelf["levels"]
    assert returned(tab, shelf, [painted(first, cell), *others])[name].decode() == text.replace(old, new)


def test_a_puzzlescript_games_level_is_edited_in_its_source():
    menu = Menu(game=str(BRIDGES))
    tab, text = Tab(menu), BRIDGES.read_text()
    shelf = opened(tab, {"bridges.txt": text.encode()}, menu.first)
    first, *others = shelf["levels"]
    y, row = next((y, row) for y, row in enumerate(first["rows"]) if "." in row)
    (data,) = returned(tab, shelf, [painted(first, (row.index("."), y, "#")), *others]).values()
    changed = [pair for pair in zip(text.split("\n"), data.decode().split("\n"), strict=True) if pair[0] != pair[1]]
    assert changed == [(row, row.replace(".", "#", 1))]


def test_a_folder_from_generate_opens_once_and_its_details_follow_an_edit(tab):
    files = {}
    for folder, seed in (("easy", 0), ("hard", 9)):
        pcgrl.generate("zelda_ctrl", n=2, seed=seed, out=folder)
        files |= {path.as_posix(): path.read_bytes() for path in sorted(Path(folder).iterdir())}
    shelf = opened(tab, {"pack.zip": zipped(files)}, "game:binary_ctrl")
    assert len(shelf["levels"]) == len(opened(tab, files)["levels"]) == 4
    assert returned(tab, shelf) == {name: data for name, data in files.items() if "/." not in name}

    shelf["levels"][3] |= {"rows": ["@.KD"]}
    folder = saved(returned(tab, shelf))
    assert [level.rows for level in pcgrl.check(folder)] == [card["rows"] for card in shelf["levels"]]
    record = json.loads((folder / "hard/details.jsonl").read_text().splitlines()[1])
    assert (record["level"], record["metrics"]["path-length"]) == (["@.KD"], 3)
    assert (folder / "easy/details.jsonl").read_bytes() == files["easy/details.jsonl"]


@pytest.mark.parametrize(
    "files",
    [
        {"both.jsonl": '{"game": "binary_ctrl", "level": ["..#."]}\n{"game": "zelda_ctrl", "level": ["@.KD"]}\n'},
        {"both.txt": "; pcgrl game: binary_ctrl\n..#.\n\n; pcgrl game: zelda_ctrl\n@.KD\n"},
        {"a.txt": "; pcgrl game: binary_ctrl\n..#.\n", "b.txt": "; pcgrl game: zelda_ctrl\n@.KD\n"},
    ],
    ids=["jsonl", "txt", "two files"],
)
def test_each_of_two_games_gets_a_shelf_and_neither_is_lost_from_a_download(tab, files):
    own, other = upload(tab, {name: text.encode() for name, text in files.items()})["shelves"]
    assert (other["generator"], [card["rows"] for card in other["levels"]]) == ("game:binary_ctrl", [["..#."]])
    (card,) = own["levels"]
    wanted = {name: text.replace("@.KD", "@#KD").encode() for name, text in files.items()}
    assert returned(tab, own, [painted(card, (1, 0, "#"))]) == wanted


@pytest.mark.parametrize("format", ["txt", "xsb", "sok", "jsonl", "tmx"])
def test_another_format_keeps_the_titles_and_gains_no_target(tab, format):
    shelf = opened(tab, {"cellars.xsb": COLLECTION.encode()})
    files = returned(tab, shelf, format=format, name="cellars.xsb")
    titles = [level.title for level in pcgrl.check(saved(files), game="sokoban_ctrl")]
    assert titles == ["First steps", "The bend", "Last"]
    assert format == "tmx" or list(files) == [f"cellars.{format}"]
    assert not [
        data for data in files.values() if b"Targets:" in data or b"target:" in data or b'"targets": {"' in data
    ]


def tiled_files():
    names = ("floors/floor_1.tmx", "dungeon.tsx", "dungeon.png", "tiles.toml")
    # PyTMX reads an offset only as a whole number.
    return {name: (TILED / name).read_bytes().replace(b'"8.0"', b'"8"') for name in names}


def find(card, tile):
    return next((row.index(tile), y) for y, row in enumerate(card["rows"]) if tile in row)


def test_a_tiled_map_keeps_its_tileset_terrain_and_objects(tab):
    files = tiled_files()
    notes = b' <!-- mine --><imagelayer id="9" name="sky"><image source="sky.png"/></imagelayer>\n <objectgroup'
    own = (
        files["floors/floor_1.tmx"]
        .replace(b" <objectgroup", notes)
        .replace(b'name="" type="Hero"', b'name="Al" type="Hero"')
    )
    shelf = opened(tab, files := files | {"floors/floor_1.tmx": own})
    assert returned(tab, shelf) == files

    (card,) = shelf["levels"]
    floor = [(x, y) for y, row in enumerate(card["rows"]) for x, tile in enumerate(row) if tile == "."]
    edits = (*find(card, "@"), "."), (*floor[0], "@"), (*floor[40], "#"), (*floor[80], "b"), (*find(card, "x"), ".")
    back = returned(tab, shelf, [card := painted(card, *edits)])
    assert {name for name in files if back[name] != files[name]} == {"floors/floor_1.tmx"}
    assert b"<!-- mine --><imagelayer" in back["floors/floor_1.tmx"]
    path = saved(back) / "floors/floor_1.tmx"
    assert pcgrl.check(path, game="zelda_ctrl", tile_map="out/tiles.toml")[0].rows == card["rows"]

    found = {(each.type, each.properties.get("kind"), each.name) for each in pytmx.TiledMap(str(path)).objects}
    assert {(kind, name) for kind, _, name in found} == {("key", ""), ("door", ""), ("Hero", "Al"), ("Enemy", "")}
    assert {kind for _, kind, _ in found} == {None, "Bat", "Scorpion"}
    hero = ElementTree.parse(path).find(".//object[@name='Al']")
    assert (hero.get("id"), int(hero.get("x")), int(hero.get("y"))) == (
        "2",
        16 * floor[0][0] + 16,
        16 * floor[0][1] + 32,
    )
    before, after = (
        ElementTree.fromstring(each).findall("layer/data")[1].text.split(",") for each in (own, path.read_bytes())
    )
    # The four tiles that meet at the new wall.
    assert sum(map(str.__ne__, before, after)) == 4


def test_a_wall_that_is_one_rectangle_is_cut_round_a_new_doorway(tab):
    objects = [
        {
            "id": 1,
            "type": "wall",
            "x": 16,
            "y": 0,
            "width": 8,
            "height": 24,
            "properties": [{"name": "hp", "value": 3}],
        },
        {"id": 2, "type": "player", "x": 4, "y": 4, "point": True},
    ]
    layers = [
        {"type": "tilelayer", "name": "art", "width": 4, "height": 3, "data": [1] * 12},
        {"type": "tilelayer", "name": "moss", "width": 4, "height": 3, "data": [2] * 12},
        {"type": "objectgroup", "name": "things", "objects": objects},
    ]
    tilesets = [{"firstgid": 1, "name": "art", "tiles": [{"id": 0, "type": "floor"}]}]
    tiled = {"width": 4, "height": 3, "tilewidth": 8, "tileheight": 8, "layers": layers, "tilesets": tilesets}
    shelf = opened(tab, {"a.tmj": json.dumps(tiled).encode(), "tiles.toml": b"ignore = [1]"})
    back = json.loads(returned(tab, shelf, [painted(shelf["levels"][0], (2, 1, "."), (3, 0, "K"))])["a.tmj"])
    assert back["layers"][:2] == layers[:2]
    boxes = {
        (each["type"], each["x"], each["y"], each.get("height"), "properties" in each)
        for each in back["layers"][2]["objects"]
    }
    assert boxes == {
        ("player", 4, 4, None, False),
        ("wall", 16, 0, 8, True),
        ("wall", 16, 16, 8, True),
        ("key", 24, 0, 8, False),
    }


@pytest.mark.parametrize(
    ("game", "format", "tile_map"),
    [
        *(("zelda_ctrl", format, tile_map) for format in ("tmx", "tmj") for tile_map in (None, "tiles.toml")),
        ("sokoban_ctrl", "tmx", None),
        ("sokoban_ctrl", "sok", None),
        ("zelda_ctrl", "ldtk", None),
    ],
)
def test_random_edits_and_new_sizes_read_back(tab, game, format, tile_map):
    art = {name: data for name, data in tiled_files().items() if tile_map and "/" not in name}
    folder, rng = saved(art), random.Random(0)
    pcgrl.generate(game, n=2, out="out/", format=format, tile_map=tile_map and folder / tile_map)
    shelf = opened(tab, {path.name: path.read_bytes() for path in sorted(folder.iterdir())}, f"game:{game}")
    first, second = shelf["levels"]
    (height, width), tiles = (len(first["rows"]), len(first["rows"][0])), load_game(game).legend.characters
    for more in (0, 0, 2, -1):
        card = painted(first, *((rng.randrange(width), rng.randrange(height), rng.choice(tiles)) for _ in range(9)))
        rows = [row.ljust(width + more, tiles[0])[: width + more] for row in (card["rows"] * 2)[: height + more]]
        cards = [card | {"rows": rows}, second, {"rows": first["rows"], "targets": {}, "title": "z added"}]
        for path in folder.iterdir():
            path.unlink()
        checked = pcgrl.check(saved(returned(tab, shelf, cards)), game=game, tile_map=tile_map and folder / tile_map)
        assert [level.rows for level in checked] == [card["rows"] for card in cards]


def test_a_file_that_cannot_hold_an_edit_says_so(tab):
    pcgrl.generate("zelda_ctrl", out="pack.npz")
    shelf = opened(tab, {"pack.npz": Path("pack.npz").read_bytes()})
    values = {"generator": ZELDA, "format": "as opened", "source": shelf["source"], "is_whole": True}
    file = tab.download(values | {"levels": [shelf["levels"][0] | {"rows": ["@KD"]}]})
    assert "do not fit into pack.npz" in file["notes"][0] and file["name"] == "pack_levels.npz"
    assert pcgrl.check(saved({file["name"]: base64.b64decode(file["data"])}))[0].rows == ["@KD"]


def test_pictures_that_an_edit_leaves_behind_are_named(tab):
    pcgrl.generate("zelda_ctrl", out="pictures/", format="png")
    shelf = opened(tab, {path.name: path.read_bytes() for path in Path("pictures").iterdir()})
    values = {"generator": ZELDA, "format": "as opened", "source": shelf["source"], "is_whole": True}
    assert not tab.download(values | {"levels": shelf["levels"]})["notes"]
    (note,) = tab.download(values | {"levels": [shelf["levels"][0] | {"rows": ["@KD"]}]})["notes"]
    assert "not in its pictures" in note


def test_a_puzzlescript_game_replaces_its_earlier_version_but_no_other_game(tab):
    first = BRIDGES.read_text()
    second = first.replace("author pcgrl", "author Ann")
    other = first.replace("title Bridges", "title Rafts")
    games = [opened(tab, {"game.txt": text.encode()})["game"] for text in (first, other, second)]
    assert games == ["game", "game_2", "game"]
    assert [path.read_text() for path in kept_scripts(USUAL_FOLDER)] == [second, other]


def test_an_ldtk_entity_that_is_moved_keeps_its_identity_and_other_levels_stay(tab):
    pcgrl.generate("zelda_ctrl", n=2, out="world.ldtk")
    project = json.loads(Path("world.ldtk").read_text()) | {"bgColor": "#123456"}
    shelf = opened(tab, {"world.ldtk": json.dumps(project, indent="\t").encode()})
    first, second = shelf["levels"]
    x, y = find(first, ".")
    edited = painted(first, (*find(first, "@"), "."), (x, y, "@"))
    back = json.loads(returned(tab, shelf, [edited, second])["world.ldtk"])
    assert (back["bgColor"], back["defs"], back["levels"][1]) == ("#123456", project["defs"], project["levels"][1])

    def places(each):
        layers = each["levels"][0]["layerInstances"]
        return {entity["iid"]: entity["__grid"] for layer in layers for entity in layer["entityInstances"]}

    before, after = places(project), places(back)
    assert before.keys() == after.keys()
    assert [after[iid] for iid in before if before[iid] != after[iid]] == [[x + 1, y + 1]]
