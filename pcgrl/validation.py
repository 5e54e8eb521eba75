"""Pydantic models that reject unknown keys and fail with one plain message."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from pcgrl.errors import InputError, unknown_name

NAME, CHARACTER, ENV_ID = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$", r"^[!-~]$", r"^[A-Za-z0-9_][A-Za-z0-9_./-]{0,79}$"
PATTERNS_IN_WORDS = {
    NAME: "up to 40 letters, digits, - and _, starting with a letter or digit",
    CHARACTER: "one ASCII character other than a space",
    ENV_ID: "a registered Gymnasium id, with no module before it",
}

Name = Annotated[str, Field(pattern=NAME)]
Share = Annotated[float, Field(ge=0, le=1)]


class StrictModel(BaseModel):
    # A command uses few of the models that it imports, so each builds its validator on first use.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            for key in values:
                if key not in cls.model_fields:
                    raise unknown_name("setting", key, cls.model_fields)
        return values

    @classmethod
    def parse(cls, values: Any, source: object = None) -> Self:
        """Validate `values`; `source` names where they came from in the message."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError((f"{source}: " if source else "") + _describe(error, values)) from None


def _describe(error: ValidationError, values: Any) -> str:
    first = error.errors()[0]
    where, kind, context = (
        _key_path(first["loc"], values, first["type"] == "missing"),
        first["type"],
        first.get("ctx", {}),
    )
    if kind == "value_error":
        problem = str(context["error"])
        if where and re.match(r"[a-z_]+: ", problem):
            return f"{where}.{problem}"
    elif kind == "missing":
        problem = "a value is required."
    elif kind in ("union_tag_invalid", "union_tag_not_found"):
        key = context["discriminator"].strip("'")
        where, problem = f"{where}.{key}", "a value is required."
        if kind == "union_tag_invalid":
            problem = str(unknown_name(key, context["tag"], re.findall(r"'(.+?)'", context["expected_tags"])))
    elif kind == "string_pattern_mismatch" and context["pattern"] in PATTERNS_IN_WORDS:
        problem = f"should be {PATTERNS_IN_WORDS[context['pattern']]}, not {first['input']!r:.60}."
    else:
        problem = f"{first['msg'].removeprefix('Input ')}, not {first['input']!r:.60}."
    return f"{where}: {problem}" if where else problem


def _key_path(location: Sequence[str | int], values: Any, ends_in_missing_key: bool) -> str:
    """As a file's author would say it: an entry of a list by its name, or its number from 1.

    Pydantic's location also holds the branches of unions, which are no keys.
    """
    path = ""
    for depth, part in enumerate(location, 1):
        if isinstance(part, int) and isinstance(values, list | tuple) and part < len(values):
            values = values[part]
            name = values.get("name") if isinstance(values, Mapping) else None
            path += f"[{name if isinstance(name, str) and re.fullmatch(NAME, name) else part + 1}]"
        elif isinstance(values, Mapping) and (part in values or (ends_in_missing_key and depth == len(location))):
            path, values = f"{path}.{part}", values.get(part)
        elif isinstance(values, list | tuple | str) and f"{part}=" in str(values):
            # A table that was given as "name=value" texts, as flags give it.
            path, values = f"{path}.{part}", None
    return path.removeprefix(".")


@contextmanager
def naming_key(key: str, separator: str = ": ") -> Iterator[None]:
    """Start the message of an InputError with the key at fault."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}{separator}{error}") from None


def known_names(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown_name(kind, name, known)


def check_format_version(found: object, current: int, source: object) -> None:
    if isinstance(found, str) and found.strip().isdecimal():
        raise InputError(f"{source}: format_version is a number, so drop the quotes around {found.strip():.20}.")
    if isinstance(found, float) and found.is_integer():
        raise InputError(f"{source}: format_version is a whole number, so write {found:.0f} in place of {found}.")
    if type(found) is not int or found < 1:
        raise InputError(f"{source} is damaged or is not a pcgrl file: it has no valid format_version.")
    if found > current:
        raise InputError(f"{source} has format version {found}, and this pcgrl reads up to {current}. Upgrade pcgrl.")


@cache
def warn_once(message: str) -> None:
    """For a fault in a game that does not stop it from being used, and that is met again and again."""
    logging.getLogger("pcgrl").warning("%s", message)
