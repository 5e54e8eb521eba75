"""The generators that a page may choose from. It names one by its key, and never by a path."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pcgrl.errors import InputError
from pcgrl.games.catalog import builtin_game_names, game_names, load_game, usual_name
from pcgrl.games.game import Game
from pcgrl.generators.global_state import set_torch_threads
from pcgrl.runs.folder import RUNS, RunFolder
from pcgrl.runs.lookup import SHOWCASE_GAME, find_source, newest_run
from pcgrl.runs.run import Run, load
from pcgrl.runs.shipped import shipped_generator
from pcgrl.shell import command_line
from pcgrl.studio.game_files import WatchedGameFile, brought_up_to, search_on

MAX_RUNS, MAX_FOLDERS = 500, 5000


class Entry(NamedTuple):
    """One line of the menu."""

    label: str
    game: str | None
    """The value of --game for this entry, or None for a run."""
    folder: Path | None
    """The run's folder, or None for the search baseline."""

    def commands(self) -> dict[str, str]:
        """The commands that would give this generator a learning curve and a heatmap."""
        run, game = ["--run", str(self.folder)], ["--game", str(self.game)]
        to_evaluate = run if self.folder else [*game, "--agent", "search"]
        return {
            "trainCommand": command_line("pcgrl", "train", *(game if self.game else run)),
            "evaluateCommand": command_line("pcgrl", "evaluate", *to_evaluate),
        }


class Opened(NamedTuple):
    run: Run
    stamp: str | None = None
    """The stamp of the game's file, if it has one."""
    error: str | None = None
    """Why that file cannot be read. The run then has the game as it last was."""
    note: str | None = None


def lies_in(path: Path, folder: Path) -> bool:
    """Whether `path` is a plain file, and no link leads it out of `folder`."""
    return path.is_file() and path.resolve().is_relative_to(folder.resolve())


class Menu:
    """The games, the runs under rl_runs/, and what the command line named. Raises InputError for a bad name."""

    def __init__(self, run: Path | None = None, game: str | None = None) -> None:
        game = game and usual_name(game)
        shipped = {name: shipped_generator(load_game(name)) for name in builtin_game_names()}
        self._games = {f"game:{name}": Entry(name, name, shipped.get(name)) for name in game_names()}
        self._given: dict[str, Entry] = {}
        self._file = WatchedGameFile(Path(game)) if game and game not in game_names() and Path(game).is_file() else None
        self._files: dict[str, WatchedGameFile] = {f"game:{game}": self._file} if self._file else {}
        if self._file:
            self._file.edition()
        self.first, self.is_first_named = f"game:{game or SHOWCASE_GAME}", bool(run or game)
        source = None
        if run is not None:
            source = find_source(run, "policy", {"game": game})
        elif game is not None:
            load_game(game)
            if self.first not in self._games:
                self._games = {self.first: Entry(Path(game).name, game, None)} | self._games
            source = None if shipped.get(game) else newest_run({"game": game})
        if source:
            folder = source.folder.path
            listed = (key for key, found in _runs() if found.folder and found.folder.samefile(folder))
            self.first = next(listed, f"given:{folder}")
            if self.first.startswith("given:"):
                self._given[self.first] = Entry(folder.resolve().name, None, folder)

    def all(self) -> dict[str, Entry]:
        """Every entry, by key. The runs are looked for afresh, since they come and go."""
        return self._games | self._given | dict(_runs())

    def add_file(self, path: Path) -> str:
        """List a game's file that was opened in a page, and return its key."""
        key = f"opened:{path.name}"
        self._files.setdefault(key, WatchedGameFile(path))
        self._games = self._games | {key: Entry(path.name, str(path), None)}
        return key

    def games(self) -> dict[str, Game]:
        """The games by key. Those with controls come first, and so are preferred to others with the same tiles."""
        games = {}
        for key, entry in self._games.items():
            # A game whose file has since been spoilt should not keep others' levels from opening.
            with suppress(InputError):
                games[key] = load_game(str(entry.game))
        return dict(sorted(games.items(), key=lambda pair: not pair[1].controls))

    def find(self, key: str) -> Entry:
        entry = self._games.get(key) or self.all().get(key)
        if entry is None:
            raise InputError(f"There is no generator {key.partition(':')[2]!r} here. Pick another.")
        return entry

    def file_of(self, key: str, game: Game) -> WatchedGameFile | None:
        """The game file to follow. For a run, that is --game's, or else NAME.toml in the working folder, if it fits."""
        if key not in self._files and self.find(key).game is None:
            beside = Path(f"{game.name}.toml")
            for file in filter(None, [self._file, WatchedGameFile(beside) if lies_in(beside, Path()) else None]):
                found = file.edition().game
                # A file that cannot be read is taken to be of this game, unless the game is built in.
                is_its_file = found.name == game.name if found else game.name not in builtin_game_names()
                if is_its_file:
                    return self._files.setdefault(key, file)
        return self._files.get(key)

    def open(self, key: str) -> Opened:
        """Open a generator, with its game as the game's file now has it."""
        entry = self.find(key)
        if entry.folder is None and (file := self._files.get(key)):
            stamp, game, error = file.edition()
            if game is None:
                raise InputError(str(error))
            return Opened(search_on(game, RUNS / f"{game.name}_baselines"), stamp, error)
        run = self._load(entry)
        if not (file := self.file_of(key, run.task.game)):
            return Opened(run)
        stamp, game, error = file.edition()
        run, keys = brought_up_to(run, game) if game else (run, [])
        note = f"{file.path.name} has other {' and '.join(keys)} than this run, so a search makes the levels."
        return Opened(run, stamp, error, note if keys else None)

    def _load(self, entry: Entry) -> Run:
        folder = entry.folder
        if folder is None:
            return load(game=entry.game, agent="search")
        if entry.game is None:
            for path in RunFolder(folder).generator_files():
                if not lies_in(path, folder):
                    raise InputError(f"{path} is not a file inside its run. Put a copy of the file in its place.")
        run = load(folder, device="cpu")
        # The run may have needed torch. Tabs work at the same time, so none could give the threads back.
        set_torch_threads(1)
        return run


def _runs() -> Iterator[tuple[str, Entry]]:
    """The runs under rl_runs/, at any depth, since sweeps nest theirs. Links to folders are not followed."""
    found = 0
    for folder, subfolders, _ in islice(os.walk(RUNS), MAX_FOLDERS):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        if RunFolder(Path(folder)).has_settings and found < MAX_RUNS:
            subfolders.clear()
            found, name = found + 1, Path(folder).relative_to(RUNS).as_posix()
            yield f"run:{name}", Entry(name, None, Path(folder))
