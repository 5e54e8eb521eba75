"""Advice for a Python caller. Messages are written with the commands' flags, which are respelled here as keywords.

"Give another --out, or pass --overwrite." becomes "Give another `out`, or pass `overwrite=True`."
"""

import logging
import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

from pcgrl.errors import PcgrlError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_KEYWORDS = {
    "target": "targets",
    "control-range": "control_ranges",
    "weight": "weights",
    "from": "sketch",
    "load-best": "best",
    "platform": "platforms",
}
_SWITCHES = {
    *("overwrite", "repair", "furnish", "keep-misses", "distinct", "render", "endless", "vis-only", "fix-trgs"),
    *("load-best", "swaps", "stamps", "alp-gmm", "vary-shape", "dev", "status"),
}
# The words that are a flag's value where they follow it. Any other word goes on with the sentence.
_CHOICES = (
    "random|greedy|search|generate|blind|untrained|web|native|slurm|paper|tiles|map|hints|lookahead|"
    "narrowcast|narrowmulti|narrow|turtlecast|turtle|wide|cellular|blocks|proposals"
)
# A whole command and a quoted text are matched too, so that they stay as they are.
_FLAG = re.compile(
    r"`[^`\n]*`|(?<!\w)'[^'\n]*'|\bpcgrl [a-z]+ --.*?(?=\.(?:\s|$)|\n|$)"
    r"|(?<![^\s(])(?:--(?P<flag>[a-z]+(?:-[a-z]+)*)|-(?P<letter>n))(?=[\s,;:)]|'s|\.(?:\s|$)|$)"
    rf"(?: (?:(?P<name>[\w-]+)=(?P<range>\d+(?:\.\.\d*)?)|(?P<choice>{_CHOICES})\b|(?P<placeholder>[A-Z]{{3,}})\b))?"
)
_PLUGIN = re.compile(r"([Gg])ive the file that registers it with --plugin FILE\.py")

_is_python_caller = ContextVar("is_python_caller", default=False)


def in_python_terms(message: str) -> str:
    message = _PLUGIN.sub(lambda match: f"{'I' if match[1] == 'G' else 'i'}mport the file that registers it", message)
    return _FLAG.sub(_as_keyword, message)


def _as_keyword(match: re.Match[str]) -> str:
    if not (flag := match["flag"] or match["letter"]):
        return match[0]
    keyword = _KEYWORDS.get(flag, flag.replace("-", "_"))
    if flag.startswith("no-") or flag in _SWITCHES:
        rest = match[0].removeprefix(f"--{flag}")
        return f"`{keyword.removeprefix('no_')}={flag in _SWITCHES}`{rest}"
    if match["name"]:
        return f'`{keyword}={{"{match["name"]}": "{match["range"]}"}}`'
    if match["choice"]:
        return f'`{keyword}="{match["choice"]}"`'
    return f"`{keyword}={match['placeholder']}`" if match["placeholder"] else f"`{keyword}`"


def for_python_callers(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """A decorator. What the function raises or logs names keywords in place of flags."""

    @wraps(function)
    def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        token = _is_python_caller.set(True)
        try:
            return function(*arguments, **keywords)
        except PcgrlError as error:
            error.args = (in_python_terms(str(error)),)
            raise
        finally:
            _is_python_caller.reset(token)

    return call


def _respell(record: logging.LogRecord) -> bool:
    if _is_python_caller.get():
        record.msg, record.args = in_python_terms(record.getMessage()), ()
    return True


logging.getLogger("pcgrl").addFilter(_respell)
