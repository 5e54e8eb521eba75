"""Which of a project's IntGrid values and entities stand for which of a game's tiles."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pcgrl.errors import unknown_name
from pcgrl.levels.formats.ldtk.models import OUR_NAME, EntityDef, LayerDef, Project
from pcgrl.levels.formats.objects import ObjectTable, characters_by_plain_name, plain_name
from pcgrl.levels.formats.stored import BadFile
from pcgrl.levels.formats.tile_map import IGNORED, LdtkChoice, TileMap
from pcgrl.levels.level import Legend

SKETCH_VALUE = "sketch"
"""The name of the IntGrid value that marks a sketch's open cells."""


class GridValue(NamedTuple):
    layer_uid: int
    value: int


class Meanings:
    def __init__(self, project: Project, legend: Legend, tile_map: TileMap | None) -> None:
        if tile_map:
            tile_map.check(legend)
        defs, choice = project.root.defs, tile_map.ldtk if tile_map else LdtkChoice()
        self._legend, self._by_name = legend, characters_by_plain_name(legend)
        self._project, self._source = project, tile_map.path if tile_map else project.path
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
            character = self._by_name.get(plain_name(name), legend.blank * (plain_name(name) == SKETCH_VALUE))
            if character and (self._is_ours or value not in self.values):
                self.values[value] = character
        self.unpainted = "" if legend.floor in self.values.values() else legend.floor
        """What a cell with no value stands for, if anything."""
        if tile_map and tile_map.unpainted:
            self.unpainted = legend.characters_by_name[tile_map.unpainted]
        self.grid = self._grid_layer()
        """The layer whose cells are the level's."""

    def of_entity(self, entity: EntityDef, fields: Mapping[str, Any]) -> str | None:
        """A character, IGNORED, or None if it is unknown."""
        if tile := self.objects.tile_of(entity.identifier, fields):
            return self._legend.characters_by_name[tile]
        name = plain_name(entity.identifier)
        return IGNORED if name in self._ignored else self._by_name.get(name)

    def name_of(self, value: GridValue) -> str:
        """As a tile map would give it."""
        layer = next(layer for layer in self.layers if layer.uid == value.layer_uid)
        return ":".join(self._names.get(value, (layer.identifier, str(value.value))))

    def _chosen_layers(self, wanted: list[str] | None) -> list[LayerDef]:
        layers = self._project.root.defs.layers
        names = [layer.identifier for layer in layers]
        for name in sorted(set(wanted or ()) - set(names)):
            if not self._is_ours:
                raise BadFile(self._project.path, None, str(unknown_name("layer", name, names)))
            wanted = None
        return [
            layer
            for layer in layers
            if layer.type in ("IntGrid", "Entities") and layer.identifier in (wanted or names)
            if plain_name(layer.identifier) not in self._ignored
        ]

    def _given_values(self, choice: LdtkChoice) -> dict[GridValue, str]:
        values: dict[GridValue, str] = {}
        for tile, given in choice.values.items():
            for name in given if isinstance(given, list) else [given]:
                found, character = self._matching(name), self._legend.characters_by_name[tile]
                if len(found) != 1 and not self._is_ours:
                    listed = ", ".join(map(self.name_of, found or self._names)) or "none"
                    problem = "fits several IntGrid values" if found else "is no IntGrid value. The project has"
                    hint = ' For cells with no value, write unpainted = "NAME".' * (name == 0)
                    raise BadFile(
                        self._source, None, f"ldtk.values.{tile}: {name!r:.60} {problem}: {listed:.600}.{hint}"
                    )
                if any(values.setdefault(value, character) != character for value in found[:1]):
                    raise BadFile(self._source, None, f"ldtk.values: {name!r:.60} is given to two tiles.")
        return values

    def _matching(self, given: int | str) -> list[GridValue]:
        """A value's number or name, which may follow its layer's name and a colon."""
        layer, _, wanted = map(plain_name, str(given).rpartition(":"))
        return [
            value
            for value, (layer_name, name) in self._names.items()
            if layer in ("", plain_name(layer_name)) and wanted in (str(value.value), plain_name(name))
        ]

    def _grid_layer(self) -> LayerDef:
        """That of the walls, or else the lowest that holds any tile."""
        grids = [layer for layer in reversed(self.layers) if layer.type == "IntGrid"]
        if not grids:
            raise BadFile(self._project.path, None, "it has no IntGrid layer to hold a level's walls and floor.")
        walls = {value.layer_uid for value, character in self.values.items() if character == self._legend.wall}
        known = {value.layer_uid for value, character in self.values.items() if character}
        return min(grids, key=lambda layer: (layer.uid not in walls, layer.uid not in known))
