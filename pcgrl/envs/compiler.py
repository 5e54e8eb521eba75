"""Turning a task into the tables that kernels read."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pcgrl.envs import game as spec
from pcgrl.envs.kernels import tables
from pcgrl.envs.kernels.bitboard import make_layout
from pcgrl.envs.task import Task
from pcgrl.errors import InputError

MAX_LAYERS = 62
_REPRESENTATIONS = {"narrow": tables.NARROW, "turtle": tables.TURTLE, "wide": tables.WIDE}


class Plane(NamedTuple):
    name: str
    field: int
    mode: int


class Program:
    """A task's tables, and the hint planes that its metrics offer."""

    def __init__(self, task: Task) -> None:
        self._game = task.game
        self.layers = [frozenset([tile]) for tile in task.game.tile_names]
        self.planes: list[Plane] = []
        self.field_count = 0
        rows = np.zeros((len(task.names), tables.ARGUMENTS + 2 * spec.MAX_STOPS), np.int64)
        for row, metric in zip(rows, task.game.metrics, strict=True):
            kind, arguments, fields = self._translate(metric)
            depends_on = sum(1 << layer for layer in set(arguments))
            if kind == tables.PUSH_DISTANCE:
                depends_on = rows[arguments[0], tables.DEPENDS_ON]
            unvalued = tables.IF_SOLVED if metric.playable == "solved" else tables.ANYTHING
            playable_if = metric.playable if isinstance(metric.playable, int) else unvalued
            values = [kind, depends_on, playable_if, self.field_count, len(arguments), *arguments]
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
        self.meter = tables.Meter(make_layout(task.width, task.height), exact, np.array(tile_layers, np.int64), rows)
        representation = _REPRESENTATIONS[task.settings.representation]
        shapes = task.shapes()
        sizes = np.array(
            [(shape.width, shape.height, shape.max_steps, shape.max_edits or 0) for shape in shapes], np.int64
        )
        swapped = np.array(task.swapped_tiles, np.int64)
        self.rules = tables.Rules(representation, sizes, swapped, task.weights, task.log_weights)
        self.draws = _draws(task, shapes)

    def _layer(self, tiles: Iterable[str]) -> int:
        layer = frozenset(tiles)
        if layer not in self.layers:
            if len(self.layers) == MAX_LAYERS:
                raise InputError(
                    f"The metrics of {self._game.name} use more than {MAX_LAYERS} different sets of tiles."
                )
            self.layers.append(layer)
        return self.layers.index(layer)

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
            case spec.Regions():
                planes = {"largest": tables.IN_LARGEST, "with cursor": tables.WITH_CURSOR}
                return tables.REGIONS, [self._floor(metric.walls)], [planes]
            case spec.Diameter():
                fields = [{"path": marked}, {"from one end": distance}, {"from the other": distance}]
                return tables.DIAMETER, [self._floor(metric.walls)], fields
            case spec.Nearest():
                sought = set(metric.tiles) - set(metric.walls)
                layers = [self._floor(metric.walls), self._layer([metric.source]), self._layer(sought)]
                return tables.NEAREST_TILE, layers, [{"path": marked}]
            case spec.Route():
                layers = [self._layer(metric.stops[:1])]
                for stop in metric.stops[1:]:
                    layers += [self._floor(metric.walls), self._layer([stop])]
                legs = [{f"path to {stop}": marked} for stop in metric.stops[1:]]
                return tables.ROUTE, layers, legs + [{f"from {stop}": distance} for stop in metric.stops]
            case spec.PushMoves():
                layers = [self._floor(metric.walls), *map(self._layer, (metric.player, metric.crates, metric.goals))]
                return tables.PUSH_MOVES, layers, [{"walked": marked}, {"pushed": marked}, {"live": marked}]
            case spec.PushDistance():
                return tables.PUSH_DISTANCE, [self._game.metric_index(metric.of)], []


def _outside_tile(task: Task) -> int:
    """The first tile that every metric takes for a wall, and that is no piece."""
    for index, tile in enumerate(task.game.tiles):
        if not tile.piece and all(tile.name in getattr(metric, "walls", [tile.name]) for metric in task.game.metrics):
            return index
    raise InputError(f"vary_shape needs a tile that is a wall to every metric, and {task.game.name} has none.")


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
