"""Following a game's file while a designer edits it."""

import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.files import read_table
from pcgrl.games.catalog import load_game
from pcgrl.games.game import Game
from pcgrl.runs.defaults import complete
from pcgrl.runs.run import Run, open_without_weights
from pcgrl.runs.settings import TrainSettings


class Edition(NamedTuple):
    stamp: str
    """A text that changes whenever the file does, or a sprite or script that it names."""
    game: Game | None
    """The game as it was when the file could last be read."""
    error: str | None


class WatchedGameFile:
    """A game's file, which is read again whenever it changes. All tabs share one."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._named: list[Path] = []
        self._edition = Edition("", None, None)

    def edition(self) -> Edition:
        with self._lock:
            if self._stamp() != self._edition.stamp:
                self._named = self._named_files()
                stamp = self._stamp()
                try:
                    self._edition = Edition(stamp, load_game(self.path), None)
                except InputError as error:
                    self._edition = Edition(stamp, self._edition.game, str(error))
            return self._edition

    def _stamp(self) -> str:
        return " ".join(map(_stamp_of, (self.path, *self._named)))

    def _named_files(self) -> list[Path]:
        # `load_game` says what is wrong with the file.
        with suppress(InputError, KeyError, TypeError, AttributeError):
            table = read_table(self.path)
            names = [table.get("puzzlescript", ""), *(str(tile.get("look")) for tile in table.get("tiles", ()))]
            return [self.path.parent / name for name in names if Path(name).suffix]
        return []


def _stamp_of(path: Path) -> str:
    try:
        found = path.stat()
    except (OSError, ValueError):
        return "missing"
    return f"{found.st_mtime_ns}:{found.st_size}"


def search_on(game: Game, path: Path) -> Run:
    settings = complete(TrainSettings.parse({"game": game.name}), game)
    return open_without_weights(path, settings, Task(settings, game), "search")


def brought_up_to(run: Run, game: Game) -> tuple[Run, list[str]]:
    """Give a run its game's present art and text. If the rules differ, return the search, and the keys that differ."""
    stored, versions = run.task.game, (game, game.as_published())
    keys, fitting = min(((stored.differences_from(each), each) for each in versions), key=lambda pair: len(pair[0]))
    if keys:
        return search_on(game, run.path), keys
    return replace(run, task=Task(run.task.settings, fitting.measuring(stored.metric_names))), []
