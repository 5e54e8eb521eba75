"""The parts of an LDtk project that pcgrl uses, and loading one with its separate level files."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, field_validator
from pydantic.alias_generators import to_camel

from pcgrl.files import MEGABYTE, is_file, read_text
from pcgrl.levels.formats.ldtk import MAX_LDTK_BYTES
from pcgrl.levels.formats.markup import one_json_table, validated
from pcgrl.levels.formats.stored import BadFile, TooLarge

MAX_LAYERS, MAX_LAYER_CELLS = 64, 1 << 22
OUR_NAME = "pcgrl"
"""The name of pcgrl's tileset, and of its note in a project's header."""
GAME_FIELD, VERSION_FIELD = "pcgrl_game", "pcgrl_format"
SIZE_FIELD = "pcgrl_size"
"""The field that holds the size in cells, such as "13x9", of a GridVania level before it was padded."""

Json = dict[str, Any]
Whole = Annotated[int, Field(gt=-(1 << 31), lt=1 << 31)]
Size = Annotated[int, Field(gt=0, lt=1 << 31)]
Number = Annotated[float, Field(gt=-1e9, lt=1e9)]


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False, defer_build=True)


class _Definition(_Part):
    identifier: str
    uid: Whole


class StoredValue(_Part):
    params: list[bool | int | float | str | None] = Field(min_length=1)


class FieldDef(_Definition):
    type: str
    shown_type: str = Field(alias="__type")
    is_array: bool = False
    can_be_null: bool = False
    array_min_length: int | None = None
    min: Number | None = None
    max: Number | None = None
    default_override: StoredValue | None = None
    tileset_uid: int | None = None
    export_to_toc: bool = False
    editor_display_mode: str = ""

    @field_validator("type", mode="before")
    @classmethod
    def _spell_type(cls, value: Any) -> Any:
        """LDtk 1.0 writes F_Enum(7) as {"id": "F_Enum", "params": [7]}."""
        match value:
            case {"id": str(name), "params": [int(uid)]}:
                return f"{name}({uid})"
        return value


class EntityDef(_Definition):
    width: Size
    height: Size
    pivot_x: Number = 0
    pivot_y: Number = 0
    color: str = "#FFFFFF"
    resizable_x: bool = False
    resizable_y: bool = False
    tags: list[str] = []
    tile_rect: Json | None = None
    field_defs: list[FieldDef] = []
    export_to_toc: bool = False
    max_count: int = 0
    limit_scope: str = "PerLevel"


class EnumValue(_Part):
    id: str
    tile_rect: Json | None = None


class EnumDef(_Definition):
    values: list[EnumValue] = []


class PixelData(_Part):
    opaque_tiles: str | None = None


class TilesetDef(_Definition):
    columns: Whole = Field(0, alias="__cWid")
    rel_path: str | None = None
    tile_grid_size: Size
    spacing: Whole = 0
    padding: Whole = 0
    cached_pixel_data: PixelData | None = None


class AutoRule(_Part):
    uid: Whole
    active: bool = True
    size: int = Field(ge=1, le=9)
    pattern: list[Whole]
    tile_rects_ids: list[list[Whole]] = []
    tile_ids: list[Whole] | None = None
    """The rule's tiles before LDtk 1.5, in place of `tile_rects_ids`."""
    tile_mode: str = "Single"
    alpha: Number = 1
    chance: Number = 1
    break_on_match: bool = False
    flip_x: bool = False
    flip_y: bool = False
    x_modulo: Size = 1
    y_modulo: Size = 1
    x_offset: Whole = 0
    y_offset: Whole = 0
    checker: str = "None"
    pivot_x: Number = 0
    pivot_y: Number = 0
    out_of_bounds_value: Whole | None = None
    tile_x_offset: Whole = 0
    tile_y_offset: Whole = 0
    tile_random_x_min: Whole = 0
    tile_random_x_max: Whole = 0
    tile_random_y_min: Whole = 0
    tile_random_y_max: Whole = 0
    perlin_active: bool = False
    perlin_seed: Number = 0
    perlin_scale: float = Field(0.2, ge=0, le=1000)
    perlin_octaves: float = Field(2, ge=0, le=16)


class RuleGroup(_Part):
    active: bool = True
    is_optional: bool = False
    required_biome_values: list[str] = []
    biome_requirement_mode: int = 0
    rules: list[AutoRule] = []


class IntGridValue(_Part):
    value: Size
    identifier: str | None = None
    group_uid: int = 0


class LayerDef(_Definition):
    type: Literal["IntGrid", "Entities", "Tiles", "AutoLayer"]
    grid_size: Size
    px_offset_x: Whole = 0
    px_offset_y: Whole = 0
    display_opacity: Number = 1
    int_grid_values: list[IntGridValue] = []
    required_tags: list[str] = []
    excluded_tags: list[str] = []
    tileset_def_uid: int | None = None
    auto_source_layer_def_uid: int | None = None
    auto_rule_groups: list[RuleGroup] = []
    biome_field_uid: int | None = None
    tile_pivot_x: Number = 0
    tile_pivot_y: Number = 0


class Definitions(_Part):
    layers: list[LayerDef] = Field(max_length=MAX_LAYERS)
    """The layers, from the top down."""
    entities: list[EntityDef] = []
    tilesets: list[TilesetDef] = []
    enums: list[EnumDef] = []
    external_enums: list[EnumDef] = []
    level_fields: list[FieldDef] = []


class FieldInstance(_Part):
    identifier: str = Field(alias="__identifier")
    value: Any = Field(None, alias="__value")


class Entity(_Part):
    def_uid: int
    px: tuple[Whole, Whole]
    width: Size
    height: Size
    field_instances: list[FieldInstance] = []

    @property
    def fields(self) -> dict[str, Any]:
        return {field.identifier: field.value for field in self.field_instances}


class LdtkLayer(_Part):
    layer_def_uid: int
    columns: Whole = Field(alias="__cWid")
    rows: Whole = Field(alias="__cHei")
    px_offset_x: Whole = 0
    px_offset_y: Whole = 0
    int_grid_csv: list[int] = []
    entity_instances: list[Entity] = []


class ProjectLevel(_Definition):
    iid: str = ""
    world_x: Whole = 0
    world_y: Whole = 0
    px_wid: Size
    px_hei: Size
    external_rel_path: str | None = None
    field_instances: list[FieldInstance] = []
    layer_instances: list[LdtkLayer] | None = Field(None, max_length=MAX_LAYERS)


class World(_Part):
    identifier: str = "World"
    iid: str = ""
    world_layout: str | None = None
    world_grid_width: Size | None = None
    world_grid_height: Size | None = None
    levels: list[ProjectLevel] = []


class TocEntry(_Part):
    identifier: str
    instances: list[Any] = []
    instances_data: list[Any] = []


class Root(World):
    """The top of a project's file. Unless it has `worlds`, it is itself the one world."""

    defs: Definitions
    worlds: list[World] = []
    dummy_world_iid: str = ""
    next_uid: Whole = 0
    identifier_style: str = "Capitalize"
    default_level_bg_color: str = Field("#696A79", pattern=r"^#[0-9a-fA-F]{6}$")
    external_levels: bool = False
    toc: list[TocEntry] = []

    @property
    def all_worlds(self) -> list[World]:
        return self.worlds or [self]

    @property
    def all_levels(self) -> list[ProjectLevel]:
        return [level for world in self.all_worlds for level in world.levels]

    @property
    def free_uid(self) -> int:
        """The first unused uid. That is `next_uid`, unless a file that was merged by hand has passed it."""
        used = (*self.defs.layers, *self.defs.entities, *self.defs.level_fields, *self.all_levels)
        return max([self.next_uid, *(part.uid + 1 for part in used)])


class Project(NamedTuple):
    path: Path
    root: Root
    json: Json
    """All that the files hold, with each separate level in its place."""


def parse_project(path: Path, text: str, levels_beside: bool = False) -> Project:
    """Load a project and its separate level files. With `levels_beside`, those are looked for in its own folder."""
    table = _table(path, text)
    if re.match(r"0\.", str(table.get("jsonVersion"))):
        raise BadFile(path, None, "it is from before LDtk 1.0. Open it in LDtk, and save it again.")
    root, size = validated(path, Root, table), len(text)
    for world, stored in zip(root.all_worlds, table.get("worlds") or [table], strict=True):
        for index, level in enumerate(world.levels):
            if level.layer_instances is not None:
                continue
            source = Path((level.external_rel_path or "").replace("\\", "/"))
            file = path.parent / (source.name if levels_beside else source)
            # A project may name any path, and reading a pipe or a device could wait for ever.
            if not is_file(file):
                cause = f"the file of level {level.identifier!r:.60} is missing: {level.external_rel_path!r:.200}."
                raise BadFile(path, None, cause)
            size += len(text := read_text(file, MAX_LDTK_BYTES))
            if size > MAX_LDTK_BYTES:
                raise TooLarge(
                    path, None, f"with its level files it passes the limit of {MAX_LDTK_BYTES // MEGABYTE} MB."
                )
            stored["levels"][index] = whole = _table(file, text)
            world.levels[index] = validated(file, ProjectLevel, whole)
    return Project(path, root, table)


def _table(path: Path, text: str) -> Json:
    table = one_json_table(path, text, "project")
    if table is None:
        raise BadFile(path, None, "this is not a file of LDtk's.")
    return table
