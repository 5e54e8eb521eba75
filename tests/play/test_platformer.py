"""Both searches of a platformer are held to its one step function."""

import heapq

import numpy as np
import pytest

from pcgrl.play.platformer.physics import JUMP, Physics
from pcgrl.play.status import PLAYING, WON
from tests.metrics.test_platformer_keys import course_of, described, game_with


def best_by_stepping(course):
    """The columns left, the steps and the take-offs of the best route, by Dijkstra's search through `step`."""
    flag, found, queue = course.walls.shape[1] + 1, {}, [(0, 0, course.start)]
    while queue:
        steps, take_offs, state = heapq.heappop(queue)
        if state not in found:
            found[state] = (flag - state.x, steps, take_offs)
            if state.x == flag:
                break
            for move, letter in enumerate(".rjJ"):
                after, _ = course.step(state, letter)
                took_off = bool(move & JUMP) and after.lift == Physics().jump_height
                heapq.heappush(queue, (steps + 1, take_offs + took_off, after))
    return min(found.values())


def replayed(course, letters):
    states, status = [course.start], PLAYING
    for letter in letters:
        assert status == PLAYING
        state, status = course.step(states[-1], letter)
        states.append(state)
    return [(state.x, state.y) for state in states], status


@pytest.mark.slow
@pytest.mark.parametrize(("width", "height"), [(1, 1), (2, 3), (2, 7), (7, 8), (20, 14), (66, 5), (5, 58)])
def test_the_bit_parallel_search_finds_what_stepping_does(width, height):
    # No level has lava, but a game that knows of it is searched one state at a time.
    games, rng, wins = (game_with(), game_with(deadly=["lava"])), np.random.default_rng(height), 0
    for density in np.linspace(0, 0.5, 40):
        walls = rng.random((height, width)) < density
        if rng.random() < 0.4:
            # An underground level, or nearly one.
            walls[:, 0] = np.arange(height) >= rng.integers(height)
        rows = ["".join(row) for row in np.where(walls, "X", "-")]
        course = course_of(games[0], rows)
        left, steps, take_offs = best_by_stepping(course)
        wins += not left
        for level in (described(game, rows) for game in games):
            found = [level.metrics[name] for name in ("columns-left", "route", "jumps")]
            assert found == [left, 0 if left else steps, take_offs], rows
            assert left or replayed(course, level.moves) == (level.path, WON), rows
    assert wins


def test_the_search_starts_where_play_does_before_a_low_tunnel():
    """The first column is open at its foot, so this is no underground level, although the rest of it is wall."""
    rows = ["---", *["X--"] * 6, "---", "XXX"]
    game = game_with(flush_ends=True)
    level = described(game, rows)
    assert level.path == [(x, 7) for x in range(-2, 5)]
    assert replayed(course_of(game, rows), level.moves) == (level.path, WON)
