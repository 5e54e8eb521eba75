"""A dataset's env spec: the keywords with which Minari makes the env that the episodes were recorded in."""

from collections.abc import Mapping
from typing import Any

from pcgrl.migrations.runs import VERSION_1_ENV_SETTINGS, VERSION_3_ENV_SETTINGS
from pcgrl.migrations.steps import Table, migrated

DATASET_FORMAT_VERSION = 2

# A spec of version 1 has no format_version. It names every one of these, which tells it from a person's keywords.
_VERSION_1_KEYWORDS = {
    *("game", "representation", "observation", "controls", "width", "height", "targets", "control_ranges", "weights"),
    *("range_share", "fixed_share", "pin_share", "vary_shape", "swaps", "stamps", "max_steps", "change_percentage"),
    *("crop_size", "rules", "solver_budget", "start_maps", "pinned"),
}


def migrate_env_keywords(keywords: Mapping[str, Any]) -> Table:
    """The env's settings, from a dataset's env spec. Any other keywords are returned as they are."""
    if "format_version" not in keywords and not keywords.keys() >= _VERSION_1_KEYWORDS:
        return dict(keywords)
    table = migrated(
        {"format_version": 1, **keywords}, {1: _name_every_keyword}, DATASET_FORMAT_VERSION, "The env spec"
    )
    del table["format_version"]
    return table


def _name_every_keyword(table: Table) -> Table:
    return VERSION_1_ENV_SETTINGS | VERSION_3_ENV_SETTINGS | {"lookahead_loss": "gaps"} | table
