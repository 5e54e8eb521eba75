"""The empty LDtk 1.5 project for a game's tiles, which levels are added to where the user gives no project."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from uuid import NAMESPACE_OID, uuid5

from pcgrl.levels.formats.ldtk.models import GAME_FIELD, OUR_NAME, VERSION_FIELD, Json, Project, Root
from pcgrl.levels.formats.objects import ObjectKind, ObjectTable, plain_name, stack_parts
from pcgrl.levels.formats.own_tiles import TILE_PIXELS, sprites_picture, tileset_name, tileset_picture
from pcgrl.levels.level import Legend
from pcgrl.levels.sprites import check_look

LDTK_VERSION, LDTK_BUILD = "1.5.3", 473702

# Entities have a tileset of their own, whose sprites are clear, so that the ground under each one shows.
_TILESET_UID, _SPRITES_UID = 1, 2
_HEADER = {
    "fileType": "LDtk Project JSON",
    "app": "LDtk",
    "doc": "https://ldtk.io/json",
    "schema": "https://ldtk.io/files/JSON_SCHEMA.json",
    "appAuthor": "Sebastien 'deepnight' Benard",
    "appVersion": LDTK_VERSION,
    "url": "https://ldtk.io",
}
_FIELD_TYPES = {bool: "Bool", int: "Int", float: "Float", str: "String"}


def iid(*parts: object) -> str:
    """An LDtk instance id, which depends only on these parts."""
    return str(uuid5(NAMESPACE_OID, ascii(parts)))


def own_project(legend: Legend, objects: ObjectTable) -> Project:
    uids, entities = count(_SPRITES_UID + 1), objects.object_characters(legend)
    others = (*entities, *stack_parts(legend), *legend.fillers)
    grounds = [index for index, each in enumerate(legend.characters) if each not in others]
    values = [
        {"value": value, "identifier": _identifier(legend.tile_names[index]), "groupUid": 0}
        | {"color": check_look(legend.looks[index]).colour, "tile": _tile_rect(_TILESET_UID, index)}
        for value, index in enumerate(grounds, 1)
    ]
    rules = [_rule(next(uids), value, index) for value, index in enumerate(grounds, 1)]
    group = {"uid": next(uids), "name": "Tiles", "rules": rules, "active": True, "isOptional": False}
    group |= {"usesWizard": False, "requiredBiomeValues": [], "biomeRequirementMode": 0, "color": None, "icon": None}
    ground = {"intGridValues": values, "autoRuleGroups": [group], "tilesetDefUid": _TILESET_UID}
    classes: dict[str, list[ObjectKind]] = {}
    for character in entities:
        kind = objects.written(legend.name_of(character))
        classes.setdefault(plain_name(kind.class_name), []).append(kind)
    tilesets = [_tileset(legend, OUR_NAME, _TILESET_UID, tileset_name(legend))]
    if entities:
        tilesets.append(_tileset(legend, f"{OUR_NAME}_entities", _SPRITES_UID, _sprites_name(legend)))
    defs = {
        "layers": [_layer("Things", "Entities", next(uids)), _layer("Ground", "IntGrid", next(uids)) | ground],
        "entities": [_entity(kinds, legend, uids) for kinds in classes.values()],
        "tilesets": tilesets,
        "enums": [],
        "externalEnums": [],
        "levelFields": [
            field_definition(GAME_FIELD, str, next(uids)),
            field_definition(VERSION_FIELD, int, next(uids)),
        ],
    }
    table: Json = {
        "__header__": dict(_HEADER),
        "iid": iid(legend.name),
        "dummyWorldIid": iid(legend.name, "world"),
        "jsonVersion": LDTK_VERSION,
        "appBuildId": LDTK_BUILD,
        "nextUid": next(uids),
        "identifierStyle": "Free",
        "worldLayout": "Free",
        "levelNamePattern": "Level_%idx",
        "imageExportMode": "None",
        "bgColor": "#40465B",
        "defaultLevelBgColor": "#696A79",
        "backupLimit": 10,
        "exportLevelBg": True,
        **dict.fromkeys(
            ("worldGridWidth", "worldGridHeight", "defaultLevelWidth", "defaultLevelHeight"), 16 * TILE_PIXELS
        ),
        **dict.fromkeys(("defaultGridSize", "defaultEntityWidth", "defaultEntityHeight"), TILE_PIXELS),
        **dict.fromkeys(("defaultPivotX", "defaultPivotY"), 0),
        **dict.fromkeys(("minifyJson", "externalLevels", "exportTiled", "simplifiedExport", "backupOnSave"), False),
        **dict.fromkeys(("pngFilePattern", "backupRelPath", "tutorialDesc")),
        "defs": defs,
        **{key: [] for key in ("toc", "customCommands", "flags", "worlds", "levels")},
    }
    return Project(Path("pcgrl's own project"), Root.model_validate(table), table)


def own_pictures(legend: Legend, project: Project) -> dict[str, bytes]:
    """The files of that project's tilesets, by name."""
    pictures = {tileset_name(legend): tileset_picture(legend)}
    if project.root.defs.entities:
        pictures[_sprites_name(legend)] = sprites_picture(legend)
    return pictures


def _sprites_name(legend: Legend) -> str:
    return f"{legend.name}_entities.png"


def _identifier(name: str) -> str:
    return re.sub(r"\W|^(?=\d)", "_", name.strip(), flags=re.ASCII)


def _tile_rect(tileset_uid: int, index: int) -> Json:
    return {"tilesetUid": tileset_uid, "x": index * TILE_PIXELS, "y": 0, "w": TILE_PIXELS, "h": TILE_PIXELS}


def _tileset(legend: Legend, name: str, uid: int, file: str) -> Json:
    return {
        "identifier": name,
        "uid": uid,
        "relPath": file,
        "__cWid": len(legend.characters),
        "__cHei": 1,
        "pxWid": len(legend.characters) * TILE_PIXELS,
        **dict.fromkeys(("pxHei", "tileGridSize"), TILE_PIXELS),
        **dict.fromkeys(("spacing", "padding"), 0),
        **dict.fromkeys(("embedAtlas", "tagsSourceEnumUid", "cachedPixelData")),
        **{key: [] for key in ("tags", "enumTags", "customData", "savedSelections")},
    }


def _layer(name: str, kind: str, uid: int) -> Json:
    return {
        "identifier": name,
        "__type": kind,
        "type": kind,
        "uid": uid,
        "gridSize": TILE_PIXELS,
        **dict.fromkeys(("displayOpacity", "inactiveOpacity"), 1),
        **dict.fromkeys(("guideGridWid", "guideGridHei", "pxOffsetX", "pxOffsetY", "tilePivotX", "tilePivotY"), 0),
        **dict.fromkeys(("parallaxFactorX", "parallaxFactorY"), 0),
        **dict.fromkeys(("hideInList", "hideFieldsWhenInactive", "useAsyncRender"), False),
        **dict.fromkeys(("canSelectWhenInactive", "renderInWorldView", "parallaxScaling"), True),
        **dict.fromkeys(("doc", "uiColor", "tilesetDefUid", "autoSourceLayerDefUid", "biomeFieldUid")),
        "autoTilesKilledByOtherLayerUid": None,
        **{key: [] for key in ("requiredTags", "excludedTags", "uiFilterTags")},
        **{key: [] for key in ("intGridValues", "intGridValuesGroups", "autoRuleGroups")},
    }


def _rule(uid: int, value: int, tile: int) -> Json:
    """An auto-layer rule that shows one tile on each cell of one value."""
    return {
        "uid": uid,
        "pattern": [value],
        "tileRectsIds": [[tile]],
        "checker": "None",
        "tileMode": "Single",
        "outOfBoundsValue": None,
        "perlinScale": 0.2,
        "perlinOctaves": 2,
        **dict.fromkeys(("size", "alpha", "chance", "xModulo", "yModulo"), 1),
        **dict.fromkeys(("xOffset", "yOffset", "tileXOffset", "tileYOffset", "pivotX", "pivotY", "perlinSeed"), 0),
        **dict.fromkeys(("tileRandomXMin", "tileRandomXMax", "tileRandomYMin", "tileRandomYMax"), 0),
        **dict.fromkeys(("active", "breakOnMatch"), True),
        **dict.fromkeys(("flipX", "flipY", "invalidated", "perlinActive"), False),
    }


def _entity(kinds: list[ObjectKind], legend: Legend, uids: Iterator[int]) -> Json:
    """The definition of the entity for kinds that share a class. It takes the look of the first."""
    index = legend.tile_names.index(kinds[0].tile)
    large = legend.large_tile(legend.characters[index])
    fields = {name: type(value) for kind in kinds for name, value in kind.values.items()}
    return {
        "identifier": _identifier(kinds[0].class_name),
        "uid": next(uids),
        "color": check_look(legend.looks[index]).colour,
        "renderMode": "Tile",
        "tileRenderMode": "FitInside",
        "tilesetId": _SPRITES_UID,
        "tileRect": _tile_rect(_SPRITES_UID, index),
        "tileOpacity": 1,
        "limitScope": "PerLevel",
        "limitBehavior": "MoveLastOne",
        "fieldDefs": [field_definition(name, kind, next(uids)) for name, kind in fields.items()],
        "width": TILE_PIXELS * (large.width if large else 1),
        "height": TILE_PIXELS * (large.height if large else 1),
        **dict.fromkeys(("pivotX", "pivotY", "maxCount", "fillOpacity", "lineOpacity"), 0),
        **dict.fromkeys(("resizableX", "resizableY", "keepAspectRatio", "hollow", "showName"), False),
        **dict.fromkeys(("exportToToc", "allowOutOfBounds"), False),
        **dict.fromkeys(("doc", "uiTileRect", "minWidth", "maxWidth", "minHeight", "maxHeight")),
        **{key: [] for key in ("tags", "nineSliceBorders")},
    }


def field_definition(name: str, kind: type, uid: int) -> Json:
    return {
        "identifier": _identifier(name),
        "uid": uid,
        "__type": _FIELD_TYPES[kind],
        "type": f"F_{_FIELD_TYPES[kind]}",
        "canBeNull": kind is not bool,
        "editorDisplayMode": "Hidden",
        "editorDisplayPos": "Above",
        "editorDisplayScale": 1,
        "editorLinkStyle": "StraightArrow",
        "allowedRefs": "OnlySame",
        "allowedRefTags": [],
        **dict.fromkeys(("isArray", "editorAlwaysShow", "useForSmartColor", "exportToToc", "searchable"), False),
        **dict.fromkeys(("symmetricalRef", "editorShowInWorld"), False),
        **dict.fromkeys(("editorCutLongValues", "autoChainRef", "allowOutOfLevelRef"), True),
        **dict.fromkeys(("doc", "min", "max", "regex", "defaultOverride", "arrayMinLength", "arrayMaxLength")),
        **dict.fromkeys(("editorDisplayColor", "editorTextPrefix", "editorTextSuffix", "textLanguageMode")),
        **dict.fromkeys(("acceptFileTypes", "allowedRefsEntityUid", "tilesetUid")),
    }
