"""A batch of levels as one project: a copy of the user's with the levels added, or else one of our own."""

import json
from pathlib import Path
from typing import IO

from pcgrl.errors import InputError, unknown_name
from pcgrl.files import MEGABYTE
from pcgrl.levels.formats.format import Destination
from pcgrl.levels.formats.ldtk import models
from pcgrl.levels.formats.ldtk.level_builder import LevelBuilder
from pcgrl.levels.formats.ldtk.meanings import LdtkMeanings
from pcgrl.levels.formats.ldtk.models import OUR_NAME, Json
from pcgrl.levels.formats.ldtk.own_project import iid, own_pictures, own_project
from pcgrl.levels.formats.ldtk.project_copy import add_size_field, copy_of_project
from pcgrl.levels.formats.markup import compact_json
from pcgrl.levels.formats.objects import ObjectTable
from pcgrl.levels.formats.stored import BadFile, warn, with_wall
from pcgrl.levels.formats.tile_map import LdtkChoice
from pcgrl.levels.level import LEVEL_FORMAT_VERSION, Level


class LdtkEncoder:
    def __init__(self, to: Destination) -> None:
        legend, tile_map = to.legend, to.tile_map
        self._game, self._count, self._wall = legend.name, to.level_count, legend.wall if to.walled else None
        self.companions: dict[str, bytes] = {}
        self.sources: list[Path] = []
        if tile_map and tile_map.ldtk.project:
            self.sources.append(tile_map.path.parent / tile_map.ldtk.project)
            self._project = copy_of_project(self.sources[0], to.folder)
        else:
            if tile_map and (tile_map.entries or tile_map.ldtk != LdtkChoice()):
                warn(f"{tile_map.path} names no ldtk.project, so the levels go in a new project with pcgrl's tiles.")
            self._project = own_project(legend, (tile_map and tile_map.objects) or ObjectTable())
            self.companions = own_pictures(legend, self._project)
        names = [world.identifier for world in self._project.root.all_worlds]
        wanted = (tile_map.ldtk.world if tile_map and self.sources else None) or names[0]
        if wanted not in names:
            raise BadFile(self._project.path, None, str(unknown_name("world", wanted, names)))
        self._world_index = names.index(wanted)
        self._world = self._project.root.all_worlds[self._world_index]
        if self._world.world_layout == "GridVania":
            add_size_field(self._project)
        self._builder = LevelBuilder(self._project, self._world, legend, LdtkMeanings(self._project, legend, tile_map))
        self.unwritable = self._builder.encoding.unwritable
        # No level does without these, so the refusal comes before any work.
        self._builder.encoding.check_writable(legend.floor + (self._wall or ""))
        self._room = models.MAX_LDTK_BYTES - len(compact_json(self._project.json))

    def encode(self, level: Level, number: int) -> str:
        """Encode a level as one line. A project too large to read back is refused, if possible at its first level."""
        built = self._builder.build(with_wall(level.rows, self._wall), level.seed)
        line = compact_json(built) + "\n"
        size = len(line) + len(compact_json(self._contents_of(built))) * 2
        if size * (self._count if number == 1 else 1) > self._room:
            raise InputError(
                f"An LDtk project may have {models.MAX_LDTK_BYTES // MEGABYTE} MB, which is room for about "
                f"{number - 1 + max(0, self._room) // size:,} levels like these. Ask for fewer."
            )
        self._room -= size
        return line

    def finish(self, encoded: Path, file: IO[bytes]) -> None:
        """Write the project around the lines, which are never all in memory."""
        table = self._project.json
        with encoded.open("rb") as lines:
            for line in lines:
                self._enter_in_contents(json.loads(line))
        old_header = table.pop("__header__", None)
        note = {OUR_NAME: {"format_version": LEVEL_FORMAT_VERSION, "game": self._game}}
        header = (old_header if isinstance(old_header, dict) else {}) | note
        place = iid("the new levels", self._project.root.iid, self._builder.next_uid)
        (table.get("worlds") or [table])[self._world_index].setdefault("levels", []).append(place)
        text = compact_json({"__header__": header} | table | {"nextUid": self._builder.next_uid})
        before, _, after = text.partition(f'"{place}"')
        file.write(before.encode())
        with encoded.open("rb") as lines:
            for index, line in enumerate(lines):
                file.write((b",\n" if index else b"\n") + line.rstrip())
        file.write(f"\n{after}\n".encode())

    def _contents_of(self, level: Json) -> list[tuple[str, Json]]:
        """What the project's table of contents says of the level's entities, each with its identifier."""
        listed = {entity.uid: entity for entity in self._project.root.defs.entities if entity.export_to_toc}
        world_iid = self._world.iid if self._project.root.worlds else self._project.root.dummy_world_iid
        found = []
        for layer in level["layerInstances"]:
            for entity in (entity for entity in layer["entityInstances"] if entity["defUid"] in listed):
                fields = zip(listed[entity["defUid"]].field_defs, entity["fieldInstances"], strict=True)
                iids = {"worldIid": world_iid, "levelIid": level["iid"], "layerIid": layer["iid"]}
                data = {
                    "iids": iids | {"entityIid": entity["iid"]},
                    "worldX": level["worldX"] + entity["px"][0],
                    "worldY": level["worldY"] + entity["px"][1],
                    "widPx": entity["width"],
                    "heiPx": entity["height"],
                    "fields": {each.identifier: field["__value"] for each, field in fields if each.export_to_toc},
                }
                found.append((entity["__identifier"], data))
        return found

    def _enter_in_contents(self, level: Json) -> None:
        for identifier, data in self._contents_of(level):
            contents = self._project.json.setdefault("toc", [])
            if not any(entry["identifier"] == identifier for entry in contents):
                contents.append({"identifier": identifier, "instances": []})
            entry = next(entry for entry in contents if entry["identifier"] == identifier)
            entry.setdefault("instancesData", []).append(data)
            entry.setdefault("instances", []).append(data["iids"])
