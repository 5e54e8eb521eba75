"""Levels in files. Each format has a module, and an entry in `registry`."""

from pcgrl.levels.formats.level_file import LevelFile
from pcgrl.levels.formats.level_writer import LevelWriter
from pcgrl.levels.formats.registry import FORMATS
from pcgrl.levels.formats.stored import BadFile, StoredLevel
from pcgrl.levels.formats.tile_map import TileMap, load_tile_map
from pcgrl.levels.level import Legend

__all__ = ["FORMATS", "BadFile", "Legend", "LevelFile", "LevelWriter", "StoredLevel", "TileMap", "load_tile_map"]
