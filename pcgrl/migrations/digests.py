"""The digests that stored files hold, and that folders are named by.

A stored digest cannot be migrated, since what it was taken of is gone. So the form that is digested must never change.
"""

import hashlib
import json
from typing import Any

from pydantic import BaseModel

from pcgrl.migrations.steps import Table


def digest(value: Any, length: int = 8) -> str:
    """The first hex digits of the SHA-256 of a value's JSON."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def game_fingerprint(game: BaseModel) -> Table:
    """A game without the keys that no level depends on. Defaults are left out too, so a new key changes no digest."""
    ignored: Any = {"suites": True, "symbols": True, "optional_metrics": True, "metrics": {"__all__": {"fault"}}}
    return game.model_dump(mode="json", exclude_defaults=True, exclude=ignored)


def game_digest(game: BaseModel) -> str:
    """The digest by which `compare` knows that two evaluations had the same rules."""
    table = {key: value for key, value in game_fingerprint(game).items() if key not in ("description", "frames")}
    table["tiles"] = [{key: value for key, value in tile.items() if key != "look"} for tile in table["tiles"]]
    return digest(table, 12)
