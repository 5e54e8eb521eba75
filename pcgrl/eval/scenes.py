"""One moment of an episode, drawn as a picture or as text: the level, and each metric beside its target."""

import math
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from pcgrl.envs.engine import Engine
from pcgrl.envs.finished_levels import named_targets, reported_level
from pcgrl.envs.task import Task
from pcgrl.levels.cells import Cell
from pcgrl.levels.level import Level
from pcgrl.levels.palette import BLUE, FLOOR_LINE, INK, VERMILION, WHITE
from pcgrl.levels.pictures import draw_level, font, is_strip
from pcgrl.levels.terminal import ansi_level, without_colour
from pcgrl.search.measurement import describe_level

GREY = "#6b7080"
MARGIN, PANEL_WIDTH, LINE = 16, 320, 34
# How long a scene is shown, and an episode's last.
FRAME_MILLISECONDS, END_MILLISECONDS = 70, 2000


class Snapshot(NamedTuple):
    """A copy of one of an engine's levels at one step."""

    grid: np.ndarray
    pinned: np.ndarray
    targets: np.ndarray
    cursor: Cell | None
    steps: int
    edits: int
    values: np.ndarray
    playable: bool

    @classmethod
    def of(cls, engine: Engine, index: int) -> "Snapshot":
        grid, pinned, targets = (array[index].copy() for array in (engine.grids, engine.pinned, engine.targets))
        x, y = engine.cursors[index].tolist()
        counters = int(engine.steps[index]), int(engine.edits[index])
        is_hidden = engine.simulates or engine.task.settings.representation in ("cellular", "proposals")
        cursor = None if is_hidden else (x, y)
        return cls(grid, pinned, targets, cursor, *counters, engine.values[index].copy(), bool(engine.playable[index]))


class MetricRow(NamedTuple):
    """One metric of a level beside its target, as text."""

    name: str
    value: str
    target: str
    met: bool | None
    """None if nothing is asked."""


def metric_rows(task: Task, level: Level) -> list[MetricRow]:
    readings = []
    for name, value in level.metrics.items():
        shown, target = "unknown" if value is None else str(value), level.targets.get(name)
        if target is None:
            readings.append(MetricRow(name, shown, "", None))
        else:
            met = value is not None and target[0] <= value <= target[1]
            readings.append(MetricRow(name, shown, task.problem.describe_target(name, target), met))
    return readings


def verdict(level: Level) -> str:
    if level.playable:
        return "playable"
    return "unknown: solver budget spent" if None in level.metrics.values() else "not playable"


def beside_readings(rows: list[str], width: int, task: Task, level: Level, title: str) -> str:
    """A level's `rows` of text, each `width` columns wide, with its metrics on their right, or below if it is long."""
    longest = max(map(len, level.metrics))
    table = [title, f"{'':{longest}}  {'value':>7}  target"]
    for name, value, target, met in metric_rows(task, level):
        mark = {True: "met", False: "off", None: ""}[met]
        table.append(f"{name:{longest}}  {value:>7}  {target:8} {mark}")
    if is_strip((len(level.rows), len(level.rows[0]))):
        return "\n".join(line.rstrip() for line in (*rows, *table, verdict(level)))
    lines = zip_longest(rows, [*table, verdict(level)])
    return "\n".join(f"{row or ' ' * width}   {text or ''}".rstrip() for row, text in lines)


class SnapshotView:
    """A snapshot with its metrics and solution, which can be shown as text or as a picture."""

    def __init__(self, task: Task, snapshot: Snapshot, title: str) -> None:
        self._task, self._snapshot, self._title = task, snapshot, title
        targets = named_targets(task, snapshot.targets)
        if task.game.simulator:
            self._level = reported_level(task, snapshot.grid, snapshot.values, snapshot.playable, targets)
        else:
            self._level = describe_level(
                task.game, snapshot.grid, task.settings.rules, targets, None, [task.problem.solver_budget]
            )
        self._counters = f"step {snapshot.steps:,} of {task.max_steps:,}, {snapshot.edits:,} edits"

    def text(self, colour: bool) -> str:
        game, snapshot = self._task.game, self._snapshot
        level = ansi_level(snapshot.grid, game.characters, game.looks, self._level.path, snapshot.cursor)
        rows = (level if colour else without_colour(level)).split("\n")
        return beside_readings(rows, 2 * self._task.width, self._task, self._level, f"{self._title}: {self._counters}")

    def picture(self) -> Image.Image:
        snapshot, level = self._snapshot, self._level
        board = draw_level(
            snapshot.grid, self._task.game.legend, path=level.path, cursor=snapshot.cursor, pinned=snapshot.pinned
        )
        readings = metric_rows(self._task, level)
        # The readings go in one panel on the right, or in several below a long level.
        below = is_strip(snapshot.grid.shape)
        left, top = (MARGIN, board.height + 2 * MARGIN) if below else (board.width + 2 * MARGIN, MARGIN)
        pitch = PANEL_WIDTH + 2 * MARGIN
        panels = max(1, board.width // pitch) if below else 1
        lines = math.ceil(len(readings) / panels)
        size = max(MARGIN + board.width, left + PANEL_WIDTH), max(MARGIN + board.height, top + (lines + 5) * LINE)
        image = Image.new("RGB", (size[0] + MARGIN, size[1] + MARGIN), WHITE)
        image.paste(board, (MARGIN, MARGIN))
        draw = ImageDraw.Draw(image)

        def write(x: float, line: float, text: str, colour: str = INK, size: int = 17, anchor: str = "lm") -> None:
            draw.text((x, top + (line + 0.5) * LINE), text, colour, font(size), anchor=anchor)

        write(left, 0, self._title, size=22)
        write(left, 0.9, self._counters, GREY, 15)
        for index, (name, value, target, met) in enumerate(readings):
            edge, line = left + index // lines * pitch, 3 + index % lines
            if line == 3:
                write(edge + 195, 2.1, "value", GREY, 14, "rm")
                write(edge + 220, 2.1, "target", GREY, 14)
            draw.line((edge, top + line * LINE, edge + PANEL_WIDTH, top + line * LINE), FLOOR_LINE)
            write(edge, line, name)
            write(edge + 195, line, value, anchor="rm")
            write(edge + 220, line, target)
            x, y = edge + PANEL_WIDTH - 16, top + line * LINE + LINE // 2
            if met:
                draw.line((x, y, x + 5, y + 5, x + 14, y - 6), BLUE, 3, "curve")
            elif met is not None:
                draw.line((x + 2, y - 5, x + 12, y + 5), VERMILION, 3)
                draw.line((x + 2, y + 5, x + 12, y - 5), VERMILION, 3)
        write(left, lines + 3.5, verdict(level), BLUE if level.playable else VERMILION, 20)
        return image
