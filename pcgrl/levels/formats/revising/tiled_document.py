"""A Tiled map's file, in XML or JSON, with the few edits that a revision makes to it."""

import base64
import copy
import gzip
import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pcgrl.levels.formats.revising import xml_tree
from pcgrl.levels.formats.revising.revision import json_like
from pcgrl.levels.formats.tiled.models import is_xml
from pcgrl.levels.formats.tiled.xml_form import tidy_number, typed_properties

Chunks = Mapping[tuple[int, int], np.ndarray]
"""By its top left cell: each rectangle of gids. A finite map's layer is one rectangle."""

_PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": lambda data: gzip.compress(data, mtime=0)}


class MapDocument(ABC):
    """`layers` are in the order of `Map.layers`. A layer or an object is a table in JSON, and an element in XML."""

    root: Any
    layers: list[Any]

    @abstractmethod
    def get(self, part: Any, key: str) -> Any: ...

    @abstractmethod
    def set(self, part: Any, **values: Any) -> None: ...

    @abstractmethod
    def objects(self, layer: Any) -> list[Any]: ...

    @abstractmethod
    def set_gids(self, layer: Any, chunks: Chunks, is_infinite: bool) -> None: ...

    @abstractmethod
    def add_layer(self, name: str, holds_objects: bool) -> Any:
        """A new top layer."""

    @abstractmethod
    def add_object(self, layer: Any, attributes: Mapping[str, Any], properties: Mapping[str, Any]) -> Any: ...

    @abstractmethod
    def copy_object(self, layer: Any, model: Any) -> Any: ...

    @abstractmethod
    def remove_object(self, layer: Any, entry: Any) -> None: ...

    @abstractmethod
    def refresh_properties(self, values: Mapping[str, Any]) -> None:
        """Set those of these properties that the map has."""

    @abstractmethod
    def text(self) -> str: ...

    def move(self, entry: Any, right: float, down: float) -> None:
        x, y = (float(self.get(entry, axis) or 0) for axis in "xy")
        self.set(entry, x=tidy_number(x + right), y=tidy_number(y + down))

    def _next_id(self, counter: str, parts: list[Any]) -> int:
        number = max(int(self.get(self.root, counter) or 1), *(int(self.get(part, "id") or 0) + 1 for part in parts), 1)
        self.set(self.root, **{counter: number + 1})
        return number

    def _next_object_id(self) -> int:
        return self._next_id("nextobjectid", [entry for layer in self.layers for entry in self.objects(layer)])


def open_document(text: str) -> MapDocument:
    return _XmlMap(text) if is_xml(text) else _JsonMap(text)


def _as_base64(gids: np.ndarray, compression: str) -> str:
    return base64.b64encode(_PACKERS[compression](gids.astype("<u4").tobytes())).decode()  # type: ignore[operator]


class _JsonMap(MapDocument):
    def __init__(self, text: str) -> None:
        self._text, self.root = text, json.loads(text)
        self.layers = list(self._leaves(self.root))

    def _leaves(self, group: Any) -> Iterator[Any]:
        for layer in group.get("layers", ()):
            yield from self._leaves(layer) if layer.get("type") == "group" else [layer]

    def get(self, part: Any, key: str) -> Any:
        return part.get(key)

    def set(self, part: Any, **values: Any) -> None:
        part.update(values)

    def objects(self, layer: Any) -> list[Any]:
        return list(layer.get("objects", ()))

    def set_gids(self, layer: Any, chunks: Chunks, is_infinite: bool) -> None:
        def table(gids: np.ndarray) -> dict[str, Any]:
            is_packed = layer.get("encoding") == "base64"
            data = _as_base64(gids, layer.get("compression", "")) if is_packed else gids.ravel().tolist()
            return {"data": data, "height": gids.shape[0], "width": gids.shape[1]}

        if is_infinite:
            layer["chunks"] = [table(gids) | {"x": x, "y": y} for (x, y), gids in chunks.items()]
        else:
            layer.update(table(chunks[0, 0]))

    def add_layer(self, name: str, holds_objects: bool) -> Any:
        kind = (
            {"type": "objectgroup", "draworder": "topdown", "objects": []} if holds_objects else {"type": "tilelayer"}
        )
        layer = {"id": self._next_id("nextlayerid", self.layers), "name": name, **kind}
        layer |= {"x": 0, "y": 0, "opacity": 1, "visible": True}
        self.root["layers"].append(layer)
        self.layers.append(layer)
        return layer

    def add_object(self, layer: Any, attributes: Mapping[str, Any], properties: Mapping[str, Any]) -> Any:
        entry = {"name": "", **attributes, "rotation": 0, "visible": True}
        return self.copy_object(layer, entry | ({"properties": typed_properties(properties)} if properties else {}))

    def copy_object(self, layer: Any, model: Any) -> Any:
        entry = copy.deepcopy(model) | {"id": self._next_object_id()}
        layer.setdefault("objects", []).append(entry)
        return entry

    def remove_object(self, layer: Any, entry: Any) -> None:
        layer["objects"] = [other for other in layer["objects"] if other is not entry]

    def refresh_properties(self, values: Mapping[str, Any]) -> None:
        properties = self.root.get("properties")
        for entry in properties if isinstance(properties, list) else ():
            if entry.get("name") in values:
                entry["value"] = values[entry["name"]]

    def text(self) -> str:
        return json_like(self._text, self.root)


class _XmlMap(MapDocument):
    def __init__(self, text: str) -> None:
        self._text, self.root = text, xml_tree.parse(text)
        self.layers = list(self._leaves(self.root))

    def _leaves(self, group: Any) -> Iterator[Any]:
        for layer in xml_tree.children(group, "layer", "objectgroup", "group"):
            yield from self._leaves(layer) if layer.nodeName == "group" else [layer]

    def get(self, part: Any, key: str) -> Any:
        return part.getAttribute(key)

    def set(self, part: Any, **values: Any) -> None:
        for key, value in values.items():
            part.setAttribute(key, str(value))

    def objects(self, layer: Any) -> list[Any]:
        return xml_tree.children(layer, "object")

    def set_gids(self, layer: Any, chunks: Chunks, is_infinite: bool) -> None:
        data = (xml_tree.children(layer, "data") or [xml_tree.element(layer, "data", {})])[0]
        # A tag for each tile, which Tiled no longer writes, gives way to CSV.
        self.set(data, encoding=data.getAttribute("encoding") or "csv")

        def text_of(gids: np.ndarray) -> str:
            if data.getAttribute("encoding") == "base64":
                return f"\n   {_as_base64(gids, data.getAttribute('compression'))}\n  "
            return "\n" + ",\n".join(",".join(map(str, row)) for row in gids.tolist()) + "\n"

        if not is_infinite:
            self.set(layer, width=chunks[0, 0].shape[1], height=chunks[0, 0].shape[0])
            return xml_tree.set_text(data, text_of(chunks[0, 0]))
        xml_tree.set_text(data, "\n  ")
        for (x, y), gids in chunks.items():
            xml_tree.element(
                data, "chunk", {"x": x, "y": y, "width": gids.shape[1], "height": gids.shape[0]}, text_of(gids)
            )

    def add_layer(self, name: str, holds_objects: bool) -> Any:
        attributes = {"id": self._next_id("nextlayerid", self.layers), "name": name}
        self.layers.append(xml_tree.element(self.root, "objectgroup" if holds_objects else "layer", attributes))
        return self.layers[-1]

    def add_object(self, layer: Any, attributes: Mapping[str, Any], properties: Mapping[str, Any]) -> Any:
        entry = xml_tree.element(layer, "object", {"id": self._next_object_id(), **attributes})
        holder = xml_tree.element(entry, "properties", {}) if properties else None
        for each in typed_properties(properties):
            xml_tree.element(holder, "property", each | {"value": _xml_value(each["value"])})
        return entry

    def copy_object(self, layer: Any, model: Any) -> Any:
        entry = model.cloneNode(True)
        self.set(entry, id=self._next_object_id())
        return xml_tree.append(layer, entry)

    def remove_object(self, layer: Any, entry: Any) -> None:
        xml_tree.remove(entry)

    def refresh_properties(self, values: Mapping[str, Any]) -> None:
        for holder in xml_tree.children(self.root, "properties"):
            for entry in xml_tree.children(holder, "property"):
                if (name := entry.getAttribute("name")) in values:
                    self.set(entry, value=_xml_value(values[name]))

    def text(self) -> str:
        return xml_tree.as_text(self.root, self._text)


def _xml_value(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
