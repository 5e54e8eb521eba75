"""Scoring finished levels that the user supplies."""

import logging
import os
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pcgrl.envs.episodes import NOT_COUNTED, Episodes
from pcgrl.envs.settings import EnvSettings
from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.eval.data import EvalData
from pcgrl.eval.level_sources import (
    LevelSources,
    game_of_sources,
    list_sources,
    optional_tile_map,
    read_sources,
    size_in_words,
)
from pcgrl.eval.plans import MAX_EPISODES, Targets
from pcgrl.eval.terms import Terms
from pcgrl.files import PathLike
from pcgrl.games.game import Game
from pcgrl.generators.rollout import MAX_CELLS
from pcgrl.metrics.targets import UNLIMITED, Target, parse_targets, values_array
from pcgrl.search.measurement import describe_level
from pcgrl.search.problem import refuse_simulator

LISTED_PROBLEMS = 20

log = logging.getLogger("pcgrl")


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
        sources = list_sources(given, "levels", game, tiles)
        game = game or game_of_sources(sources, tiles)
        refuse_simulator(game)
        self._found, problems = read_sources(sources, game, tiles)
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
        sizes = Counter(size_in_words(found.grid) for found in self._found)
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
