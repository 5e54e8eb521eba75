"""Which generator a command means."""

import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pcgrl.errors import InputError
from pcgrl.files import PathLike
from pcgrl.games.catalog import DATA, GameLike, has_builtin_rules, load_game
from pcgrl.games.game import Game
from pcgrl.runs.folder import CHECKPOINTS, RUNS, SETTINGS, RunSpec, read_spec
from pcgrl.runs.resumption import new_spec
from pcgrl.runs.settings import TrainSettings

SHIPPED, SHIPPED_WEIGHTS = DATA / "policies", "weights.safetensors"
SHOWCASE_GAME = "zelda_ctrl"

log = logging.getLogger("pcgrl")


class Source(NamedTuple):
    spec: RunSpec
    output: Path
    """The run's folder, or a stand-in for a generator that has none."""
    shipped: Path | None = None


def find_source(run: PathLike | None, agent: str, wanted: Mapping[str, object]) -> Source:
    """The folder `run`; or else the last trained run that has the wanted settings; or else a shipped generator."""
    wanted = {name: value for name, value in wanted.items() if value is not None}
    asked = TrainSettings.parse({"game": SHOWCASE_GAME, **wanted}).game
    if run is not None:
        folder = Path(run) if Path(run).exists() or not (RUNS / run).exists() else RUNS / run
        spec = read_spec(folder)
        if differences := _differences(spec, wanted):
            raise InputError(f"The run {folder} has {differences}.")
        if (folder / SHIPPED_WEIGHTS).exists():
            return Source(spec, RUNS / f"{spec.game.name}_shipped", folder)
        return Source(spec, folder)
    if agent != "policy":
        spec = new_spec(wanted | {"game": asked})
        return Source(spec, RUNS / f"{spec.game.name}_baselines")
    if found := newest_run(wanted):
        return found
    game = load_game(asked)
    shipped = shipped_generator(game)
    if shipped and "experiment_id" not in wanted and not _differences(spec := read_spec(shipped), wanted):
        return Source(spec, RUNS / f"{game.name}_shipped", shipped)
    which = " with " + ", ".join(f"{name}={value}" for name, value in wanted.items()) if wanted else ""
    raise InputError(f"There is no run{which} in {RUNS}/. Train one with `pcgrl train --game {asked}`, or give --run.")


def newest_run(wanted: Mapping[str, object]) -> Source | None:
    game = Path(str(wanted.get("game"))).stem
    for folder in sorted((path.parent for path in RUNS.glob(f"*/{SETTINGS}")), key=_trained_at, reverse=True):
        try:
            spec = read_spec(folder)
        except InputError as error:
            # A damaged run that may be the one meant is never passed over.
            if "game" not in wanted or folder.name.startswith(f"{game}_"):
                raise
            log.warning("Skipping %s: %s", folder, error)
            continue
        if not _differences(spec, wanted):
            return Source(spec, folder)
    return None


def shipped_generator(game: Game) -> Path | None:
    """A user's game may have the name of one of ours, and other rules."""
    folder = SHIPPED / game.name
    return folder if has_builtin_rules(game) and folder.is_dir() else None


def game_mismatch(has: Game, wanted: GameLike) -> str:
    """Empty if `wanted` is this game's name, or a file with the same rules."""
    if os.fspath(wanted) == has.name:
        return ""
    if not os.path.lexists(wanted):
        return f"game {has.name}, not {wanted}"
    game = load_game(wanted)
    keys = min(has.differences_from(game), has.differences_from(game.as_published()), key=len)
    if "name" in keys:
        return f"game {has.name}, not {game.name}"
    return f"a version of {has.name} that differs from {wanted} in {', '.join(keys)}" if keys else ""


def _differences(spec: RunSpec, wanted: Mapping[str, object]) -> str:
    asked = TrainSettings.parse(wanted)
    with suppress(InputError):
        asked = asked.model_copy(update={"controls": spec.task.check_controls(asked.controls)})
    pairs = {name: (getattr(spec.settings, name), getattr(asked, name)) for name in wanted if name != "game"}
    found = [f"{name} {has}, not {wants}" for name, (has, wants) in pairs.items() if has != wants]
    return "; ".join(filter(None, [game_mismatch(spec.game, asked.game) if "game" in wanted else "", *found]))


def _trained_at(folder: Path) -> tuple[float, str]:
    times = [0.0]
    for path in (folder / SETTINGS, *(folder / CHECKPOINTS).glob("*.safetensors")):
        with suppress(OSError):
            times.append(path.stat().st_mtime)
    return max(times), folder.name
