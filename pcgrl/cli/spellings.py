"""What is done to the arguments before they are parsed: wildcards, --plugin, and the published tool's spellings."""

import glob
import os

from pcgrl import shell
from pcgrl.errors import InputError
from pcgrl.runs.aliases import ALIASES

_SINGULAR = {"targets": "target", "control_ranges": "control_range", "weights": "weight"}
_SINGULAR |= {"network_options": "network_option", "reward_options": "reward_option"}
_LIST_FLAGS = {"--controls", "--eval-controls", "--bins", "--target", "--control-range", "--weight"}
_LIST_FLAGS |= {"--network-option", "--reward-option", "--like", "--ramp", "--minimize", "--maximize"}
# Other commands take one value for some of these.
_LIST_FLAGS_OF_EVALUATE = {"--baselines", "--levels", "--start-maps", "--mosaic", "--expressive-range"}
_LIST_FLAGS_OF_EVALUATE |= {"--max-measurements", "--max-steps", "--change-percentage", "--archive", "--archive-bins"}
_COMMANDS_ON_MANY_PATHS = {"check", "compare"}


def flag_of(setting: str) -> str:
    return "--" + _SINGULAR.get(setting, setting).replace("_", "-")


def expand_wildcards(arguments: list[str]) -> list[str]:
    """Expand *, ? and ~, which Windows' shells leave to the program. Typer does so only when it reads sys.argv itself.

    On other systems only `check` and `compare` do this, for a pattern that was quoted. A word that names a file, that
    matches none, or that follows --out stays as it is. Brackets are no wildcard, since Windows allows them in names.
    """
    if not (shell.on_windows() or _COMMANDS_ON_MANY_PATHS.intersection(arguments[:1])):
        return arguments
    expanded = []
    for previous, word in zip(["", *arguments], arguments, strict=False):
        path = word if os.path.lexists(word) else os.path.expanduser(word)  # noqa: PTH111
        is_pattern = set(path) & set("*?") and previous != "--out" and not os.path.lexists(path)
        matches = glob.glob(path.replace("[", "[[]"), recursive=True) if is_pattern else []  # noqa: PTH207
        expanded += sorted(matches) or [path]
    return expanded


def normalise(arguments: list[str]) -> list[str]:
    """`--conditionals a b` becomes `--controls a --controls b`."""
    result: list[str] = []
    flag, values = "", 0
    list_flags = _LIST_FLAGS | _LIST_FLAGS_OF_EVALUATE if arguments[:1] == ["evaluate"] else _LIST_FLAGS
    # The files to check may follow the examples.
    list_flags = list_flags - {"--like"} if arguments[:1] == ["check"] else list_flags
    for argument in arguments:
        if argument.replace("_", "-") == "--ca-action":
            argument = "--representation=cellular"
        if argument.startswith("--") and len(argument) > 2:
            name, equals, value = argument[2:].partition("=")
            name = name.replace("-", "_")
            flag, values = flag_of(ALIASES.get(name, name)), len(equals)
            result.append(flag + equals + value)
        elif argument.startswith("-"):
            flag = ""
            result.append(argument)
        else:
            result += [flag, argument] if flag in list_flags and values else [argument]
            values += 1
    return result


def take_plugins(arguments: list[str]) -> tuple[list[str], list[str]]:
    """The values of --plugin, which may stand anywhere, and the other arguments."""
    plugins, others, rest = [], [], iter(arguments)
    for argument in rest:
        flag, equals, value = argument.partition("=")
        if flag != "--plugin":
            others.append(argument)
        elif value := value if equals else next(rest, ""):
            plugins.append(value)
        else:
            raise InputError("--plugin needs a .py file or a module's name.")
    return plugins, others
