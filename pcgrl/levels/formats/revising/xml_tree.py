"""Editing XML as a DOM, which keeps its comments, its spacing and the order of its attributes."""

import re
from typing import Any
from xml.dom import minidom

_DECLARATION = re.compile(r"\s*<\?xml.*?\?>\s*", re.DOTALL)


def parse(text: str) -> Any:
    """The root element. The text must have passed `markup.xml_root`, which refuses entities."""
    return minidom.parseString(_DECLARATION.sub("", text, 1) if _DECLARATION.match(text) else text).documentElement


def as_text(root: Any, model: str) -> str:
    """The document, with the declaration and the last line's end that `model` has."""
    declaration = _DECLARATION.match(model)
    body = "\n".join(node.toxml() for node in root.ownerDocument.childNodes)
    # Some versions of Python escape a quote in text, and leave bare the line breaks of an attribute.
    body = re.sub(r'="[^"<]*\n[^"<]*"', lambda found: found[0].replace("\n", "&#10;"), body)
    return (declaration[0] if declaration else "") + body + model[len(model.rstrip()) :]


def children(parent: Any, *tags: str) -> list[Any]:
    return [node for node in parent.childNodes if node.nodeName in tags]


def element(parent: Any, tag: str, attributes: dict[str, Any], text: str = "") -> Any:
    """A new last child of `parent`."""
    made = parent.ownerDocument.createElement(tag)
    for name, value in attributes.items():
        made.setAttribute(name, str(value))
    if text:
        made.appendChild(parent.ownerDocument.createTextNode(text))
    return append(parent, made)


def append(parent: Any, child: Any) -> Any:
    """Add a last child, on a line of its own."""
    depth, above = 0, parent
    while (above := above.parentNode) is not parent.ownerDocument and above is not None:
        depth += 1
    if not _is_space(parent.lastChild):
        parent.appendChild(parent.ownerDocument.createTextNode("\n" + " " * depth))
    spacing = parent.firstChild.data if len(parent.childNodes) > 1 and _is_space(parent.firstChild) else None
    end = parent.lastChild
    parent.insertBefore(parent.ownerDocument.createTextNode(spacing or f"{end.data} "), end)
    return parent.insertBefore(child, end)


def remove(child: Any) -> None:
    """Remove an element with its line."""
    if _is_space(child.previousSibling):
        child.parentNode.removeChild(child.previousSibling)
    child.parentNode.removeChild(child)


def set_text(parent: Any, text: str) -> None:
    for node in list(parent.childNodes):
        parent.removeChild(node)
    parent.appendChild(parent.ownerDocument.createTextNode(text))


def _is_space(node: Any) -> bool:
    return node is not None and node.nodeType == node.TEXT_NODE and not node.data.strip()
