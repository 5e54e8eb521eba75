"""From an LDtk project to its levels."""

import re
from collections import Counter
from fnmatch import fnmatchcase

from pcgrl.levels.formats.format import Source
from pcgrl.levels.formats.ldtk import models
from pcgrl.levels.formats.ldtk.meanings import GridValue, LdtkMeanings
from pcgrl.levels.formats.ldtk.models import LayerDef, LdtkLayer, ProjectLevel
from pcgrl.levels.formats.ldtk.padding import unpadded
from pcgrl.levels.formats.ldtk.placement import Placement
from pcgrl.levels.formats.stored import (
    BadFile,
    StoredLevel,
    TooLarge,
    check_size,
    check_version,
    tidy_title,
    unknown_tiles,
    warn,
    without_wall,
)
from pcgrl.levels.level import Legend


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
        meanings = LdtkMeanings(self._project, legend, self._tile_map)
        self._check_known(meanings, legend)
        meanings.record_matches()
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
        for pattern in patterns:
            fits = any(fnmatchcase(level.identifier.lower(), pattern.lower()) for level in chosen)
            self._tile_map.record(f"ldtk.levels ({pattern!r})", fits)
        if len(chosen) < len(levels):
            self._warn(f"reading {len(chosen)} of its {len(levels)} levels, as ldtk.levels in the tile map says.")
        return chosen

    def _layers(self, level: ProjectLevel, meanings: LdtkMeanings) -> list[tuple[LayerDef, LdtkLayer]]:
        """The level's layers that count, from the bottom up. Entities lie above all IntGrid values."""
        found = {layer.layer_def_uid: layer for layer in level.layer_instances or ()}
        ordered = [
            layer for kind in ("IntGrid", "Entities") for layer in reversed(meanings.layers) if layer.type == kind
        ]
        return [(layer, found[layer.uid]) for layer in ordered if layer.uid in found]

    def _check_known(self, meanings: LdtkMeanings, legend: Legend) -> None:
        """Raise one error that names every unknown value and entity, in any level."""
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
                if meanings.of_entity(kind := self._entities[entity.def_uid], entity.fields) is None:
                    entities[meanings.describe(kind, entity.fields)] += 1
                    unclear.add(level_name)
        if not (values or entities):
            return
        kinds = {"IntGrid values": values, "entities": entities}
        names = {kind: ", ".join(name for name, _ in uses.most_common(40)) for kind, uses in kinds.items() if uses}
        unknown = "; ".join(f"the {kind} {text:.600}" for kind, text in names.items())
        where = f"Add them to {self._tile_map.path}" if self._tile_map else "Pass --game and a --tile-map that has them"
        advice = f"{where}, under [ldtk.values] or [objects], or in ldtk.ignore. Or, in LDtk, name them as ours."
        if others := [level.identifier for level in self._levels if level.identifier not in unclear]:
            advice += f" Or list the levels that have none, such as {others[-1]!r:.60}, in ldtk.levels."
        raise unknown_tiles(self._path, None, f"these stand for no known tile: {unknown}.", advice, legend, {})

    def _rows(self, level: ProjectLevel, meanings: LdtkMeanings, legend: Legend, blank: str) -> list[str]:
        name, layers = f"level {level.identifier!r:.60}", self._layers(level, meanings)
        grid = next((layer for definition, layer in layers if definition is meanings.grid), None)
        if grid is None:
            raise BadFile(self._path, None, f"{name} lacks the layer {meanings.grid.identifier!r:.60}.")
        # Padding may take a level past the limit of size, so that is checked again without it.
        size = _size_before_padding(level, grid)
        self._check_size(name, *(size or (grid.columns, grid.rows)))
        cells = Placement(self._path, name, legend, meanings, grid, self._warn).cells(layers, self._entities)
        unpainted = meanings.unpainted or legend.blank
        rows = ["".join(cells.get((x, y), unpainted) for x in range(grid.columns)) for y in range(grid.rows)]
        if size:
            rows = unpadded(rows, legend, *size)
            self._check_size(name, len(rows[0]), len(rows))
        for y, row in enumerate(rows):
            if not blank and legend.blank in row:
                advice = (
                    'Paint it, or give --tile-map a file that says unpainted = "NAME". '
                    "If the level is a sketch, pcgrl generate --from completes it."
                )
                cause = f"in {name}, the cell at x={row.index(legend.blank)}, {y=} has no tile."
                raise BadFile(self._path, None, cause, advice)
        return [row.replace(legend.blank, blank) for row in rows]

    def _check_size(self, name: str, width: int, height: int) -> None:
        try:
            check_size(self._path, None, width, height, walled=True)
        except TooLarge as error:
            raise TooLarge(self._path, None, f"{name}: {error.cause}") from None

    def _warn(self, note: str) -> None:
        """Give each warning once, though the project may be read as several games."""
        if note not in self._warned:
            self._warned.add(note)
            warn(f"{self._path}: {note}")


def _size_before_padding(level: ProjectLevel, grid: LdtkLayer) -> tuple[int, int] | None:
    value = next((field.value for field in level.field_instances if field.identifier == models.SIZE_FIELD), "")
    found = re.fullmatch("([1-9][0-9]{0,3})x([1-9][0-9]{0,3})", str(value))
    if not found or grid.columns * grid.rows > models.MAX_LAYER_CELLS:
        return None
    width, height = int(found[1]), int(found[2])
    return (width, height) if width <= grid.columns and height <= grid.rows else None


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
