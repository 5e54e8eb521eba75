"""A sweep's folder: sweep.json, the outcome beside each job's folder, and the names of those folders."""

from pathlib import Path

from pcgrl.migrations.steps import Table, filled, migrated

SWEEP_FORMAT_VERSION = 2

# Version 1 left these out while they were unset.
_EVALUATION_KEYS = ("suite", "max_steps", "change_percentage", "max_measurements")
_STYLE_SETTINGS = ("like", "window")


def migrate_manifest(table: Table, source: object) -> Table:
    """sweep.json. Its keys are the same in both versions."""
    return migrated(table, {}, SWEEP_FORMAT_VERSION, source)


def migrate_outcome(table: Table, source: object) -> Table:
    return migrated(table, {1: _name_every_term}, SWEEP_FORMAT_VERSION, source)


def _name_every_term(table: Table) -> Table:
    return table | {"evaluation": filled(table.get("evaluation", {}), dict.fromkeys(_EVALUATION_KEYS))}


def version_1_baseline(settings: Table, game: Table, terms: Table) -> list[Table]:
    """What the digest in the name of a baseline's folder was taken of."""
    return [_without_unset(settings, _STYLE_SETTINGS), game, _without_unset(terms, _EVALUATION_KEYS)]


def _without_unset(table: Table, keys: tuple[str, ...]) -> Table:
    return {key: value for key, value in table.items() if key not in keys or value is not None}


def job_folder(parent: Path, name: str, version_1_name: str) -> Path:
    """A job that was begun under its version 1 name stays in that folder, since reading renames nothing."""
    # Not exists(), by which Windows would take "a=x" for "a=x.".
    if version_1_name != name and any(path.name == version_1_name for path in parent.glob("*")):
        return parent / version_1_name
    return parent / name
