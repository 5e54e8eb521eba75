"""What the page asks about a file's own tiles: a row for each Wang colour, tile and kind of object, with a guess."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from pcgrl.errors import InputError
from pcgrl.levels.cells import Cell
from pcgrl.levels.formats import Legend, TileMap
from pcgrl.levels.formats.format import Source
from pcgrl.levels.formats.stored import UnknownTiles
from pcgrl.levels.formats.tiled.entries import TMJ, TMX
from pcgrl.levels.formats.tiled.marks import Mark
from pcgrl.levels.formats.tiled.meanings import TiledMeanings
from pcgrl.levels.formats.tiled.models import Tileset, WangSet, parse_wang_set
from pcgrl.levels.formats.tiled.reader import TiledMap
from pcgrl.studio.art import data_url
from pcgrl.studio.guesses import Clues, guess_tiles
from pcgrl.studio.reading import level_file
from pcgrl.studio.tileset_pictures import TilesetPictures
from pcgrl.studio.unpacking import OBJECT, UNPAINTED, WANG_COLOUR


@dataclass
class _Row:
    label: str
    kind: str
    """"terrain", "tile" or "object"."""
    clues: Clues = field(default_factory=Clues)


def questions_about(
    error: UnknownTiles, tile_map: TileMap | None, legend: Legend, pictures: Sequence[Path], answered: Collection[str]
) -> dict[str, Any]:
    """The rows as `unknown`, and the files that would show more of their pictures as `lacking`."""
    file, art, has_gaps = level_file(error.path, tile_map), TilesetPictures(pictures), False
    if file.format in (TMX, TMJ):
        tiled = TiledMap(Source(file.path, file.text, tile_map, tilesets_beside=True))
        rows = _rows_of_map(tiled, legend, art, answered)
        painted = {mark.cell for mark in tiled.marks if not mark.entry}
        has_gaps = not tiled.map.infinite and len(painted) < tiled.map.width * tiled.map.height
    else:
        rows = {key: _Row(key, "tile", Clues(count=count, picture=_swatch(key))) for key, count in error.uses.items()}
        # In a picture of a level, the walls are usually dark and the floor light.
        if colours := sorted((key for key in rows if _swatch(key)), key=lambda key: sum(bytes.fromhex(key[1:]))):
            rows[colours[0]].clues.words, rows[colours[-1]].clues.words = ["wall"], ["floor"]
    rows = {key: row for key, row in rows.items() if key not in answered}
    guesses = guess_tiles([row.clues for row in rows.values()], legend)
    unknown = [
        {"key": key, "label": row.label, "kind": row.kind, "count": row.clues.count, "guess": guess}
        | {"picture": row.clues.picture and data_url(row.clues.picture)}
        for (key, row), guess in zip(rows.items(), guesses, strict=True)
    ]
    if unknown and has_gaps and UNPAINTED not in answered and not (tile_map and tile_map.unpainted):
        floor = legend.name_of(legend.floor)
        guess = "" if floor in guesses and legend.wall else floor
        unknown.append({"key": UNPAINTED, "label": "Cells with no tile", "kind": "gap", "guess": guess})
    return {"unknown": unknown, "lacking": sorted(art.lacking)}


def _swatch(key: str) -> Image.Image | None:
    return Image.new("RGBA", (1, 1), key) if re.fullmatch("#[0-9a-f]{6}", key) else None


def _rows_of_map(tiled: TiledMap, legend: Legend, art: TilesetPictures, answered: Collection[str]) -> dict[str, _Row]:
    meanings = TiledMeanings(tiled.tile_map, tiled.tilesets, legend)
    unknown = [mark for mark in tiled.marks if meanings.of_mark(mark) is None]
    xs, ys = zip(*(mark.cell for mark in tiled.marks), strict=True)
    sides = (min(xs), max(xs)), (min(ys), max(ys))

    def is_on_edge(cell: Cell) -> bool:
        return cell[0] in sides[0] or cell[1] in sides[1]

    rows, colours_of = dict[str, _Row](), dict[int, list[str]]()
    is_asked = meanings.terrain or any(key.startswith(WANG_COLOUR) for key in answered)
    if not is_asked and (found := _most_used_wang_set(tiled, unknown)):
        rows, colours_of = _rows_of_wang_set(*found, art)
    lowest = min(mark.depth for mark in tiled.marks)
    for mark in unknown:
        keys = [] if mark.entry else colours_of.get(mark.gid, [])
        if not keys:
            key, label = _key_and_label(mark, tiled)
            keys = [key]
            if key not in rows:
                rows[key] = _Row(label, "tile" if mark.gid else "object", _clues_of(mark, tiled, art))
                rows[key].clues.lies_on_top = bool(mark.entry) or mark.depth > lowest
        for key in keys:
            rows[key].clues.count += 1
            rows[key].clues.on_edge += is_on_edge(mark.cell) and len(keys) == 1
    used = [(key, row) for key, row in rows.items() if row.clues.count]
    return dict(sorted(used, key=lambda pair: (pair[1].kind != "terrain", -pair[1].clues.count)))


def _key_and_label(mark: Mark, tiled: TiledMap) -> tuple[str, str]:
    if not mark.gid:
        assert mark.entry
        label = mark.entry.kind or mark.entry.name or mark.layer or mark.entry.shape
        return OBJECT + label, label
    tileset, tile_id = tiled.tilesets.place_of(mark.gid)
    key, tile = f"{tileset.name}:{tile_id}".removeprefix(":"), tiled.tilesets.described.get(mark.gid)
    name = (mark.entry and (mark.entry.kind or mark.entry.name)) or (tile and tile.kind)
    return key, f"{name} ({key})" if name else key


def _clues_of(mark: Mark, tiled: TiledMap, art: TilesetPictures) -> Clues:
    tile, words = tiled.tilesets.described.get(mark.gid), list[str]()
    for part in filter(None, (mark.entry, tile)):
        values = part.property_values()
        words += [value for value in values.values() if isinstance(value, str)]
        words += [part.kind, part.name, *(name for name, value in values.items() if value in (True, "true"))]
    words += [Path(tile.image).stem] if tile and tile.image else []
    words += ["collision"] if tile and tile.objectgroup and not mark.entry else []
    picture = art.picture_of(*tiled.tilesets.place_of(mark.gid)) if mark.gid else None
    return Clues(words, mark.layer, picture=picture)


def _most_used_wang_set(tiled: TiledMap, marks: Sequence[Mark]) -> tuple[Tileset, WangSet] | None:
    """A tile map can name only one."""
    found = []
    for tileset in tiled.tilesets.all:
        for table in tileset.wangsets:
            try:
                wang_set = parse_wang_set(tiled.path, table)
            except InputError:
                continue
            gids = {tileset.firstgid + tile.tileid for tile in wang_set.wangtiles}
            found.append((sum(mark.gid in gids and not mark.entry for mark in marks), tileset, wang_set))
    best = max(found, key=lambda each: each[0], default=None)
    return best[1:] if best and best[0] else None


def _rows_of_wang_set(
    tileset: Tileset, wang_set: WangSet, art: TilesetPictures
) -> tuple[dict[str, _Row], dict[int, list[str]]]:
    """A row for each colour, and by gid the keys of the colours that each tile has."""
    rows, colours_of = {}, defaultdict[int, list[str]](list)
    for number, colour in enumerate(wang_set.colors, 1):
        tiles = [tile for tile in wang_set.wangtiles if number in tile.wangid]
        if not tiles:
            continue
        key = f"{WANG_COLOUR}{wang_set.name}\t{colour.name}"
        fullest = max(tiles, key=lambda tile: tile.wangid.count(number))
        clues = Clues([colour.name, wang_set.name][: 1 + (len(wang_set.colors) == 1)], is_terrain=True)
        clues.picture = art.picture_of(tileset, fullest.tileid)
        rows[key] = _Row(f"{colour.name}, of the terrain set {wang_set.name}", "terrain", clues)
        for tile in tiles:
            colours_of[tileset.firstgid + tile.tileid].append(key)
    return rows, colours_of
