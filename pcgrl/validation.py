"""Pydantic models that reject unknown keys and fail with one plain message."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from pcgrl.errors import InputError, unknown_name


class StrictModel(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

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
            raise InputError((f"{source}: " if source else "") + _describe(error)) from None


def _describe(error: ValidationError) -> str:
    first = error.errors()[0]
    where = ".".join(str(part) for part in first["loc"])
    if first["type"] == "value_error":
        problem = str(first["ctx"]["error"])
    elif first["type"] == "missing":
        problem = "a value is required."
    else:
        problem = f"{first['msg'].removeprefix('Input ')}, not {first['input']!r:.60}."
    return f"{where}: {problem}" if where else problem


def check_format_version(found: object, current: int, source: object) -> None:
    if type(found) is not int or found < 1:
        raise InputError(f"{source} is damaged or is not a pcgrl file: it has no valid format_version.")
    if found > current:
        raise InputError(f"{source} has format version {found}, and this pcgrl reads up to {current}. Upgrade pcgrl.")
