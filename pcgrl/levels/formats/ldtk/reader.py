"""From an LDtk project to its levels."""

import logging
import math
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import product
from typing import NamedTuple

from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.format import Source
from pcgrl.levels.formats.ldtk import models
from pcgrl.levels.formats.ldtk.meanings import GridValue, Meanings
from pcgrl.levels.formats.ldtk.models import Layer, LayerDef, ProjectLevel
from pcgrl.levels.formats.objects import stacks_by_parts
from pcgrl.levels.formats.stored import (
    BadFile,
    StoredLevel,
    TooLarge,
    UnknownTiles,
    check_size,
    check_version,
    tidy_title,
    without_wall,
)
from pcgrl.levels.formats.tile_map import IGNORED
from pcgrl.levels.level import Legend
from pcgrl.levels.terminal import printable

MOST_COVERINGS = 64
"""How many times over a level's values and entities may cover it."""


class _Box(NamedTuple):
    """What a value or an entity covers, in the level's pixels."""

    left: float
    top: float
    width: float
    height: float
    character: str


class LdtkProject:
    def __init__(self, source: Source) -> None:
        self._path, self._tile_map = source.path, source.tile_map
        self._project = project = models.parse_project(source.path, source.text, source.tilesets_beside)
        self._entities = {entity.uid: entity for entity in project.root.defs.entities}
        self._warned: set[str] = set()
        self._levels = self._chosen(project.root.all_levels)
        self._lines = _lines_of(source.text, self._levels)
        header = project.json.get("__header__")
        note = header.get(models.OUR_NAME) if isinstance(header, dict) else None
        note = note if isinstance(note, dict) else {}
        # LDtk drops our note when it saves the project, but keeps the fields that our own projects have.
        fields = [(field.identifier, field.value) for level in self._levels for field in level.field_instances]
        for version in [note.get("format_version"), *(value for name, value in fields if name == models.VERSION_FIELD)]:
            if version is not None:
                check_version(self._path, None, version)
        games = [note.get("game"), *(value for name, value in fields if name == models.GAME_FIELD)]
        self.game = next((game for game in games if game and isinstance(game, str)), None)

    def read(self, legend: Legend, blank: str) -> list[StoredLevel]:
        meanings = Meanings(self._project, legend, self._tile_map)
        self._check_known(meanings, legend)
        return [
            without_wall(
                StoredLevel(self._rows(level, meanings, legend, blank), tidy_title(level.identifier), line), legend.wall
            )
            for level, line in zip(self._levels, self._lines, strict=True)
        ]

    def _chosen(self, levels: list[ProjectLevel]) -> list[ProjectLevel]:
        if not (self._tile_map and (patterns := self._tile_map.ldtk.levels)):
            return levels
        chosen = [
            level for level in levels if any(fnmatchcase(level.identifier.lower(), each.lower()) for each in patterns)
        ]
        if not chosen:
            names = ", ".join(level.identifier for level in levels[:40])
            raise BadFile(
                self._path, None, f"ldtk.levels in {self._tile_map.path} fits none of its levels: {names:.600}."
            )
        if len(chosen) < len(levels):
            self._warn(f"reading {len(chosen)} of its {len(levels)} levels, as ldtk.levels in the tile map says.")
        return chosen

    def _layers(self, level: ProjectLevel, meanings: Meanings) -> list[tuple[LayerDef, Layer]]:
        """From the bottom up. Entities lie above all values."""
        found = {layer.layer_def_uid: layer for layer in level.layer_instances or ()}
        ordered = [layer for kind in ("IntGrid", "Entities") for layer in meanings.layers[::-1] if layer.type == kind]
        return [(layer, found[layer.uid]) for layer in ordered if layer.uid in found]

    def _check_known(self, meanings: Meanings, legend: Legend) -> None:
        """One message names all that is unknown, in any level."""
        values, entities, unclear = Counter[str](), Counter[str](), set[str]()
        layers = ((level.identifier, *pair) for level in self._levels for pair in self._layers(level, meanings))
        for level_name, definition, layer in layers:
            for number, count in Counter(layer.int_grid_csv).items():
                if number and (value := GridValue(definition.uid, number)) not in meanings.values:
                    values[meanings.name_of(value)] += count
                    unclear.add(level_name)
            for entity in layer.entity_instances:
                if entity.def_uid not in self._entities:
                    raise BadFile(self._path, None, f"an entity's definition, {entity.def_uid}, is missing.")
                if self._character(entity, meanings) is None:
                    name = self._entities[entity.def_uid].identifier
                    entities[name + " (with other fields)" * bool(meanings.objects.of_class(name))] += 1
                    unclear.add(level_name)
        if values or entities:
            kinds = {"IntGrid values": values, "entities": entities}
            listed = "; ".join(
                f"the {kind} {', '.join(name for name, _ in uses.most_common(40)):.600}"
                for kind, uses in kinds.items()
                if uses
            )
            where = (
                f"Add them to {self._tile_map.path}" if self._tile_map else "Pass --game and a --tile-map that has them"
            )
            others = [level.identifier for level in self._levels if level.identifier not in unclear]
            choose = (
                f"Or list the levels that have none, such as {others[-1]!r:.60}, in ldtk.levels. " if others else ""
            )
            advice = (
                f"{where}, under [ldtk.values] or [objects], or in ldtk.ignore. Or, in LDtk, name them as ours. "
                f"{choose}The tiles of {legend.name}: {', '.join(legend.tile_names)}."
            )
            raise UnknownTiles(self._path, None, f"these stand for no known tile: {listed}.", advice)

    def _character(self, entity: models.Entity, meanings: Meanings) -> str | None:
        fields = {field.identifier: field.value for field in entity.field_instances}
        return meanings.of_entity(self._entities[entity.def_uid], fields)

    def _rows(self, level: ProjectLevel, meanings: Meanings, legend: Legend, blank: str) -> list[str]:
        name, layers, size = f"level {level.identifier!r:.60}", self._layers(level, meanings), meanings.grid.grid_size
        grid = next((layer for definition, layer in layers if definition is meanings.grid), None)
        if grid is None:
            raise BadFile(self._path, None, f"{name} lacks the layer {meanings.grid.identifier!r:.60}.")
        try:
            check_size(self._path, None, grid.columns, grid.rows, walled=True)
        except TooLarge as error:
            raise TooLarge(self._path, None, f"{name}: {error.cause}") from None
        (left, top), stacks = _offset(meanings.grid, grid), stacks_by_parts(legend)
        cells: dict[Cell, str] = {}
        outside, room = 0, MOST_COVERINGS * (grid.columns * grid.rows + 1024)
        for definition, layer in layers:
            if definition.type == "IntGrid" and not 0 < len(layer.int_grid_csv) == abs(layer.columns) * layer.rows:
                cause = f"layer {definition.identifier!r:.60} of {name} has {len(layer.int_grid_csv)} cells"
                raise BadFile(self._path, None, f"{cause}, but is {layer.columns}x{layer.rows}.")
            for box in self._boxes(definition, layer, meanings, legend):
                columns = _covered(box.left - left, box.width, size, grid.columns)
                lines = _covered(box.top - top, box.height, size, grid.rows)
                outside += not (columns and lines)
                if (room := room - len(columns) * len(lines)) < 0:
                    raise TooLarge(self._path, None, f"{name} is covered more than {MOST_COVERINGS} times over.")
                for cell in product(columns, lines):
                    cells[cell] = stacks.get(box.character + cells.get(cell, ""), box.character)
        if outside:
            self._warn(f"leaving out {outside} entities or values that lie outside {name}.")
        unpainted = meanings.unpainted or legend.blank
        rows = ["".join(cells.get((x, y), unpainted) for x in range(grid.columns)) for y in range(grid.rows)]
        for y, row in enumerate(rows):
            if not blank and legend.blank in row:
                advice = (
                    'Paint it, or give --tile-map a file that says unpainted = "NAME". '
                    "If the level is a sketch, pcgrl generate --from completes it."
                )
                cause = f"in {name}, the cell at x={row.index(legend.blank)}, {y=} has no tile."
                raise BadFile(self._path, None, cause, advice)
        return [row.replace(legend.blank, blank) for row in rows]

    def _boxes(self, definition: LayerDef, layer: Layer, meanings: Meanings, legend: Legend) -> Iterator[_Box]:
        (left, top), size = _offset(definition, layer), definition.grid_size
        for index, number in enumerate(layer.int_grid_csv if definition.type == "IntGrid" else ()):
            if number and (character := meanings.values[GridValue(definition.uid, number)]):
                y, x = divmod(index, layer.columns)
                yield _Box(left + x * size, top + y * size, size, size, character)
        for entity in layer.entity_instances:
            if character := self._character(entity, meanings) or IGNORED:
                kind, width, height = self._entities[entity.def_uid], entity.width, entity.height
                # A large sprite stands in the cell of its pivot, while a stretched wall or hazard fills its cells.
                if character in legend.pieces or (width, height) == (kind.width, kind.height):
                    width, height = min(width, meanings.grid.grid_size), min(height, meanings.grid.grid_size)
                x, y = entity.px
                yield _Box(left + x - kind.pivot_x * width, top + y - kind.pivot_y * height, width, height, character)

    def _warn(self, note: str) -> None:
        """Once, though the project may be read as several games."""
        if note not in self._warned:
            self._warned.add(note)
            logging.getLogger("pcgrl").warning("%s", printable(f"{self._path}: {note}"))


def _offset(definition: LayerDef, layer: Layer) -> tuple[int, int]:
    return definition.px_offset_x + layer.px_offset_x, definition.px_offset_y + layer.px_offset_y


def _covered(start: float, length: float, size: int, count: int) -> range:
    """Along one axis: the cells whose middles lie in a span, or for a short span the cell that holds its middle."""
    if length <= size:
        first = math.floor((start + length / 2) / size)
        last = first + 1
    else:
        first, last = math.ceil(start / size - 0.5), math.ceil((start + length) / size - 0.5)
    return range(max(0, first), min(count, last))


def _lines_of(text: str, levels: list[ProjectLevel]) -> list[int]:
    """The line of each level's identifier in the project's file."""
    lines, line, at = [], 1, 0
    for level in levels:
        found = text.find(f'"{level.identifier}"', at)
        if found < 0:
            return [1] * len(levels)
        line, at = line + text.count("\n", at, found), found
        lines.append(line)
    return lines
