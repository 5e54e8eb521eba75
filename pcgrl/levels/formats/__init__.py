"""Levels in files: reading them, writing them, and telling which game they belong to."""

from pcgrl.levels.formats.reading import LevelFile, level_files
from pcgrl.levels.formats.stored import StoredLevel
from pcgrl.levels.formats.tile_map import TileMap, load_tile_map
from pcgrl.levels.formats.writing import FORMATS, LevelWriter
from pcgrl.levels.level import Legend

__all__ = [
    "FORMATS",
    "Legend",
    "LevelFile",
    "LevelWriter",
    "StoredLevel",
    "TileMap",
    "level_files",
    "load_tile_map",
]
