"""Revising an LDtk project. An edited level keeps its fields, its own tiles, and the entities that stay or move."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pcgrl.files import read_text, write_atomically
from pcgrl.levels.formats.ldtk import MAX_LDTK_BYTES
from pcgrl.levels.formats.ldtk.level_builder import LevelBuilder
from pcgrl.levels.formats.ldtk.meanings import LdtkMeanings
from pcgrl.levels.formats.ldtk.models import SIZE_FIELD, Json, parse_project
from pcgrl.levels.formats.revising.revision import Entry, Revision, json_like
from pcgrl.levels.formats.stored import with_wall

_PLACES = ("px", "__grid")


def revised(revision: Revision) -> Iterator[str]:
    file, legend = revision.original.file, revision.legend
    project = parse_project(file.path, file.text, levels_beside=True)
    builder = LevelBuilder(project, project.root.all_worlds[0], legend, LdtkMeanings(project, legend, file.tile_map))
    worlds = project.json.get("worlds") or [project.json]
    by_name = {level["identifier"]: level for world in worlds for level in world["levels"]}
    homes = {level["identifier"]: world for world in worlds for level in world["levels"]}
    stored = json.loads(file.text)
    separate = {
        level["identifier"]: level
        for world in stored.get("worlds") or [stored]
        for level in world["levels"]
        if level.get("layerInstances") is None
    }

    def level_for(entry: Entry) -> Json:
        is_own = entry.original is revision.original and entry.stored
        wall = legend.wall if not is_own or (entry.stored and entry.stored.border) else None
        if not (is_own and entry.stored):
            level = builder.build(with_wall(entry.rows, wall), None)
            homes[level["identifier"]] = worlds[0]
            return level
        level = by_name[entry.stored.title]
        if entry.is_edited:
            known = [row.replace(legend.blank, legend.floor) for row in entry.stored.rows]
            old, new = (builder.build(with_wall(rows, wall), None) for rows in (known, entry.rows))
            _edit(level, old, new, builder, has_blanks=known != entry.stored.rows)
        return level

    levels, read = list(map(level_for, revision.entries)), {level.title for level in revision.original.levels}
    for world in worlds:
        unread = [level for level in world["levels"] if level["identifier"] not in read]
        own = [level for level in levels if homes[level["identifier"]] is world]
        world["levels"] = [_filed(level, separate.get(level["identifier"]), file.path) for level in (*own, *unread)]
    yield json_like(file.text, project.json | {"nextUid": builder.next_uid})


def _filed(level: Json, stub: Json | None, project: Path) -> Json:
    """What the project holds of a level. One that has a file of its own is written to that."""
    if stub is None:
        return level
    path = project.with_name(Path(stub["externalRelPath"].replace("\\", "/")).name)
    if json.loads(text := read_text(path, MAX_LDTK_BYTES)) != level:
        write_atomically(path, json_like(text, level), sync=False)
    return stub | {key: level[key] for key in ("pxWid", "pxHei")}


def _edit(level: Json, old: Json, new: Json, builder: LevelBuilder, has_blanks: bool) -> None:
    """Make in `level` the changes that lead from `old` to `new`, which are it as pcgrl would write it."""
    is_resized = any(level[key] != new[key] for key in ("pxWid", "pxHei"))
    layers = {layer["layerDefUid"]: layer for layer in level["layerInstances"]}
    for before, after in zip(old["layerInstances"], new["layerInstances"], strict=True):
        layer = layers[after["layerDefUid"]]
        if is_resized or has_blanks:
            layer |= {key: after[key] for key in ("__cWid", "__cHei", "intGridCsv")}
        else:
            triples = zip(layer["intGridCsv"], before["intGridCsv"], after["intGridCsv"], strict=False)
            layer["intGridCsv"] = [own if was == now else now for own, was, now in triples]
    _edit_entities(level, old, new)
    level |= {key: new[key] for key in ("pxWid", "pxHei")}
    for field, fresh in zip(level.get("fieldInstances", ()), new["fieldInstances"], strict=False):
        if field["__identifier"] == fresh["__identifier"] == SIZE_FIELD:
            field |= fresh
    values = {
        uid: np.reshape(layer["intGridCsv"], (layer["__cHei"], layer["__cWid"]))
        for uid, layer in layers.items()
        if layer["intGridCsv"]
    }
    for layer in layers.values():
        if (tiles := builder.auto_tiles(layer, values)) is not None:
            layer["autoLayerTiles"] = tiles


def _edit_entities(level: Json, old: Json, new: Json) -> None:
    def listed(each: Json) -> list[tuple[Json, Json]]:
        return [(layer, entity) for layer in each["layerInstances"] for entity in layer["entityInstances"]]

    def kind(entity: Json) -> object:
        return entity["defUid"], entity["fieldInstances"]

    def only_in(one: Json, other: Json) -> list[tuple[Json, Json]]:
        others = [(kind(entity), entity["px"]) for _, entity in listed(other)]
        return [(layer, entity) for layer, entity in listed(one) if (kind(entity), entity["px"]) not in others]

    def distance(one: Json, other: Json) -> float:
        return abs(complex(*one["px"]) - complex(*other["px"]))

    added, own = only_in(new, old), listed(level)
    for _, gone in only_in(old, new):
        if not (alike := [pair for pair in own if pair[1]["defUid"] == gone["defUid"]]):
            continue
        layer, entity = nearest = min(alike, key=lambda pair: distance(pair[1], gone))
        own.remove(nearest)
        if not (places := [pair for pair in added if kind(pair[1]) == kind(gone)]):
            layer["entityInstances"].remove(entity)
            continue
        added.remove(place := min(places, key=lambda pair: distance(pair[1], gone)))
        for key in _PLACES:
            entity[key] = [
                at + end - start for at, start, end in zip(entity[key], gone[key], place[1][key], strict=True)
            ]
        _place_in_world(entity, level)
    layers = {layer["layerDefUid"]: layer for layer in level["layerInstances"]}
    for layer, entity in added:
        layers[layer["layerDefUid"]]["entityInstances"].append(entity)
        _place_in_world(entity, level)


def _place_in_world(entity: Json, level: Json) -> None:
    if entity.get("__worldX") is not None:
        entity |= {"__worldX": level["worldX"] + entity["px"][0], "__worldY": level["worldY"] + entity["px"][1]}
