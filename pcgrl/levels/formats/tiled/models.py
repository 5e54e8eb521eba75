"""Tiled's maps and tilesets, from XML or JSON, as one set of models."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator

from pcgrl.files import MEGABYTE, is_file, read_text
from pcgrl.levels.formats.markup import LINE, one_json_table, validated, xml_root
from pcgrl.levels.formats.stored import BadFile
from pcgrl.levels.formats.tiled.xml_form import JsonObject, from_xml

MAX_TILED_BYTES = 16 * MEGABYTE
MAX_NESTING = 32
MAX_TILESETS = 64
ID_BITS = (1 << 28) - 1
"""The bits of a gid that number its tile. The four bits above them flip and turn it."""
OUR_TILESET = "pcgrl"
TILESET_SUFFIXES = (".tsx", ".tsj")
GAME_PROPERTY, VERSION_PROPERTY = "pcgrl-game", "pcgrl-format"
SEAMS_PROPERTY = "pcgrl-seams"
OUR_LAYERS = ("ground", "level", "terrain", "patches", "things", "things on top", "objects")

Gid = Annotated[int, Field(ge=0, lt=1 << 32)]
Coordinate = Annotated[int, Field(gt=-(1 << 31), lt=1 << 31)]
Pixels = Annotated[float, Field(gt=-1e12, lt=1e12)]
Positive = Annotated[int, Field(gt=0, lt=1 << 31)]


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    line: int | None = Field(default=None, validation_alias=LINE)
    name: str = ""
    # Tiled 1.9 called it class, and the versions before and after it call it type.
    kind: str = Field(default="", validation_alias=AliasChoices("class", "type"))


class Property(_Part):
    value: Any = None


class _WithProperties(_Part):
    properties: list[Property] = Field(default_factory=list)

    @field_validator("properties", mode="before")
    @classmethod
    def _as_list(cls, given: Any) -> Any:
        """Accept properties as a table, which is how JSON held them before Tiled 1.2."""
        return [{"name": name, "value": value} for name, value in given.items()] if isinstance(given, dict) else given

    def property_values(self) -> dict[str, Any]:
        return {entry.name: entry.value for entry in self.properties}


class Point(_Part):
    x: Pixels = 0
    y: Pixels = 0


class TilesetTile(_WithProperties):
    id: int
    probability: Pixels = 1
    image: str | None = None
    objectgroup: Any = None
    """Its collision shapes, if it has any."""
    # In a collection of images: the size of the part that is used, or else of the whole.
    width: int = Field(default=0, lt=1 << 31, validation_alias=AliasChoices("width", "imagewidth"))
    height: int = Field(default=0, lt=1 << 31, validation_alias=AliasChoices("height", "imageheight"))


class Transformations(_Part):
    hflip: bool = False
    vflip: bool = False
    rotate: bool = False
    preferuntransformed: bool = False


class WangTile(_Part):
    tileid: int = Field(ge=0, lt=1 << 27)
    wangid: list[int] = Field(min_length=8, max_length=8)


class WangSet(_Part):
    kind: Literal["corner", "edge", "mixed"] = Field(default="mixed", validation_alias="type")
    colors: list[_Part] = Field(default_factory=list)
    wangtiles: list[WangTile] = Field(default_factory=list)


class Tileset(_Part):
    firstgid: Positive = 1
    source: str | None = None
    tilewidth: Positive = 1
    tileheight: Positive = 1
    tilecount: int | None = None
    image: str | None = None
    margin: int = Field(default=0, ge=0)
    spacing: int = Field(default=0, ge=0)
    objectalignment: str = "unspecified"
    tileoffset: Point = Field(default_factory=Point)
    tilerendersize: str = "tile"
    tiles: list[TilesetTile] = Field(default_factory=list)
    transformations: Transformations = Field(default_factory=Transformations)
    wangsets: list[dict[str, Any]] = Field(default_factory=list)
    """The Wang sets. Each is validated only if it is used, since old versions of Tiled stored them otherwise."""

    def size_of(self, tile_id: int) -> tuple[int, int]:
        """A tile's size in pixels. In a collection of images, the tileset's own size is only that of the largest."""
        return self._sizes.get(tile_id, (self.tilewidth, self.tileheight))

    def has_tile(self, tile_id: int) -> bool:
        """Whether the tileset has this id, as far as its file says. A collection of images may skip ids."""
        if self.image:
            return not self.tilecount or tile_id < self.tilecount
        return not self._sizes or tile_id in self._sizes

    @cached_property
    def _sizes(self) -> dict[int, tuple[int, int]]:
        return {tile.id: (tile.width, tile.height) for tile in self.tiles if tile.width > 0 and tile.height > 0}


class Chunk(_Part):
    x: Coordinate = 0
    y: Coordinate = 0
    width: int = Field(0, ge=0)
    height: int = Field(0, ge=0)
    data: str | list[Gid] = ""


class Object(Point, _WithProperties):
    width: Pixels = 0
    height: Pixels = 0
    rotation: Pixels = 0
    gid: Gid = 0
    visible: bool = True
    template: str | None = None
    text: Any = None
    ellipse: bool = False
    polygon: list[Point] = Field(default_factory=list)
    polyline: list[Point] = Field(default_factory=list)

    @property
    def shape(self) -> str:
        shapes = {"tile": self.gid, "text": self.text, "polygon": self.polygon, "polyline": self.polyline}
        shapes |= {"ellipse": self.ellipse, "rectangle": self.width or self.height}
        return next((name for name, is_so in shapes.items() if is_so), "point")


class TiledLayer(Chunk):
    type: str
    visible: bool = True
    offsets: list[Point] = Field(default_factory=list)
    """The layer's own offset, and those of the groups that hold it."""
    draworder: str = "topdown"
    encoding: str = "csv"
    compression: str = ""
    chunks: list[Chunk] = Field(default_factory=list)
    objects: list[Object] = Field(default_factory=list)


class Map(_WithProperties):
    orientation: str = "orthogonal"
    infinite: bool = False
    width: int
    height: int
    tilewidth: Positive
    tileheight: Positive
    skewx: Pixels = 0
    skewy: Pixels = 0
    tilesets: list[Tileset] = Field(default_factory=list, max_length=MAX_TILESETS)
    layers: list[TiledLayer]
    """The layers from the bottom up, with each group replaced by its layers."""

    def property(self, name: str) -> Any:
        return next((entry.value for entry in self.properties if entry.name == name), None)


def parse_map(path: Path, text: str) -> Map:
    table = parse_table(path, text, "map")
    return validated(path, Map, table | {"layers": list(_opened(path, table.get("layers"), True, []))})


def load_tileset(path: Path, firstgid: int) -> Tileset:
    table = parse_table(path, read_tileset_file(path), "tileset")
    return validated(path, Tileset, table | {"firstgid": firstgid})


def read_tileset_file(path: Path) -> str:
    # A map may name any path, and reading a pipe or a device could wait for ever.
    if not is_file(path):
        raise BadFile(path, None, "there is no such tileset file.")
    return read_text(path, MAX_TILED_BYTES)


def parse_wang_set(path: Path, table: dict[str, Any]) -> WangSet:
    try:
        if table.get("colors"):
            return validated(path, WangSet, table)
        cause = "it has no colors. If it is older than Tiled 1.5, save the tileset again."
    except BadFile as error:
        cause = error.cause
    raise BadFile(path, None, f"the Wang set {table.get('name')!r:.60} cannot be used: {cause}")


def _opened(path: Path, layers: Any, visible: bool, offsets: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    if not isinstance(layers, list) or not all(isinstance(layer, dict) for layer in layers):
        raise BadFile(path, None, "this is not a Tiled map: it has no list of layers.")
    if len(offsets) >= MAX_NESTING:
        raise BadFile(path, None, f"groups of layers may nest {MAX_NESTING} deep.")
    for layer in layers:
        shown = visible and layer.get("visible") not in (False, "0") and layer.get("opacity") not in (0, "0", "0.0")
        moved = [*offsets, {"x": layer.get("offsetx", 0), "y": layer.get("offsety", 0)}]
        if layer.get("type") == "group":
            yield from _opened(path, layer.get("layers", []), shown, moved)
        else:
            yield layer | {"visible": shown, "offsets": moved}


def is_xml(text: str) -> bool:
    return text.lstrip().startswith("<")


def parse_table(path: Path, text: str, tag: str, *other_tags: str) -> JsonObject:
    """The file in the shape of Tiled's JSON. The tags say what it may be: "map" or "tileset"."""
    if not is_xml(text):
        table = one_json_table(path, text, tag)
        if table is None or table.get("type", tag) not in (tag, *other_tags):
            raise BadFile(path, None, f"this is not a Tiled {tag}.")
        return table
    root = xml_root(path, text)
    if root.tag not in (tag, *other_tags):
        raise BadFile(path, int(root.attrib[LINE]), f"this is not a Tiled {tag}, but <{root.tag:.40}>.")
    return from_xml(root)
