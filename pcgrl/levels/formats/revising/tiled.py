"""Revising a Tiled map. Only the edited cells change, and each is drawn as the map draws that tile elsewhere."""

from collections.abc import Iterator

from pcgrl.levels.formats.format import Source
from pcgrl.levels.formats.objects import stack_parts
from pcgrl.levels.formats.revising.revision import Revision
from pcgrl.levels.formats.revising.tiled_document import open_document
from pcgrl.levels.formats.revising.tiled_objects import MapObjects
from pcgrl.levels.formats.revising.tiled_tiles import MapTiles
from pcgrl.levels.formats.stored import with_wall
from pcgrl.levels.formats.tiled.encoder import measured_properties
from pcgrl.levels.formats.tiled.meanings import TiledMeanings
from pcgrl.levels.formats.tiled.reader import TiledMap


def revised(revision: Revision) -> Iterator[str]:
    file, legend, (entry,) = revision.original.file, revision.legend, revision.entries
    (stored,), tile_map = revision.original.levels, file.tile_map
    tiled, document = TiledMap(Source(file.path, file.text, tile_map, tilesets_beside=True)), open_document(file.text)
    reading = tiled.reading(legend, "" if tile_map and tile_map.unpainted else legend.blank)
    rows = with_wall(entry.rows, legend.wall if stored.border else None)
    left, top = reading.origin
    # A level that is seen from the side grows and shrinks at its top.
    sky = len(rows) - len(reading.rows) if legend.wall is None else 0
    old = {(x, y + sky): tile for y, row in enumerate(reading.rows, top) for x, tile in enumerate(row, left)}
    new = {(x, y): tile for y, row in enumerate(rows, top) for x, tile in enumerate(row, left)}
    if not tiled.map.infinite:
        document.set(document.root, width=len(rows[0]), height=len(rows))

    meanings = TiledMeanings(tile_map, tiled.tilesets, legend)
    tiles = MapTiles(document, tiled, meanings, legend, old, sky)
    objects, parts = MapObjects(document, tiled, meanings, legend, sky), stack_parts(legend)
    held = objects.take_away(new)
    painted = {}
    for cell in (cell for cell in new if old.get(cell) != new[cell]):
        wanted = [part for part in parts.get(new[cell], new[cell]) if part not in (*held[cell], *legend.fillers)]
        as_objects = [part for part in wanted if objects.stands_for(part, tiles.has(part), part in tiles.gids)]
        for part in as_objects:
            objects.place(part, cell, tiles.gids.get(part))
        painted[cell] = "".join(part for part in wanted if part not in as_objects)
    objects.remove_spare()
    tiles.repaint(painted, new, rows, reading)
    if tiled.game:
        values = measured_properties(revision.measure(entry.rows), stored.border)
        document.refresh_properties({name: value for name, value in values.items() if value is not None})
        document.refresh_properties({"solution": values["solution"] or ""})
    yield document.text()
