"""Which of a project's IntGrid values and entities stand for which of a game's tiles."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from pcgrl.errors import unknown_name
from pcgrl.levels.formats.ldtk.models import OUR_NAME, EntityDef, LayerDef, Project
from pcgrl.levels.formats.objects import (
    ObjectTable,
    as_list,
    character_named,
    characters_by_plain_name,
    plain_name,
    terrain_characters,
)
from pcgrl.levels.formats.stored import BadFile
from pcgrl.levels.formats.tile_map import IGNORED, LdtkChoice, TileMap
from pcgrl.levels.level import Legend

SKETCH_VALUE = "sketch"
"""The name of the IntGrid value that marks a sketch's open cells."""


class GridValue(NamedTuple):
    layer_uid: int
    value: int


class LdtkMeanings:
    def __init__(self, project: Project, legend: Legend, tile_map: TileMap | None) -> None:
        if tile_map:
            tile_map.check(legend)
        defs, choice = project.root.defs, tile_map.ldtk if tile_map else LdtkChoice()
        self._legend, self._by_name = legend, characters_by_plain_name(legend)
        self._project, self._source = project, tile_map.path if tile_map else project.path
        self._tile_map = tile_map
        self.objects = (tile_map and tile_map.objects) or ObjectTable()
        # A tile map may be about the user's project, while this is the one that we made without it.
        self._is_ours = any(tileset.identifier == OUR_NAME for tileset in defs.tilesets)
        self._ignored = {plain_name(str(name)) for name in choice.ignore}
        self.layers = self._chosen_layers(tile_map.layers if tile_map else None)
        """The IntGrid and entity layers that count, from the top down."""
        self._names = {
            GridValue(layer.uid, entry.value): (layer.identifier, entry.identifier or str(entry.value))
            for layer in self.layers
            for entry in layer.int_grid_values
        }
        self.values = self._given_values(choice)
        """The character of each value that has one, or IGNORED. A character is written as its first."""
        self.given = set(self.values.values())
        self.values |= {value: IGNORED for name in choice.ignore for value in self._matching(name)}
        for value, (_, name) in self._names.items():
            if tile_map and tile_map.ignores(name):
                self.values.setdefault(value, IGNORED)
            elif character := character_named(name, legend):
                self.values.setdefault(value, character)
            elif plain_name(name) == SKETCH_VALUE:
                self.values.setdefault(value, legend.blank)
        self.unpainted = "" if legend.floor in self.values.values() else legend.floor
        """What a cell with no value stands for, if anything."""
        if tile_map and tile_map.unpainted:
            self.unpainted = legend.characters_by_name[tile_map.unpainted]
        self.grid = self._grid_layer()
        """The layer whose cells are the level's."""
        self.terrain = terrain_characters(legend)
        self.single_cell_pieces = legend.single_cell_pieces

    def of_entity(self, entity: EntityDef, fields: Mapping[str, Any]) -> str | None:
        """An entity's meaning: a character, IGNORED, or None if it is unknown."""
        if tile := self.objects.tile_of(entity.identifier, fields):
            return self._legend.characters_by_name[tile]
        return IGNORED if self._ignores(entity.identifier) else character_named(entity.identifier, self._legend)

    def footprint(self, entity: EntityDef, character: str, width: int, height: int) -> tuple[int, int]:
        """The part of an entity of this size that counts, in pixels. A sprite that is merely large has one cell."""
        cell = self.grid.grid_size
        if character in self.single_cell_pieces:
            return min(width, cell), min(height, cell)

        def counted(length: int, usual: int, is_resizable: bool) -> int:
            is_block = character in self.terrain and length >= 2 * cell
            return length if length != usual or is_resizable or is_block else min(length, cell)

        return counted(width, entity.width, entity.resizable_x), counted(height, entity.height, entity.resizable_y)

    def describe(self, entity: EntityDef, fields: Mapping[str, Any]) -> str:
        """Name an unknown entity for a message, with the fields by which [objects] tells its class apart."""
        asked = {plain_name(name) for kind in self.objects.of_class(entity.identifier) for name in kind.properties}
        if not asked:
            return entity.identifier
        found = [
            f"{name} = {json.dumps(value, ensure_ascii=False):.60}"
            for name, value in fields.items()
            if plain_name(name) in asked
        ]
        lacking = [f"no field {name}" for name in sorted(asked - set(map(plain_name, fields)))]
        return f"{entity.identifier} with {' and '.join(found + lacking)}"

    def record_matches(self) -> None:
        """Tell the tile map which of its entries fit the project, once its entities have been looked up."""
        if not (tile_map := self._tile_map):
            return
        defs, choice = self._project.root.defs, tile_map.ldtk
        # Ids and objects are for the user's own files, so our project need not have them.
        if not self._is_ours:
            tile_map.record_objects()
            if choice == LdtkChoice():
                for entry in tile_map.entries:
                    tile_map.record(str(entry), False)
        names = {plain_name(part.identifier) for part in (*defs.entities, *defs.layers)}
        for name in choice.ignore:
            tile_map.record(f"ldtk.ignore ({name!r})", plain_name(str(name)) in names or bool(self._matching(name)))
        for tile, name in _given_pairs(choice):
            tile_map.record(f"ldtk.values.{tile} ({name!r})", bool(self._matching(name)))

    def _ignores(self, name: str) -> bool:
        return plain_name(name) in self._ignored or bool(self._tile_map and self._tile_map.ignores(name))

    def name_of(self, value: GridValue) -> str:
        """A value's name as a tile map would give it, such as "Ground:wall"."""
        layer = next(layer for layer in self.layers if layer.uid == value.layer_uid)
        return ":".join(self._names.get(value, (layer.identifier, str(value.value))))

    def _chosen_layers(self, wanted: list[str] | None) -> list[LayerDef]:
        layers = self._project.root.defs.layers
        names = [layer.identifier for layer in layers]
        if missing := set(wanted or ()) - set(names):
            if not self._is_ours:
                raise BadFile(self._project.path, None, str(unknown_name("layer", min(missing), names)))
            wanted = None
        return [
            layer
            for layer in layers
            if layer.type in ("IntGrid", "Entities") and layer.identifier in (wanted or names)
            if not self._ignores(layer.identifier)
        ]

    def _given_values(self, choice: LdtkChoice) -> dict[GridValue, str]:
        values: dict[GridValue, str] = {}
        for tile, name in _given_pairs(choice):
            found, character = self._matching(name), self._legend.characters_by_name[tile]
            if len(found) != 1 and not self._is_ours:
                listed = ", ".join(map(self.name_of, found or self._names)) or "none"
                problem = "fits several IntGrid values" if found else "is no IntGrid value. The project has"
                hint = ' For cells with no value, write unpainted = "NAME".' if name == 0 else ""
                raise BadFile(self._source, None, f"ldtk.values.{tile}: {name!r:.60} {problem}: {listed:.600}.{hint}")
            if found and values.setdefault(found[0], character) != character:
                raise BadFile(self._source, None, f"ldtk.values: {name!r:.60} is given to two tiles.")
        return values

    def _matching(self, given: int | str) -> list[GridValue]:
        """The values that a tile map means by a number or a name, which may follow a layer's name and a colon."""
        layer, _, wanted = map(plain_name, str(given).rpartition(":"))
        found = []
        for value, (layer_name, name) in self._names.items():
            # The numbers in a tile map are those of the user's project, and say nothing of the values that we named.
            has_our_name = self._is_ours and plain_name(name) in self._by_name
            fits = wanted == plain_name(name) or (wanted == str(value.value) and not has_our_name)
            if fits and layer in ("", plain_name(layer_name)):
                found.append(value)
        return found

    def _grid_layer(self) -> LayerDef:
        """The layer whose cells are the level's: that of the walls, or else the lowest that holds any tile."""
        grids = [layer for layer in reversed(self.layers) if layer.type == "IntGrid"]
        if not grids:
            raise BadFile(self._project.path, None, "it has no IntGrid layer to hold a level's walls and floor.")
        wall_characters = (self._legend.wall, self._legend.solid)
        walls = {value.layer_uid for value, character in self.values.items() if character in wall_characters}
        known = {value.layer_uid for value, character in self.values.items() if character}
        return min(grids, key=lambda layer: (layer.uid not in walls, layer.uid not in known))


def _given_pairs(choice: LdtkChoice) -> list[tuple[str, int | str]]:
    """Each tile under [ldtk.values], with each name or number that it is given."""
    return [(tile, name) for tile, given in choice.values.items() for name in as_list(given)]
