"""Levels as Tiled maps, painted with our tileset or with someone's own."""

import json
import logging
from collections.abc import Mapping
from itertools import chain
from typing import Any
from xml.etree import ElementTree

from pcgrl.levels.formats.format import Destination
from pcgrl.levels.formats.own_tiles import TILE_PIXELS, tileset_name, tileset_picture
from pcgrl.levels.formats.stored import BadFile, target_texts, with_wall
from pcgrl.levels.formats.tiled.layout import OBJECTS, TERRAIN, Layers, Layout
from pcgrl.levels.formats.tiled.models import GAME_PROPERTY, OUR_TILESET, SEAMS_PROPERTY, VERSION_PROPERTY, Tileset
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, Level
from pcgrl.shell import relative_path

_PROPERTY_TYPES = {bool: "bool", int: "int", float: "float", str: "string"}


class TiledEncoder:
    def __init__(self, to: Destination) -> None:
        legend, tile_map = to.legend, to.tile_map
        self._wall = legend.wall if to.walled else None
        self._has_objects = bool(tile_map and tile_map.objects)
        self.companions: dict[str, bytes] = {}
        if tile_map and (tile_map.tileset or tile_map.objects):
            tile_map.check(legend)
        if tile_map and tile_map.tileset and tile_map.tileset_path:
            source = relative_path(tile_map.tileset_path.resolve(), to.folder.resolve())
            self._tileset: dict[str, Any] = {"firstgid": 1, "source": source}
            self._layout = Layout(legend, tile_map, tile_map.tileset)
            return
        if tile_map and tile_map.wang:
            raise BadFile(tile_map.path, None, "to write maps with [wang], it needs the tileset that has the set.")
        if tile_map and (tile_map.entries or not tile_map.objects):
            logging.getLogger("pcgrl").warning("%s names no tileset, so the maps use pcgrl's tiles.", tile_map.path)
        image, count = tileset_name(legend), len(legend.characters)
        self.companions[image] = tileset_picture(legend)
        self._tileset = {
            "firstgid": 1,
            "name": OUR_TILESET,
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
        self._layout = Layout(legend, tile_map, Tileset.model_validate(self._tileset))

    def tmj(self, level: Level, number: int) -> str:
        header, found = self._map(level, number)
        fixed = {"x": 0, "y": 0, "opacity": 1, "visible": True}
        layers = [
            layer | {"type": "tilelayer"} | fixed | {"data": list(chain(*rows))}
            for layer, rows in zip(self._layer_headers(found), found.tiles.values(), strict=True)
        ]
        if self._has_objects:
            objects = [
                {"id": index, **attributes, "rotation": 0, "visible": True}
                | ({"properties": _typed(properties)} if properties else {})
                for index, (attributes, properties) in enumerate(found.objects, 1)
            ]
            group = {"id": len(layers) + 1, "name": OBJECTS, "type": "objectgroup", "draworder": "topdown"}
            layers.append(group | fixed | {"objects": objects})
        properties = _typed(self._properties(level, found.seams))
        parts = {"type": "map", "properties": properties, "tilesets": [self._tileset], "layers": layers}
        return json.dumps(header | {"infinite": False} | parts, separators=(",", ":")) + "\n"

    def tmx(self, level: Level, number: int) -> str:
        header, found = self._map(level, number)
        root = _add(ElementTree.Element(""), "map", header | {"infinite": 0})
        _add_properties(root, self._properties(level, found.seams))
        plain = {key: value for key, value in self._tileset.items() if not key.startswith(("image", "tiles"))}
        tileset = _add(root, "tileset", plain)
        if image := self._tileset.get("image"):
            _add(tileset, "image", {"source": image, "width": self._tileset["imagewidth"], "height": TILE_PIXELS})
            for tile in self._tileset["tiles"]:
                _add(tileset, "tile", tile)
        for layer, rows in zip(self._layer_headers(found), found.tiles.values(), strict=True):
            data = _add(_add(root, "layer", layer), "data", {"encoding": "csv"})
            data.text = "\n" + ",\n".join(",".join(map(str, row)) for row in rows) + "\n"
        if self._has_objects:
            group = _add(root, "objectgroup", {"id": len(found.tiles) + 1, "name": OBJECTS})
            for index, (attributes, properties) in enumerate(found.objects, 1):
                _add_properties(_add(group, "object", {"id": index} | attributes), properties)
        ElementTree.indent(root, " ")
        return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"

    def _map(self, level: Level, number: int) -> tuple[dict[str, Any], Layers]:
        """What both formats say of the map, and its layers."""
        rows = with_wall(level.rows, self._wall)
        found, (width, height) = self._layout.layers(rows, level.seed, number), self._layout.cell_size
        header = {"version": "1.10", "tiledversion": "1.10.0", "orientation": "orthogonal", "renderorder": "right-down"}
        sizes = {"width": len(rows[0]), "height": len(rows), "tilewidth": width, "tileheight": height}
        ids = {"nextlayerid": len(found.tiles) + self._has_objects + 1, "nextobjectid": len(found.objects) + 1}
        return header | sizes | ids, found

    def _layer_headers(self, found: Layers) -> list[dict[str, Any]]:
        offset: dict[str, float] = dict(zip(("offsetx", "offsety"), self._layout.terrain_offset or (), strict=False))
        return [
            {"id": index, "name": name, "width": len(rows[0]), "height": len(rows)}
            | (offset if name == TERRAIN else {})
            for index, (name, rows) in enumerate(found.tiles.items(), 1)
        ]

    def _properties(self, level: Level, seams: int) -> dict[str, Any]:
        shift = int(self._wall is not None)
        path = json.dumps([(x + shift, y + shift) for x, y in level.path], separators=(",", ":"))
        properties = {
            VERSION_PROPERTY: LEVEL_FORMAT_VERSION,
            GAME_PROPERTY: level.game,
            "playable": bool(level.playable),
            # Tiled's whole numbers have 32 bits, which a seed may pass.
            "seed": None if level.seed is None else str(level.seed),
            "solution": level.moves or (path if level.path and level.moves is None else None),
            SEAMS_PROPERTY: seams or None,
            **{f"metric:{name}": value for name, value in level.metrics.items()},
            **{f"target:{name}": text for name, text in target_texts(level.targets).items()},
        }
        return {name: value for name, value in properties.items() if value is not None}


def _typed(properties: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{"name": name, "type": _PROPERTY_TYPES[type(value)], "value": value} for name, value in properties.items()]


def _add(parent: ElementTree.Element, tag: str, attributes: Mapping[str, Any]) -> ElementTree.Element:
    texts = {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in attributes.items()}
    return ElementTree.SubElement(parent, tag, texts)


def _add_properties(parent: ElementTree.Element, properties: Mapping[str, Any]) -> None:
    if properties:
        element = _add(parent, "properties", {})
        for entry in _typed(properties):
            _add(element, "property", entry)
