"""The answers to one tab's requests, and all that the server holds for it."""

from dataclasses import replace
from typing import Any

from pcgrl.envs.engine import Engine
from pcgrl.generation.faults import faults_of
from pcgrl.generation.sketch import Sketch
from pcgrl.runs.run import Run
from pcgrl.studio import charts, gallery, transfer
from pcgrl.studio.art import Art
from pcgrl.studio.editor import Editor
from pcgrl.studio.goals import slider_names, slider_span
from pcgrl.studio.menu import Menu
from pcgrl.studio.messages import MAX_CELLS, MAX_FILE_BYTES, MAX_LEVELS, Choice, Download, Edit, Upload, check_size
from pcgrl.studio.play_rules import rules_of, single_tiles

Answer = dict[str, Any]


class Tab:
    """Its methods take what the page sent, and are called from one thread."""

    def __init__(self, menu: Menu) -> None:
        self._menu, self.art = menu, Art()
        self._opened: tuple[str, Run] | None = None
        self._editor: Editor | None = None

    def run(self, key: str) -> Run:
        if self._opened is None or self._opened[0] != key:
            run = self._menu.open(key)
            run = replace(run, task=run.task.measuring(run.task.game.optional_names))
            # A game that cannot be edited here is refused now, before the page gives up its level for it.
            Engine(run.task, 1)
            self._opened, self._editor = (key, run), None
        return self._opened[1]

    def list(self, _: Any) -> Answer:
        listed = [
            {"key": key, "label": found.label, "isRun": found.game is None, "isTrained": found.folder is not None}
            for key, found in self._menu.all().items()
        ]
        limits = {"cells": MAX_CELLS, "fileBytes": MAX_FILE_BYTES, "levels": MAX_LEVELS}
        return {"generators": listed, "first": self._menu.first, "limits": limits}

    def open(self, values: Any) -> Answer:
        key, self._opened = Choice.parse(values).generator, None
        run = self.run(key)
        task, legend = run.task, run.task.game.legend
        width, height = task.width, task.height
        while width * height > MAX_CELLS:
            width, height = (width // 2, height) if width > height else (width, height // 2)
        return {
            "key": key,
            "game": task.game.name,
            "description": task.game.description,
            "checkpoint": run.checkpoint,
            "frames": run.frames,
            "hasJumps": task.game.is_side_on,
            "representation": task.settings.representation,
            "width": width,
            "height": height,
            "widest": task.game.largest_map[0],
            "tallest": task.game.largest_map[1],
            "isRun": self._menu.find(key).game is None,
            "tiles": [tile | {"isSingle": tile["name"] in single_tiles(task.game)} for tile in self.art.tiles(legend)],
            "blank": legend.blank,
            "floor": legend.floor,
            "wall": legend.wall,
            "hero": self.art.number("player"),
            "metrics": task.names,
            "sliders": slider_names(task),
            "rules": rules_of(task.game),
            "formats": transfer.formats_for(legend),
        }

    def edit(self, values: Any) -> Answer:
        asked = Edit.parse(values)
        run, pins = self.run(asked.generator), asked.pin_mask()
        drawing, editor = Sketch(asked.rows, run.task.game), self._editor
        if not (
            editor
            and drawing.is_complete
            and (editor.grid.shape, editor.seed) == (pins.shape, asked.seed)
            and editor.has_stacks == drawing.has_stacks
        ):
            self._editor = editor = Editor(run, drawing, asked.seed)
        editor.steer(drawing.over(editor.grid), pins, asked.targets, asked.again)
        made = editor.advance(asked.edits)
        task, level = editor.task, editor.level()
        return {
            "rows": level.rows,
            "layers": self.art.layers(editor.grid, task.game.legend.looks),
            "path": level.path,
            "playable": level.playable,
            "faults": faults_of(task.game, level),
            "metrics": {
                name: {
                    "value": level.metrics[name],
                    "target": editor.targets.get(name, (0, task.ceilings[index])),
                    "span": slider_span(task, index),
                    "ceiling": task.ceilings[index],
                }
                for index, name in enumerate(task.names)
            },
            "cursor": editor.cursor,
            "edits": made,
            "phase": editor.phase,
            "neededSearch": editor.needed_search,
            "retries": editor.retries,
            "obstacle": editor.obstacle,
        }

    def charts(self, values: Any) -> Answer:
        key = Choice.parse(values).generator
        return charts.charts_of(self.run(key).path) | self._menu.find(key).commands()

    def download(self, values: Any) -> Answer:
        asked = Download.parse(values)
        return transfer.pack(self.run(asked.generator).task.game, asked)

    def upload(self, values: Any) -> Answer:
        asked = Upload.parse(values)
        game, games = self.run(asked.generator).task.game, self._menu.games()
        own = game.legend
        legends = {asked.generator: own} | {key: other.legend for key, other in games.items() if other.name != own.name}
        name, legend, levels = transfer.unpack(asked.files, [*legends.values()])
        key = asked.generator
        if (legend.characters, legend.tile_names) != (own.characters, own.tile_names):
            key = next(key for key, other in legends.items() if other is legend)
            game = games[key]
        check_size(levels[0].rows)
        whole = [
            level.rows
            for level in levels[:MAX_LEVELS]
            if legend.blank not in "".join(level.rows) and sum(map(len, level.rows)) <= MAX_CELLS
        ]
        cards = [gallery.card(transfer.measured(game, rows), legend) for rows in whole] if len(levels) > 1 else []
        return {"name": name, "generator": key, "rows": levels[0].rows, "count": len(levels), "cards": cards}
