"""Which of a game's tiles each of a map's tiles and objects stands for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pcgrl.levels.formats.objects import ObjectTable, character_named, plain_name
from pcgrl.levels.formats.stored import UnknownTiles, listed, unknown_tiles
from pcgrl.levels.formats.tile_map import IGNORED, TileMap
from pcgrl.levels.formats.tiled.marks import Mark
from pcgrl.levels.formats.tiled.models import Object
from pcgrl.levels.formats.tiled.tilesets import Tilesets
from pcgrl.levels.formats.tiled.wang import WangTerrain, find_wang_set
from pcgrl.levels.level import Legend


class TiledMeanings:
    """Looks up what tiles and objects stand for. A meaning is a character, IGNORED, or None for what is unknown."""

    def __init__(self, tile_map: TileMap | None, tilesets: Tilesets, legend: Legend) -> None:
        if tile_map:
            tile_map.check(legend)
        self._tile_map, self._tilesets, self._legend = tile_map, tilesets, legend
        self.objects = (tile_map and tile_map.objects) or ObjectTable()
        self.of_tile = cache(self._of_tile)
        self.terrain: WangTerrain | None = None
        if tile_map and (found := find_wang_set(tile_map, tilesets.all)):
            self.terrain = WangTerrain(tile_map, *found, legend, self.of_plain_tile)

    def of_plain_tile(self, gid: int) -> str | None:
        """A tile's meaning by its id or its class, whatever terrain it is part of."""
        tileset, tile_id = self._tilesets.place_of(gid)
        name = self._tile_map.tile(tileset.name, tileset is self._tilesets.first, tile_id) if self._tile_map else None
        if name is not None:
            return self._legend.characters_by_name.get(name, IGNORED)
        tile = self._tilesets.described.get(gid)
        if not (tile and tile.kind):
            return None
        given = self._given([tile.kind], tile.property_values())
        return character_named(tile.kind, self._legend) if given is None else given

    def _of_tile(self, gid: int) -> str | None:
        meaning = self.of_plain_tile(gid)
        if meaning is None and self.terrain and (pattern := self.terrain.pattern(gid)):
            return self.terrain.character_of(pattern)
        return meaning

    def of_mark(self, mark: Mark) -> str | None:
        """A mark's meaning. For an object, the tile map counts first, then the game's tile names, and then its tile."""
        if not (entry := mark.entry):
            return self.of_tile(mark.gid)
        class_name, properties = self._class_and_properties(entry, mark.gid)
        if (given := self._given([entry.name, class_name], properties)) is not None:
            return given
        for label in (entry.kind, entry.name):
            # A class that [objects] lists fitted none of its entries above, so it lacks their properties.
            if not self.objects.of_class(label) and (character := character_named(label, self._legend)):
                return character
        if mark.gid and (meaning := self.of_tile(mark.gid)) is not None:
            return meaning
        if class_name:
            return None
        # Collision shapes often have no class, and only their layer says what they are.
        given = self._given([entry.shape, mark.layer], properties)
        if given is None and not (entry.name or entry.gid or entry.text):
            return character_named(mark.layer, self._legend)
        return given

    def _class_and_properties(self, entry: Object, gid: int) -> tuple[str, dict[str, Any]]:
        """An object's class and properties. It inherits its tile's, unless it has its own."""
        if tile := self._tilesets.described.get(gid):
            return entry.kind or tile.kind, tile.property_values() | entry.property_values()
        return entry.kind, entry.property_values()

    def _given(self, labels: Sequence[str], properties: Mapping[str, Any]) -> str | None:
        """The meaning that the tile map gives to the first of these labels that it knows."""
        for label in filter(None, labels):
            if tile := self.objects.tile_of(label, properties):
                return self._legend.characters_by_name[tile]
            if self._tile_map and self._tile_map.ignores(label):
                return IGNORED
        return None

    def record_matches(self) -> None:
        """Tell the tile map which of its entries this map has no use for."""
        if not (tile_map := self._tile_map):
            return
        tile_map.record_objects()
        for entry in tile_map.entries:
            tileset = self._tilesets.named(entry.tileset)
            tile_map.record(str(entry), bool(tileset and tileset.has_tile(entry.ids.start)))
        if tile_map.wang:
            tile_map.record("[wang]", bool(self.terrain))

    def refusal(self, path: Path, unknown: Sequence[Mark], unread: Sequence[str]) -> UnknownTiles:
        """One error that names all the unknown marks. `unread` says why tilesets could not be read."""
        gids = Counter(mark.gid for mark in unknown if mark.gid)
        objects = Counter(self._describe(mark) for mark in unknown if mark.entry and self._has_label(mark))
        places = [(*self._tilesets.place_of(gid), count) for gid, count in gids.most_common()]
        ids: dict[str, list[str]] = {}
        for tileset, tile_id, _ in places:
            ids.setdefault(tileset.name, []).append(str(tile_id))
        causes, fixes, example = [], [], self._legend.tile_names[1]
        if ids:
            by_tileset = "; ".join(f"{listed(each)} of tileset {name!r:.60}" for name, each in ids.items())
            causes.append(f"these tile ids, the most used first, stand for no known tile: {by_tileset}.")
            if self._tile_map:
                fixes.append(f"Add them to {self._tile_map.path}, under [tiles] or to ignore.")
            else:
                fixes.append(
                    "Pass --game and --tile-map FILE, where FILE is TOML with a [tiles] table of lines such as "
                    f'{example} = [3, "8..12"]. Or, in Tiled, set each tile\'s Class to the name of ours.'
                )
            fixes += [
                f"For terrain, say in the tile map's [wang] which colors of {tileset.name!r:.60} are which tile."
                for tileset in self._tilesets.all
                if tileset.wangsets and tileset.name in ids
            ]
            if unread:
                causes.append(f"A tileset could not be read: {unread[0]}")
        if objects:
            labels = listed([words for words, _ in objects.most_common()])
            causes.append(f"{'These' if ids else 'these'} objects stand for no known tile: {labels}.")
            where = self._tile_map.path if self._tile_map else "a --tile-map file"
            fixes.append(
                f'In {where}, give each class or name under [objects], as in {example} = "NAME", '
                'or leave it or its layer out with ignore = ["NAME"].'
            )
        if self._tile_map and (unmatched := self._tile_map.unmatched()):
            fixes.append(f"These of its entries match nothing: {listed(unmatched):.600}.")
        uses = {f"{tileset.name}:{tile_id}".removeprefix(":"): count for tileset, tile_id, count in places}
        return unknown_tiles(path, None, " ".join(causes), " ".join(fixes), self._legend, uses)

    def _has_label(self, mark: Mark) -> bool:
        """Whether an object has a name or a class to list it by. A tile object with neither is listed by its id."""
        assert mark.entry
        return bool(not mark.gid or mark.entry.name or self._class_and_properties(mark.entry, mark.gid)[0])

    def _describe(self, mark: Mark) -> str:
        assert mark.entry
        class_name, properties = self._class_and_properties(mark.entry, mark.gid)
        if not (label := class_name or mark.entry.name):
            return f"{mark.entry.shape!r} with no class or name in layer {mark.layer!r:.60}"
        found = {plain_name(name): value for name, value in properties.items()}
        asked = dict.fromkeys(name for kind in self.objects.of_class(label) for name in kind.properties)
        values = [
            f"{name} = {found[plain_name(name)]!r:.40}" if plain_name(name) in found else f"no {name}" for name in asked
        ]
        return f"{label!r:.60} with {' and '.join(values)}" if values else f"{label!r:.60}"
