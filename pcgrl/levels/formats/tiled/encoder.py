"""Levels as Tiled maps, painted with our tileset or with someone's own."""

from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pcgrl.files import read_text
from pcgrl.levels.cells import Cell
from pcgrl.levels.formats import ldtk
from pcgrl.levels.formats.format import Destination, Source
from pcgrl.levels.formats.markup import compact_json
from pcgrl.levels.formats.own_tiles import TILE_PIXELS, sprites_picture, tileset_name, tileset_picture
from pcgrl.levels.formats.stored import BadFile, target_texts, warn, with_wall
from pcgrl.levels.formats.tile_map import TileMap
from pcgrl.levels.formats.tiled import models
from pcgrl.levels.formats.tiled.corner_tiles import DrawnTile
from pcgrl.levels.formats.tiled.layout import OBJECTS, TERRAIN, MapLayers, has_several_grounds
from pcgrl.levels.formats.tiled.models import GAME_PROPERTY, SEAMS_PROPERTY, VERSION_PROPERTY
from pcgrl.levels.formats.tiled.reader import TiledMap
from pcgrl.levels.formats.tiled.tilesets import Tilesets, load_tileset_source
from pcgrl.levels.formats.tiled.wang import find_wang_set
from pcgrl.levels.formats.tiled.xml_form import JsonObject, to_xml, typed_properties
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, Legend, Level

# JSON must state these, while XML leaves them out.
_LAYER_DEFAULTS = {"x": 0, "y": 0, "opacity": 1, "visible": True}
_OBJECT_DEFAULTS = {"rotation": 0, "visible": True}


class TiledEncoder:
    def __init__(self, to: Destination) -> None:
        self._legend, self._title, tile_map = to.legend, to.title, to.tile_map
        self._wall = to.legend.wall if to.walled else None
        self._has_objects = bool((tile_map and tile_map.objects) or to.legend.large)
        self.companions: dict[str, bytes] = {}
        if not (tile_map and self._use_their_tilesets(tile_map, to.folder)):
            self._use_our_tileset(tile_map)
        self.unwritable = self._layout.unwritable
        if self._wall and self._wall in self.unwritable:
            raise self._layout.refusal(self.unwritable)

    def _use_their_tilesets(self, tile_map: TileMap, folder: Path) -> bool:
        """Use the tilesets that the tile map names, or else the sketch's. Returns False if none will do."""
        sketch = _tiled_sketch(tile_map)
        path = tile_map.tileset_path or (tile_map.sketch if sketch and (tile_map.wang or tile_map.entries) else None)
        if not path:
            return False
        try:
            source = load_tileset_source(path)
            self._layout = MapLayers(self._legend, tile_map, source.tilesets(), is_ours=False)
            if self._layout.unwritable and not (tile_map.tileset_path or tile_map.wang):
                return False
        except BadFile:
            if tile_map.tileset_path or tile_map.wang:
                raise
            return False
        self._tilesets = source.tables_in(folder)
        if sketch and (terrain := self._layout.terrain) and terrain.is_dual:
            self._layout.sketch = _corner_tiles(sketch, tile_map, self._legend, terrain.first_gid)
        return True

    def _use_our_tileset(self, tile_map: TileMap | None) -> None:
        legend, count = self._legend, len(self._legend.characters)
        if tile_map and tile_map.wang:
            cause = "to write maps with [wang], it needs tileset: the file that has the set, or a map that embeds it."
            raise BadFile(tile_map.path, None, cause)
        if tile_map and tile_map.objects:
            tile_map.check(legend)
        if tile_map and (tile_map.entries or not tile_map.objects):
            warn(f"{tile_map.path} names no tileset, so the maps use pcgrl's tiles.")
        if has_several_grounds(legend):
            image, picture = f"{legend.name}_sprites.png", sprites_picture(legend)
        else:
            image, picture = tileset_name(legend), tileset_picture(legend)
        self.companions[image] = picture
        tileset = {
            "firstgid": 1,
            "name": models.OUR_TILESET,
            "tilewidth": TILE_PIXELS,
            "tileheight": TILE_PIXELS,
            "tilecount": count,
            "columns": count,
            "margin": 0,
            "spacing": 0,
            "image": image,
            "imagewidth": count * TILE_PIXELS,
            "imageheight": TILE_PIXELS,
            "tiles": [{"id": index, "type": name} for index, name in enumerate(legend.tile_names)],
        }
        self._tilesets = [tileset]
        tilesets = Tilesets(Path(image), [models.Tileset.model_validate(tileset)])
        self._layout = MapLayers(legend, tile_map, tilesets, is_ours=True)

    def tmj(self, level: Level, number: int) -> str:
        table = self._map(level, number)
        for layer in table["layers"]:
            layer |= _LAYER_DEFAULTS
            for entry in layer.get("objects", ()):
                entry |= _OBJECT_DEFAULTS
        return compact_json(table) + "\n"

    def tmx(self, level: Level, number: int) -> str:
        root = to_xml("map", self._map(level, number))
        ElementTree.indent(root, " ")
        return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"

    def _map(self, level: Level, number: int) -> JsonObject:
        rows = with_wall(level.rows, self._wall)
        found, size = self._layout.layers(rows, level.seed, number), {"width": len(rows[0]), "height": len(rows)}
        layers: list[JsonObject] = [
            {"id": index, "name": name, "type": "tilelayer", **size, "data": list(chain(*gids))}
            | (self._layout.terrain_offset if name == TERRAIN else {})
            for index, (name, gids) in enumerate(found.tiles.items(), 1)
        ]
        if self._has_objects:
            objects = [
                {"id": index, **attributes} | ({"properties": typed_properties(properties)} if properties else {})
                for index, (attributes, properties) in enumerate(found.objects, 1)
            ]
            group = {"id": len(layers) + 1, "name": OBJECTS, "type": "objectgroup", "draworder": "topdown"}
            layers.append(group | {"objects": objects})
        return {
            "version": "1.10",
            "tiledversion": "1.10.0",
            "orientation": "orthogonal",
            "renderorder": "right-down",
            **size,
            "tilewidth": self._layout.cell_size[0],
            "tileheight": self._layout.cell_size[1],
            "nextlayerid": len(layers) + 1,
            "nextobjectid": len(found.objects) + 1,
            "infinite": False,
            "type": "map",
            "properties": typed_properties(self._properties(level, number, found.seams)),
            "tilesets": self._tilesets,
            "layers": layers,
        }

    def _properties(self, level: Level, number: int, seams: int) -> dict[str, Any]:
        properties = {
            VERSION_PROPERTY: LEVEL_FORMAT_VERSION,
            GAME_PROPERTY: level.game,
            "title": self._title(number) or None,
            # Tiled's whole numbers have 32 bits, which a seed may pass.
            "seed": None if level.seed is None else str(level.seed),
            SEAMS_PROPERTY: seams or None,
            **measured_properties(level, 1 if self._wall else 0),
            **{f"target:{name}": text for name, text in target_texts(level.targets).items()},
        }
        return {name: value for name, value in properties.items() if value is not None}


def measured_properties(level: Level, border: int) -> dict[str, Any]:
    """A map's properties that follow from its tiles. None stands for one that it should not have."""
    path = compact_json([(x + border, y + border) for x, y in level.path])
    return {
        "playable": bool(level.playable),
        "solution": level.moves or (path if level.path and level.moves is None else None),
        **{f"metric:{name}": value for name, value in level.metrics.items()},
    }


def _tiled_sketch(tile_map: TileMap) -> TiledMap | None:
    """The sketch as a Tiled map. None if there is no sketch, or it is another editor's."""
    if tile_map.sketch and tile_map.sketch.suffix.lower() != ldtk.SUFFIX:
        with suppress(BadFile):
            return TiledMap(Source(tile_map.sketch, read_text(tile_map.sketch, models.MAX_TILED_BYTES), tile_map))
    return None


def _corner_tiles(sketch: TiledMap, tile_map: TileMap, legend: Legend, first_gid: int) -> dict[Cell, DrawnTile]:
    """The sketch's corner tiles, renumbered for a map in which their tileset starts at `first_gid`."""
    if not (found := find_wang_set(tile_map, sketch.tilesets.all)):
        return {}
    shift, tiles = first_gid - found[0].firstgid, sketch.reading(legend, legend.blank).corner_tiles
    return {cell: tile._replace(gid=tile.gid and tile.gid + shift) for cell, tile in tiles.items()}
