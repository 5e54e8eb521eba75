"""Code and games from outside the package.

Files only ever name things here. They get here because a program registered them, a package was installed with an
entry point, or the user gave `--plugin`.
"""

import importlib
import importlib.util
import os
import sys
from collections import defaultdict
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from pcgrl.errors import InputError

GAMES, METRICS, SIMULATORS = "pcgrl.games", "pcgrl.metrics", "pcgrl.simulators"
NETWORKS, REWARDS = "pcgrl.networks", "pcgrl.rewards"
PLUGINS_VARIABLE = "PCGRL_PLUGINS"

_registered: dict[str, dict[str, Any]] = defaultdict(dict)
_imported: set[str] = set()
_registrations = 0


def register(group: str, name: str, value: Any) -> None:
    global _registrations
    _registered[group][name], _registrations = value, _registrations + 1


def registrations() -> int:
    """The number of calls of `register` so far. A cache that holds registered things is stale once this changes."""
    return _registrations


@cache
def installed(group: str) -> dict[str, EntryPoint]:
    """A group's entry points by name. They come from packages' metadata, so nothing is imported."""
    return {point.name: point for point in _entry_points().select(group=group)}


@cache
def _entry_points() -> Any:
    return entry_points()


def names(group: str) -> list[str]:
    import_plugins()
    return sorted({*_registered[group], *installed(group)})


def find(group: str, name: str) -> Any:
    """What is registered or installed under this name, or None."""
    import_plugins()
    if name in _registered[group] or name not in installed(group):
        return _registered[group].get(name)
    point = installed(group)[name]
    try:
        return point.load()
    except Exception as error:  # Another package's import can raise anything.
        raise InputError(f"The entry point {name} = {point.value} of {group} failed to load: {error!r}.") from error


def add_plugins(plugins: list[str]) -> None:
    """Import these now, and in any process that this one starts."""
    located = [str(Path(plugin).resolve()) if plugin.endswith(".py") else plugin for plugin in plugins]
    for plugin in located:
        _import(plugin)
    if located:
        os.environ[PLUGINS_VARIABLE] = os.pathsep.join(dict.fromkeys([*listed(), *located]))


def import_plugins() -> None:
    for plugin in listed():
        _import(plugin)


def listed() -> list[str]:
    return list(filter(None, os.environ.get(PLUGINS_VARIABLE, "").split(os.pathsep)))


def _import(plugin: str) -> None:
    if plugin in _imported:
        return
    if plugin.endswith(".py") and not Path(plugin).is_file():
        raise InputError(f"There is no plugin file {plugin}.")
    # Marked first, because the plugin may itself look a name up.
    _imported.add(plugin)
    try:
        if plugin.endswith(".py"):
            spec = importlib.util.spec_from_file_location(f"pcgrl_plugin_{Path(plugin).stem}", plugin)
            assert spec and spec.loader
            sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        else:
            importlib.import_module(plugin)
    except Exception as error:  # The user's code can raise anything.
        _imported.discard(plugin)
        raise InputError(f"The plugin {plugin} failed to load: {type(error).__name__}: {error}") from error
