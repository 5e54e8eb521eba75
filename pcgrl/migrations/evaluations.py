"""EvalData and *_scores.json, which share their version."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pcgrl.migrations.runs import VERSION_1_ENV_SETTINGS, VERSION_3_ENV_SETTINGS, add_lookahead_loss
from pcgrl.migrations.steps import Table, filled, migrated

EVAL_FORMAT_VERSION = 5

_VERSION_1_BASELINES = ("untrained", "random", "greedy", "search")
_VERSION_1_TERMS: Table = {
    "name": None,
    "drawn_targets": False,
    "suite": None,
    "suite_version": None,
    "suite_changes": [],
    "tries": None,
    "max_measurements": None,
    "unreadable": [],
    "like": None,
}


def migrate_scores(table: Table, source: object) -> Table:
    """A *_scores.json."""
    return migrated(table, {1: _add_agent_and_costs, 4: _add_cost_to_target}, EVAL_FORMAT_VERSION, source)


def migrate_terms(terms: Table, version: int) -> Table:
    """The terms inside an EvalData."""
    if version < 2:
        terms = _VERSION_1_TERMS | {"agent": _agent_of(terms.get("checkpoint"))} | terms
        terms["settings"] = filled(terms.get("settings"), VERSION_1_ENV_SETTINGS)
    if version < 4:
        terms = add_lookahead_loss(terms)
    if version < 5:
        terms = {"action_shares": None, "without": []} | terms
        terms["settings"] = filled(terms.get("settings"), VERSION_3_ENV_SETTINGS)
    return terms


def migrate_episodes(
    arrays: dict[str, np.ndarray], version: int, can_be_unknown: Sequence[bool]
) -> dict[str, np.ndarray]:
    """The arrays inside an EvalData. `can_be_unknown` has an entry for each metric of its terms."""
    if version < 2:
        # Measurements were not counted, and every level filled its array.
        height, width = arrays["grids"].shape[-2:]
        sizes = np.broadcast_to((width, height), (*arrays["steps"].shape, 2))
        arrays = {"measurements": np.full_like(arrays["steps"], -1), "sizes": sizes} | arrays
    if version < 3:
        # An unknown value was stored as 0, and only its level was marked.
        is_unknown = arrays["unknown"].astype(bool)[..., None] & can_be_unknown & (arrays["values"] == 0)
        arrays = arrays | {"values": np.where(is_unknown, -1, arrays["values"])}
    return arrays


def _add_agent_and_costs(table: Table) -> Table:
    """Version 2 says who made the levels, at what cost and on which suite, and has two more scores."""
    missing: Table = {
        "agent": _agent_of(table.get("checkpoint")),
        "name": "",
        "aids": [],
        "unreadable": [],
        "suite": None,
        "suite_version": None,
        "suite_changes": [],
        "drawn_targets": False,
        "budgets": dict.fromkeys(("steps", "edits", "measurements")),
        "costs": dict.fromkeys(("steps", "edits", "measurements", "cpu_ms")),
    }
    scores = filled(table.get("scores"), dict.fromkeys(("solution_diversity", "metric_coverage")))
    return missing | table | {"scores": scores}


def _add_cost_to_target(table: Table) -> Table:
    """Version 5 has the cost to target, the aids taken from the agent, and what a maximised metric reached."""
    return {"cost_to_target": None, "without": [], "attained": {}} | table


def _agent_of(checkpoint: Any) -> str:
    """Version 1 has a baseline's name in place of a checkpoint's."""
    return checkpoint if checkpoint in _VERSION_1_BASELINES else "policy"
