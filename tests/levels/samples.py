"""Levels and legends for the tests of the formats."""

from pathlib import Path

import pytest

from pcgrl.games.catalog import load_game
from pcgrl.games.identification import identify
from pcgrl.levels.formats import LevelFile, LevelWriter
from pcgrl.levels.level import Level

BINARY, ZELDA, SOKOBAN = LEGENDS = [load_game(name).legend for name in ("binary_ctrl", "zelda_ctrl", "sokoban_ctrl")]

PLATFORMER = load_game("smb_ctrl").legend

SHARED = Path(__file__).parents[3] / "shared" / "levels"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="other people's level files are not part of the project")

DUNGEON = ["@.#D", "K.b.", "sx#."]
COURSE = ["--o-?S----", "------TT--", "-E----TT-T", "XXX-XXXXXX"]
PUZZLE = ["+$-", "-*-", "#--"]


def read_levels(path, legend, tile_map=None, blank=None):
    return LevelFile(path, tile_map).levels(legend, blank)


def guess_legend(path, legends, tile_map=None, sketch=False):
    return identify(LevelFile(path, tile_map), legends, sketch=sketch)[0][0]


def level_of(legend, rows, **changes):
    """The details are made up: the formats only carry them."""
    details = {
        "metrics": {"regions": 1, "length": None},
        "playable": True,
        "targets": {"regions": (1, 3)},
        "seed": 7,
        "path": [(0, 0), (0, 1)],
        "moves": "dR" if legend is SOKOBAN else None,
    }
    return Level(legend.name, rows, **details | changes)


def write(out, format, legend, batch, **options):
    with LevelWriter(Path(out), format, legend, count=len(batch), **options) as writer:
        for rows in batch:
            writer.add(level_of(legend, rows))
    return writer.paths


def saved(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def rows_in(path, legend, **options):
    return [level.rows for level in read_levels(path, legend, **options)]
