"""How each of a game's tiles is written in a project: as IntGrid values, or as an entity."""

from collections.abc import Container
from typing import NamedTuple

from pcgrl.errors import InputError, unknown_name
from pcgrl.levels.formats.ldtk.fields import field_instances, unfilled
from pcgrl.levels.formats.ldtk.meanings import GridValue, LdtkMeanings
from pcgrl.levels.formats.ldtk.models import EntityDef, Json, LayerDef, Project
from pcgrl.levels.formats.objects import plain_name, stack_parts
from pcgrl.levels.formats.stored import BadFile, warn
from pcgrl.levels.level import Legend


class EntityKind(NamedTuple):
    definition: EntityDef
    layer: LayerDef
    fields: list[Json]
    size: tuple[int, int]
    """The entity's width and height in pixels."""


class TileEncoding:
    """Chooses each tile's values or entity. Raises BadFile if the project cannot hold what the tile map asks for."""

    def __init__(self, project: Project, legend: Legend, meanings: LdtkMeanings) -> None:
        self._project, self._legend, self._meanings = project, legend, meanings
        self._layers = {layer.uid: layer for layer in meanings.layers}
        first = {character: [value] for value, character in reversed(meanings.values.items())}
        first = {meanings.unpainted: []} | first
        objects, parts = meanings.objects, stack_parts(legend)
        as_objects, listed = objects.object_characters(legend), {kind.tile for kind in objects.kinds}
        self.entities: dict[str, EntityKind] = {}
        for name, character in legend.characters_by_name.items():
            may_be_entity = character not in (legend.floor, *parts, *legend.fillers) and name not in objects.painted
            prefers_entity = (
                name in listed
                or character not in first
                or (character in as_objects and character not in meanings.given)
            )
            is_entity = (may_be_entity and prefers_entity) or character in legend.large_characters
            if is_entity and (kind := self._entity(name, character, name in listed)):
                self.entities[character] = kind
        self.values: dict[str, list[GridValue]] = {each: first[each] for each in legend.characters if each in first}
        for stack, (bottom, top) in ((stack, tuple(pair)) for stack, pair in parts.items() if stack not in first):
            pile = [*first.get(bottom, ()), *first.get(top, ())]
            lifted = {bottom, top} & self.entities.keys()
            if len({value.layer_uid for value in pile}) == 2 or (lifted and {bottom, top} - lifted <= first.keys()):
                self.values[stack] = pile
        for large in legend.large_characters:
            self.values.pop(large, None)
        written = (*self.values, *self.entities, *legend.fillers)
        self.unwritable = "".join(each for each in legend.characters if each not in written)
        """The characters for which the project has neither a value nor an entity."""
        self._check_grids()

    def check_writable(self, characters: Container[str]) -> None:
        by_name = self._legend.characters_by_name
        if missing := [name for name, each in by_name.items() if each in self.unwritable and each in characters]:
            cause = f"it has no IntGrid value or entity for {', '.join(missing)}."
            advice = "Name one so in LDtk, or give it under [ldtk.values] or [objects]."
            raise BadFile(self._project.path, None, cause, advice)

    def _entity(self, name: str, character: str, is_required: bool) -> EntityKind | None:
        kind, defs = self._meanings.objects.written(name), self._project.root.defs
        found = [entity for entity in defs.entities if plain_name(entity.identifier) == plain_name(kind.class_name)]
        if not (found or is_required):
            return None
        try:
            if not found:
                raise unknown_name("entity", kind.class_name, [entity.identifier for entity in defs.entities])
            fields = field_instances(found[0].field_defs, kind.values, defs)
            layers = [layer for layer in self._meanings.layers if _accepts(layer, found[0])]
            if not layers:
                raise InputError(f"No entity layer takes {found[0].identifier}.")
            values = {each["__identifier"]: each["__value"] for each in fields}
            if self._meanings.of_entity(found[0], values) != character:
                raise InputError(f"With its default fields, {found[0].identifier} would be read as something else.")
            is_large = character in self._legend.large_characters
            size = (found[0].width, found[0].height) if is_large else self._one_cell_size(found[0], character)
        except InputError as error:
            raise BadFile(self._project.path, None, f"cannot write {name} as an entity. {error}") from None
        if lacking := unfilled(found[0].field_defs, fields):
            note = f"{found[0].identifier} requires {', '.join(lacking)}, which [objects] does not give {name}."
            warn(f"{self._project.path}: {note}")
        return EntityKind(found[0], layers[0], fields, size)

    def _one_cell_size(self, entity: EntityDef, character: str) -> tuple[int, int]:
        """The size to write an entity at: its usual size, shrunk on any side that would fill several cells."""
        cell = self._meanings.grid.grid_size
        width, height = self._meanings.footprint(entity, character, entity.width, entity.height)
        if (width > cell and not entity.resizable_x) or (height > cell and not entity.resizable_y):
            raise InputError(f"{entity.identifier} fills several cells. Make it resizable in LDtk.")
        return cell if width > cell else entity.width, cell if height > cell else entity.height

    def _check_grids(self) -> None:
        path, grid = self._project.path, self._meanings.grid
        for character, pile in self.values.items():
            for layer in (self._layers[value.layer_uid] for value in pile if character not in self.entities):
                gap = max(abs(layer.px_offset_x - grid.px_offset_x), abs(layer.px_offset_y - grid.px_offset_y))
                if layer.grid_size != grid.grid_size or gap >= grid.grid_size / 2:
                    cause = f"the cells of layer {layer.identifier} do not lie on those of {grid.identifier}."
                    raise BadFile(path, None, cause, "Give both the same grid size and offset.")


def _accepts(layer: LayerDef, entity: EntityDef) -> bool:
    tags = set(entity.tags)
    has_required = not layer.required_tags or not tags.isdisjoint(layer.required_tags)
    return layer.type == "Entities" and has_required and tags.isdisjoint(layer.excluded_tags)
