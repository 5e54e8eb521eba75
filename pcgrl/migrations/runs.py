"""A run's settings.json, and its checkpoints."""

import random
from typing import Any

import numpy as np

from pcgrl.migrations.games import with_every_key, with_facing, with_left_moves, with_puzzlescript_keys, with_tile_sizes
from pcgrl.migrations.steps import Table, filled, migrated

RUN_FORMAT_VERSION = 7
CHECKPOINT_FORMAT_VERSION = 2

# How a run was trained before each of these was a setting.
VERSION_1_ENV_SETTINGS: Table = {
    "guard": False,
    "guard_temperature": None,
    "back_and_forth": False,
    "like": None,
    "window": None,
}
VERSION_3_ENV_SETTINGS: Table = {"revisits": False, "lenient_guard": False}
_VERSION_1_SETTINGS: Table = VERSION_1_ENV_SETTINGS | {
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
    steps = {1: _name_every_setting, 2: lambda table: _name_preset(add_lookahead_loss(table)), 3: _add_maze_aids}
    steps |= {4: _add_large_tiles, 5: _add_puzzlescript, 6: _add_ways_to_move}
    return migrated(table, steps, RUN_FORMAT_VERSION, source)


def _name_every_setting(table: Table) -> Table:
    """Version 2 holds every setting, and every key of the game."""
    settings = table.get("settings")
    if isinstance(settings, dict):
        network = "paper" if settings.get("preset") == "paper" else "default"
        settings = _VERSION_1_SETTINGS | {"network": network} | settings
    return table | {"settings": settings, "game": with_every_key(table.get("game"))}


def _name_preset(table: Table) -> Table:
    """Until version 3, a narrow run with no guard got the aids, reward and PPO settings that are now a preset's."""
    settings = table.get("settings")
    if not isinstance(settings, dict) or settings.get("preset") or settings.get("guard"):
        return table
    if settings.get("representation") not in ("narrow", "blocks"):
        return table
    preset = "lookahead" if settings.get("observation") == "lookahead" else "no-aids"
    return table | {"settings": settings | {"preset": preset}}


def _add_maze_aids(table: Table) -> Table:
    return table | {"settings": filled(table.get("settings"), VERSION_3_ENV_SETTINGS)}


def _add_large_tiles(table: Table) -> Table:
    return table | {"game": with_tile_sizes(table.get("game"))}


def _add_puzzlescript(table: Table) -> Table:
    return table | {"game": with_puzzlescript_keys(table.get("game"))}


def _add_ways_to_move(table: Table) -> Table:
    return table | {"game": with_left_moves(with_facing(table.get("game")))}


def add_lookahead_loss(table: Table) -> Table:
    """Until version 3, lookahead left out the charge for open cells. `table` holds `settings` and a `game`."""
    settings = table.get("settings")
    is_affected = isinstance(settings, dict) and lookahead_loss_matters(settings.get("observation"), table.get("game"))
    return table | {"settings": filled(settings, {"lookahead_loss": "gaps" if is_affected else "training"})}


def lookahead_loss_matters(observation: Any, game: Any) -> bool:
    """Whether "gaps" and "training" give different observations. Where they do not, a run has "training"."""
    if observation != "lookahead" or not isinstance(game, dict):
        return False
    lists = [game.get("metrics"), game.get("optional_metrics")]
    metrics = [metric for each in lists if isinstance(each, list) for metric in each]
    return any(isinstance(metric, dict) and metric.get("kind") == "diameter" for metric in metrics)


def migrate_checkpoint_record(record: Table, source: object) -> Table:
    """The JSON that a checkpoint holds beside its arrays."""
    return migrated(record, {1: _score_without_diversity}, CHECKPOINT_FORMAT_VERSION, source)


def _score_without_diversity(record: Table) -> Table:
    """Version 1 added a tenth of diversity to `best_score`, and kept no cost. The last diversity stands in for its."""
    if not isinstance(record.get("best_score"), float) or not isinstance(record.get("scores"), dict):
        return record
    score = record["best_score"] - 0.1 * record["scores"].get("diversity", 0)
    return record | {"best_score": score, "best_cost": None, "top_score": score}


def migrate_checkpoint(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The first resumable checkpoints held no running returns and no Python stream."""
    if "engine.steps" not in arrays:
        return arrays
    missing = {
        "returns": np.zeros(arrays["engine.steps"].shape),
        # Nothing drew from Python's stream then, so any state will do.
        "rng.python": np.array(random.Random(0).getstate()[1], np.int64),
        "rng.python_gauss": np.array([np.nan]),
    }
    return missing | arrays
