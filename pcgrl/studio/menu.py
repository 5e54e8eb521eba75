"""The generators that a page may choose from. It names one by its key, and never by a path."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pcgrl.errors import InputError
from pcgrl.games.catalog import builtin_game_names, game_names, load_game
from pcgrl.games.game import Game
from pcgrl.runs.folder import CHECKPOINTS, RUNS, SETTINGS
from pcgrl.runs.lookup import SHIPPED_WEIGHTS, SHOWCASE_GAME, find_source, newest_run, shipped_generator
from pcgrl.runs.run import Run, load

MAX_RUNS, MAX_FOLDERS = 500, 5000


class Generator(NamedTuple):
    label: str
    game: str | None
    """What --game would be. None for a run."""
    folder: Path | None
    """None for the search baseline."""

    def commands(self) -> dict[str, str]:
        """Those that would give it a learning curve and a heatmap."""
        run, game = ["--run", str(self.folder)], ["--game", str(self.game)]
        return {
            "trainCommand": shlex.join(["pcgrl", "train", *(game if self.game else run)]),
            "evaluateCommand": shlex.join(
                ["pcgrl", "evaluate", *(run if self.folder else [*game, "--agent", "search"])]
            ),
        }


def lies_in(path: Path, folder: Path) -> bool:
    """Whether `path` is a plain file, and no link leads it out of `folder`."""
    return path.is_file() and path.resolve().is_relative_to(folder.resolve())


class Generators:
    """The games, the runs under rl_runs/, and what the command line named. Raises InputError for a bad name."""

    def __init__(self, run: Path | None = None, game: str | None = None) -> None:
        shipped = {name: shipped_generator(load_game(name)) for name in builtin_game_names()}
        self._games = {f"game:{name}": Generator(name, name, shipped.get(name)) for name in game_names()}
        self._given: dict[str, Generator] = {}
        self.first = f"game:{game or SHOWCASE_GAME}"
        source = None
        if run is not None:
            source = find_source(run, "policy", {"game": game})
        elif game is not None:
            load_game(game)
            if self.first not in self._games:
                self._games = {self.first: Generator(Path(game).name, game, None)} | self._games
            source = None if shipped.get(game) else newest_run({"game": game})
        if source:
            folder = source.shipped or source.output
            listed = (key for key, found in _runs() if found.folder and found.folder.samefile(folder))
            self.first = next(listed, f"given:{folder}")
            if self.first.startswith("given:"):
                self._given[self.first] = Generator(folder.resolve().name, None, folder)

    def all(self) -> dict[str, Generator]:
        """Looked for afresh, since runs come and go."""
        return self._games | self._given | dict(_runs())

    def games(self) -> dict[str, Game]:
        """Those with controls come first, and so are preferred to others that have the same tiles."""
        games = {}
        for key, generator in self._games.items():
            # A game whose file has since been spoilt should not keep others' levels from opening.
            with suppress(InputError):
                games[key] = load_game(str(generator.game))
        return dict(sorted(games.items(), key=lambda pair: not pair[1].controls))

    def find(self, key: str) -> Generator:
        generator = self._games.get(key) or self.all().get(key)
        if generator is None:
            raise InputError(f"There is no generator {key.partition(':')[2]!r} here. Pick another.")
        return generator

    def open(self, key: str) -> Run:
        generator = self.find(key)
        folder = generator.folder
        if folder is None:
            return load(game=generator.game, agent="search")
        if generator.game is None:
            for path in (folder / SETTINGS, folder / SHIPPED_WEIGHTS, *(folder / CHECKPOINTS).glob("*.safetensors")):
                if path.exists() and not lies_in(path, folder):
                    raise InputError(f"{path} is not a file inside its run. Put a copy of the file in its place.")
        return load(folder, device="cpu")


def _runs() -> Iterator[tuple[str, Generator]]:
    """At any depth, since sweeps nest theirs. Links to folders are not followed."""
    found = 0
    for _, (folder, subfolders, names) in zip(range(MAX_FOLDERS), os.walk(RUNS), strict=False):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        if SETTINGS in names and found < MAX_RUNS:
            subfolders.clear()
            found, name = found + 1, Path(folder).relative_to(RUNS).as_posix()
            yield f"run:{name}", Generator(name, None, Path(folder))
