"""No edit leaves a part of a large tile behind."""

import random

import gymnasium
import numpy as np
import pytest

import pcgrl
from pcgrl import InputError
from pcgrl.envs.representations import REPRESENTATIONS
from pcgrl.envs.simulator_engine import make_engine
from pcgrl.envs.task import task_from_keywords
from pcgrl.games.catalog import game_from
from pcgrl.generation.variety import Variety
from pcgrl.levels.level import grid_from_rows, rows_from_grid
from tests.large_tiles.lair import FILE, LAIR, ROOM, placed, split, table

pytestmark = pytest.mark.slow

CHARACTERS = LAIR.characters


def engine_of(size=1, **settings):
    return make_engine(task_from_keywords({"game": FILE} | settings), size)


def rows_of(engine):
    return [rows_from_grid(grid, CHARACTERS) for grid in engine.grids]


def test_strays_are_counted_as_in_plain_python():
    draw, seen = random.Random(0), set()
    for _ in range(200):
        rows = ["".join(draw.choices(".BSPbo", [1, 1, 2, 1, 3, 8], k=5)) for _ in range(4)]
        whole, strays = split(rows)
        assert pcgrl.measure(FILE, rows)["strays"] == strays
        seen |= {len(cells) for cells in whole}
    assert seen == {2, 4, 6}


def test_an_action_places_and_removes_whole_tiles_and_the_mask_knows_when_it_cannot():
    pins, draw, rows = [(4, 1), (1, 3)], random.Random(1), ROOM
    pinned = np.zeros((4, 6), bool)
    pinned[1, 4] = pinned[3, 1] = True
    settings = {"width": 6, "height": 4, "targets": {"path-length": 20}, "max_steps": 1000}
    env = gymnasium.make(f"{pcgrl.register_game(FILE)}-wide-v0", **settings).unwrapped
    env.reset(seed=0, options={"start_map": ROOM, "pinned": pinned})
    for _ in range(400):
        x, y, char = draw.randrange(6), draw.randrange(4), draw.choice(CHARACTERS)
        action, expected = (y * 6 + x) * len(CHARACTERS) + CHARACTERS.index(char), placed(rows, char, x, y, pins)
        assert env.action_masks()[action] == (expected != rows)
        view = env.step(action)[0]["view"]
        rows = rows_from_grid(view[..., : len(CHARACTERS)].argmax(axis=2), CHARACTERS)
        assert rows == expected


@pytest.mark.parametrize(
    ("piece", "cursor", "expected"),
    [
        ("boss", (1, 2), ["@.Poo.", "#.oooS", ".BbS.o", ".bbo.."]),
        ("boss", (3, 1), ["@.....", "#..BbS", "...bbo", "......"]),
        ("boss", (5, 3), ROOM),
        ("player", (3, 1), ["......", "#..@.S", "Bb.S.o", "bb.o.."]),
        ("player", (3, 2), ["..Poo.", "#.oooS", "Bb.@.o", "bb...."]),
    ],
)
def test_a_swap_moves_a_piece_whole_and_clears_what_is_in_its_way(piece, cursor, expected):
    engine = engine_of(width=6, height=4, swaps=True)
    engine.reset(grids=grid_from_rows(ROOM, CHARACTERS)[None])
    engine.view.cursors[0] = cursor
    engine.step(np.array([1 + len(CHARACTERS) + ["player", "boss"].index(piece)]))
    assert rows_of(engine) == [expected]


@pytest.mark.parametrize("name", [name for name, editing in REPRESENTATIONS.items() if not editing.needs_style])
def test_random_actions_leave_no_stray_and_keep_to_pins_and_budgets(name):
    aids = {"swaps": True} if REPRESENTATIONS[name].edits_at_cursor else {}
    engine = engine_of(4, representation=name, pin_share=0.5, vary_shape=True, change_percentage=0.9, **aids)
    engine.reset()
    starts, pinned, draw, sizes = engine.grids.copy(), engine.batch.pinned.copy(), np.random.default_rng(0), set()
    for _ in range(40):
        for rows in rows_of(engine):
            whole, strays = split(rows)
            assert strays == 0, rows
            sizes |= {len(cells) for cells in whole}
        engine.step(draw.integers(engine.task.action_count, size=(4, *engine.task.action_shape)))
    assert len(sizes) > 1 and (engine.grids != starts).any()
    assert (engine.grids == starts)[pinned].all() and (engine.batch.edits <= 0.9 * 120).all()


def test_the_search_meets_its_targets_with_whole_tiles():
    for level in pcgrl.generate(FILE, n=4, targets={"path-length": 20, "ponds": 2}):
        whole, strays = split(level.rows)
        assert strays == 0 and sorted(map(len, whole))[-3:] == [4, 6, 6]


def test_a_sketch_need_only_have_a_large_tiles_corner():
    (level,) = pcgrl.generate(FILE, sketch=["P???????", "????????", "?????B??", "????????", "????????"])
    assert [row[:3] for row in level.rows[:2]] == ["Poo", "ooo"] and split(level.rows)[1] == 0
    assert [row[5:7] for row in level.rows[2:4]] == ["Bb", "bb"]


def test_a_broken_tile_is_unplayable_and_can_be_repaired():
    broken = [ROOM[0], ROOM[1], ROOM[2], "b..o.."]
    assert pcgrl.measure(FILE, broken)["strays"] == 3
    (level,) = pcgrl.generate(FILE, sketch=broken, repair=True, targets={"regions": (1, 3)})
    assert split(level.rows)[1] == 0 and level.rows == ROOM


def test_a_mirror_image_is_not_distinct():
    variety = Variety(1, 2, 8, 0, LAIR, outlines=set())
    variety.add(grid_from_rows(["Bb.@", "bb.."], CHARACTERS), [])
    assert not variety.is_distinct(grid_from_rows(["@.Bb", "..bb"], CHARACTERS), [])
    assert variety.is_distinct(grid_from_rows(["@Bb.", ".bb."], CHARACTERS), [])


@pytest.mark.parametrize(
    ("tile", "changes", "words"),
    [
        (3, {"filler": None}, r"tiles\[boss\].filler: a tile with a `size` names"),
        (3, {"size": 1}, "no other tile does"),
        (3, {"filler": "bdy"}, "body"),
        (3, {"filler": "player"}, "player is large or a piece"),
        (3, {"filler": "empty"}, "list the floor first"),
        (3, {"size": [2, 17]}, "size"),
    ],
)
def test_a_mistake_in_a_large_tile_is_named(tile, changes, words):
    game = table()
    game["tiles"][tile] |= changes
    with pytest.raises(InputError, match=words):
        game_from(game, "The game")


def test_a_game_must_count_its_strays_and_can_have_no_style():
    with pytest.raises(InputError, match='kind = "strays"'):
        game_from(table() | {"metrics": table()["metrics"][1:]}, "The game")
    with pytest.raises(InputError, match="a style cannot draw"):
        pcgrl.generate(FILE, like=[ROOM])
