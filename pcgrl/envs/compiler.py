"""Turning a task into the tables that kernels read."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pcgrl.envs import vocabulary as spec
from pcgrl.envs.kernels import patterns, tables, texture
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.grid.bitboard import make_layout

MAX_LAYERS = 62
_REPRESENTATIONS = {
    "narrow": tables.NARROW,
    "turtle": tables.TURTLE,
    "wide": tables.WIDE,
    "narrowcast": tables.NARROW,
    "turtlecast": tables.TURTLE,
    "narrowmulti": tables.NARROW_MULTI,
    "cellular": tables.CELLULAR,
}
_MIRRORS = {
    "left-right": texture.MIRROR_X,
    "top-bottom": texture.MIRROR_Y,
    "half-turn": texture.MIRROR_X | texture.MIRROR_Y,
}
_NOTES = {
    "push-distance": tables.NOTE,
    "columns-left": tables.NOTE,
    "jumps": tables.SECOND_NOTE,
    "longest-run": tables.THIRD_NOTE,
}


class Plane(NamedTuple):
    name: str
    field: int
    mode: int


class Program:
    """A task's tables, and the hint planes that its metrics offer."""

    def __init__(self, task: Task) -> None:
        self._task, self._game, self._layout = task, task.game, make_layout(task.width, task.height)
        self._patterns: list[int] = []
        self.layers = [frozenset([tile]) for tile in task.game.tile_names]
        self.planes: list[Plane] = []
        self.field_count = 0
        rows = np.zeros((len(task.names), tables.ARGUMENTS + 2 * spec.MAX_STOPS), np.int64)
        for row, metric in zip(rows, task.game.metrics, strict=True):
            self._layers_used = 0
            kind, arguments, fields = self._translate(metric)
            depends_on = rows[arguments[0], tables.DEPENDS_ON] if kind == tables.NOTE_OF else self._layers_used
            unvalued = tables.IF_SOLVED if metric.playable == "solved" else tables.ANYTHING
            playable_if = metric.playable if isinstance(metric.playable, int) else unvalued
            values = [kind, depends_on, playable_if, metric.linear, self.field_count, len(arguments), *arguments]
            row[: len(values)] = values
            for planes in fields:
                for name, mode in planes.items():
                    if task.has_cursor or mode != tables.WITH_CURSOR:
                        self.planes.append(Plane(f"{metric.name}: {name}", self.field_count, mode))
                self.field_count += 1

        tile_layers = [
            sum(1 << index for index, layer in enumerate(self.layers) if tile in layer) for tile in task.game.tile_names
        ]
        exact = task.settings.rules == "exact"
        self.meter = tables.Meter(
            self._layout, exact, np.array(tile_layers, np.int64), rows, np.array(self._patterns, np.int64)
        )
        representation = _REPRESENTATIONS[task.settings.representation]
        shapes = task.shapes()
        sizes = np.array(
            [(shape.width, shape.height, shape.max_steps, shape.max_edits or 0) for shape in shapes], np.int64
        )
        swapped = np.array(task.swapped_tiles, np.int64)
        self.rules = tables.Rules(
            representation, sizes, swapped, _brushes(task), _sweep_step(task), task.weights, task.log_weights
        )
        self.draws = _draws(task, shapes)

    def _layer(self, tiles: Iterable[str]) -> int:
        layer = frozenset(tiles)
        if layer not in self.layers:
            if len(self.layers) == MAX_LAYERS:
                raise InputError(
                    f"The metrics of {self._game.name} use more than {MAX_LAYERS} different sets of tiles."
                )
            self.layers.append(layer)
        self._layers_used |= 1 << self.layers.index(layer)
        return self.layers.index(layer)

    def _use_every_tile(self) -> None:
        self._layers_used |= (1 << len(self._game.tiles)) - 1

    def _floor(self, walls: Iterable[str]) -> int:
        return self._layer(set(self._game.tile_names) - set(walls))

    def _translate(self, metric: spec.Metric) -> tuple[int, list[int], list[dict[str, int]]]:
        """The metric's kernel, its arguments, and for each of its fields the planes that show it."""
        marked, distance = tables.MARKED, tables.DISTANCE
        match metric:
            case spec.Count():
                return tables.COUNT, [self._layer(metric.tiles)], []
            case spec.Difference():
                return tables.DIFFERENCE, [self._layer(metric.tiles), self._layer(metric.versus)], []
            case spec.Regions() | spec.LargestRegion():
                planes = {"largest": tables.IN_LARGEST, "with cursor": tables.WITH_CURSOR}
                return (
                    tables.REGIONS if metric.kind == "regions" else tables.LARGEST,
                    [self._floor(metric.walls)],
                    [planes],
                )
            case spec.Diameter():
                fields = [{"path": marked}, {"from one end": distance}, {"from the other": distance}]
                return tables.DIAMETER, [self._floor(metric.walls)], fields
            case spec.Nearest() | spec.Reach():
                sought = set(metric.tiles) - set(metric.walls)
                layers = [self._floor(metric.walls), self._layer([metric.source]), self._layer(sought)]
                if isinstance(metric, spec.Reach):
                    return tables.REACH, layers, [{"reached": marked}]
                return tables.NEAREST_TILE, layers, [{"path": marked}]
            case spec.Route():
                layers = [self._layer(metric.stops[:1])]
                for leg, stop in enumerate(metric.stops[1:]):
                    layers += [self._floor(metric.walls_of(leg)), self._layer([stop])]
                legs = [{f"path to {stop}": marked} for stop in metric.stops[1:]]
                return tables.ROUTE, layers, legs + [{f"from {stop}": distance} for stop in metric.stops]
            case spec.PushMoves():
                layers = [self._floor(metric.walls), *map(self._layer, (metric.player, metric.crates, metric.goals))]
                return tables.PUSH_MOVES, layers, [{"walked": marked}, {"pushed": marked}, {"live": marked}]
            case spec.PushDistance() | spec.PlatformerFigure():
                return tables.NOTE_OF, [self._game.metric_index(metric.of), _NOTES[metric.kind]], []
            case spec.Platformer():
                return tables.PLATFORMER, [self._layer(metric.walls)], [{"route": marked}]
            case spec.DeadEnds():
                return tables.DEAD_ENDS, [self._floor(metric.walls)], []
            case spec.Symmetry():
                # The kernel compares cells by the layers that the metric depends on.
                for tiles in [metric.tiles] if metric.tiles else [[tile] for tile in self._game.tile_names]:
                    self._layer(tiles)
                return tables.SYMMETRY, [_MIRRORS[metric.mirror]], []
            case spec.Noise():
                self._use_every_tile()
                return tables.NOISE, [], []
            case spec.Drop():
                floor = metric.legacy_floor if self._task.settings.rules == "legacy" else None
                return tables.DROP, [self._layer(metric.tiles), self._layer(floor or metric.floor)], []
            case spec.BrokenRuns():
                return tables.BROKEN_RUNS, [self._layer(metric.tiles), metric.length], []
            case spec.Patterns():
                start = len(self._patterns)
                for pattern in metric.patterns:
                    self._patterns += self._pattern_entry(pattern)
                return tables.PATTERNS, [start, len(self._patterns)], [{"matches": marked}]
            case spec.Function():
                self._use_every_tile()
                # The engine fills in the address, so that reading a game looks for no code.
                return tables.FUNCTION, [0, metric.scale, 0], []
            case spec.Reported():
                return tables.REPORTED, [], []

    def _pattern_entry(self, pattern: spec.Pattern) -> list[int]:
        task, rows, ground = self._task, pattern.cells, self._game.tile_names[0]
        cells = [
            (y * self._layout.stride + x, self._game.matching(cell))
            for y, row in enumerate(rows)
            for x, cell in enumerate(row)
            if cell != spec.ANY_TILE
        ]
        # The cells that are least likely to match come first, since a word with no match left is not read on.
        cells.sort(key=lambda cell: (ground in cell[1], len(cell[1])))
        places = (
            *task.place_range(pattern.x, task.width - len(rows[0])),
            *task.place_range(pattern.y, task.height - len(rows)),
        )
        layers = sum({1 << self._layer(tiles) for _, tiles in cells})
        header = [pattern.worth, *places, len(rows[0]), len(rows), layers, patterns.HEADER + 2 * len(cells)]
        return header + [number for offset, tiles in cells for number in (offset, self._layer(tiles))]


def _brushes(task: Task) -> np.ndarray:
    characters, brushes = task.game.characters, []
    for stamp in task.stamps:
        cells = [
            (x, y, characters.index(character))
            for y, row in enumerate(stamp.rows)
            for x, character in enumerate(row)
            if character != task.game.blank
        ]
        brushes.append([len(cells), *task.place_range(stamp.y, task.height - 1), True, *np.ravel(cells)])
    for tile in range(len(characters) * task.editing.casts):
        cells = [(x, y, tile) for y in (-1, 0, 1) for x in (-1, 0, 1)]
        brushes.append([len(cells), 0, task.height - 1, False, *np.ravel(cells)])
    table = np.zeros((len(brushes), max(map(len, brushes), default=tables.BRUSH_CELLS)), np.int64)
    for row, brush in zip(table, brushes, strict=True):
        row[: len(brush)] = brush
    return table


def _sweep_step(task: Task) -> int:
    """A scattered sweep reaches neighbours in a row the golden section of a sweep apart, which spreads it evenly."""
    if task.game.sweep == "reading" or task.area < 3:
        return 1
    apart = round(task.area * (3 - 5**0.5) / 2)
    while math.gcd(apart, task.area) > 1:
        apart += 1
    return pow(apart, -1, task.area)


def _outside_tile(task: Task) -> int:
    """The first tile that is no piece, and that no metric can tell from the outside."""
    for index, tile in enumerate(task.game.tiles):
        if not tile.piece and all(_is_outside_to(metric, tile.name) for metric in task.game.metrics):
            return index
    raise InputError(f"vary_shape needs a tile that is a wall to every metric, and {task.game.name} has none.")


def _is_outside_to(metric: spec.Metric, tile: str) -> bool:
    if isinstance(metric, spec.Count | spec.Difference | spec.PushDistance):
        return all(name != tile for _, name in metric.named_tiles())
    return tile in getattr(metric, "walls", ()) and not isinstance(metric, spec.Platformer)


def _draws(task: Task, shapes: list[Task]) -> tables.Draws:
    settings, metrics = task.settings, task.game.metrics
    shares = [np.broadcast_to(-1 if tile.share is None else tile.share, 2) for tile in task.game.tiles]
    held = np.array([metric.name in settings.targets for metric in metrics])
    drawn = np.array([metric.name in task.controls for metric in metrics]) & ~held
    fixed_shares = [metric.fixed_share if settings.fixed_share is None else settings.fixed_share for metric in metrics]
    size = (task.height, task.width)
    return tables.Draws(
        tile_shares=np.array(shares, np.float64),
        start_maps=np.zeros((0, *size), np.uint8) if task.start_maps is None else task.start_maps,
        pinned=np.zeros(size, bool) if task.pinned is None else task.pinned,
        pin_share=float(settings.pin_share),
        pieces=sum(1 << tile for tile in task.game.pieces),
        outside_tile=_outside_tile(task) if settings.vary_shape else 0,
        fixed_targets=np.array([shape.fixed_targets for shape in shapes], np.int64),
        from_start=np.array([metric.from_start for metric in metrics]) & ~held,
        control_ranges=np.array([shape.control_ranges for shape in shapes], np.int64),
        fixed_shares=np.where(drawn, fixed_shares, 1.0),
        range_share=float(settings.range_share),
    )
