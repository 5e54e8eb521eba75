"""Choosing the tiles of a Wang set that draw a level's ground."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pcgrl.levels.cells import Cell
from pcgrl.levels.formats.stored import with_wall
from pcgrl.levels.formats.tiled.corner_tiles import DrawnTile, read_corner_tiles
from pcgrl.levels.formats.tiled.dual_grid import winner
from pcgrl.levels.formats.tiled.models import ID_BITS
from pcgrl.levels.formats.tiled.wang import CORNERS, Variant, WangId, WangTerrain

Gids = list[list[int]]

_NO_TILE = Variant(0, 0, 1)


class Painting(NamedTuple):
    below: Gids
    """Plain tiles, which show where the terrain's are clear or do not reach."""
    terrain: Gids
    patches: Gids
    """Plain tiles on the cells that the terrain would show as something else."""
    seams: dict[Cell, WangId]
    """The cells that the set cannot draw truly, each with a pattern that it lacks."""


class TerrainPainter:
    def __init__(self, terrain: WangTerrain, given_gids: Mapping[str, int], outside: str | None) -> None:
        """`given_gids` has the tile map's tile for each character. Without an `outside`, the map's edge goes on."""
        self.terrain, self._outside = terrain, outside
        self._variants, count = terrain.variants(), len(terrain.spots)
        self._given = {character: tile for character, tile in given_gids.items() if not terrain.pattern(tile)}
        filled = {
            character: max(tiles, key=lambda tile: tile.probability).gid
            for character in terrain.colour_names
            if (tiles := self._variants.get((character,) * count))
        }
        self.plain_gids = filled | dict(given_gids)
        """The tile that shows each character by itself."""
        self._empty = (terrain.background,) * count
        self._variants.setdefault(self._empty, [_NO_TILE])
        self._chosen: dict[tuple[str, WangId], tuple[list[Variant], bool]] = {}

    def paint(self, rows: Sequence[str], rng: random.Random) -> Painting:
        """Choose a tile for each cell of these rows of ground. Ground that has no Wang colour is painted as floor."""
        painting = self._blank(rows)
        if self.terrain.is_dual:
            self._paint_corners(self._coloured(rows), rng, painting)
        else:
            self._paint_cells(self._coloured(rows), rng, painting)
        return painting

    def paint_over(
        self, sketch: Mapping[Cell, DrawnTile], rows: Sequence[str], entities: set[Cell], rng: random.Random
    ) -> Painting:
        """Paint a corner set's tile on each cell, keeping the sketch's tiles where they still show the right ground.

        Ground that has no colour counts as the plain tile that will be painted over it.
        """
        painting, terrain = self._blank(rows), self.terrain
        ground = {(x, y): character for y, row in enumerate(rows) for x, character in enumerate(row)}
        self._paint_cells(self._coloured(rows), rng, painting)
        patterns: dict[Cell, WangId] = {}
        for (x, y), character in ground.items():
            drawn = sketch.get((x, y))
            # A door may stand on the edge of a wall.
            if drawn and (drawn.ground == character or (drawn.has_entity and (x, y) in entities)):
                if self._shown(drawn.gid) == drawn.pattern:
                    painting.terrain[y][x] = drawn.gid
                    painting.seams.pop((x, y), None)
                elif drawn.pattern in self._variants:
                    painting.terrain[y][x] = _pick(self._variants[drawn.pattern], rng)
                    painting.seams.pop((x, y), None)
            shown = self._shown(painting.terrain[y][x])
            patterns[x, y] = shown if shown and character in terrain.characters else (character,) * 4
        # A tile that would be read as something else gives way to a plain one, which never is.
        while True:
            read = read_corner_tiles(patterns, entities, terrain.walkable)
            wrong = {cell for cell in ground if read.ground[cell] != ground[cell] and cell not in entities}
            if not (wrong or read.moved):
                return painting
            for x, y in sorted({*wrong, *read.moved}):
                painting.seams[x, y], patterns[x, y] = (terrain.background,) * 4, (ground[x, y],) * 4
                painting.terrain[y][x] = self.plain_gids[ground[x, y]]

    def _coloured(self, rows: Sequence[str]) -> list[str]:
        uncoloured = {ord(character): self.terrain.floor for character in set("".join(rows)) - self.terrain.characters}
        return [row.translate(uncoloured) for row in rows]

    def _shown(self, gid: int) -> WangId:
        """What a tile shows over the background. Empty if it is not of the terrain."""
        pattern = self.terrain.pattern(gid & ID_BITS, gid & ~ID_BITS) or ()
        return tuple(character or self.terrain.background for character in pattern)

    def _blank(self, rows: Sequence[str]) -> Painting:
        background = self.plain_gids[self.terrain.background]
        below, terrain, patches = ([[gid] * len(row) for row in rows] for gid in (background, 0, 0))
        return Painting(below, terrain, patches, {})

    def _paint_cells(self, rows: Sequence[str], rng: random.Random, painting: Painting) -> None:
        """Paint one tile on each cell. An edge or a corner has the cell's colour if every cell that touches it does."""
        if self._outside:
            padded = with_wall(rows, self._outside)
        else:
            padded = [row[0] + row + row[-1] for row in (rows[0], *rows, rows[-1])]
        for y, row in enumerate(rows, 1):
            for x, own in enumerate(row, 1):
                pattern = tuple(
                    own
                    if own == padded[y][x + right] == padded[y + down][x] == padded[y + down][x + right]
                    else self.terrain.background
                    for right, down in self.terrain.spots
                )
                if (own, pattern) not in self._chosen:
                    self._chosen[own, pattern] = self._for_cell(own, pattern)
                tiles, is_true = self._chosen[own, pattern]
                painting.terrain[y - 1][x - 1] = _pick(tiles, rng)
                if not is_true:
                    painting.seams[x - 1, y - 1] = pattern

    def _for_cell(self, own: str, pattern: WangId) -> tuple[list[Variant], bool]:
        """The best of the tiles that read back as `own`, and whether they join their neighbours."""
        fitting = [other for other in self._variants if self.terrain.character_of(other) == own]
        if pattern in fitting:
            return self._variants[pattern], True
        # No pattern tells a lone wall from the floor around it.
        if not fitting or (pattern == self._empty and (own in self._given or self.terrain.is_corner_set)):
            plain = Variant(self._given.get(own, self.plain_gids[own]), 0, 1)
            return [plain], pattern == self._empty and own in self._given

        def mismatch(other: WangId) -> int:
            """A wrong edge shows more than all four corners."""
            spots = zip(self.terrain.spots, pattern, other, strict=True)
            return sum(1 if all(spot) else 5 for spot, wanted, shown in spots if wanted != shown)

        return self._variants[min(fitting, key=mismatch)], False

    def _paint_corners(self, rows: Sequence[str], rng: random.Random, painting: Painting) -> None:
        """Paint a dual grid, in which tile (x, y) lies between cells (x, y) and (x + 1, y + 1)."""
        height, width, background = len(rows), len(rows[0]), self.terrain.background
        votes: dict[Cell, list[str]] = defaultdict(list)
        for y in range(height - 1):
            for x in range(width - 1):
                cells = [(x + right, y + down) for right, down in CORNERS]
                shown = wanted = tuple(rows[row][column] for column, row in cells)
                if wanted not in self._variants:
                    shown = self._nearest_corners(wanted, [cell in painting.seams for cell in cells])
                    painting.seams.update(
                        (cell, wanted) for cell, a, b in zip(cells, wanted, shown, strict=True) if a != b
                    )
                painting.terrain[y][x] = gid = _pick(self._variants[shown], rng)
                if gid:
                    for cell, vote in zip(cells, shown, strict=True):
                        votes[cell].append(vote)
        for y, row in enumerate(rows):
            for x in range(width) if y in (0, height - 1) else (0, width - 1):
                painting.below[y][x] = self.plain_gids[row[x]]
        for x, y in painting.seams:
            if winner(votes[x, y], background) != rows[y][x]:
                painting.patches[y][x] = self.plain_gids[rows[y][x]]

    def _nearest_corners(self, wanted: WangId, is_spoilt: Sequence[bool]) -> WangId:
        """The set's nearest pattern. It spares cells that are already wrong, and closes a gap rather than open one."""

        def mismatch(other: WangId) -> int:
            cost = 0
            for true, shown, spoilt in zip(wanted, other, is_spoilt, strict=True):
                if true != shown:
                    cost += 5 if true == self._outside else 4
                    cost += 3 if spoilt else 0
            return cost

        return min(self._variants, key=mismatch)


def _pick(tiles: Sequence[Variant], rng: random.Random) -> int:
    """Pick a gid at random. As in Tiled, a tile of probability 0 is picked only if there is no other."""
    weights = [tile.probability for tile in tiles]
    tile = rng.choices(tiles, weights)[0] if len(tiles) > 1 and any(weights) else tiles[0]
    return tile.gid | tile.flips
