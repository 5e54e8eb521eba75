"""How a trial is named, in tables and on disk."""

import re
from collections.abc import Mapping
from typing import Any

from pcgrl.migrations.digests import digest

Label = bool | int | float | str
"""How a value of a swept setting is shown."""
_REFUSED_BY_WINDOWS = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d)\.|\.$")


def label_of(value: Any) -> Label:
    if isinstance(value, Label):
        return value
    if isinstance(value, Mapping):
        return " ".join(f"{name}:{label_text(entry)}" for name, entry in value.items()) or "none"
    if isinstance(value, list | tuple):
        text = " ".join(map(label_text, value)) or "none"
        return text if len(text) <= 60 else f"{text[:40]}...{digest(text)}"
    return "none" if value is None else str(value)


def label_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(label_of(value))


def trial_name(labels: Mapping[str, Label]) -> str:
    return ", ".join(f"{name}={label_text(label)}" for name, label in labels.items()) or "base"


def folder_name(labels: Mapping[str, Label]) -> str:
    """A trial's folder name, which is safe in any shell and file system, and independent of the labels' order.

    A name that had to be changed ends in a digest, so two trials never share a folder, even where case is ignored.
    """
    text = trial_name(dict(sorted(labels.items()))).replace(", ", ",")
    name = re.sub(r"[^a-z0-9_.,=-]|^[.-]", "_", text.lower())[:100]
    if name != text:
        name = f"{name}_{digest(text)}"
    if _REFUSED_BY_WINDOWS.search(name):
        name = f"{name.replace('.', '_')}_{digest(name)}"
    return name
