"""From a command's settings to a RunSpec: a new one, or the stored one that the command resumes."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError
from pcgrl.games.catalog import load_game
from pcgrl.games.game import Game
from pcgrl.runs.defaults import complete, preset_of
from pcgrl.runs.methods import PLUGIN_KINDS
from pcgrl.runs.overrides import overridden
from pcgrl.runs.parents import find_parent, inherited_settings
from pcgrl.runs.settings import ADJUSTABLE, TrainSettings, setting_differences
from pcgrl.runs.spec import RunSpec
from pcgrl.shell import command_line


def game_for(settings: TrainSettings) -> Game:
    game = load_game(settings.game)
    return game.as_published() if settings.preset == "paper" else game


def chosen_settings(given: dict[str, Any]) -> tuple[TrainSettings, Game]:
    """A new run's game, and its settings before any default: those given, over those that it takes from a parent."""
    settings = TrainSettings.parse(given)
    if not settings.init_from:
        return settings, game_for(settings)
    parent = find_parent(settings.init_from).spec
    basics = {"game": parent.game.name} | parent.settings.model_dump(include={"preset", "representation"})
    settings = TrainSettings.parse(basics | given)
    game = parent.game if settings.game == parent.game.name else game_for(settings)
    inherited = overridden(inherited_settings(parent, settings, game), given)
    if settings.network_options and inherited["network"] == parent.settings.network:
        inherited["network_options"] = parent.settings.network_options | settings.network_options
    return TrainSettings.parse(inherited), game


def new_spec(given: dict[str, Any]) -> RunSpec:
    return completed_spec(*chosen_settings(given), given)


def completed_spec(settings: TrainSettings, game: Game, given: Collection[str]) -> RunSpec:
    """A new run with these settings, and with every default and option written out."""
    settings = complete(settings, game)
    for method in PLUGIN_KINDS:
        settings = method.with_options(settings, given)
    plugins = {method.kind: origin for method in PLUGIN_KINDS if (origin := method.origin(settings))}
    return RunSpec(settings, game, frozenset(given), plugins)


def resumed_spec(stored: RunSpec, given: dict[str, Any], folder: Path, named_by_user: bool) -> RunSpec:
    """The stored run with its adjustable settings updated. Any other change is refused.

    A command that names the folder may leave settings out. One that does not describes an experiment in full, so
    if it leaves out something that the run was given, it gets today's default for all that it leaves out.
    """
    for method in PLUGIN_KINDS:
        if given.get(method.kind) in (None, getattr(stored.settings, method.kind)):
            method.check_available(stored, folder)
    old = stored.settings.model_dump()
    means_this_run = named_by_user or stored.given - ADJUSTABLE <= given.keys()
    kept = {name: old[name] for name in old if means_this_run or name in ADJUSTABLE}
    settings = TrainSettings.parse(overridden(kept, given))
    if "game" in given and settings.game != stored.game.name:
        game = game_for(settings)
        if game.name == stored.game.name and (keys := game.differences_from(stored.game)):
            raise InputError(
                f"{folder} was trained on another version of {settings.game}, which differs in {', '.join(keys)}. "
                f"{_ways_out(folder, named_by_user)}"
            )
        settings = settings.model_copy(update={"game": game.name})
    # With another game or representation, the stored controls and observation may make no sense.
    basics = {"game", "representation"}
    if all(getattr(settings, name) == old[name] for name in basics):
        # Today's defaults must not alter a setting that the command leaves as it is stored.
        unchanged = {name: getattr(settings, name) for name in settings.model_fields_set - ADJUSTABLE}
        unchanged = {name: value for name, value in unchanged.items() if value == getattr(stored.settings, name)}
        settings = complete(settings, stored.game).model_copy(update=unchanged)
        for method in PLUGIN_KINDS:
            if method.options_setting in given or method.options_setting not in kept:
                settings = method.with_options(settings, given)
        before, after = _effective(stored), _effective(stored._replace(settings=settings))
    else:
        before, after = stored.settings.model_dump(include=basics), settings.model_dump(include=basics)
    if changes := setting_differences(before, after, [name for name in before if name not in ADJUSTABLE]):
        listing = "; ".join(changes)
        raise InputError(f"{folder} holds a run with other settings: {listing}. {_ways_out(folder, named_by_user)}")
    adjusted = {name: getattr(settings, name) for name in ADJUSTABLE}
    return stored._replace(settings=stored.settings.model_copy(update=adjusted))


def _ways_out(folder: Path, named_by_user: bool) -> str:
    """The advice that follows a refusal to resume."""
    return (
        f"Start a separate run with --experiment-id NAME{' and another --run' if named_by_user else ''}, replace this "
        f"one with --overwrite, or resume it as it is with `{command_line('pcgrl', 'train', '--run', folder)}`."
    )


def _effective(spec: RunSpec) -> dict[str, Any]:
    """The settings, with the preset and the budgets worked out, so that a default equals its own value."""
    task = spec.task
    budgets = {"max_steps": task.max_steps, "solver_budget": task.problem.solver_budget}
    return spec.settings.model_dump() | budgets | {"preset": preset_of(spec.settings, spec.game)}
