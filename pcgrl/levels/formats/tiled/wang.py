"""A tileset's Wang set, which Tiled calls a terrain set, in terms of a game's tiles."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pcgrl.errors import unknown_name
from pcgrl.levels.formats.objects import as_list, character_named, floor_characters, plain_name
from pcgrl.levels.formats.stored import BadFile
from pcgrl.levels.formats.tile_map import TileMap, WangChoice
from pcgrl.levels.formats.tiled.models import Tileset, WangSet, parse_wang_set
from pcgrl.levels.level import Legend

SPOTS = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))
"""Where each of a Wang id's colours lies on its tile: clockwise from the top."""
ACROSS, DOWN, DIAGONAL = 1 << 31, 1 << 30, 1 << 29
"""The bits of a gid that flip its tile. The diagonal flip comes first."""
CORNERS = ((1, 0), (1, 1), (0, 1), (0, 0))
"""From a tile's top left corner to each of those in a corner set's pattern."""
CLEAR = ""
"""A spot that has no colour."""

WangId = tuple[str, ...]
"""The character at each of the spots that a set uses."""

_SPOTS_BY_TYPE = {
    "corner": ((1, -1), (1, 1), (-1, 1), (-1, -1)),
    "edge": ((0, -1), (1, 0), (0, 1), (-1, 0)),
    "mixed": SPOTS,
}
_TURNS = (0, DIAGONAL | ACROSS, ACROSS | DOWN, DIAGONAL | DOWN)


class Variant(NamedTuple):
    gid: int
    flips: int
    probability: float


class WangTerrain:
    def __init__(
        self,
        tile_map: TileMap,
        tileset: Tileset,
        wang_set: WangSet,
        legend: Legend,
        meaning: Callable[[int], str | None],
    ) -> None:
        """`meaning` gives the character that a gid stands for by the tile map or its class, if any."""
        choice = tile_map.wang or WangChoice()
        self.name, self.spots, self._tileset = wang_set.name, _SPOTS_BY_TYPE[wang_set.kind], tileset
        self.is_corner_set = wang_set.kind == "corner"
        self.is_dual = self.is_corner_set and choice.dual_grid
        """Whether the set is used as a dual grid, in which each corner of a tile is a cell."""
        self.background = legend.characters_by_name[choice.background] if choice.background else legend.floor
        colours, self.colour_names = _colours(tile_map.path, choice, wang_set, legend)
        """The colour that is written for each character."""
        self.characters = {self.background, *self.colour_names}
        """The characters that the terrain draws."""
        self.floor, self.all_colours = legend.floor, [colour.name for colour in wang_set.colors]
        self.walkable = floor_characters(legend)
        self.first_gid = tileset.firstgid
        self._patterns: dict[int, WangId] = {}
        self._written: list[int] = []
        for tile in wang_set.wangtiles:
            numbers = [tile.wangid[SPOTS.index(spot)] for spot in self.spots]
            if not any(numbers) or not all(number in colours for number in numbers):
                continue
            gid, pattern = tileset.firstgid + tile.tileid, tuple(colours[number] for number in numbers)
            # A cactus may be part of the sand's terrain, and yet stand for a key.
            if meaning(gid) not in (None, *(pattern if self.is_dual else [self.character_of(pattern)])):
                continue
            self._patterns[gid] = pattern
            if all(wang_set.colors[n - 1].name == self.colour_names[colours[n]] for n in numbers if n):
                self._written.append(gid)

    def pattern(self, gid: int, flips: int = 0) -> WangId | None:
        """A tile's pattern after these flips. None if the tile is not part of the terrain."""
        pattern = self._patterns.get(gid)
        return pattern and tuple(pattern[index] for index in _sources(self.spots, flips))

    def character_of(self, pattern: WangId) -> str:
        """What a tile stands for as a whole cell: the background only if it shows nothing else."""
        shown = Counter(character for character in pattern if character not in (CLEAR, self.background))
        return max(sorted(shown), key=shown.__getitem__, default=self.background)

    def variants(self) -> dict[WangId, list[Variant]]:
        """The tiles to write for each pattern, in which a clear spot counts as the background."""
        probabilities = {self._tileset.firstgid + tile.id: tile.probability for tile in self._tileset.tiles}
        found: dict[WangId, list[Variant]] = {}
        for flips in self._allowed_flips():
            for gid in self._written:
                pattern = tuple(character or self.background for character in self.pattern(gid, flips) or ())
                others = found.setdefault(pattern, [])
                if not (flips and self._tileset.transformations.preferuntransformed and others and not others[0].flips):
                    others.append(Variant(gid, flips, max(0, probabilities.get(gid, 1))))
        return found

    def _allowed_flips(self) -> list[int]:
        allowed = self._tileset.transformations
        flips = list(_TURNS) if allowed.rotate else [0]
        for bit, is_allowed in ((ACROSS, allowed.hflip), (DOWN, allowed.vflip)):
            if is_allowed:
                flips += [each ^ bit for each in flips]
        return list(dict.fromkeys(flips))


def find_wang_set(tile_map: TileMap, tilesets: Sequence[Tileset]) -> tuple[Tileset, WangSet] | None:
    """The Wang set that the tile map asks for, with its tileset. None if it asks for none, or there are none."""
    found = [(tileset, table) for tileset in tilesets for table in tileset.wangsets]
    if not (tile_map.wang and found):
        return None
    if tile_map.tileset:
        found = [pair for pair in found if pair[0].name == tile_map.tileset.name] or found
    names, wanted = [str(table.get("name", "")) for _, table in found], tile_map.wang.set
    if wanted is None and len(found) > 1:
        raise BadFile(tile_map.path, None, f"[wang] needs set, which is one of: {', '.join(names):.300}.")
    index = 0 if wanted is None else _index_of(tile_map.path, "Wang set", wanted, names)
    return found[index][0], parse_wang_set(tile_map.tileset_path or tile_map.path, found[index][1])


def _index_of(path: Path, kind: str, name: str, names: list[str]) -> int:
    plain = list(map(plain_name, names))
    if plain_name(name) not in plain:
        raise BadFile(path, None, str(unknown_name(kind, name, names)))
    return names.index(name) if name in names else plain.index(plain_name(name))


def _colours(
    path: Path, choice: WangChoice, wang_set: WangSet, legend: Legend
) -> tuple[dict[int, str], dict[str, str]]:
    """The character of each colour's number, and the name of each character's first colour."""
    names = [colour.name for colour in wang_set.colors]
    colours: dict[int, str] = {}
    for tile, given in choice.colors.items():
        for name in as_list(given):
            number, character = _index_of(path, "Wang color", name, names) + 1, legend.characters_by_name[tile]
            if colours.setdefault(number, character) != character:
                raise BadFile(path, None, f"the Wang color {names[number - 1]!r:.60} is given to two tiles.")
    for number, name in enumerate(names, 1):
        if named := character_named(name, legend):
            colours.setdefault(number, named)
    first = {character: names[number - 1] for number, character in reversed(colours.items())}
    return {0: CLEAR} | colours, first


@cache
def _sources(spots: tuple[tuple[int, int], ...], flips: int) -> list[int]:
    """For each spot of a flipped tile, the spot of the plain tile that is drawn there."""
    unflipped = [(-x if flips & ACROSS else x, -y if flips & DOWN else y) for x, y in spots]
    return [spots.index((y, x) if flips & DIAGONAL else (x, y)) for x, y in unflipped]
