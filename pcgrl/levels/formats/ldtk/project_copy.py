"""Copying a user's project into one file, which can lie in another folder."""

import posixpath
from pathlib import Path, PureWindowsPath
from typing import Any

from pcgrl.files import is_file, read_text
from pcgrl.levels.formats.ldtk import MAX_LDTK_BYTES
from pcgrl.levels.formats.ldtk.models import SIZE_FIELD, FieldDef, Project, Root, parse_project
from pcgrl.levels.formats.ldtk.own_project import field_definition
from pcgrl.levels.formats.markup import validated
from pcgrl.levels.formats.stored import BadFile, warn
from pcgrl.shell import relative_path

_PATH_KEYS = ("relPath", "__tilesetRelPath", "bgRelPath", "externalRelPath", "backupRelPath")
_PATH_FIELDS = ("FilePath", "Array<FilePath>")


def copy_of_project(path: Path, folder: Path) -> Project:
    if not is_file(path):
        raise BadFile(path, None, "there is no such LDtk project.")
    _, root, table = parse_project(path, read_text(path, MAX_LDTK_BYTES))
    for level in (level for world in table.get("worlds") or [table] for level in world.get("levels", ())):
        level.pop("__header__", None)
        level["externalRelPath"] = None
    if root.external_levels:
        table["externalLevels"] = False
        warn(f'The copy of {path} holds all its levels itself. To part them, tick "Save levels separately" in LDtk.')
    if (way := relative_path(path.parent.resolve(), folder.resolve())) != ".":
        _rebase_paths(table, way)
    return Project(path, validated(path, Root, table), table)


def add_size_field(project: Project) -> None:
    """Define the level field that tells a level from its padding. Unlike a key of our own, LDtk keeps it on saving."""
    fields = project.root.defs.level_fields
    if all(field.identifier != SIZE_FIELD for field in fields):
        definition = field_definition(SIZE_FIELD, str, project.root.free_uid)
        definition["doc"] = "The size in cells of the level that pcgrl made, before it was padded to the world's grid."
        project.json["defs"].setdefault("levelFields", []).append(definition)
        fields.append(FieldDef.model_validate(definition))


def _rebase_paths(table: dict[str, Any], way: str) -> None:
    """Start each relative path with `way`, the path from the copy's folder to the project's."""

    def rebased(value: Any) -> Any:
        if isinstance(value, list):
            return [rebased(item) if isinstance(item, str) else item for item in value]
        if not (value and isinstance(value, str)) or PureWindowsPath(value).anchor:
            return value
        return posixpath.normpath(posixpath.join(way, value.replace("\\", "/")))

    waiting: list[Any] = [table]
    while waiting:
        part = waiting.pop()
        children = part.values() if isinstance(part, dict) else part
        waiting += [child for child in children if isinstance(child, dict | list)]
        if not isinstance(part, dict):
            continue
        is_path_field = part.get("__type") in _PATH_FIELDS
        keys = (*_PATH_KEYS, "__value") if is_path_field else _PATH_KEYS
        part.update({key: rebased(part[key]) for key in keys if key in part})
        if is_path_field:
            editor_values = part.get("realEditorValues")
            for stored in [part.get("defaultOverride"), *(editor_values if isinstance(editor_values, list) else ())]:
                if isinstance(stored, dict) and "params" in stored:
                    stored["params"] = rebased(stored["params"])
