"""Which solution a level shows, and those that are found where the usual search finds none."""

from itertools import pairwise
from pathlib import Path

import gymnasium
import pytest

import pcgrl
from pcgrl.games.catalog import game_from, load_game
from pcgrl.generation.faults import faults_of
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.measurement import describe_level
from pcgrl.search.play import player_of
from tests import oracle
from tests.metrics.test_built_in_games import describe

OPEN_ROOM = ["-" * 10, "-$-$-$--.-", "--------.-", "--@-----.-", "--------.-", "-$-$-$--.-", "--------.-", "-" * 10]
UNDERGROUND = ["-" * 12] * 2 + ["S---SSSSSSSS"] + ["S" + "-" * 11] * 9 + ["X" * 12] * 2


def wins(rows, path):
    """Whether walking this path, pushing what is in the way, brings every crate to a target."""
    floor, crates = set(oracle.cells(rows, "-@$.")), set(oracle.cells(rows, "$"))
    assert [path[0]] == oracle.cells(rows, "@")
    for (x, y), cell in pairwise(path):
        assert cell in floor and abs(cell[0] - x) + abs(cell[1] - y) == 1
        if cell in crates:
            beyond = (2 * cell[0] - x, 2 * cell[1] - y)
            assert beyond in floor - crates
            crates ^= {cell, beyond}
    return crates == set(oracle.cells(rows, "."))


@pytest.mark.parametrize(
    ("base", "rows", "added", "moves"),
    [
        ("sokoban_ctrl", ["@$-.-"], {"kind": "diameter", "walls": ["solid"]}, "RR"),
        ("zelda_ctrl", ["@KD.."], {"kind": "diameter", "walls": ["solid"]}, None),
        ("smb_ctrl", ["---", "XXX", "XXX"], {"kind": "diameter", "walls": ["solid"]}, "rrrrJr"),
    ],
)
def test_a_further_metric_leaves_the_solution_alone(base, rows, added, moves):
    table = load_game(base).model_dump(mode="json") | {"name": "more"}
    game = game_from(table | {"metrics": [*table["metrics"], added | {"name": "added"}]}, "more")
    level, plain = describe_level(game, grid_from_rows(rows, game.characters)), describe(base, rows)
    assert level.playable and level.metrics["added"] > 0
    assert (level.path, level.moves) == (plain.path, plain.moves) and len(level.moves or "") == len(moves or "")
    assert len(player_of(game, grid_from_rows(rows, game.characters), 1000).solution()) == len(plain.path) - 1


@pytest.mark.slow
def test_a_room_too_open_for_the_exact_solver_is_playable(cli):
    Path("open.xsb").write_text("\n".join(["#" * 12, *(f"#{row}#".replace("-", " ") for row in OPEN_ROOM), "#" * 12]))
    (level,) = pcgrl.check("open.xsb")
    assert level.playable and not level.problems and wins(OPEN_ROOM, level.path)
    assert (level.metrics["sol-length"], level.metrics["dist-win"]) == (None, 0)
    assert len(level.moves) == len(level.path) - 1 and sum(map(str.isupper, level.moves)) >= 30


def test_where_the_first_column_is_shut_the_player_drops_in():
    level = describe("smb_ctrl", UNDERGROUND)
    states = [(1, -2, 0)]
    for move in level.moves:
        states.append(oracle.smb_step(UNDERGROUND, states[-1], move)[0])
    assert level.playable and [(x - 3, y) for x, y, _ in states] == level.path and states[-1][0] == 12 + 4
    assert describe("smb_ctrl", UNDERGROUND[2:]).playable


def test_dropping_in_gets_past_no_roof_and_no_later_wall():
    assert not describe("smb_ctrl", ["X" * 12] * 14).playable
    (fault,) = faults_of(load_game("smb_ctrl"), describe("smb_ctrl", ["S" * 12, *UNDERGROUND[3:]]))
    assert fault.endswith("the first column is shut, and there is no way in from the sky")
    walled = ["-" * 20 + "X-", *["S" + "-" * 19 + "X-"] * 11, *["X" * 22] * 2]
    assert describe("smb_ctrl", walled).metrics["dist-win"] == 4


def test_an_env_lets_nobody_drop_in():
    assert not gymnasium.make("smb_ctrl-narrow-v0", start_maps=[UNDERGROUND]).reset()[1]["playable"]
