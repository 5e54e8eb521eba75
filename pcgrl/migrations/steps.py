"""Running a format's steps in order."""

from collections.abc import Callable, Mapping
from typing import Any

from pcgrl.validation import check_format_version

Table = dict[str, Any]
Steps = Mapping[int, Callable[[Table], Table]]
"""By version: the step that leads from that version to the next. A version that needs no change has none."""


def migrated(table: Table, steps: Steps, current: int, source: object) -> Table:
    """`table` at the version `current`. Raises InputError, naming `source`, if its format_version is bad or newer."""
    check_format_version(table.get("format_version"), current, source)
    for version in range(table["format_version"], current):
        if version in steps:
            table = steps[version](table)
    return table | {"format_version": current}


def filled(table: Any, missing: Table) -> Any:
    """`table` with the entries of `missing` that it lacks. A damaged value is left for its reader to report."""
    return missing | table if isinstance(table, dict) else table
