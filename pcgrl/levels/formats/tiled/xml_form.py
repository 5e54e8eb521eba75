"""Tiled's XML, to and from the tables of its JSON form, which is all that the other modules know."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from pcgrl.levels.formats.markup import LINE

JsonObject = dict[str, Any]

_LAYER_TYPES = {"layer": "tilelayer", "objectgroup": "objectgroup", "group": "group"}
# For each list in JSON: the XML element round its items, if any, and each item's tag. They are written in this order.
_LISTS = {
    "tilesets": ("", "tileset"),
    "tiles": ("", "tile"),
    "objects": ("", "object"),
    "animation": ("animation", "frame"),
    "wangsets": ("wangsets", "wangset"),
    "colors": ("", "wangcolor"),
    "wangtiles": ("", "wangtile"),
}
_PARTS = ("tileoffset", "grid", "transformations")
_IMAGE_KEYS = {"source": "image", "width": "imagewidth", "height": "imageheight", "trans": "transparentcolor"}
_SHAPE_FLAGS = ("ellipse", "point", "capsule")
_OUTLINES = ("polygon", "polyline")
_FLAGS = ("visible", "hflip", "vflip", "rotate", "preferuntransformed")
_TEXTS = ("name", "class", "type", "version", "tiledversion", "source", "image", "transparentcolor", "text")
_PROPERTY_TYPES = {bool: "bool", int: "int", float: "float", dict: "class"}
_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_KEY = re.compile("[a-z]+")


def from_xml(element: Element) -> JsonObject:
    """Convert a map, a tileset or any part of one to a table. Its values are still text: see `with_json_values`."""
    table: JsonObject = dict(element.attrib)
    if properties := _properties(element):
        table["properties"] = properties
    for key, (holder, tag) in _LISTS.items():
        if items := element.findall(f"{holder}/{tag}" if holder else tag):
            table[key] = list(map(from_xml, items))
    if element.tag == "wangtile":
        table["wangid"] = element.get("wangid", "").split(",")
    if element.tag in ("map", "group"):
        table["layers"] = [from_xml(child) for child in element if child.tag in _LAYER_TYPES]
    if element.tag in _LAYER_TYPES:
        table["type"] = _LAYER_TYPES[element.tag]
    for child in element:
        if child.tag in _PARTS or (child.tag == "objectgroup" and element.tag == "tile"):
            table[child.tag] = from_xml(child)
        elif child.tag == "image":
            table |= {key: child.attrib[name] for name, key in _IMAGE_KEYS.items() if name in child.attrib}
        elif child.tag in _SHAPE_FLAGS:
            table[child.tag] = True
        elif child.tag in _OUTLINES:
            points = child.get("points", "").split()
            table[child.tag] = [dict(zip("xy", point.split(","), strict=False)) for point in points]
        elif child.tag == "text":
            table["text"] = child.attrib | {"text": child.text or ""}
        elif child.tag == "data":
            chunks = [chunk.attrib | {"data": _data(chunk)} for chunk in child.findall("chunk")]
            table |= child.attrib | {"data": _data(child), "chunks": chunks}
    return table


def _properties(parent: Element) -> list[JsonObject]:
    """An element's properties. The value of a property of a custom class is the list of its members."""
    return [
        {"value": _properties(entry) if entry.get("type") == "class" else entry.text} | entry.attrib
        for entry in parent.findall("properties/property")
    ]


def _data(element: Element) -> str | list[str]:
    return [tile.get("gid", "0") for tile in element.findall("tile")] or element.text or ""


def with_json_values(value: Any, key: str = "") -> Any:
    """A table that came from XML, with the numbers and booleans that JSON has in place of text."""
    if key == "properties":
        return [_json_property(entry) for entry in value]
    if isinstance(value, dict):
        return {name: with_json_values(item, name) for name, item in value.items() if name != LINE}
    if isinstance(value, list):
        return [with_json_values(item) for item in value]
    if key in _FLAGS:
        return value in ("1", "true")
    if key == "transparentcolor":
        return "#" + value.removeprefix("#")
    return _as_number(value) if isinstance(value, str) and key not in _TEXTS else value


def _json_property(entry: JsonObject) -> JsonObject:
    kind, value = entry.get("type", "string"), entry["value"] or ""
    if kind == "class":
        value = {member.get("name"): _json_property(member)["value"] for member in value if isinstance(member, dict)}
    elif kind == "bool":
        value = value == "true"
    elif kind in ("int", "float", "object"):
        value = _as_number(value)
    return {name: item for name, item in entry.items() if name != LINE} | {"type": kind, "value": value}


def _as_number(text: str) -> float | str:
    return tidy_number(float(text)) if _NUMBER.fullmatch(text) else text


def tidy_number(number: float) -> float:
    """A whole number as an int. Tiled writes 8 and never 8.0, which some loaders cannot read."""
    return int(number) if float(number).is_integer() else number


def typed_properties(values: Mapping[str, Any]) -> list[JsonObject]:
    return [
        {"name": name, "type": _PROPERTY_TYPES.get(type(value), "string"), "value": value}
        for name, value in values.items()
    ]


def to_xml(tag: str, table: JsonObject) -> Element:
    """Convert a map, a tileset or any part of one to XML. Tile layers must be lists of gids."""
    elsewhere = {*_IMAGE_KEYS.values(), *_SHAPE_FLAGS, *(["type"] if tag in ("map", "tileset", *_LAYER_TYPES) else [])}
    element = Element(tag, _attributes({key: value for key, value in table.items() if key not in elsewhere}))
    if "wangid" in table:
        element.set("wangid", ",".join(map(str, table["wangid"])))
    for key in _PARTS:
        if isinstance(table.get(key), dict):
            element.append(to_xml(key, table[key]))
    _add_properties(element, _tables(table.get("properties")))
    if table.get("image"):
        image = {name: table[key] for name, key in _IMAGE_KEYS.items() if key in table}
        if "trans" in image:
            image["trans"] = str(image["trans"]).removeprefix("#")
        SubElement(element, "image", _attributes(image))
    if isinstance(table.get("objectgroup"), dict):
        element.append(to_xml("objectgroup", table["objectgroup"]))
    for key, (holder, item_tag) in _LISTS.items():
        if items := _tables(table.get(key)):
            (SubElement(element, holder) if holder else element).extend([to_xml(item_tag, item) for item in items])
    for key in _SHAPE_FLAGS:
        if table.get(key):
            SubElement(element, key)
    for key in _OUTLINES:
        if points := _tables(table.get(key)):
            SubElement(element, key, points=" ".join(f"{_text(at.get('x'))},{_text(at.get('y'))}" for at in points))
    if tag == "map":
        element.extend([_layer(layer) for layer in table["layers"]])
    return element


def _layer(layer: JsonObject) -> Element:
    if layer["type"] == "objectgroup":
        return to_xml("objectgroup", layer)
    element, gids, width = to_xml("layer", layer), layer["data"], layer["width"]
    rows = (",".join(map(str, gids[start : start + width])) for start in range(0, len(gids), width))
    SubElement(element, "data", encoding="csv").text = "\n" + ",\n".join(rows) + "\n"
    return element


def _add_properties(parent: Element, properties: list[JsonObject]) -> None:
    if not properties:
        return
    holder = SubElement(parent, "properties")
    for entry in properties:
        value = entry.get("value")
        text = {"value": str(value).lower()} if isinstance(value, bool) else {}
        element = SubElement(holder, "property", _attributes(entry | text))
        if isinstance(value, dict):
            _add_properties(element, typed_properties(value))


def _attributes(table: JsonObject) -> dict[str, str]:
    return {
        key: _text(value)
        for key, value in table.items()
        if isinstance(value, str | int | float) and _KEY.fullmatch(key)
    }


def _text(value: Any) -> str:
    return str(tidy_number(value) if isinstance(value, bool | float) else value)


def _tables(value: Any) -> list[JsonObject]:
    """The tables in a list, and nothing else. The parts of a tileset that pcgrl does not use are not validated."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
