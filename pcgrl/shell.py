"""Commands and paths as the user's own shell needs them."""

import os
import re
import shlex
from pathlib import Path


def on_windows() -> bool:
    """Tests replace this, to run what Windows would on any system."""
    return os.name == "nt"


def command_line(*words: object) -> str:
    """A command that can be pasted into this system's shells."""
    return " ".join(map(_quoted_for_windows if on_windows() else shlex.quote, map(str, words)))


def _quoted_for_windows(word: str) -> str:
    """Double quotes are the only kind that cmd and PowerShell share. A backslash before one has to be doubled."""
    if re.fullmatch(r"[\w./\\:=+-]+", word):
        return word
    return '"' + re.sub(r'(\\*)("|$)', lambda match: 2 * match[1] + 2 * match[2], word) + '"'


def relative_path(path: Path, start: Path) -> str:
    """With forward slashes. It is absolute where the two lie on different Windows drives."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        return path.absolute().as_posix()
