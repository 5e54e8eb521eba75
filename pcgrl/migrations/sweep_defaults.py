"""The defaults that `train` had when a sweep was begun, which its remaining runs must share with its finished ones.

Version 1 had no guard. In versions 1 and 2, naming an observation or the guard chose the other aids and the recipe,
and lookahead left out the charge for open cells.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pcgrl.errors import InputError
from pcgrl.files import read_table
from pcgrl.migrations.runs import VERSION_3_ENV_SETTINGS
from pcgrl.migrations.steps import Table

if TYPE_CHECKING:
    from pcgrl.envs.task import Task

DEFAULTS_VERSION = 3

_CONVOLUTIONAL: Table = {"channels": 16, "hidden": 128, "optimizer": "adam"}
_DENSE: Table = {"channels": 0, "hidden": 64, "optimizer": "muon"}
_USUAL: Table = {"reward": "log", "n_steps": 32, "n_epochs": 2, "gae_lambda": 0.7, "ent_coef": 0.01}
_GUARDED: Table = {"reward": "aim", "n_steps": 16, "n_epochs": 1, "gae_lambda": 0.8, "ent_coef": 0.03}
_UNGUARDED = _GUARDED | {"gamma": 0.95, "gae_lambda": 0.6, "budget_share": 0.5, "hidden": 128}
_RUGGED = _UNGUARDED | {"gamma": 0.998, "gae_lambda": 0.85, "success_bonus": 5.0}
_EVERYWHERE: Table = {"learning_rate": 3e-3, "gamma": 0.99, "success_bonus": 2.0, "budget_share": 1.0}
_EVERYWHERE |= {"pin_share": 0.1}


def defaults_version_in(runs: Iterable[Path], otherwise: int) -> int:
    """That of the first of these folders to hold a run of version 1 or 2, which both wrote format 1."""
    for run in runs:
        with suppress(InputError):
            table = read_table(run / "settings.json")
            if table.get("format_version") == 1 and isinstance(table.get("settings"), dict):
                return 2 if "guard" in table["settings"] else 1
    return otherwise


def in_blocks(settings: Table) -> Table:
    """Until version 3, examples implied the blocks representation."""
    return {"representation": "blocks"} | settings if settings.get("like") else settings


def earlier_defaults(version: int, chosen: Table, task: "Task") -> Table:
    """The settings that a run of that version got, besides those `chosen` for it. `task` gives its game and size."""
    chosen = {name: value for name, value in chosen.items() if value is not None}
    fixed: Table = {}
    if task.game.simulator:
        fixed = {"n_envs": 32, "gae_lambda": 0.9}
    elif chosen.get("preset") == "paper":
        fixed = {"n_envs": 64, "reward": "linear", "success_bonus": 0.0}
    if fixed:
        fixed |= {"observation": "tiles", "swaps": False, "stamps": False, "pin_share": 0.0}
    sweeps = version > 1 and task.settings.representation in ("narrow", "blocks")
    aids = _aids(fixed | chosen, task, sweeps)
    defaults = _EVERYWHERE | _recipe(aids | fixed | chosen, task, sweeps and not fixed) | aids | fixed
    settings = defaults | chosen
    defaults["batch_size"] = max(2, min(1024, settings["n_envs"] * settings["n_steps"] // 8))
    return {name: value for name, value in defaults.items() if name not in chosen}


def _aids(chosen: Table, task: "Task", sweeps: bool) -> Table:
    needs_lookahead = task.game.is_side_on and task.game.stamps and not task.style
    guard = chosen.get("guard", sweeps and "observation" not in chosen and not needs_lookahead)
    is_slow = not task.has_cursor and task.area > 1024
    observation = chosen.get("observation", "hints" if guard or is_slow or task.style else "lookahead")
    aided = (guard or observation == "lookahead") and task.editing.edits_at_cursor
    aids = {"observation": observation, "guard": guard, "back_and_forth": guard and sweeps}
    return aids | VERSION_3_ENV_SETTINGS | {"swaps": aided, "stamps": aided, "lookahead_loss": "gaps"}


def _recipe(settings: Table, task: "Task", sweeps: bool) -> Table:
    game, area, looks_ahead = task.game, task.area, settings["observation"] == "lookahead"
    n_envs = max(1, min(256 if task.max_steps < 5000 else 64, (1 << 20) // area))
    if sweeps and not looks_ahead:
        is_dense = settings.get("network", "default") == "default" and not settings.get("channels")
        recipe = (_DENSE if is_dense else _CONVOLUTIONAL) | {"n_envs": 2 * n_envs}
        if settings["guard"]:
            return recipe | _GUARDED | {"frames": 2 * game.frames}
        return recipe | (_RUGGED if game.is_rugged else _UNGUARDED) | {"frames": 4 * game.frames}
    recipe = _USUAL | _CONVOLUTIONAL | {"frames": game.frames, "n_envs": n_envs}
    if task.editing.cursor == "walks":
        recipe |= {"gae_lambda": 0.92, "ent_coef": 0.003, "frames": min(game.frames, 2_000_000)}
    elif not task.has_cursor:
        cells = 20_000_000 if looks_ahead else 100_000_000
        frames = max(10_000, min(cells // area, cells // 50) // 10_000 * 10_000)
        recipe |= {"frames": frames, "n_envs": max(1, min(64, 4096 // area))}
    return recipe
