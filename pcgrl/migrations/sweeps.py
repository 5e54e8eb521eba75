"""A sweep's folder: sweep.json, the outcome beside each job's folder, and the names of those folders.

Reading renames nothing, so a job that was begun under an earlier version's name stays in that folder.
"""

import re
from pathlib import Path

from pcgrl.migrations.digests import digest
from pcgrl.migrations.runs import VERSION_3_ENV_SETTINGS
from pcgrl.migrations.steps import Table, filled, migrated
from pcgrl.migrations.sweep_defaults import defaults_version_in

SWEEP_FORMAT_VERSION = 5

# Version 1 left these out while they were unset.
_EVALUATION_KEYS = ("suite", "max_steps", "change_percentage", "max_measurements")
_STYLE_SETTINGS = ("like", "window")
# Since version 2, a name that Windows would refuse has underscores for its dots, and ends in a digest.
_MADE_SAFE_FOR_WINDOWS = re.compile(r"((?:con|prn|aux|nul|com\d|lpt\d)_.*|.*_)_([0-9a-f]{8})")


def migrate_manifest(table: Table, path: Path) -> Table:
    """sweep.json."""

    def add_defaults_version(table: Table) -> Table:
        return table | {"defaults_version": defaults_version_in(sorted(path.parent.glob("*/seed*/")), 2)}

    def drop_defaults(table: Table) -> Table:
        """Versions 3 and 4 also had a table of defaults, which follow from `defaults_version`."""
        return {key: value for key, value in table.items() if key != "defaults"}

    return migrated(table, {3: add_defaults_version, 4: drop_defaults}, SWEEP_FORMAT_VERSION, path)


def migrate_outcome(table: Table, source: object) -> Table:
    return migrated(table, {1: _name_every_term}, SWEEP_FORMAT_VERSION, source)


def _name_every_term(table: Table) -> Table:
    return table | {"evaluation": filled(table.get("evaluation", {}), dict.fromkeys(_EVALUATION_KEYS))}


def stored_trial_folder(folder: Path) -> Path:
    """The trial's folder under its version 1 name if there is one, or else `folder`."""
    if match := _MADE_SAFE_FOR_WINDOWS.fullmatch(folder.name):
        for path in folder.parent.glob("*"):
            if (path.name.replace(".", "_"), digest(path.name)) == match.groups():
                return path
    return folder


def stored_baseline_folder(folder: Path, settings: Table, game: Table, terms: Table) -> Path:
    """The baseline's folder under an earlier version's name if there is one, or else `folder`."""
    settings = {key: value for key, value in settings.items() if key not in ("lookahead_loss", *VERSION_3_ENV_SETTINGS)}
    version_1 = [_without_unset(settings, _STYLE_SETTINGS), game, _without_unset(terms, _EVALUATION_KEYS)]
    version_2 = [_without_unset(settings, tuple(settings)), game, _without_unset(terms, tuple(terms))]
    agent = folder.name.partition("-")[0]
    for digested in (version_1, version_2):
        if (earlier := folder.with_name(f"{agent}-{digest(digested)}")).exists():
            return earlier
    return folder


def _without_unset(table: Table, keys: tuple[str, ...]) -> Table:
    return {key: value for key, value in table.items() if key not in keys or value is not None}
