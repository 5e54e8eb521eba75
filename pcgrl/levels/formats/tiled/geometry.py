"""Where Tiled draws tiles and objects.

Tiled moves layers and turns objects on the screen, which in an isometric map is not the grid. So each place is worked
out in the screen's pixels, from the corner of cell (0, 0), and only then turned into a cell.
A point is the complex number x + yj.
"""

import cmath
import math

from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.tiled.models import Map, Object, TiledLayer, Tileset

ORIENTATIONS = ("orthogonal", "isometric", "oblique")
# Turning leaves rounding errors, which must not carry a point across a cell's edge.
_DIGITS = 6
_UNIT_CIRCLE = [cmath.rect(1, math.tau * step / 64) for step in range(64)]


class Geometry:
    def __init__(self, found: Map) -> None:
        self._width, self._height = width, height = found.tilewidth, found.tileheight
        self._is_isometric = found.orientation == "isometric"
        # One cell's step along each of the grid's axes.
        self._across, self._down = complex(width, found.skewy), complex(found.skewx, height)
        if self._is_isometric:
            self._across, self._down = complex(width, height) / 2, complex(-width, height) / 2
        self.cell_area = _cross(self._across, self._down)

    def cell_at(self, point: complex) -> Cell:
        x, y = self._in_cells(point)
        return math.floor(x), math.floor(y)

    def beyond_steps(self, shift: complex) -> complex:
        """The part of a shift, in cells, that is left after the whole cells of `steps`."""
        return complex(*self._in_cells(shift)) - complex(*self.steps(shift))

    def steps(self, shift: complex) -> Cell:
        """How many cells a tile moves when it is drawn this far from its own. Halfway, it stays."""
        x, y = (int(math.copysign(math.ceil(abs(part) - 0.5), part)) for part in self._in_cells(shift))
        return x, y

    def layer_shift(self, layer: TiledLayer) -> complex:
        """A layer's offset in pixels. A tile layer may also be moved by whole cells."""
        by_cells = layer.x * self._across + layer.y * self._down if layer.type == "tilelayer" else 0j
        return sum((complex(offset.x, offset.y) for offset in layer.offsets), by_cells)

    def tile_shift(self, tileset: Tileset, tile_id: int) -> complex:
        """How far the tileset's offset moves a tile. A large one stays for as long as it covers its own cell."""
        width, height = self._drawn_size(tileset, tile_id)
        offset = self._scaled_offset(tileset, tile_id, width, height)
        spare_right, spare_above = max(0, width - self._width), max(0, height - self._height)
        x = min(max(0, offset.real), offset.real + spare_right)
        return complex(x, min(max(0, offset.imag - spare_above), offset.imag))

    def middle(self, entry: Object, tileset: Tileset | None, tile_id: int) -> complex:
        """The middle of an object, which is a tile of `tileset` or else a shape."""
        corners = self._box(entry, tileset, tile_id)
        return self._placed(entry, (corners[0] + corners[2]) / 2)

    def outline(self, entry: Object, tileset: Tileset | None, tile_id: int, shift: complex) -> list[complex]:
        """The points round an object, or along a polyline, in cells."""
        points = self._box(entry, tileset, tile_id)
        if vertices := entry.polygon or entry.polyline:
            points = [self._on_screen(vertex.x, vertex.y) for vertex in vertices]
        elif entry.ellipse:
            half_width, half_height = entry.width / 2, entry.height / 2
            points = [self._on_screen(half_width * (1 + on.real), half_height * (1 + on.imag)) for on in _UNIT_CIRCLE]
        return [complex(*self._in_cells(self._placed(entry, point) + shift)) for point in points]

    def _box(self, entry: Object, tileset: Tileset | None, tile_id: int) -> list[complex]:
        """An unturned object's corners, from its own x and y. Shapes lie on the grid; tiles stand upright."""
        if tileset:
            own_width, own_height = tileset.size_of(tile_id)
            width, height = entry.width or own_width, entry.height or own_height
            anchor = tileset.objectalignment
            if anchor == "unspecified":
                anchor = "bottom" if self._is_isometric else "bottomleft"
            left = 0 if anchor.endswith("left") else -width if anchor.endswith("right") else -width / 2
            top = 0 if anchor.startswith("top") else -height if anchor.startswith("bottom") else -height / 2
            offset = self._scaled_offset(tileset, tile_id, width, height)
            return [complex(x, y) + offset for x, y in _corners(left, top, left + width, top + height)]
        if entry.text:
            return [complex(x, y) for x, y in _corners(0, 0, entry.width, entry.height)]
        xs = [vertex.x for vertex in entry.polygon or entry.polyline] or [0, entry.width]
        ys = [vertex.y for vertex in entry.polygon or entry.polyline] or [0, entry.height]
        return [self._on_screen(x, y) for x, y in _corners(min(xs), min(ys), max(xs), max(ys))]

    def _placed(self, entry: Object, point: complex) -> complex:
        return self._on_screen(entry.x, entry.y) + point * cmath.rect(1, math.radians(entry.rotation))

    def _drawn_size(self, tileset: Tileset, tile_id: int) -> tuple[float, float]:
        return (self._width, self._height) if tileset.tilerendersize == "grid" else tileset.size_of(tile_id)

    def _scaled_offset(self, tileset: Tileset, tile_id: int, width: float, height: float) -> complex:
        own_width, own_height = tileset.size_of(tile_id)
        return complex(tileset.tileoffset.x * width / own_width, tileset.tileoffset.y * height / own_height)

    def _on_screen(self, x: float, y: float) -> complex:
        """Convert an object's coordinates to pixels. In an isometric map they count a cell's height along both axes."""
        return x / (self._height if self._is_isometric else self._width) * self._across + y / self._height * self._down

    def _in_cells(self, point: complex) -> tuple[float, float]:
        x, y = _cross(point, self._down) / self.cell_area, _cross(self._across, point) / self.cell_area
        return round(x, _DIGITS), round(y, _DIGITS)


def _corners(left: float, top: float, right: float, bottom: float) -> list[tuple[float, float]]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _cross(first: complex, second: complex) -> float:
    return first.real * second.imag - first.imag * second.real
