"""Levels as Tiled maps, painted with our tileset or with someone's own."""

import json
import logging
from itertools import chain
from typing import Any
from xml.etree import ElementTree

from pcgrl.levels.formats.format import Destination
from pcgrl.levels.formats.stored import BadFile, target_texts, with_wall
from pcgrl.levels.formats.tiled.models import GAME_PROPERTY, OUR_TILESET, VERSION_PROPERTY, Tileset
from pcgrl.levels.formats.tiled.tile_map import TileMap
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, Legend, Level
from pcgrl.levels.pictures import png_bytes, tile_strip
from pcgrl.levels.sprites import check_look
from pcgrl.shell import relative_path

TILE_PIXELS = 32

_LAYER_NAMES = ("level", "things", "things on top")
_PROPERTY_TYPES = {bool: "bool", int: "int", str: "string"}


def tileset_name(legend: Legend) -> str:
    return f"{legend.name}_tiles.png"


class TiledEncoder:
    def __init__(self, to: Destination) -> None:
        legend, tile_map = to.legend, to.tile_map
        self._wall = legend.wall if to.walled else None
        self.companions: dict[str, bytes] = {}
        if tile_map and tile_map.tileset and tile_map.tileset_path:
            source = relative_path(tile_map.tileset_path.resolve(), to.folder.resolve())
            self._tileset: dict[str, Any] = {"firstgid": 1, "source": source}
            self._gids = _their_gids(legend, tile_map, tile_map.tileset)
            # The floor fills a cell, while a door may be taller.
            self._tile_size = tile_map.tileset.size_of(self._gids[legend.floor][0] - 1)
            return
        if tile_map:
            logging.getLogger("pcgrl").warning("%s names no tileset, so the maps use pcgrl's tiles.", tile_map.path)
        image, count = tileset_name(legend), len(legend.characters)
        self.companions[image] = png_bytes(tile_strip(legend.looks, TILE_PIXELS))
        self._tile_size = TILE_PIXELS, TILE_PIXELS
        self._gids = {character: [gid] for gid, character in enumerate(legend.characters, 1)}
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

    def tmj(self, level: Level, _number: int) -> str:
        header, layers = self._map(level)
        properties = [
            {"name": name, "type": _PROPERTY_TYPES[type(value)], "value": value}
            for name, value in self._properties(level).items()
        ]
        fixed = {"type": "tilelayer", "x": 0, "y": 0, "opacity": 1, "visible": True}
        layers_with_data = [layer | fixed | {"data": list(chain(*rows))} for layer, rows in layers]
        parts = {"type": "map", "properties": properties, "tilesets": [self._tileset], "layers": layers_with_data}
        return json.dumps(header | {"infinite": False} | parts, separators=(",", ":")) + "\n"

    def tmx(self, level: Level, _number: int) -> str:
        def add(parent: ElementTree.Element, tag: str, attributes: dict[str, Any]) -> ElementTree.Element:
            return ElementTree.SubElement(parent, tag, {key: str(value) for key, value in attributes.items()})

        header, layers = self._map(level)
        root = add(ElementTree.Element(""), "map", header | {"infinite": 0})
        properties = add(root, "properties", {})
        for name, value in self._properties(level).items():
            text = str(value).lower() if isinstance(value, bool) else value
            add(properties, "property", {"name": name, "type": _PROPERTY_TYPES[type(value)], "value": text})
        plain = {key: value for key, value in self._tileset.items() if not key.startswith(("image", "tiles"))}
        tileset = add(root, "tileset", plain)
        if image := self._tileset.get("image"):
            add(tileset, "image", {"source": image, "width": self._tileset["imagewidth"], "height": TILE_PIXELS})
            for tile in self._tileset["tiles"]:
                add(tileset, "tile", tile)
        for layer, rows in layers:
            data = add(add(root, "layer", layer), "data", {"encoding": "csv"})
            data.text = "\n" + ",\n".join(",".join(map(str, row)) for row in rows) + "\n"
        ElementTree.indent(root, " ")
        return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"

    def _map(self, level: Level) -> tuple[dict[str, Any], list[tuple[dict[str, Any], list[list[int]]]]]:
        """What both formats say of the map, and of each layer with its rows of tiles."""
        rows = with_wall(level.rows, self._wall)
        size = {"width": len(rows[0]), "height": len(rows)}
        layers, present = [], set("".join(rows))
        for depth, name in enumerate(_LAYER_NAMES):
            gids = {character: pile[depth] if depth < len(pile) else 0 for character, pile in self._gids.items()}
            if any(gids[character] for character in present):
                layers.append(
                    ({"id": depth + 1, "name": name} | size, [list(map(gids.__getitem__, row)) for row in rows])
                )
        header = {"version": "1.10", "tiledversion": "1.10.0", "orientation": "orthogonal", "renderorder": "right-down"}
        tile_size = {"tilewidth": self._tile_size[0], "tileheight": self._tile_size[1]}
        return header | size | tile_size | {"nextlayerid": len(layers) + 1, "nextobjectid": 1}, layers

    def _properties(self, level: Level) -> dict[str, Any]:
        shift = int(self._wall is not None)
        path = json.dumps([(x + shift, y + shift) for x, y in level.path], separators=(",", ":"))
        properties = {
            VERSION_PROPERTY: LEVEL_FORMAT_VERSION,
            GAME_PROPERTY: level.game,
            "playable": bool(level.playable),
            # Tiled's whole numbers have 32 bits, which a seed may pass.
            "seed": None if level.seed is None else str(level.seed),
            "solution": level.moves or (path if level.path and level.moves is None else None),
            **{f"metric:{name}": value for name, value in level.metrics.items()},
            **{f"target:{name}": text for name, text in target_texts(level.targets).items()},
        }
        return {name: value for name, value in properties.items() if value is not None}


def _their_gids(legend: Legend, tile_map: TileMap, tileset: Tileset) -> dict[str, list[int]]:
    """For each character, its tiles from the bottom layer up. Someone's sprites may be clear, so floor lies below."""
    tile_map.check(legend)
    ids: dict[str, int] = {}
    for tile, name, span in tile_map.entries:
        if tile and name == tileset.name:
            ids.setdefault(legend.characters_by_name[tile], span.start)
    parts = {stack[0]: stack[:0:-1] for stack in legend.stacks}
    missing = [name for name, character in legend.characters_by_name.items() if character not in ids | parts]
    if missing:
        raise BadFile(
            tile_map.path, None, f"to write maps, [tiles] needs a tile of the tileset for {', '.join(missing)}."
        )
    # A tileset made of separate images may skip ids.
    if tileset.image and tileset.tilecount and max(ids.values()) >= tileset.tilecount:
        raise BadFile(
            tile_map.path, None, f"the tileset's ids end at {tileset.tilecount - 1}, not {max(ids.values())}."
        )
    gids = {}
    for character, look in zip(legend.characters, legend.looks, strict=True):
        below = "" if check_look(look).is_ground else legend.floor
        gids[character] = [ids[part] + 1 for part in below + (character if character in ids else parts[character])]
    return gids
