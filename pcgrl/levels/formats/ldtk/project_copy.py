"""Someone's project, as one file that can lie in another folder."""

import logging
import os
import posixpath
from pathlib import Path, PureWindowsPath
from typing import Any

from pcgrl.files import read_text
from pcgrl.levels.formats.ldtk import MAX_BYTES
from pcgrl.levels.formats.ldtk.models import SIZE_FIELD, FieldDef, Project, Root, parse_project
from pcgrl.levels.formats.ldtk.own_project import field_definition
from pcgrl.levels.formats.markup import validated
from pcgrl.levels.formats.stored import BadFile
from pcgrl.shell import relative_path

_PATH_KEYS = ("relPath", "__tilesetRelPath", "bgRelPath", "externalRelPath", "backupRelPath")
_PATH_FIELDS = ("FilePath", "Array<FilePath>")


def copy_of_project(path: Path, folder: Path) -> Project:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a long name)
        raise BadFile(path, None, "there is no such LDtk project.")
    _, root, table = parse_project(path, read_text(path, MAX_BYTES))
    for level in (level for world in table.get("worlds") or [table] for level in world.get("levels", ())):
        level.pop("__header__", None)
        level["externalRelPath"] = None
    if root.external_levels:
        table["externalLevels"] = False
        note = 'The copy of %s holds all its levels itself. To part them, tick "Save levels separately" in LDtk.'
        logging.getLogger("pcgrl").warning(note, path)
    if (way := relative_path(path.parent.resolve(), folder.resolve())) != ".":
        _lead_paths(table, way)
    return Project(path, validated(path, Root, table), table)


def add_size_field(project: Project) -> None:
    """Define the level field that tells a level from its padding. Unlike a key of our own, LDtk keeps it on saving."""
    fields = project.root.defs.level_fields
    if all(field.identifier != SIZE_FIELD for field in fields):
        definition = field_definition(SIZE_FIELD, str, project.root.free_uid)
        definition["doc"] = "The size in cells of the level that pcgrl made, before it was padded to the world's grid."
        project.json["defs"].setdefault("levelFields", []).append(definition)
        fields.append(FieldDef.model_validate(definition))


def _lead_paths(table: dict[str, Any], way: str) -> None:
    """Start each relative path with the way from the copy's folder to the project's."""

    def led(value: Any) -> Any:
        if isinstance(value, list):
            return [led(item) if isinstance(item, str) else item for item in value]
        if not (value and isinstance(value, str)) or PureWindowsPath(value).anchor:
            return value
        return posixpath.normpath(posixpath.join(way, value.replace("\\", "/")))

    waiting: list[Any] = [table]
    while waiting:
        part = waiting.pop()
        waiting += [
            each for each in (part.values() if isinstance(part, dict) else part) if isinstance(each, dict | list)
        ]
        if not isinstance(part, dict):
            continue
        is_path_field = part.get("__type") in _PATH_FIELDS
        part.update({key: led(part[key]) for key in (*_PATH_KEYS, *["__value"] * is_path_field) if key in part})
        if is_path_field:
            editor_values = part.get("realEditorValues")
            for stored in [part.get("defaultOverride"), *(editor_values if isinstance(editor_values, list) else ())]:
                if isinstance(stored, dict) and "params" in stored:
                    stored["params"] = led(stored["params"])
