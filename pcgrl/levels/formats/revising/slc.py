"""Revising an SLC collection. A level keeps its element's attributes, such as its author."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from pcgrl.levels.formats.revising import xml_tree
from pcgrl.levels.formats.revising.boards import Boards
from pcgrl.levels.formats.revising.revision import Entry, Original, Revision


def revised(revision: Revision) -> Iterator[str]:
    boards, text = Boards(revision), revision.original.file.text

    @cache
    def elements_of(original: Original) -> list[Any]:
        return _levels_in(xml_tree.parse(original.file.text))

    def element_for(entry: Entry, holder: Any, by_cell: bool) -> None:
        if entry.original and entry.stored and revision.has_own_text(entry):
            copy = holder.ownerDocument.importNode(elements_of(entry.original)[entry.place], True)
            level = xml_tree.append(holder, copy)
            board = ["".join(node.data for node in row.childNodes) for row in xml_tree.children(level, "L")]
            changed = boards.with_changed_cells(board, entry.stored, entry.rows) if by_cell else None
            lines = changed or boards.whole(entry.rows, board)
        else:
            level = xml_tree.element(holder, "Level", {"Id": entry.title, "Width": 0, "Height": 0})
            lines = boards.whole(entry.rows, None)
        if entry.is_edited or not revision.has_own_text(entry):
            _set_rows(level, lines)

    for by_cell in (True, False):
        root = xml_tree.parse(text)
        earlier = _levels_in(root)
        for entry in revision.entries:
            element_for(entry, earlier[0].parentNode, by_cell)
        for level in earlier:
            xml_tree.remove(level)
        yield xml_tree.as_text(root, text)


def _levels_in(root: Any) -> list[Any]:
    return list(dict.fromkeys(row.parentNode for row in root.getElementsByTagName("L") if row.childNodes))


def _set_rows(level: Any, lines: list[str]) -> None:
    earlier = xml_tree.children(level, "L")
    for line in lines:
        xml_tree.element(level, "L", {}, line)
    for row in earlier:
        xml_tree.remove(row)
    for name, size in (("Width", max(map(len, lines))), ("Height", len(lines))):
        if level.hasAttribute(name):
            level.setAttribute(name, str(size))
