"""Which generator a command means."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pcgrl.envs.catalog import DATA, load_game
from pcgrl.errors import InputError
from pcgrl.runs.folder import CHECKPOINTS, RUNS, SETTINGS, PathLike, RunSpec, read_spec
from pcgrl.runs.resuming import new_spec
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
    TrainSettings.parse(wanted)
    if run is not None:
        folder = Path(run) if Path(run).exists() or not (RUNS / run).exists() else RUNS / run
        spec = read_spec(folder)
        if differences := _differences(spec, wanted):
            raise InputError(f"The run {folder} has {differences}.")
        if (folder / SHIPPED_WEIGHTS).exists():
            return Source(spec, RUNS / f"{spec.game.name}_shipped", folder)
        return Source(spec, folder)
    game = str(wanted.get("game", SHOWCASE_GAME))
    if agent != "policy":
        spec = new_spec(wanted | {"game": game})
        return Source(spec, RUNS / f"{game}_baselines")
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
    shipped = shipped_generator(game)
    if shipped and "experiment_id" not in wanted and not _differences(spec := read_spec(shipped), wanted):
        return Source(spec, RUNS / f"{game}_shipped", shipped)
    which = " with " + ", ".join(f"{name}={value}" for name, value in wanted.items()) if wanted else ""
    raise InputError(f"There is no run{which} in {RUNS}/. Train one with `pcgrl train --game {game}`, or give --run.")


def shipped_generator(game: str) -> Path | None:
    folder = SHIPPED / load_game(game).name
    return folder if folder.is_dir() else None


def _differences(spec: RunSpec, wanted: dict[str, object]) -> str:
    asked = TrainSettings.parse(wanted)
    with suppress(InputError):
        asked = asked.model_copy(update={"controls": spec.task.check_controls(asked.controls)})
    pairs = {name: (getattr(spec.settings, name), getattr(asked, name)) for name in wanted}
    return "; ".join(f"{name} {has}, not {wants}" for name, (has, wants) in pairs.items() if has != wants)


def _trained_at(folder: Path) -> tuple[float, str]:
    times = [0.0]
    for path in (folder / SETTINGS, *(folder / CHECKPOINTS).glob("*.safetensors")):
        with suppress(OSError):
            times.append(path.stat().st_mtime)
    return max(times), folder.name
