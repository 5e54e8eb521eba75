import numpy as np
import pytest
from scipy import ndimage

import pcgrl
from pcgrl.games.catalog import load_game

YARD = {
    "name": "yard",
    "width": 6,
    "height": 4,
    "tiles": [{"name": "empty", "char": ".", "look": "floor"}, {"name": "solid", "char": "#", "look": "wall"}],
    "metrics": [
        {"name": "islands", "kind": "islands", "walls": ["solid"]},
        {"name": "x", "kind": "position", "tiles": ["solid"]},
        {"name": "y", "kind": "position", "tiles": ["solid"], "axis": "y"},
    ],
}


@pytest.mark.parametrize(("width", "height"), [(1, 1), (5, 4), (14, 14), (63, 5), (64, 4), (130, 6)])
def test_islands_and_positions_agree_with_scipy(width, height):
    walls = np.random.default_rng(0).random((21, height, width)) < np.linspace(0, 1, 21)[:, None, None]
    measured = pcgrl.measure_many(pcgrl.register_game(YARD), walls.astype(np.uint8))
    for at, level in enumerate(walls):
        # No walk passes between walls that touch at a corner. One group is the outside's.
        groups = ndimage.label(np.pad(level, 1, constant_values=True), np.ones((3, 3)))[1]
        y, x = np.argwhere(level).sum(axis=0) // max(1, level.sum())
        assert [measured[name][at] for name in ("islands", "x", "y")] == [groups - 1, x, y]


def test_a_position_off_the_map_is_refused():
    with pytest.raises(pcgrl.InputError, match="the map ends at y=3"):
        pcgrl.generate(pcgrl.register_game(YARD), targets={"y": 4})


@pytest.mark.parametrize(
    ("rows", "passed", "bypassed"), [(["@$$D", "$##$"], 2, 2), (["@.D", "$$$"], 0, 3), (["@$#D", "$$#$"], 0, 0)]
)
def test_treasure_is_passed_or_bypassed(rows, passed, bypassed):
    table = load_game("mdungeon_ctrl").model_dump(mode="json") | {"name": "loot"}
    table["metrics"] += [{"name": kind, "kind": kind, "tiles": ["treasure"]} for kind in ("passed", "bypassed")]
    measured = pcgrl.measure(pcgrl.register_game(table), rows)
    assert (measured["passed"], measured["bypassed"]) == (passed, bypassed)
