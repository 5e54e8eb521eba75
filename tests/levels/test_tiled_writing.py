"""What other programs find in the Tiled maps that we write."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import pytmx
from PIL import Image

import pcgrl
from pcgrl import InputError
from pcgrl.levels.formats import load_tile_map
from pcgrl.levels.formats.format import Destination
from pcgrl.levels.formats.registry import REGISTRY
from pcgrl.levels.sprites import sprite
from tests.levels.samples import DUNGEON, SOKOBAN, ZELDA, rows_in, saved, write
from tests.levels.test_tiled import TILE_MAP, TILESET, both_formats, needs_tiled, rasterized
from tests.levels.wang_sets import COLOURS, SIZE, THING_IDS, corner_ids, saved_by_tiled, wang_map, wang_tileset

# Zelda, with a carpet in place of its scorpion.
HALL = replace(
    ZELDA,
    name="hall",
    characters=".#@KDb,x",
    tile_names=(*ZELDA.tile_names[:6], "carpet", "spider"),
    looks=(*ZELDA.looks[:6], "#8b2030", "spider"),
)
THRONE_ROOM = ["..,,,", "@.,x,", "..,,,"]

EMBEDDING = """<map version="1.8" orientation="orthogonal" width="1" height="1" tilewidth="8" tileheight="8">
 <tileset firstgid="1" name="12" tilewidth="8" tileheight="8" spacing="0" margin="0" tilecount="12" columns="12">
  <tileoffset x="0" y="1"/>
  <transformations hflip="1" vflip="0" rotate="0" preferuntransformed="0"/>
  <properties><property name="sound" type="file" value="art/step.ogg"/><property name="id" value="7"/></properties>
  <image source="art/cave.png" trans="ff00ff" width="96" height="8"/>
  <tile id="1" probability="0.5">
   <properties><property name="hard" type="bool" value="true"/><property name="n" type="int" value="3"/></properties>
   <objectgroup draworder="index">
    <object id="1" x="0" y="0.5" width="8" height="4"><ellipse/></object>
    <object id="2" x="0" y="0"><polygon points="0,0 8,0 4,7.5"/></object>
   </objectgroup>
   <animation><frame tileid="1" duration="100"/><frame tileid="2" duration="50"/></animation>
  </tile>
  <wangsets><wangset name="Land" type="corner" tile="-1">
   <wangcolor name="Moss" color="#00ff00" tile="-1" probability="1"/><wangtile tileid="0" wangid="0,1,0,1,0,1,0,1"/>
  </wangset></wangsets>
 </tileset>
 <tileset firstgid="13" source="art/things.tsx"/>
 <layer id="1" name="L" width="1" height="1"><data encoding="csv">1</data></layer>
</map>"""


@pytest.fixture
def embedding():
    """Someone's map, with one tileset in it and one beside it. Tile n is a grey of 20 n."""
    classes = "".join(f'<tile id="{index}" type="{name}"/>' for index, name in enumerate(ZELDA.tile_names[2:], 2))
    saved("art/things.tsx", TILESET.replace("</tileset>", classes + "</tileset>"))
    Image.fromarray(np.tile(np.arange(12, dtype=np.uint8).repeat(8) * 20, (8, 1))).save("art/cave.png")
    return saved("mine.tmx", EMBEDDING)


def tile_map_for(source):
    return load_tile_map(saved("tiles.toml", f'tileset = "{source}"\ntiles = {{ empty = 0, solid = 1 }}'))


@pytest.mark.parametrize("top", ["", "objects = true"])
def test_pytmx_loads_a_map_whose_terrain_is_moved(top):
    wang_tileset("corner", corner_ids())
    tile_map = wang_map(top=top)
    (path,) = write("a.tmx", None, ZELDA, [DUNGEON], tile_map=tile_map)
    terrain = pytmx.TiledMap(str(path)).get_layer_by_name("terrain")
    assert (terrain.offsetx, terrain.offsety) == (SIZE // 2, SIZE // 2)
    assert f'"offsetx":{SIZE // 2},' in write("a.tmj", None, ZELDA, [DUNGEON], tile_map=tile_map)[0].read_text()


def test_pytmx_loads_our_own_tileset_and_objects():
    tile_map = load_tile_map(saved("tiles.toml", "objects = { key = { defaults = { weight = 2.0, glows = true } } }"))
    found = pytmx.TiledMap(str(write("a.tmx", None, ZELDA, [["@K"]], tile_map=tile_map)[0]))
    assert [(each.type, each.x, each.y) for each in found.objects] == [("player", 32, 32), ("key", 64, 32)]
    assert found.get_object_by_id(2).properties["glows"] is True


@both_formats
def test_the_tilesets_of_a_map_can_be_written_with(format, embedding):
    tile_map = tile_map_for(embedding)
    (path,) = write("deep/out", format, ZELDA, [DUNGEON], tile_map=tile_map)
    assert rows_in(path, ZELDA, tile_map=tile_map) == [DUNGEON]
    (again,) = write("again.tmx", None, ZELDA, [DUNGEON], tile_map=tile_map_for(path.as_posix()))
    found = pytmx.TiledMap(str(again))
    assert [(each.name, each.source) for each in found.tilesets] == [("12", "art/cave.png"), ("Cave", "art/cave.png")]
    wall = found.get_tile_properties(0, 0, 0)
    assert (wall["hard"], wall["n"], [frame.duration for frame in wall["frames"]]) == (True, 3, [100, 50])


@pytest.mark.slow
@needs_tiled
@both_formats
@pytest.mark.parametrize("source", ["mine.tmx", "mine.json"])
def test_tiled_finds_an_embedded_tileset_unchanged(format, source, embedding):
    theirs = json.loads(Path(saved_by_tiled(embedding, "mine.json")).read_text())["tilesets"]
    (path,) = write("out", format, ZELDA, [DUNGEON], tile_map=tile_map_for(source))
    assert json.loads(Path(saved_by_tiled(path, "ours.json")).read_text())["tilesets"] == theirs


def test_a_wang_set_may_lie_in_a_maps_second_tileset():
    wang_tileset("corner", corner_ids())
    first = '<tileset firstgid="1" name="Other" tilewidth="4" tileheight="4"/>'
    tilesets = first + '<tileset firstgid="90" source="art/cave.tsx"/>'
    saved("mine.tmx", f'<map width="1" height="1" tilewidth="{SIZE}" tileheight="{SIZE}">{tilesets}</map>')
    things = "".join(f'{name} = "Cave:{tile}"\n' for name, _, tile in map(str.split, THING_IDS.splitlines()))
    tile_map = load_tile_map(saved("tiles.toml", f'tileset = "mine.tmx"\n[tiles]\n{things}{COLOURS}'))
    assert rows_in(write("a.tmx", None, ZELDA, [DUNGEON], tile_map=tile_map)[0], ZELDA, tile_map=tile_map) == [DUNGEON]


def test_a_tile_that_the_tile_map_lacks_is_refused_only_in_a_level_that_has_it():
    saved("art/cave.tsx", TILESET)
    tile_map = load_tile_map(saved("tiles.toml", TILE_MAP.replace("target = 8", "")))
    assert REGISTRY["tmx"].encoder(Destination(SOKOBAN, tile_map=tile_map)).unwritable == ".*+"
    assert rows_in(write("a.tmx", None, SOKOBAN, [["@$-"]], tile_map=tile_map)[0], SOKOBAN, tile_map=tile_map) == [
        ["@$-"]
    ]
    with pytest.raises(InputError, match=r"needs a tile of the tileset for target\. Or add objects = true"):
        write("b.tmx", None, SOKOBAN, [["@*-"]], tile_map=tile_map)


@pytest.mark.parametrize("objects", ["", "objects = true"])
@pytest.mark.parametrize("art", ["ours", "plain", "wang"])
def test_an_entity_keeps_its_ground(art, objects):
    wang_tileset("corner", corner_ids())
    things = 'tileset = "art/cave.tsx"\n[tiles]\n' + THING_IDS.replace("scorpion", "carpet")
    text, carpet = {"ours": ("", 7), "plain": (things + "empty = 7\nsolid = 6", 5), "wang": (things + COLOURS, 5)}[art]
    tile_map = load_tile_map(saved("tiles.toml", f"{objects}\n{text}")) if objects or text else None
    (path,) = write("a.tmj", None, HALL, [THRONE_ROOM], tile_map=tile_map, tiled_wall=False)
    layers = [layer["data"] for layer in json.loads(path.read_text())["layers"] if "data" in layer]
    assert [any(data[place] == carpet for data in layers) for place in range(5, 10)] == [False, False, True, True, True]
    assert rows_in(path, HALL, tile_map=tile_map) == [THRONE_ROOM]


@pytest.mark.slow
@needs_tiled
def test_tiled_draws_our_sprite_on_its_carpet():
    expected = Image.alpha_composite(sprite("#8b2030", 32), sprite("spider", 32)).convert("RGB")
    drawn = rasterized(write("a.tmx", None, HALL, [THRONE_ROOM], tiled_wall=False)[0])[32:64, 96:128]
    assert np.abs(drawn.astype(int) - np.asarray(expected)).max() <= 2


def test_the_tile_map_in_the_docs_works():
    page = (Path(__file__).parents[2] / "docs" / "editors.md").read_text()
    wang_tileset("corner", corner_ids())
    Path("art/cave.tsx").rename("art/dungeon.tsx")
    tile_map = load_tile_map(saved("tiles.toml", page.split("```toml")[1].split("```")[0]))
    write("a.tmx", None, ZELDA, [DUNGEON], tile_map=tile_map)
    assert pcgrl.check("a.tmx", tile_map="tiles.toml")[0].rows == DUNGEON


def test_walls_that_are_written_as_tall_objects_keep_to_their_cells():
    tiles = "".join(f'<tile id="{n}"><image source="a.png" width="8" height="{8 + 8 * n}"/></tile>' for n in (0, 1))
    saved("t.tsx", f'<tileset name="T" tilewidth="8" tileheight="16">{tiles}</tileset>')
    text = 'tileset = "t.tsx"\ntiles = { empty = 0, solid = 1 }\nobjects = { solid = "Pillar" }'
    tile_map = load_tile_map(saved("tiles.toml", text))
    assert rows_in(write("a.tmx", None, ZELDA, [DUNGEON], tile_map=tile_map)[0], ZELDA, tile_map=tile_map) == [DUNGEON]


@pytest.mark.slow
def test_generate_leaves_out_the_tiles_that_the_tile_map_lacks():
    saved("art/cave.tsx", TILESET)
    saved(
        "tiles.toml",
        'tileset = "art/cave.tsx"\ntiles = { empty = 0, solid = 1, player = 2, key = 3, door = 4, bat = 5 }',
    )
    pcgrl.generate(game="zelda_ctrl", n=4, seed=0, timeout=300, out="out/", format="tmx", tile_map="tiles.toml")
    levels = pcgrl.check("out", tile_map="tiles.toml")
    assert len(levels) == 4 and {tile for level in levels for row in level.rows for tile in row} == set(".#@KDb")
