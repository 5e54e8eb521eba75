"""A level as the JSON of one more level in a project."""

import math
import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from pcgrl.errors import InputError
from pcgrl.levels.formats.ldtk.auto_layers import AutoLayer
from pcgrl.levels.formats.ldtk.fields import field_instances, unfilled
from pcgrl.levels.formats.ldtk.meanings import LdtkMeanings
from pcgrl.levels.formats.ldtk.models import (
    GAME_FIELD,
    MAX_LAYER_CELLS,
    SIZE_FIELD,
    VERSION_FIELD,
    Json,
    LayerDef,
    Project,
    TilesetDef,
    World,
)
from pcgrl.levels.formats.ldtk.own_project import iid
from pcgrl.levels.formats.ldtk.padding import padded
from pcgrl.levels.formats.ldtk.tile_encoding import EntityKind, TileEncoding
from pcgrl.levels.formats.objects import PropertyValue, split_entities
from pcgrl.levels.formats.stored import BadFile, warn
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, LargeTile, Legend

LEVELS_IN_A_ROW = 5

_LINEAR = ("LinearHorizontal", "LinearVertical")
_SEEDS = 9_999_999
_STYLES = {"Uppercase": str.upper, "Lowercase": str.lower}


class WorldPlacer:
    """Places levels in rows below those of a world. A gap keeps each from being taken for another's neighbour."""

    def __init__(self, world: World, cell: int) -> None:
        self._step = _world_grid(world, cell)
        self._left = min((level.world_x for level in world.levels), default=0) // self._step[0] * self._step[0]
        self._bottom = max((level.world_y + level.px_hei for level in world.levels), default=-self._step[1])
        self._x = self._y = self._placed = 0

    def place(self, width: int, height: int) -> tuple[int, int]:
        if self._placed % LEVELS_IN_A_ROW == 0:
            self._x, self._y = self._left, _past(self._bottom, self._step[1])
        x, self._x = self._x, _past(self._x + width, self._step[0])
        self._bottom, self._placed = max(self._bottom, self._y + height), self._placed + 1
        return x, self._y


class LevelBuilder:
    def __init__(self, project: Project, world: World, legend: Legend, meanings: LdtkMeanings) -> None:
        self._path, self._root, self._legend, self._grid = project.path, project.root, legend, meanings.grid
        self.encoding, defs = TileEncoding(project, legend, meanings), project.root.defs
        self._world_grid = _world_grid(world, self._grid.grid_size)
        self._placer = None if world.world_layout in _LINEAR else WorldPlacer(world, self._grid.grid_size)
        self._tilesets: dict[int | None, TilesetDef] = {tileset.uid: tileset for tileset in defs.tilesets}
        self._names, self._number = {level.identifier.lower() for level in project.root.all_levels}, 0
        self.next_uid = project.root.free_uid
        layers = (layer for level in world.levels for layer in level.layer_instances or ())
        self._in_world = Counter(entity.def_uid for layer in layers for entity in layer.entity_instances)
        self._over_limit: set[int] = set()
        self._fields = self._level_fields(size="")
        if lacking := unfilled(defs.level_fields, self._fields):
            note = f"its levels require {', '.join(lacking)}, which the new ones will lack. Set a default in LDtk."
            warn(f"{self._path}: {note}")
        self._auto_layers = {layer.uid: found for layer in defs.layers if (found := self._auto_layer(layer))}

    def build(self, rows: Sequence[str], seed: int | None) -> Json:
        """The JSON of one more level. Raises BadFile if it has a tile that the project cannot hold."""
        uid, self.next_uid = self.next_uid, self.next_uid + 1
        width = _round_up(len(rows[0]) * self._grid.grid_size, self._world_grid[0])
        height = _round_up(len(rows) * self._grid.grid_size, self._world_grid[1])
        x, y = self._placer.place(width, height) if self._placer else (-1, -1)
        colour = self._root.default_level_bg_color
        level: Json = {
            "identifier": self._next_name(),
            "iid": iid(self._root.iid, uid, seed, *rows),
            "uid": uid,
            "worldX": x,
            "worldY": y,
            "worldDepth": 0,
            "pxWid": width,
            "pxHei": height,
            **dict.fromkeys(("__bgColor", "__smartColor"), colour),
            **dict.fromkeys(("bgPivotX", "bgPivotY"), 0.5),
            **dict.fromkeys(("bgColor", "bgRelPath", "bgPos", "__bgPos", "externalRelPath")),
            "useAutoIdentifier": False,
            "fieldInstances": self._level_fields(size=f"{len(rows[0])}x{len(rows)}"),
            "__neighbours": [],
        }
        for layer in self._root.defs.layers:
            if layer.type in ("IntGrid", "AutoLayer") and math.prod(_shape(layer, level)) > MAX_LAYER_CELLS:
                cause = f"layer {layer.identifier!r:.60} would pass the limit of {MAX_LAYER_CELLS:,} cells in a level."
                raise BadFile(self._path, None, cause)
        padded_height, padded_width = _shape(self._grid, level)
        rows = padded(rows, self._legend, padded_width, padded_height)
        self.encoding.check_writable(set("".join(rows)))
        ground, entities = split_entities(rows, self._legend, "".join(self.encoding.entities))
        self.encoding.check_writable(set("".join(ground)))
        values = self._values(ground, level)
        layers = {layer.uid: self._layer(layer, level, values) for layer in self._root.defs.layers}
        for index, (column, row, character) in enumerate(entities):
            kind = self.encoding.entities[character]
            entity = self._entity(kind, self._legend.large_tile(character), column, row, level)
            layers[kind.layer.uid]["entityInstances"].append(entity | {"iid": iid(level["iid"], "entity", index)})
        self._check_limits(Counter(character for _, _, character in entities))
        return level | {"layerInstances": list(layers.values())}

    def auto_tiles(self, layer: Json, values: dict[int, np.ndarray]) -> list[Json] | None:
        """The tiles that a layer's rules draw for these IntGrid values, which are by uid. None if it has no rules."""
        auto_layer, source = self._auto_layers.get(layer["layerDefUid"], (None, 0))
        shape = layer["__cHei"], layer["__cWid"]
        return (
            auto_layer.tiles(values[source], shape, layer.get("seed", 0)) if auto_layer and source in values else None
        )

    def _level_fields(self, size: str) -> list[Json]:
        """A level's fields: pcgrl's, where the project defines them, and the defaults of the others."""
        ours: dict[str, PropertyValue] = {
            GAME_FIELD: self._legend.name,
            VERSION_FIELD: LEVEL_FORMAT_VERSION,
            SIZE_FIELD: size,
        }
        defs = self._root.defs
        given = {field.identifier: ours[field.identifier] for field in defs.level_fields if field.identifier in ours}
        try:
            return field_instances(defs.level_fields, given, defs)
        except InputError as error:
            raise BadFile(self._path, None, str(error)) from None

    def _next_name(self) -> str:
        while True:
            self._number += 1
            if (name := f"Level_{self._number:04}").lower() not in self._names:
                return _STYLES.get(self._root.identifier_style, str)(name)

    def _values(self, ground: Sequence[str], level: Json) -> dict[int, np.ndarray]:
        """The values of each IntGrid layer, by its uid."""
        values = {
            layer.uid: np.zeros(_shape(layer, level), int)
            for layer in self._root.defs.layers
            if layer.type == "IntGrid"
        }
        cells = np.array(list(map(list, ground)))
        for character in set("".join(ground)):
            for layer_uid, value in self.encoding.values[character]:
                values[layer_uid][cells == character] = value
        return values

    def _layer(self, layer: LayerDef, level: Json, values: dict[int, np.ndarray]) -> Json:
        own_iid, shape = iid(level["iid"], "layer", layer.uid), _shape(layer, level)
        tileset, seed = self._tilesets.get(layer.tileset_def_uid), zlib.crc32(own_iid.encode()) % _SEEDS
        auto_layer, source = self._auto_layers.get(layer.uid, (None, 0))
        return {
            "__identifier": layer.identifier,
            "__type": layer.type,
            "__cWid": shape[1],
            "__cHei": shape[0],
            "__gridSize": layer.grid_size,
            "__opacity": layer.display_opacity,
            "__pxTotalOffsetX": layer.px_offset_x,
            "__pxTotalOffsetY": layer.px_offset_y,
            "__tilesetDefUid": tileset and tileset.uid,
            "__tilesetRelPath": tileset and tileset.rel_path,
            "iid": own_iid,
            "levelId": level["uid"],
            "layerDefUid": layer.uid,
            "pxOffsetX": 0,
            "pxOffsetY": 0,
            "visible": True,
            "optionalRules": [],
            "intGridCsv": values[layer.uid].ravel().tolist() if layer.uid in values else [],
            "autoLayerTiles": auto_layer.tiles(values[source], shape, seed) if auto_layer else [],
            "seed": seed,
            "overrideTilesetUid": None,
            "gridTiles": [],
            "entityInstances": [],
        }

    def _auto_layer(self, layer: LayerDef) -> tuple[AutoLayer, int] | None:
        """A layer's rules and the uid of their source layer, or None if it has no rules that can be used."""
        defs, wanted = self._root.defs, layer.uid if layer.type == "IntGrid" else layer.auto_source_layer_def_uid
        source = next((other for other in defs.layers if other.uid == wanted and other.type == "IntGrid"), None)
        if not source or layer.type not in ("IntGrid", "AutoLayer") or layer.tileset_def_uid not in self._tilesets:
            return None
        biomes = [field["__value"] for field in self._fields if field["defUid"] == layer.biome_field_uid]
        return AutoLayer(layer, source, self._tilesets[layer.tileset_def_uid], biomes), source.uid

    def _entity(self, kind: EntityKind, large: LargeTile | None, column: int, row: int, level: Json) -> Json:
        """The JSON of an entity. Its pivot lies in its cells, as when it is placed by hand."""
        (entity, layer, fields, (width, height)), grid = kind, self._grid
        columns, rows = (large.width, large.height) if large else (1, 1)
        x = round((column + entity.pivot_x * columns) * grid.grid_size) + grid.px_offset_x - layer.px_offset_x
        y = round((row + entity.pivot_y * rows) * grid.grid_size) + grid.px_offset_y - layer.px_offset_y
        shown = zip(entity.field_defs, fields, strict=True)
        tiles = (
            field["__tile"] for each, field in shown if each.editor_display_mode == "EntityTile" and field["__tile"]
        )
        return {
            "__identifier": entity.identifier,
            "__grid": [_cell_of(x, entity.pivot_x, layer), _cell_of(y, entity.pivot_y, layer)],
            "__pivot": [entity.pivot_x, entity.pivot_y],
            "__tags": entity.tags,
            "__tile": next(tiles, entity.tile_rect),
            "__smartColor": entity.color,
            "width": width,
            "height": height,
            "defUid": entity.uid,
            "px": [x, y],
            "fieldInstances": fields,
        } | ({"__worldX": level["worldX"] + x, "__worldY": level["worldY"] + y} if self._placer else {})

    def _check_limits(self, entities: Counter[str]) -> None:
        in_level = Counter[int]()
        for character, count in entities.items():
            in_level[self.encoding.entities[character].definition.uid] += count
        self._in_world += in_level
        for entity in (self.encoding.entities[character].definition for character in entities):
            count = (self._in_world if entity.limit_scope == "PerWorld" else in_level)[entity.uid]
            if 0 < entity.max_count < count and entity.uid not in self._over_limit:
                self._over_limit.add(entity.uid)
                warn(
                    f"{self._path}: it allows {entity.max_count} {entity.identifier} ({entity.limit_scope}), "
                    "and the copy has more. Raise that limit in LDtk before you place another."
                )


def _cell_of(pixel: int, pivot: float, layer: LayerDef) -> int:
    """Along one axis, the cell that holds an entity's pivot. A pivot on its far edge belongs to the cell before."""
    return int((pixel - 1 if pivot == 1 else pixel) / layer.grid_size)


def _shape(layer: LayerDef, level: Json) -> tuple[int, int]:
    return math.ceil(level["pxHei"] / layer.grid_size), math.ceil(level["pxWid"] / layer.grid_size)


def _world_grid(world: World, cell: int) -> tuple[int, int]:
    """What a level's place and size must be multiples of, in pixels."""
    if world.world_layout != "GridVania":
        return cell, cell
    return world.world_grid_width or cell, world.world_grid_height or cell


def _round_up(length: int, step: int) -> int:
    return math.ceil(length / step) * step


def _past(edge: int, step: int) -> int:
    """The first multiple of `step` that is at least a step beyond `edge`."""
    return _round_up(edge, step) + step
