"""Accepting the published tool's command lines: its flag names, underscores, and lists after one flag."""

from pcgrl.errors import InputError
from pcgrl.runs.settings import ALIASES

_SINGULAR = {"targets": "target", "control_ranges": "control_range", "weights": "weight"}
_LIST_FLAGS = {"--controls", "--eval-controls", "--bins", "--target", "--control-range", "--weight"}


def flag_of(setting: str) -> str:
    return "--" + _SINGULAR.get(setting, setting).replace("_", "-")


def normalise(arguments: list[str]) -> list[str]:
    """`--conditionals a b` becomes `--controls a --controls b`."""
    result: list[str] = []
    flag, values = "", 0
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
            result += [flag, argument] if flag in _LIST_FLAGS and values else [argument]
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
