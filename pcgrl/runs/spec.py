"""What a run's settings.json holds: its settings, its game, and which settings the user chose."""

import platform
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from pcgrl.envs.task import Task
from pcgrl.errors import InputError
from pcgrl.games.catalog import parse_game
from pcgrl.games.game import Game
from pcgrl.migrations.runs import RUN_FORMAT_VERSION
from pcgrl.runs.settings import TrainSettings
from pcgrl.validation import naming_key
from pcgrl.version import __version__

_RECORDED_PACKAGES = ("torch", "stable-baselines3", "gymnasium", "numpy", "numba")
# A run has a value for every other setting.
_MAY_BE_UNSET = {
    *("preset", "init_from", "pretrain", "keep_every", "like", "window", "start_maps", "pinned"),
    *("fixed_share", "guard_temperature", "max_steps", "change_percentage", "solver_budget"),
}


class RunSpec(NamedTuple):
    """Everything that defines a run."""

    settings: TrainSettings
    game: Game
    given: frozenset[str]
    """The settings that the user chose. The rest were defaults."""
    plugins: Mapping[str, str] = {}
    """The name of the file or module that gave its "network" or "reward". It is only ever shown, never imported."""
    parent: Mapping[str, Any] | None = None
    """The weights that --init-from took: their `run`, `checkpoint`, `frames` and `sha256`."""

    @property
    def task(self) -> Task:
        return Task(self.settings, self.game)

    @classmethod
    def from_table(cls, table: dict[str, Any], path: Path) -> "RunSpec":
        """Parse what `RunFolder.read_table` found in the file `path`. Every setting must have a value."""
        game, settings = parse_game(table["game"], path), TrainSettings.parse(table["settings"], path)
        for name in TrainSettings.model_fields:
            if name not in table["settings"] or (getattr(settings, name) is None and name not in _MAY_BE_UNSET):
                raise InputError(f"{path} is damaged: it has no value for the setting {name}.")
        with naming_key(str(path)):
            # Refuses settings that do not fit the game.
            Task(settings, game)
        plugins, parent = (value if isinstance(value := table.get(key), dict) else {} for key in ("plugins", "parent"))
        return cls(settings, game, frozenset(map(str, table["given"])), plugins, parent or None)

    def as_table(self) -> dict[str, Any]:
        versions = {"pcgrl": __version__, "python": platform.python_version()}
        return {
            "format_version": RUN_FORMAT_VERSION,
            "settings": self.settings.model_dump(mode="json"),
            "given": sorted(self.given),
            **{key: dict(value) for key, value in (("plugins", self.plugins), ("parent", self.parent)) if value},
            "game": self.game.model_dump(mode="json"),
            "versions": versions | {name: metadata.version(name) for name in _RECORDED_PACKAGES},
        }
