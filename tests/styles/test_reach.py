"""The cells in reach, by each way of moving, against searches in plain Python."""

import random
from pathlib import Path

import numpy as np
import pytest

from pcgrl.games.catalog import load_game
from pcgrl.levels.level import grid_from_rows
from pcgrl.metrics.judged_level import JudgedLevel
from pcgrl.metrics.reach import FATAL, SAFE, UNPLAYABLE
from pcgrl.play.status import PLAYING, WON
from pcgrl.styles.reach import reach_finder
from tests.styles import reference
from tests.styles.test_scores import noise

HOP = Path(__file__).parent / "data" / "hop.toml"


def reach_of(finder, game, rows):
    """Each cell in reach, with SAFE or FATAL. None if the level cannot be played."""
    grid = grid_from_rows(rows, game.legend.characters)
    reach = np.full_like(grid, SAFE)
    finder.find(finder.arguments, grid, reach)
    if (reach == UNPLAYABLE).all():
        return None
    return {(x, y): int(reach[y, x]) for y, x in np.argwhere(reach).tolist()}


@pytest.mark.parametrize(
    ("name", "tiles", "player"),
    [("zelda_ctrl", "####......Kb@", "@"), ("binary_ctrl", "#.", ""), ("sokoban_ctrl", "####----$.@+", "@+")],
)
@pytest.mark.parametrize("size", [(7, 5), (1, 4), (3, 1)])
def test_a_walker_reaches_its_own_area_and_what_is_beside_it(name, tiles, player, size):
    rng, game = random.Random(0), load_game(name)
    walls = [game.legend.characters_by_name[tile] for tile in game.metrics[game.solution_metric].walls]
    finder, outcomes = reach_finder(game, *size), set()
    for _ in range(60):
        rows = noise(rng, *size, tiles)
        expected = reference.walked(rows, walls, player)
        assert reach_of(finder, game, rows) == (expected and dict.fromkeys(expected, SAFE)), rows
        outcomes.add(expected is None)
    assert False in outcomes and (True in outcomes or size == (7, 5))


def jumped(game, rows):
    """For hop.toml, whose player is two cells tall and whose ledges are `=`."""
    level = JudgedLevel(grid_from_rows(rows, game.characters), game.tile_names, {})
    course, tiles = game.metrics[0].course(level.holding), reference.tiles_of(rows)
    moves, waiting = {}, [course.start]
    while waiting:
        if (state := waiting.pop()) not in moves:
            moves[state] = [course.step(state, letter) for letter in ".rjJ"]
            waiting += [after for after, status in moves[state] if status == PLAYING]
    can_win = {after for steps in moves.values() for after, status in steps if status == WON}
    if not can_win:
        return None
    while more := {state for state, steps in moves.items() if any(after in can_win for after, _ in steps)} - can_win:
        can_win |= more

    def touched(states):
        ledges = {(x, y + 1) for x, y, *_ in states if tiles.get((x, y + 1)) == "="}
        return ledges | {(x, y - up) for x, y, *_ in states for up in range(2)} & tiles.keys()

    every = [after for steps in moves.values() for after, _ in steps]
    passed = [(after.x, state.y) for state, steps in moves.items() for after, _ in steps if after in can_win]
    return dict.fromkeys(touched(every), FATAL) | dict.fromkeys(touched([*can_win, *passed]), SAFE)


@pytest.mark.slow
def test_a_jumper_reaches_safely_only_where_the_flag_stays_in_reach():
    rng, game = random.Random(0), load_game(HOP)
    finder, found = reach_finder(game, 12, 8), []
    for _ in range(40):
        rows = noise(rng, 12, 6, "-" * 20 + "X==^o") + noise(rng, 12, 1, "XXX-") * 2
        found.append(jumped(game, rows))
        assert reach_of(finder, game, rows) == found[-1], rows
    assert None in found and sum(FATAL in reach.values() for reach in found if reach) > 5


def slid_to(rows):
    """For ice_ctrl, where the player slides to a rock or the exit. Play goes on from the exit, which cannot be left."""
    tiles = reference.tiles_of(rows)
    stops = [cell for cell, tile in tiles.items() if tile == "@"]
    if len(stops) != 1:
        return None
    for stop in stops:
        for dx, dy in reference.SIDES:
            x, y = stop
            while tiles[x, y] != "D" and tiles.get((x + dx, y + dy), "#") != "#":
                x, y = x + dx, y + dy
            if (x, y) not in stops:
                stops.append((x, y))
    return dict.fromkeys(stops, SAFE)


@pytest.mark.slow
def test_by_a_games_own_rules_the_cells_where_a_slide_ends_are_in_reach():
    rng, game = random.Random(0), load_game("ice_ctrl")
    finder, found = reach_finder(game, 7, 6), []
    for _ in range(60):
        rows = noise(rng, 7, 6, "....#")
        rows[1] = rows[1][:3] + rng.choice("@@@@.") + rows[1][4:]
        rows[4] = rows[4][:5] + "D" + rows[4][6:]
        found.append(slid_to(rows))
        assert reach_of(finder, game, rows) == found[-1], rows
    assert None in found and max(len(reach) for reach in found if reach) > 10
