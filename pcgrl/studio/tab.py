"""The answers to one tab's requests, and all that the server holds for it."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.games.game import Game
from pcgrl.generation.faults import faults_of
from pcgrl.generation.request import GenerateOptions
from pcgrl.generation.sketch import Sketch
from pcgrl.interrupts import check_interrupts
from pcgrl.metrics.metric import LONGEST_WALK, MOVES
from pcgrl.runs.run import Run
from pcgrl.search.batch import Batch
from pcgrl.search.measurement import describe_level
from pcgrl.search.problem import refuse_simulator
from pcgrl.studio import charts, downloads, gallery, messages
from pcgrl.studio.art import SpriteTable
from pcgrl.studio.as_opened import as_opened
from pcgrl.studio.auditing import audit_shelf
from pcgrl.studio.editor import Editor
from pcgrl.studio.goals import measuring_request, past_playable, slider_names, slider_span, studio_request, waiver_note
from pcgrl.studio.measures import addable, measures_for
from pcgrl.studio.menu import Menu, Opened
from pcgrl.studio.messages import (
    AS_OPENED,
    MAX_STUDIO_CELLS,
    AuditRequest,
    Cards,
    Choice,
    Download,
    Edit,
    Export,
    Opening,
    PlayRequest,
    Upload,
)
from pcgrl.studio.opening import open_files
from pcgrl.studio.playthrough import Playthrough, can_be_played
from pcgrl.studio.scripts import keep_script
from pcgrl.studio.store import WorkStore
from pcgrl.studio.styles import examples_of, styles_for

Answer = dict[str, Any]
Report = Callable[[Answer], None]

REPORT_SECONDS = 0.1

LIMITS = {
    "cells": MAX_STUDIO_CELLS,
    "fileBytes": messages.MAX_UPLOAD_BYTES,
    "files": messages.MAX_FILES,
    "messageBytes": messages.MAX_MESSAGE_BYTES,
    "levels": messages.MAX_GALLERY_LEVELS,
    "page": messages.PAGE_LEVELS,
    "pack": messages.MAX_PACK,
    "styleCells": messages.MAX_STYLE_CELLS,
}


class Tab:
    """Its methods take what the page sent. Those of `QUICK` share one thread, as do those of `SLOW` and of `LONG`."""

    QUICK = ("list", "open", "watch", "edit", "play")
    SLOW = ("cards", "outlook", "charts", "upload", "measures")
    LONG = ("download", "audit", "export")
    """These also take a function, to which they report their progress."""

    def __init__(self, menu: Menu, store: WorkStore | None = None) -> None:
        self._menu, self._store, self.art = menu, store or WorkStore(), SpriteTable()
        self._opened: tuple[str, Opened] | None = None
        self._editor: tuple[object, Editor] | None = None
        self._added: dict[str, list[str]] = {}
        """By generator: the metrics that the designer wants beside those of its game."""
        self._playthroughs: dict[str, Playthrough] = {}

    def run(self, key: str) -> Run:
        """The generator with this key in the menu. Any thread may call this."""
        opened = self._opened
        return (opened[1] if opened and opened[0] == key else self._load(key)).run

    def list(self, _: Any) -> Answer:
        listed = [
            {"key": key, "label": found.label, "isRun": found.game is None, "isTrained": found.folder is not None}
            for key, found in self._menu.all().items()
        ]
        first = {"first": self._menu.first, "isFirstNamed": self._menu.is_first_named}
        return first | {"generators": listed, "limits": LIMITS, "workFolder": str(self._store.folder)}

    def open(self, values: Any) -> Answer:
        asked = Opening.parse(values)
        opened = self._take_up(key := asked.generator, asked)
        run, task = opened.run, opened.run.task
        game, legend, width, height = task.game, task.game.legend, task.width, task.height
        while width * height > MAX_STUDIO_CELLS:
            width, height = (width // 2, height) if width > height else (width, height // 2)
        solution_is = 0 if game.solution_metric is None else game.metrics[game.solution_metric].solution_is
        return {
            "key": key,
            "game": game.name,
            "description": game.description,
            "checkpoint": run.checkpoint,
            "frames": run.frames,
            "hasJumps": game.is_side_on,
            "representation": task.settings.representation,
            "width": width,
            "height": height,
            "widest": game.largest_map[0],
            "tallest": game.largest_map[1],
            "isRun": self._menu.find(key).game is None,
            "tiles": [tile | {"isSingle": tile["name"] in _single_tiles(game)} for tile in self.art.tiles(legend)],
            "stacks": legend.stacks,
            "blank": legend.blank,
            "floor": legend.floor,
            "wall": legend.wall,
            "hero": self.art.number("player"),
            "metrics": task.names,
            "added": self._added[key],
            "sliders": slider_names(task),
            "solutionIs": {LONGEST_WALK: "walk", MOVES: "moves"}.get(solution_is, "path"),
            "canBePlayed": can_be_played(game),
            "formats": downloads.formats_for(legend),
            "styles": styles_for(game),
            "hasStyle": task.style is not None,
            "stamp": opened.stamp,
            "fileError": opened.error,
            "note": opened.note,
        }

    def watch(self, values: Any) -> Answer:
        """The stamp of the game's file, which differs from that of `open` once the file has been edited."""
        key = Choice.parse(values).generator
        file = self._menu.file_of(key, self.run(key).task.game)
        return {"stamp": file and file.edition().stamp}

    def edit(self, values: Any) -> Answer:
        asked = Edit.parse(values)
        if not self._opened or self._opened[0] != asked.generator:
            self._take_up(asked.generator)
        run, pins = self.run(asked.generator), asked.pin_mask()
        game, drawing = run.task.game, Sketch(asked.rows, run.task.game)
        waived = past_playable(run.task, [asked.targets])
        terms = pins.shape, asked.seed, waived, asked.style
        # Work that has raised cannot go on, so the editor is kept only if this frame is finished.
        kept, self._editor, (height, width) = self._editor, None, pins.shape
        try:
            if not (kept and kept[0] == terms and drawing.is_complete):
                options = GenerateOptions(width, height, like=examples_of(asked.style, game), is_editing=True)
                kept = terms, Editor(studio_request(run, options, waived), drawing, asked.seed, asked.targets)
            editor = kept[1]
            editor.steer(drawing.over(editor.grid), pins, asked.targets, asked.area, asked.again)
        except InputError as refusal:
            if not drawing.is_complete:
                raise
            # The level can still be measured and played, though none can be made.
            kept, editor = None, Editor(measuring_request(game, width, height), drawing, asked.seed, asked.targets)
            editor.refuse(asked.targets, str(refusal))
        made, problem = editor.advance(asked.edits), editor.goal.problem
        self._editor = kept
        level = describe_level(game, editor.grid, solver_budgets=[problem.solver_budget])
        return {
            "rows": level.rows,
            "layers": self.art.layers(editor.grid, game.legend),
            "path": level.path,
            "steps": len(level.moves) if level.moves else len(level.path) - 1,
            "playable": level.playable,
            "faults": faults_of(game, level),
            "metrics": {
                name: {
                    "value": level.metrics[name],
                    "target": editor.goal.targets.get(name, (0, ceiling)),
                    "span": slider_span(editor.request, problem, name),
                    "ceiling": ceiling,
                }
                for name, ceiling in zip(problem.names, problem.ceilings, strict=True)
            },
            "cursor": editor.cursor,
            "edits": made,
            "phase": editor.phase,
            "neededSearch": editor.needed_search,
            "retries": editor.retries,
            "obstacle": editor.obstacle,
            "notes": [*waiver_note(waived), *editor.goal.notes],
            "fallbacks": editor.fallbacks,
        }

    def play(self, values: Any) -> Answer:
        asked = PlayRequest.parse(values)
        playthrough = self._playthrough("play", asked)
        return playthrough.scene(asked, self.art) | ({} if asked.moves else {"rules": playthrough.rules()})

    def outlook(self, values: Any) -> Answer:
        """Whether the player can still win. It is asked apart from `play`, so that no move waits for the solver."""
        asked = PlayRequest.parse(values)
        return self._playthrough("outlook", asked).outlook(asked)

    def cards(self, values: Any) -> Answer:
        asked = Cards.parse(values)
        return {"faces": [gallery.face(self.run(asked.generator).task.game, rows) for rows in asked.levels]}

    def charts(self, values: Any) -> Answer:
        key = Choice.parse(values).generator
        return charts.charts_of(self.run(key).path) | self._menu.find(key).commands()

    def download(self, values: Any, report: Report = lambda _: None) -> Answer:
        asked = Download.parse(values)
        games, advance = [*self._games(asked.generator).values()], _counting(report)
        stem = Path(asked.name).stem or games[0].name
        if asked.format == AS_OPENED:
            files, notes = as_opened(asked, games, self._store, advance)
            return downloads.for_page(files, stem, notes)
        files = downloads.written_afresh(games[0], asked.levels, asked.format, stem, advance)
        return downloads.for_page(files, f"{stem}_{asked.format}")

    def upload(self, values: Any) -> Answer:
        asked = Upload.parse(values)
        own = self.run(asked.generator).task.game
        if asked.keeps_game or not (script := keep_script(asked.files, own, self._store.folder)):
            return open_files(asked, self._games(asked.generator), self._store)
        key = self._menu.add_file(script)
        asked, games = asked.model_copy(update={"generator": key}), {key: self._load(key).run.task.game}
        return open_files(asked, games, self._store) | {"isGame": True}

    def measures(self, values: Any) -> Answer:
        return {"measures": measures_for(self._menu.open(Choice.parse(values).generator).run.task.game)}

    def audit(self, values: Any, report: Report = lambda _: None) -> Answer:
        asked = AuditRequest.parse(values)
        return audit_shelf(self.run(asked.generator).task.game, asked, _counting(report))

    def export(self, values: Any, _: Report | None = None) -> Answer:
        # Imported only here, since few tabs need the linker.
        from pcgrl.studio.exporting import exported

        asked = Export.parse(values)
        run = self._menu.open(asked.generator).run
        return downloads.for_page(exported(run, asked), f"{run.task.game.name}_{asked.format}")

    def _games(self, key: str) -> dict[str, Game]:
        """The games by key, with this generator's first."""
        own = self.run(key).task.game
        return {key: own} | {
            other: game for other, game in self._menu.games().items() if other != key and game.name != own.name
        }

    def _load(self, key: str, asked: Opening | None = None) -> Opened:
        opened = self._menu.open(key)
        game = opened.run.task.game
        wanted = [*asked.measures.get(game.name, ()), *asked.asked] if asked else self._added.get(key, [])
        self._added[key] = addable(game, wanted)
        task = opened.run.task.measuring([*game.optional_names, *self._added[key]])
        # A game that cannot be edited here is refused now, before the page gives up its level for it.
        refuse_simulator(task.game)
        Batch(task.problem)
        return opened._replace(run=replace(opened.run, task=task))

    def _take_up(self, key: str, asked: Opening | None = None) -> Opened:
        self._opened, self._editor = (key, self._load(key, asked)), None
        return self._opened[1]

    def _playthrough(self, use: str, asked: PlayRequest) -> Playthrough:
        """`play` and `outlook` each keep their own playthrough, since they run on different threads."""
        game, kept = self.run(asked.generator).task.game, self._playthroughs.get(use)
        if not (kept and kept.game is game and kept.rows == asked.rows):
            kept = self._playthroughs[use] = Playthrough(game, asked.rows)
        return kept


def _counting(report: Report) -> Callable[[], None]:
    """A function to call after each level. It reports how many are done, after the first and then now and again."""
    done, due = 0, 0.0

    def advance() -> None:
        nonlocal done, due
        done += 1
        check_interrupts()
        if time.monotonic() >= due:
            report({"done": done})
            due = time.monotonic() + REPORT_SECONDS

    return advance


def _single_tiles(game: Game) -> set[str]:
    """The names of the tiles of which a playable level has exactly one."""
    counted = [metric.tile_roles().counted for metric in game.metrics if metric.playable == 1]
    played = [game.play.player, *game.play.exactly_one] if game.play else []
    return {*played, *(tiles[0] for tiles in counted if len(tiles) == 1)}
