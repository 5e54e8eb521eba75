"""How each file that training writes is known by its contents.

A run's logs grow and its checkpoints are replaced all the time, so no ledger of checksums lists them. An empty file
passes for a log or a checkpoint: a crash leaves such files, and they hold nothing to lose.
"""

import re
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import read_table

_HEAD_BYTES = 65_536
CONSOLE_LOG_TITLE = "The messages of pcgrl train."


def _matches(path: Path, pattern: bytes) -> bool:
    """Whether `path` is a plain file, and starts with the pattern."""
    if path.is_symlink() or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return bool(re.match(pattern, file.read(_HEAD_BYTES), re.DOTALL))
    except OSError:
        return False


def is_settings(path: Path) -> bool:
    if not _matches(path, rb"."):
        return False
    try:
        return {"format_version", "settings", "given", "game"} <= read_table(path).keys()
    except InputError:
        return _matches(path, rb'{\s*"format_version": \d+,\s*"settings": {\s*"game": "')


def is_checkpoint(path: Path) -> bool:
    return _matches(path, rb'\Z|.{8}{"__metadata__":{("sha256":"\w+",)?"pcgrl":')


def is_other_safetensors(path: Path) -> bool:
    return _matches(path, rb'.{4}\0{4}{"') and not is_checkpoint(path) and not _matches(path, rb".{0,200}pcgrl")


def is_score_log(path: Path) -> bool:
    """The header may be only half written."""
    return _matches(path, rb"\Z|(\xef\xbb\xbf)?frames,seconds,([^\n]*on_target,|[^\n]*\Z)")


def is_console_log(path: Path) -> bool:
    """The oldest have no title, and are known by the message with which training starts."""
    older = rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d .*?(: from frame [\d,]+ to [\d,]+, in updates|A larger --frames extends)"
    return _matches(path, rb"\Z|" + re.escape(CONSOLE_LOG_TITLE.encode()) + b"|" + older)


def is_event_file(path: Path) -> bool:
    """It starts with the length of a short record, in eight bytes."""
    return _matches(path, rb"\Z|.\0{7}")


def is_lock(path: Path) -> bool:
    return _matches(path, rb"\Z")


def is_shipped_scores(path: Path) -> bool:
    return _matches(path, rb'{\s*"command": "pcgrl train ')
