"""Measuring the levels in files, and holding them against targets."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, cast

from pcgrl.errors import InputError
from pcgrl.files import PathLike, as_path, with_plain_lines
from pcgrl.games.catalog import GameLike, load_game
from pcgrl.games.game import Game
from pcgrl.games.identification import builtin_legends, identify
from pcgrl.games.puzzlescript.own_levels import own_levels
from pcgrl.generation.audit import OUT_OF_ORDER, REPEATS, Audit
from pcgrl.generation.faults import faults_of
from pcgrl.levels.folders import FolderSearch, search_folder
from pcgrl.levels.formats import BadFile, Legend, LevelFile, StoredLevel, load_tile_map
from pcgrl.levels.formats.puzzlescript.entries import PUZZLESCRIPT
from pcgrl.levels.level import Level, grid_from_rows
from pcgrl.levels.tile_map_use import check_tile_map_use
from pcgrl.metrics.targets import Target, format_target, parse_targets
from pcgrl.search.measurement import describe_level
from pcgrl.styles.examples import as_examples, read_examples
from pcgrl.styles.scores import StyleScorer, StyleScores
from pcgrl.styles.style import Style, style_of
from pcgrl.validation import naming_key


@dataclass(frozen=True)
class CheckedLevel(Level):
    """A level from a file, measured afresh. `targets` are those of the check, and `seed` is None."""

    file: str = ""
    line: int = 1
    title: str = ""
    border: int = 0
    """1 if an outer wall was taken off, so that the file's cells lie one further right and down than `path`'s."""
    problems: tuple[str, ...] = ()
    """Why the level is not playable, then each target that it misses, then what `distinct` and `order` forbid."""
    audit: dict[str, str] = field(default_factory=dict)
    """In words, under "broken", "already won", "repeats", "out of order" or "unknown": whichever it is."""
    style: StyleScores | None = None
    """The style scores of this level alone, against the examples of `like`."""

    @property
    def unknown(self) -> bool:
        """Whether the solver ran out of budget. The level is still playable if some solution was found."""
        return None in self.metrics.values()

    @property
    def passed(self) -> bool:
        """Whether the level is playable, and has no problem."""
        return self.playable and not self.problems

    def to_json(self) -> dict[str, Any]:
        place = {"file": self.file, "line": self.line, "title": self.title, "border": self.border}
        verdict = {"unknown": self.unknown, "passed": self.passed, "problems": list(self.problems), "audit": self.audit}
        return place | super().to_json() | verdict | ({"style": self.style._asdict()} if self.style else {})


def check(
    files: PathLike | Iterable[PathLike],
    *,
    game: GameLike | None = None,
    targets: Any = None,
    tile_map: PathLike | None = None,
    like: Any = None,
    distinct: bool = False,
    order: str | None = None,
) -> list[CheckedLevel]:
    """Every level in the files or folders, with its metrics, its solution and whatever is wrong with it.

    Without `game`, each file has to tell its own. `targets` maps a metric's name to a number or a (low, high) pair.
    With `distinct`, a level fails if it repeats an earlier one. With `order`, it fails if that metric falls to it.
    A level's `passed` is what the command's exit status goes by. Raises InputError for a file that cannot be read or
    does not tell its game, and that includes any file in a folder that may be a level.
    """
    checker, levels = Checker(game, targets, tile_map, like, distinct, order), list[CheckedLevel]()
    is_one = isinstance(files, str | bytes | os.PathLike) or not isinstance(files, Iterable)
    paths = [as_path(path, "files") for path in cast(Iterable[object], [files] if is_one else files)]
    checker.check_tile_map_use(paths)
    for given in paths:
        found = checker.search(given)
        if found.unread:
            raise found.unread[0]
        for note in found.notes():
            logging.getLogger("pcgrl").info("%s", note)
        levels += [level for path in found.levels for level in checker.levels(path)]
    checker.finish()
    return levels


class Checker:
    """Checks level files one by one. Bad options raise in the constructor, and a bad file raises when it is read."""

    def __init__(
        self,
        game: GameLike | None,
        targets: Any,
        tile_map: PathLike | None,
        like: Any = None,
        distinct: bool = False,
        order: str | None = None,
    ) -> None:
        if not isinstance(order, str | None):
            raise InputError(f"order is the name of one metric, not {order!r:.60}.")
        self._game = None if game is None else load_game(game)
        self._targets = parse_targets(targets or {})
        self._named = [*self._targets, *([] if order is None else [order])]
        self._audit = Audit(order)
        self._forbidden = [*([REPEATS] if distinct else []), *([OUT_OF_ORDER] if order else [])]
        self._tile_map = None if tile_map is None else load_tile_map(tile_map)
        self._candidates = [self._game.legend] if self._game else builtin_legends()
        self.legends: dict[str, Legend] = {}
        """By name: the games of the levels so far."""
        self._examples = as_examples(like)
        self.styles: dict[str, tuple[Style, StyleScorer]] = {}
        """By game: the examples' style, and the tally of all its levels so far."""
        if self._game:
            self._check_target_names(self._game)
            self._style_of(self._game)

    def check_tile_map_use(self, paths: Iterable[Path]) -> None:
        if self._tile_map:
            check_tile_map_use(self._tile_map, [*paths, *(self._examples or ())])

    def finish(self) -> None:
        """Warn of the tile map's unused entries. Call this once every file has been read."""
        if self._tile_map:
            self._tile_map.report_unmatched()

    def search(self, path: Path) -> FolderSearch:
        return search_folder(path, self._tile_map, self._stored)

    def levels(self, path: Path) -> Iterator[CheckedLevel]:
        for game, stored in self._with_games(LevelFile(path, self._tile_map)):
            legend = self.legends[game.name] = game.legend
            try:
                grid = grid_from_rows(stored.rows, legend.characters)
                level = describe_level(game, grid, targets=self._targets)
            except InputError as error:
                raise BadFile(path, stored.line, str(error)) from None
            faults = faults_of(game, level)
            audit = self._audit.findings(game, level, f"{path}:{stored.line}", faults)
            forbidden = [audit[kind] for kind in self._forbidden if kind in audit]
            problems = (*faults, *_misses(level.metrics, self._targets), *forbidden)
            scores = None
            if styled := self._style_of(game):
                style, tally = styled
                tally.add(grid)
                scores = style.scores([grid])
            place: dict[str, Any] = {"file": str(path), "line": stored.line, "title": stored.title}
            verdict: dict[str, Any] = {"problems": problems, "audit": audit, "style": scores}
            yield CheckedLevel(**vars(level), **place, **verdict, border=stored.border)

    def _with_games(self, file: LevelFile) -> Iterator[tuple[Game, StoredLevel]]:
        if self._is_own_game(file):
            for game, stored in own_levels(file, self._game):
                self._check_target_names(game, f"{file.path}: ")
                yield self._measuring(game), stored
            return
        found = self._stored(file)
        games = {legend.name: self._game or load_game(legend.name) for legend, _ in found}
        for game in games.values():
            self._check_target_names(game, f"{file.path}: ")
        games = {name: self._measuring(game) for name, game in games.items()}
        yield from ((games[legend.name], stored) for legend, stored in found)

    def _is_own_game(self, file: LevelFile) -> bool:
        """Whether it is a PuzzleScript game, and no other was given."""
        given = self._game and self._game.legend.puzzlescript
        is_given = given and with_plain_lines(given.text) == file.text
        return file.format is PUZZLESCRIPT and bool(is_given or not self._game)

    def _measuring(self, game: Game) -> Game:
        """With the metrics that a target or the order names, and that are not measured otherwise."""
        return game.measuring(set(self._named).difference(game.optional_names))

    def _style_of(self, game: Game) -> tuple[Style, StyleScorer] | None:
        if self._examples and game.name not in self.styles:
            style = style_of(game, read_examples(self._examples, game, self._tile_map, is_last=False))
            self.styles[game.name] = style, style.scorer()
        return self.styles.get(game.name)

    def _stored(self, file: LevelFile) -> list[tuple[Legend, StoredLevel]]:
        if self._is_own_game(file):
            return [(game.legend, stored) for game, stored in islice(own_levels(file, self._game), 1)]
        legends = self._candidates
        return [(legends[0], level) for level in file.levels(legends[0])] if self._game else identify(file, legends)

    def _check_target_names(self, game: Game, source: str = "") -> None:
        for name in self._named:
            with naming_key(source, ""):
                game.check_metric_name(name)


def _misses(metrics: Mapping[str, int | None], targets: Mapping[str, Target]) -> Iterator[str]:
    for name, (low, high) in targets.items():
        value = metrics[name]
        if value is None or not low <= value <= high:
            yield f"{name} is {'unknown' if value is None else value}, and the target is {format_target((low, high))}"
