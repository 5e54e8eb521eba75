"""Finding the run or shipped generator that a command's flags refer to."""

import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pcgrl.errors import InputError
from pcgrl.files import PathLike, as_path
from pcgrl.games.catalog import GameLike, load_game, usual_name
from pcgrl.games.game import Game
from pcgrl.generators.blind import BLIND
from pcgrl.runs.folder import RUNS, RunFolder, named_run
from pcgrl.runs.methods import NETWORK
from pcgrl.runs.resumption import new_spec
from pcgrl.runs.settings import TrainSettings
from pcgrl.runs.shipped import shipped_generator
from pcgrl.runs.spec import RunSpec
from pcgrl.shell import command_line

SHOWCASE_GAME = "zelda_ctrl"

log = logging.getLogger("pcgrl")


class GeneratorSource(NamedTuple):
    """A generator's settings, where its output goes, and its folder in policies/ if it is shipped."""

    spec: RunSpec
    output: Path
    """The run's folder, or a stand-in for a generator that has none."""
    shipped: Path | None = None

    @property
    def folder(self) -> RunFolder:
        """The folder that holds the generator's weights."""
        return RunFolder(self.shipped or self.output)

    @property
    def has_weights(self) -> bool:
        return self.shipped is not None or self.folder.has_checkpoint


def find_source(run: PathLike | None, agent: str, wanted: Mapping[str, object]) -> GeneratorSource:
    """The folder `run`; or else the last trained run that has the wanted settings; or else a shipped generator."""
    source = _find(run, agent, wanted)
    if agent == "policy" or (agent == BLIND and source.has_weights):
        NETWORK.check_available(source.spec, source.folder.path)
    return source


def _find(run: PathLike | None, agent: str, wanted: Mapping[str, object]) -> GeneratorSource:
    wanted = {name: value for name, value in wanted.items() if value is not None}
    asked = TrainSettings.parse({"game": SHOWCASE_GAME, **wanted}).game
    if run is not None:
        source = _source_in(named_run(as_path(run, "run")))
        if differences := _differences(source.spec, wanted):
            raise InputError(f"The run {source.folder.path} has {differences}.")
        return source
    if agent not in ("policy", BLIND):
        return _without_run(wanted | {"game": asked})
    if found := newest_run(wanted):
        return found
    game = load_game(asked)
    shipped = shipped_generator(game)
    if shipped and "experiment_id" not in wanted:
        source = _source_in(RunFolder(shipped))
        if not _differences(source.spec, wanted):
            return source
    if agent == BLIND:
        return _without_run(wanted | {"game": asked})
    which = " with " + ", ".join(f"{name}={value}" for name, value in wanted.items()) if wanted else ""
    command = command_line("pcgrl", "train", "--game", asked)
    raise InputError(f"There is no run{which} in {RUNS}/. Train one with `{command}`, or give --run.")


def _without_run(settings: dict[str, object]) -> GeneratorSource:
    spec = new_spec(settings)
    return GeneratorSource(spec, RUNS / f"{spec.game.name}_baselines")


def _source_in(folder: RunFolder) -> GeneratorSource:
    spec = folder.read_spec()
    if folder.is_shipped:
        return GeneratorSource(spec, RUNS / f"{spec.game.name}_shipped", folder.path)
    return GeneratorSource(spec, folder.path)


def newest_run(wanted: Mapping[str, object]) -> GeneratorSource | None:
    game = Path(str(wanted.get("game"))).stem
    folders = [folder for folder in map(RunFolder, RUNS.glob("*")) if folder.has_settings]
    for folder in sorted(folders, key=lambda folder: (folder.trained_at(), folder.path.name), reverse=True):
        try:
            source = _source_in(folder)
        except InputError as error:
            # A damaged run that may be the one meant is never passed over.
            if "game" not in wanted or folder.path.name.startswith(f"{game}_"):
                raise
            log.warning("Skipping %s: %s", folder.path, error)
            continue
        if not _differences(source.spec, wanted):
            return source
    return None


def game_mismatch(has: Game, wanted: GameLike) -> str:
    """How the game `has` differs from `wanted`, in words. Empty if `wanted` is its name, or has its rules."""
    if usual_name(os.fspath(wanted)) == has.name:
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
