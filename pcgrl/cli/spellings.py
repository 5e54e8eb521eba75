"""Accepting the published tool's command lines: its flag names, underscores, and lists after one flag."""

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
