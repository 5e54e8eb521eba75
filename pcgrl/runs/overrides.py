"""Settings given on top of others: flags over a --config file, or over the run that --init-from names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pcgrl.envs.representations import REPRESENTATIONS
from pcgrl.runs.settings import AIDS, TrainSettings, given_in_settings_file, read_settings_file


def overridden(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with the `changes`. A setting of `base` that cannot go with them is dropped, and so takes its default."""
    old, new = TrainSettings.parse(base), TrainSettings.parse({**base, **changes})
    editing, dropped = REPRESENTATIONS[new.representation], set[str]()
    if "guard" in changes and not new.guard:
        dropped |= {"guard_temperature", "lenient_guard"}
    if new.representation != old.representation:
        if not editing.edits_at_cursor:
            dropped |= {"swaps", "stamps"}
        if editing.cursor != "sweeps":
            dropped |= {"back_and_forth", "revisits"}
        if not editing.has_cursor and new.channels == 0:
            dropped.add("channels")
    if changes.keys() & {"n_envs", "n_steps"} and new.n_envs and new.n_steps and new.batch_size:
        dropped |= {"batch_size"} if new.n_envs * new.n_steps % new.batch_size else set()
    for kind in ("network", "reward"):
        if kind in base and getattr(old, kind) != getattr(new, kind):
            dropped.add(f"{kind}_options")
    return {name: value for name, value in base.items() if name not in dropped} | dict(changes)


def over_settings_file(path: Path, flags: Mapping[str, Any]) -> dict[str, Any]:
    """The file's settings with these on top."""
    stored, given = read_settings_file(path), given_in_settings_file(path)
    if given is not None and flags.get("preset") not in (None, stored.get("preset")):
        # A run's file holds every default too, which would leave the preset nothing to set.
        stored = {name: value for name, value in stored.items() if name in {"game", *given} - set(AIDS)}
    return overridden(stored, flags)
