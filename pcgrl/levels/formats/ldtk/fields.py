"""The fields of a new entity or level: the values that were asked for, and the project's defaults for the rest."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pcgrl.errors import InputError, unknown_name
from pcgrl.levels.formats.ldtk.models import Definitions, EnumValue, FieldDef, Json
from pcgrl.levels.formats.objects import PropertyValue, plain_name

_STORED_AS = {bool: "V_Bool", int: "V_Int", float: "V_Float", str: "V_String"}
_TEXTS = ("F_String", "F_Text", "F_Path")
# What a field that may not be null holds, if it has no default.
_ZEROS: dict[str, PropertyValue] = {
    "F_Int": 0,
    "F_Float": 0,
    "F_Bool": False,
    "F_Color": 0,
    "F_String": "",
    "F_Text": "",
}


def field_instances(fields: Sequence[FieldDef], given: Mapping[str, PropertyValue], defs: Definitions) -> list[Json]:
    """The JSON of these fields, with the `given` values. Raises InputError for a value that no field can hold."""
    values, names = {plain_name(name): value for name, value in given.items()}, [field.identifier for field in fields]
    for name in given:
        if plain_name(name) not in map(plain_name, names):
            raise unknown_name("field", name, names) if names else InputError(f"It has no field {name!r:.60}.")
    return [_instance(field, values.get(plain_name(field.identifier)), defs) for field in fields]


def unfilled(fields: Sequence[FieldDef], instances: Sequence[Json]) -> list[str]:
    """The names of the fields that LDtk requires, but that have no value."""
    return [field.identifier for field, made in zip(fields, instances, strict=True) if _lacks_value(field, made)]


def _lacks_value(field: FieldDef, instance: Json) -> bool:
    if field.is_array:
        return len(instance["__value"]) < (field.array_min_length or 0)
    return instance["__value"] is None and not field.can_be_null


def _instance(field: FieldDef, given: PropertyValue | None, defs: Definitions) -> Json:
    stored = None if given is None else _stored(field, given, defs)
    value = _default(field) if stored is None else stored
    shown = _shown(field, value)
    if field.is_array:
        shown = [] if stored is None else [shown]
    # With no editor value, the field follows its default.
    editor_values = [] if stored is None else [{"id": _STORED_AS[type(stored)], "params": [_escaped(field, stored)]}]
    return {
        "__identifier": field.identifier,
        "__type": field.shown_type,
        "__value": shown,
        "__tile": next((each.tile_rect for each in _enum_values(field, defs) if each.id == value), None),
        "defUid": field.uid,
        "realEditorValues": editor_values,
    }


def _default(field: FieldDef) -> Any:
    if field.default_override:
        return field.default_override.params[0]
    zero = None if field.can_be_null and field.type not in ("F_Bool", "F_Color") else _ZEROS.get(field.type)
    if zero is None or field.type not in ("F_Int", "F_Float"):
        return zero
    nearest = min(max(0, field.min or 0), float("inf") if field.max is None else field.max)
    return int(nearest) if field.type == "F_Int" else nearest


def _stored(field: FieldDef, value: PropertyValue, defs: Definitions) -> PropertyValue:
    if field.type.startswith("F_Enum"):
        ids = [each.id for each in _enum_values(field, defs)]
        for known in ids:
            if known.lower() == str(value).lower():
                return known
        raise unknown_name(f"value of {field.identifier}", value, ids)
    if (field.type, type(value)) in (("F_Int", int), ("F_Float", int), ("F_Float", float)):
        low, high = -float("inf") if field.min is None else field.min, float("inf") if field.max is None else field.max
        if not low <= float(value) <= high:
            raise InputError(f"The field {field.identifier} takes {low:g} to {high:g}, not {value}.")
        return float(value) if field.type == "F_Float" else value
    if field.type == "F_Color" and re.fullmatch("#[0-9a-fA-F]{6}", str(value)):
        return int(str(value)[1:], 16)
    if (field.type == "F_Bool" and isinstance(value, bool)) or (field.type in _TEXTS and isinstance(value, str)):
        return value
    raise InputError(f"The field {field.identifier} is of type {field.shown_type}, and cannot hold {value!r:.40}.")


def _escaped(field: FieldDef, value: PropertyValue) -> PropertyValue:
    """A value as the editor stores it, which doubles each backslash in text."""
    return value.replace("\\", "\\\\") if isinstance(value, str) and field.type in _TEXTS else value


def _shown(field: FieldDef, value: Any) -> Any:
    """A value as game engines read it, in `__value`."""
    if field.type == "F_Color" and isinstance(value, int):
        return f"#{value:06X}"
    if field.type == "F_Tile" and (found := re.fullmatch(",".join(["([0-9]{1,9})"] * 4), str(value))):
        return {"tilesetUid": field.tileset_uid} | dict(zip("xywh", map(int, found.groups()), strict=True))
    return value


def _enum_values(field: FieldDef, defs: Definitions) -> list[EnumValue]:
    enums = (*defs.enums, *defs.external_enums)
    return next((enum.values for enum in enums if field.type == f"F_Enum({enum.uid})"), [])
