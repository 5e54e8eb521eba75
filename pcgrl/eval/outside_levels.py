"""Levels that the user supplies: reading them, and scoring them or using them as start maps."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pcgrl.envs.episodes import NOT_COUNTED, Episodes
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.eval.data import EvalData
from pcgrl.eval.plans import MAX_EPISODES, Targets
from pcgrl.eval.terms import Terms
from pcgrl.files import PathLike, as_path
from pcgrl.games.catalog import load_game
from pcgrl.games.checks import check_size
from pcgrl.games.game import Game
from pcgrl.games.identification import one_game, shared_game
from pcgrl.generators.rollout import MAX_CELLS
from pcgrl.levels.folders import search_folder
from pcgrl.levels.formats import LevelFile, TileMap, load_tile_map
from pcgrl.levels.level import Level, grid_from_rows
from pcgrl.metrics.targets import UNLIMITED, Target, parse_targets, values_array
from pcgrl.search.measurement import describe_level
from pcgrl.search.problem import refuse_simulator

LISTED_PROBLEMS = 20

LevelSources = PathLike | Sequence[PathLike | Level | Sequence[str]]
"""A file or a folder, or a list of those, of levels, or of levels' rows."""
log = logging.getLogger("pcgrl")


class ReadLevel(NamedTuple):
    """One level that was read."""

    place: str
    rows: list[str]
    grid: np.ndarray
    targets: dict[str, Target]
    """The targets in the level's own record, if its file has one."""


def read_start_maps(given: LevelSources, game: Game, tile_map: PathLike | None) -> list[list[str]]:
    """Every level in `given`. Raises InputError unless all can be read, and all have one size."""
    refuse_simulator(game)
    tiles = optional_tile_map(tile_map)
    found, problems = _read(_sources(given, "start_maps", game, tiles), game, tiles)
    if problems:
        raise InputError(problems[0])
    for level in found:
        if level.grid.shape != found[0].grid.shape:
            first, other = (f"{one.place} is {_size(one.grid)}" for one in (found[0], level))
            raise InputError(f"Start maps must have one size, but {first} and {other}.")
        if level.grid.max() >= len(game.tiles):
            stack = game.stacks[level.grid.max() - len(game.tiles)]
            raise InputError(f"{level.place} has a {stack.name}, and agents edit only maps with one tile in a cell.")
    return [level.rows for level in found]


class OutsideLevels:
    """Finished levels, read and checked, and the terms on which they will be scored.

    A level is held to `targets`, then to those in its own record, and then to the game's fixed ones at its size.
    """

    def __init__(
        self,
        given: LevelSources,
        game: Game | None,
        *,
        targets: Targets | None = None,
        fix_trgs: bool = False,
        tile_map: PathLike | None = None,
        name: str | None = None,
    ) -> None:
        tiles = optional_tile_map(tile_map)
        sources = _sources(given, "levels", game, tiles)
        game = game or _game_of(sources, tiles)
        refuse_simulator(game)
        self._found, problems = _read(sources, game, tiles)
        if not self._found:
            others = f" The other {len(problems) - 1} cannot be read either." if len(problems) > 1 else ""
            raise InputError(problems[0] + others)
        height, width = np.max([level.grid.shape for level in self._found], axis=0).tolist()
        if len(self._found) > (most := min(MAX_EPISODES, MAX_CELLS // (width * height))):
            raise InputError(f"Those are {len(self._found):,} levels. At {width}x{height}, the limit is {most:,}.")

        self._free = {} if fix_trgs else _free_targets(game)
        self._free |= {metric.name: (0, UNLIMITED) for metric in game.metrics if metric.from_start}
        self._held = parse_targets(targets or {})
        game = game.measuring({*self._held, *(name for level in self._found for name in level.targets)})
        largest = Task(
            EnvSettings.parse({"width": width, "height": height, "controls": [], "targets": self._held}), game
        )
        shared, varied = self._recorded_targets(largest)
        held_controls = [name for name in game.controls if name in self._held or fix_trgs]
        first = Path(os.path.abspath(given)).stem if isinstance(given, str | os.PathLike) else "levels"  # noqa: PTH100
        self.name = name or first or "levels"
        self.terms = Terms(
            run=self.name,
            checkpoint="levels",
            frames=0,
            seed=0,
            settings=largest.changed(game=game.name, targets=shared, control_ranges=varied).settings,
            game=game,
            ctrl_names=list(varied) or held_controls or game.controls[-1:],
            ctrl_targets=[],
            agent="levels",
            name=self.name,
            drawn_targets=bool(varied),
            unreadable=problems,
        )
        self._say_what_was_found()

    def score(self, watch: Callable[[float], None]) -> EvalData:
        """Each level is measured at its own size, as `pcgrl check` does. `watch` is told the share that is done."""
        task, count = self.terms.task(), len(self._found)
        free: dict[str, Any] = {"targets": {}, "control_ranges": {}}
        fixed_at = cache(lambda height, width: task.changed(width=width, height=height, **free).fixed_targets)
        grids = np.zeros((count, task.height, task.width), np.uint8)
        values, targets = np.zeros((count, len(task.names)), np.int64), np.zeros((count, len(task.names), 2), np.int64)
        playable, unknown = np.zeros(count, bool), np.zeros(count, bool)
        for number, found in enumerate(self._found):
            height, width = found.grid.shape
            level = describe_level(self.terms.game, found.grid)
            grids[number, :height, :width] = found.grid
            values[number] = values_array(level.metrics, task.names)
            playable[number], unknown[number] = level.playable, None in level.metrics.values()
            given = found.targets | self._held
            lifted = dict.fromkeys(task.game.lifted_by(given), (0, UNLIMITED))
            asked = dict(zip(task.names, fixed_at(height, width), strict=True)) | self._free | lifted | given
            targets[number] = [asked[name] for name in task.names]
            watch((number + 1) / count)
        not_counted = [np.full(count, NOT_COUNTED)] * 3
        episodes = Episodes(grids, values, targets, np.zeros_like(values), playable, unknown, *not_counted)
        layout = np.arange(count).reshape(1, count, 1)
        sizes = np.array([found.grid.shape[::-1] for found in self._found])
        no_repeats = np.zeros((1, 0, 2, task.height, task.width), np.uint8)
        return EvalData(self.terms, episodes.take(layout), no_repeats, sizes=sizes[layout])

    def _recorded_targets(self, task: Task) -> tuple[dict[str, Target], dict[str, Target]]:
        """From the levels' records: the targets that all share, and the range of each target that varies."""
        shared, varied = dict(self._free), {}
        for name, ceiling in zip(task.names, task.ceilings, strict=True):
            own = np.clip([found.targets[name] for found in self._found if name in found.targets], 0, ceiling).tolist()
            if name in self._held or not own:
                continue
            lows = {low for low, _ in own}
            if len(lows) == 1 and len(own) == len(self._found):
                shared[name] = tuple(max(own))
            else:
                varied[name] = (min(lows), max(low if high == ceiling else high for low, high in own))
        return shared | self._held, varied

    def _say_what_was_found(self) -> None:
        sizes = Counter(_size(found.grid) for found in self._found)
        which = f"{len(sizes)} sizes. Each is measured at its own" if len(sizes) > 1 else next(iter(sizes))
        log.info("Read %s %s level(s) of %s.", f"{len(self._found):,}", self.terms.game.name, which)
        problems = self.terms.unreadable
        for problem in problems[:LISTED_PROBLEMS]:
            log.warning("%s", problem)
        if problems:
            log.warning("%d could not be read. Each counts as one failed level; the report lists them.", len(problems))


def _free_targets(game: Game) -> dict[str, Target]:
    """Targets that accept any value, for the headline control and for metrics whose fixed target is "top"."""
    names = [*game.controls[-1:], *(metric.name for metric in game.metrics if metric.target == "top")]
    return dict.fromkeys(names, (0, UNLIMITED))


def _sources(given: LevelSources, keyword: str, game: Game | None, tile_map: TileMap | None) -> list[Any]:
    """A flat list of level files, levels given as values, and an InputError for each file that cannot be read."""
    items = given if isinstance(given, list | tuple) else [as_path(given, keyword)]
    if not items:
        raise InputError(f"{keyword} is empty.")
    sources: list[Any] = []
    for item in items:
        if isinstance(item, Level | list | tuple):
            sources.append(item)
        elif os.path.lexists(path := as_path(item, keyword)):
            found = search_folder(path, tile_map, lambda file: game and file.levels(game.legend))
            for note in found.notes():
                log.info("%s", note)
            sources += [*found.levels, *found.unread]
        else:
            raise InputError(f"There is no file or folder {path}.")
    return sources


def optional_tile_map(path: PathLike | None) -> TileMap | None:
    return None if path is None else load_tile_map(as_path(path, "tile_map"))


def _read(sources: Sequence[Any], game: Game, tile_map: TileMap | None) -> tuple[list[ReadLevel], list[str]]:
    """The levels, and a message for each source or level that does not fit the game."""
    legend, found, problems = game.legend, [], []
    for number, source in enumerate(sources, 1):
        entries: list[tuple[str, Any, Mapping[str, Any]]] = []
        if isinstance(source, InputError):
            problems.append(str(source))
        elif not isinstance(source, Path):
            entries = [(f"Level {number}", getattr(source, "rows", source), getattr(source, "targets", {}))]
        else:
            try:
                stored = LevelFile(source, tile_map).levels(legend)
                entries = [(f"{source}, line {level.line}", level.rows, level.targets) for level in stored]
            except InputError as error:
                problems.append(str(error))
        for place, rows, targets in entries:
            try:
                grid = grid_from_rows(rows, legend.characters)
                check_size(game, grid.shape[1], grid.shape[0])
                for name in targets:
                    game.check_metric_name(name)
                found.append(ReadLevel(place, list(rows), grid, parse_targets(targets)))
            except InputError as error:
                problems.append(f"{place}: {error}")
    if tile_map and found:
        tile_map.report_unmatched()
    return found, problems


def _game_of(sources: Sequence[Any], tile_map: TileMap | None) -> Game:
    """The game that the sources name. Raises InputError if they name none, or several."""
    names = {source.game for source in sources if isinstance(source, Level)}
    problems = [source for source in sources if isinstance(source, InputError)]
    files = []
    for path in (source for source in sources if isinstance(source, Path)):
        try:
            files.append(LevelFile(path, tile_map))
        except InputError as error:
            problems.append(error)
    if files:
        names.add(shared_game(files))
    if name := one_game(names):
        return load_game(name)
    raise problems[0] if problems else InputError("Those do not name their game. Say which game it is, with --game.")


def _size(grid: np.ndarray) -> str:
    return f"{grid.shape[1]}x{grid.shape[0]}"
