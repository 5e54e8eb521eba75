"""Making sure that a --tile-map is never silently ignored."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pcgrl.errors import InputError
from pcgrl.files import PathLike
from pcgrl.levels.folders import search_folder
from pcgrl.levels.formats import Legend, LevelFile, TileMap
from pcgrl.levels.formats.csv_table import CSV, written_numbers
from pcgrl.levels.formats.level_writer import choose_format
from pcgrl.levels.formats.registry import BY_SUFFIX
from pcgrl.levels.formats.stored import listed
from pcgrl.levels.terminal import printable

_WHERE_IT_APPLIES = (
    "A tile map is for Tiled and LDtk files, and its [tiles] are also for files of numbers and for PNGs. "
    "Leave out --tile-map, or give it a file of those kinds."
)


def is_written_through(tile_map: TileMap, out: PathLike | None, format: str | None, legend: Legend) -> bool:
    """Whether the levels that go to `out` take their tiles from the tile map."""
    if out is None:
        return False
    entry, _ = choose_format(os.fspath(out), format, legend)
    return entry.keeps_cells or (entry is CSV and written_numbers(tile_map, legend) is not None)


def check_tile_map_use(tile_map: TileMap, sources: Iterable[object], *, is_written: bool = False) -> None:
    """Refuse a tile map that nothing in a command uses, or else name the files that are read without it.

    `sources` is all that the command reads levels from: files, folders, LevelFiles, rows and the names of styles.
    """
    uses = dict(pair for source in sources for pair in _uses(source, tile_map))
    without = [path for path, is_used in uses.items() if not is_used]
    if not is_written and len(without) == len(uses):
        subject = listed(without, 5) if without else "anything that this command reads or writes"
        raise InputError(printable(f"The tile map {tile_map.path} cannot apply to {subject}. {_WHERE_IT_APPLIES}"))
    if without:
        note = f"Read in the game's own tiles, since {tile_map.path} cannot apply to them: {listed(without, 5)}"
        logging.getLogger("pcgrl").info("%s", printable(note))


def _uses(source: object, tile_map: TileMap) -> Iterator[tuple[Path, bool]]:
    """Each file of a source, and whether it is read through the tile map. Its reader reports an unreadable one."""
    if isinstance(source, LevelFile):
        yield source.path, source.uses_tile_map
    elif isinstance(source, str | os.PathLike) and os.path.lexists(source):
        try:
            paths = search_folder(Path(source), tile_map).levels
        except InputError:
            yield Path(source), True
        else:
            yield from ((path, _is_read_through(path, tile_map)) for path in paths)


def _is_read_through(path: Path, tile_map: TileMap) -> bool:
    entry = BY_SUFFIX.get(path.suffix.lower())
    # A pipe can be read only once.
    if (entry and entry.keeps_cells) or not path.is_file():
        return True
    try:
        return LevelFile(path, tile_map).uses_tile_map
    except InputError:
        return True
