"""Tiled's maps and tilesets, from XML or JSON, as one set of models."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from pcgrl.files import MEGABYTE, read_text
from pcgrl.levels.formats.records import json_values
from pcgrl.levels.formats.stored import BadFile

MAX_BYTES = 16 * MEGABYTE
MAX_NESTING = 32
MAX_TAGS = 300_000
MAX_TILESETS = 64
GAME_PROPERTY, VERSION_PROPERTY = "pcgrl-game", "pcgrl-format"

_LINE = "pcgrl line"
_LAYER_TAGS = {"layer": "tilelayer", "objectgroup": "objectgroup", "group": "group"}

Gid = Annotated[int, Field(ge=0, lt=1 << 32)]
Coordinate = Annotated[int, Field(gt=-(1 << 31), lt=1 << 31)]
Pixels = Annotated[float, Field(gt=-1e12, lt=1e12)]
Positive = Annotated[int, Field(gt=0, lt=1 << 31)]


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    line: int | None = Field(default=None, validation_alias=_LINE)
    name: str = ""
    # Tiled 1.9 called it class, and the versions before and after it call it type.
    kind: str = Field(default="", validation_alias=AliasChoices("class", "type"))


class Property(_Part):
    value: Any = None


class Tile(_Part):
    id: int


class Tileset(_Part):
    firstgid: Positive = 1
    source: str | None = None
    tilewidth: Positive = 1
    tileheight: Positive = 1
    tilecount: int | None = None
    image: str | None = None
    objectalignment: str = "unspecified"
    tiles: list[Tile] = Field(default_factory=list)


class Chunk(_Part):
    x: Coordinate = 0
    y: Coordinate = 0
    width: int = Field(0, ge=0)
    height: int = Field(0, ge=0)
    data: str | list[Gid] = ""


class Object(_Part):
    x: Pixels = 0
    y: Pixels = 0
    width: Pixels = 0
    height: Pixels = 0
    rotation: Pixels = 0
    gid: Gid = 0
    visible: bool = True
    template: str | None = None


class Layer(Chunk):
    type: str
    visible: bool = True
    encoding: str = "csv"
    compression: str = ""
    chunks: list[Chunk] = Field(default_factory=list)
    objects: list[Object] = Field(default_factory=list)


class Map(_Part):
    orientation: str = "orthogonal"
    infinite: bool = False
    width: int
    height: int
    tilewidth: Positive
    tileheight: Positive
    properties: list[Property] = Field(default_factory=list)
    tilesets: list[Tileset] = Field(default_factory=list, max_length=MAX_TILESETS)
    layers: list[Layer]
    """From the bottom up, with groups opened."""

    def property(self, name: str) -> Any:
        return next((entry.value for entry in self.properties if entry.name == name), None)


Part = TypeVar("Part", bound=_Part)


def parse_map(path: Path, text: str) -> Map:
    table = _table(path, text, "map")
    if isinstance(table.get("properties"), dict):
        table["properties"] = [{"name": name, "value": value} for name, value in table["properties"].items()]
    return _validated(path, Map, table | {"layers": list(_opened(path, table.get("layers"), True, 1))})


def load_tileset(path: Path) -> Tileset:
    # A map may name any path, and reading a pipe or a device could wait for ever.
    try:
        found = path.is_file()
    except OSError:
        found = False
    if not found:
        raise BadFile(path, None, "there is no such tileset file.")
    return _validated(path, Tileset, _table(path, read_text(path, MAX_BYTES), "tileset"))


def _validated(path: Path, model: type[Part], table: dict[str, Any]) -> Part:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        # Of a union's failures, the deepest names the value at fault.
        first = max(error.errors()[:2], key=lambda found: len(found["loc"]))
        part: Any = table
        line, keys = table.get(_LINE), []
        for key in first["loc"]:
            if (isinstance(part, dict) and key in part) or (isinstance(part, list) and isinstance(key, int)):
                part = part[key]  # type: ignore[index]
                line = part.get(_LINE, line) if isinstance(part, dict) else line
                keys.append(str(key))
        if first["type"] == "missing":
            raise BadFile(path, line, f"{'.'.join([*keys, str(first['loc'][-1])])} is missing.") from None
        cause = f"{'.'.join(keys)}: {first['msg'].removeprefix('Input ')}, not {first['input']!r:.40}."
        raise BadFile(path, line, cause) from None


def _opened(path: Path, layers: Any, visible: bool, depth: int) -> Iterator[dict[str, Any]]:
    if not isinstance(layers, list) or not all(isinstance(layer, dict) for layer in layers):
        raise BadFile(path, None, "this is not a Tiled map: it has no list of layers.")
    if depth > MAX_NESTING:
        raise BadFile(path, None, f"groups of layers may nest {MAX_NESTING} deep.")
    for layer in layers:
        shown = visible and layer.get("visible") not in (False, "0")
        if layer.get("type") == "group":
            yield from _opened(path, layer.get("layers", []), shown, depth + 1)
        else:
            yield layer | {"visible": shown}


def _table(path: Path, text: str, tag: str) -> dict[str, Any]:
    """The file in the shape of Tiled's JSON."""
    if not text.lstrip().startswith("<"):
        values = json_values(path, text)
        table = next(values, (1, None))[1]
        if not isinstance(table, dict) or table.get("type", tag) != tag:
            raise BadFile(path, None, f"this is not a Tiled {tag}.")
        for line, _ in values:
            raise BadFile(path, line, f"more JSON follows the {tag}.")
        return table
    root = _xml(path, text)
    if root.tag != tag:
        raise BadFile(path, int(root.attrib[_LINE]), f"this is not a Tiled {tag}, but <{root.tag:.40}>.")
    if tag == "tileset":
        return _tileset(root)
    return root.attrib | {
        "properties": [{"value": entry.text} | entry.attrib for entry in root.findall("properties/property")],
        "tilesets": [_tileset(tileset) for tileset in root.findall("tileset")],
        "layers": _layers(root),
    }


def _xml(path: Path, text: str) -> Element:
    """Each element has its line as an attribute. Entities are refused, since they can swell or read other files."""
    if text.count("<") > MAX_TAGS:
        raise BadFile(path, None, f"it has more than the limit of {MAX_TAGS:,} XML tags.")
    builder, parser, depth = TreeBuilder(), expat.ParserCreate(), 0
    markup = text.lstrip()
    skipped_lines = text.count("\n", 0, len(text) - len(markup))

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        line = parser.CurrentLineNumber + skipped_lines
        if depth > 2 * MAX_NESTING:
            raise BadFile(path, line, f"XML elements may nest {2 * MAX_NESTING} deep.")
        builder.start(tag, attributes | {_LINE: str(line)})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse(*_: object) -> None:
        raise BadFile(path, parser.CurrentLineNumber + skipped_lines, "XML declarations of entities are not read.")

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse
    try:
        parser.Parse(markup, True)
    except expat.ExpatError as error:
        cause = f"this is not valid XML: {expat.ErrorString(error.code)}."
        raise BadFile(path, error.lineno + skipped_lines, cause) from None
    return builder.close()


def _tileset(element: Element) -> dict[str, Any]:
    image = element.find("image")
    tiles = [tile.attrib for tile in element.findall("tile")]
    return element.attrib | {"tiles": tiles, "image": None if image is None else image.get("source")}


def _layers(parent: Element) -> list[dict[str, Any]]:
    layers = []
    for element in parent:
        if element.tag not in _LAYER_TAGS:
            continue
        layer: dict[str, Any] = element.attrib | {"type": _LAYER_TAGS[element.tag], "layers": _layers(element)}
        layer["objects"] = [entry.attrib for entry in element.findall("object")]
        if (data := element.find("data")) is not None:
            chunks = [chunk.attrib | {"data": _data(chunk)} for chunk in data.findall("chunk")]
            layer |= data.attrib | {"data": _data(data), "chunks": chunks}
        layers.append(layer)
    return layers


def _data(element: Element) -> str | list[str]:
    return [tile.get("gid", "0") for tile in element.findall("tile")] or element.text or ""
