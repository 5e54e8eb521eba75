"""Every setting in which the compared runs differ, whether the user chose it or it was a default."""

import json
from collections.abc import Sequence
from typing import Any

from pcgrl.experiments.compare.results import RunResult, TrialResult
from pcgrl.experiments.sweep.labels import label_text
from pcgrl.migrations.digests import digest

_NAME_A_RUN = ("seed", "experiment_id")


def differences(trials: Sequence[TrialResult]) -> list[dict[str, str]]:
    """A row for each value of each setting that differs, with the trials that have that value."""
    runs = [(trial.name, run) for trial in trials for run in trial.runs if run.settings]
    one_game = len({run.game.get("name") for _, run in runs}) == 1
    tables = [(name, _settings_of(run, one_game)) for name, run in runs]
    rows = []
    for setting in dict.fromkeys(key for _, table in tables for key in table):
        owners: dict[str, dict[str, None]] = {}
        for name, table in tables:
            owners.setdefault(json.dumps(table.get(setting), sort_keys=True), {})[name] = None
        if len(owners) > 1:
            for value, names in owners.items():
                rows.append({"setting": setting, "value": label_text(json.loads(value)), "trials": "; ".join(names)})
    return rows


def unnamed_differences(trials: Sequence[TrialResult], rows: Sequence[dict[str, str]]) -> list[str]:
    """The settings among `rows` that the trials' names do not show."""
    named = {name.partition(".")[0] for trial in trials for name in trial.labels}
    return list(dict.fromkeys(row["setting"] for row in rows if row["setting"] not in named))


def _settings_of(run: RunResult, with_rules: bool) -> dict[str, Any]:
    """`with_rules` adds the keys of the game's file, whose tables are shown by a digest."""
    settings = {name: value for name, value in run.settings.items() if name not in _NAME_A_RUN}
    for key, value in run.game.items() if with_rules else ():
        settings[f"game.{key}"] = digest(value) if isinstance(value, list | dict) else value
    return settings
