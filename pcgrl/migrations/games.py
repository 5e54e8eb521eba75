"""Game files, and the copies of them that runs, evaluations and datasets hold.

People write this format by hand, so it only gains keys that may be left out, and is still at its first version.
"""

from collections.abc import Callable
from typing import Any

from pcgrl.files import DATA, read_shipped_table
from pcgrl.migrations.steps import Table, filled, migrated

GAME_FORMAT_VERSION = 1

_GAINED_OPTIONAL_METRICS = ("sokoban", "sokoban_ctrl")
_GAME_KEYS: Table = {
    "examples": [],
    "window": None,
    "groups": {},
    "symbols": {},
    "play": None,
    "suites": {},
}
_TILE_KEYS: Table = {"terrain": None}
_METRIC_KEYS: Table = {"fault": None, "lifts": [], "observed": True}
_PLATFORMER_KEYS: Table = {
    "jump_height": 4,
    "jump_reach": None,
    "player_height": 1,
    "deadly": [],
    "one_way": [],
    "flush_ends": False,
}


def migrate_game(table: Table, source: object, has_builtin_rules: Callable[[Table], bool]) -> Table:
    """An unchanged copy of a built-in game gets the optional metrics that the built-in has gained since.

    They change nothing until they are asked for. Without them, the copy would count as another game.
    """
    table = migrated(table, {}, GAME_FORMAT_VERSION, source)
    if table.get("optional_metrics") or table.get("name") not in _GAINED_OPTIONAL_METRICS:
        return table
    builtin = read_shipped_table(DATA / "envs" / f"{table['name']}.toml")
    updated = table | {"optional_metrics": builtin["optional_metrics"]}
    return updated if has_builtin_rules(updated) else table


def with_every_key(game: Any) -> Any:
    """A run's copy of its game, with the keys that version 1 of settings.json left out while they were unused."""
    if not isinstance(game, dict):
        return game
    game = _GAME_KEYS | game
    for key, complete in (("tiles", _whole_tile), ("metrics", _whole_metric), ("optional_metrics", _whole_metric)):
        if isinstance(game.get(key), list):
            game[key] = [complete(entry) for entry in game[key]]
    return game


def with_tile_sizes(game: Any) -> Any:
    """Until version 5 of settings.json, every tile had one cell."""
    if not isinstance(game, dict) or not isinstance(game.get("tiles"), list):
        return game
    tiles = [filled(tile, {"size": 1, "filler": None}) for tile in game["tiles"]]
    return game | {"tiles": tiles}


def with_puzzlescript_keys(game: Any) -> Any:
    """Until version 6 of settings.json, no game was in PuzzleScript, and no level was tried without a rule."""
    return _with_metric_keys(filled(game, {"puzzlescript": None}), ("needed", "detour"), {"rules": []})


def with_facing(game: Any) -> Any:
    """Until version 7 of settings.json, nothing in a game's own rules had a facing."""
    if not isinstance(game, dict) or not isinstance(game.get("play"), dict):
        return game
    return game | {"play": filled(game["play"], {"facing": {}})}


def with_left_moves(game: Any) -> Any:
    """Until version 7 of settings.json, a platformer's player never went left."""
    return _with_metric_keys(game, ("platformer",), {"may_go_left": False})


def _with_metric_keys(game: Any, kinds: tuple[str, ...], missing: Table) -> Any:
    """Each metric of these kinds gets the keys that it lacks."""
    if not isinstance(game, dict):
        return game

    def whole(metric: Any) -> Any:
        return filled(metric, missing) if isinstance(metric, dict) and metric.get("kind") in kinds else metric

    lists = [key for key in ("metrics", "optional_metrics") if isinstance(game.get(key), list)]
    return game | {key: [*map(whole, game[key])] for key in lists}


def _whole_tile(tile: Any) -> Any:
    return filled(tile, _TILE_KEYS)


def _whole_metric(metric: Any) -> Any:
    if isinstance(metric, dict) and metric.get("kind") == "platformer":
        metric = filled(metric, _PLATFORMER_KEYS)
    return filled(metric, _METRIC_KEYS)
