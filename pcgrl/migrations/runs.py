"""A run's settings.json, and its checkpoints."""

import numpy as np

from pcgrl.migrations.games import with_every_key
from pcgrl.migrations.steps import Table, migrated

RUN_FORMAT_VERSION = 2
CHECKPOINT_FORMAT_VERSION = 1

# How a run was trained before each of these was a setting.
_VERSION_1_SETTINGS: Table = {
    "guard": False,
    "guard_temperature": None,
    "back_and_forth": False,
    "like": None,
    "window": None,
    "stretch": 1.0,
    "budget_share": 1.0,
    "reward_options": {},
    "network_options": {},
    "optimizer": "adam",
    "init_from": None,
    "pretrain": None,
    "pretrain_epochs": 4,
    "stop_at": {},
    "keep_every": None,
}


def migrate_run(table: Table, source: object) -> Table:
    """A run's settings.json, or the part of one that an exported policy holds: its `settings` and `game`."""
    return migrated(table, {1: _name_every_setting}, RUN_FORMAT_VERSION, source)


def _name_every_setting(table: Table) -> Table:
    """Version 2 holds every setting, and every key of the game."""
    settings = table.get("settings")
    if isinstance(settings, dict):
        network = "paper" if settings.get("preset") == "paper" else "default"
        settings = _VERSION_1_SETTINGS | {"network": network} | settings
    return table | {"settings": settings, "game": with_every_key(table.get("game"))}


def migrate_checkpoint(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The first checkpoints that training can resume from kept no running returns and counted no measurements."""
    if "engine.steps" not in arrays or "recent.steps" not in arrays:
        return arrays
    missing = {
        "returns": np.zeros(arrays["engine.steps"].shape),
        "recent.measurements": np.full_like(arrays["recent.steps"], -1),
    }
    return missing | arrays
