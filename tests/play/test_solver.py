"""The solver on a machine that it has never met: the puzzle of three water jugs, with a byte of the state for each."""

from itertools import permutations
from typing import NamedTuple

import numpy as np
import pytest

from pcgrl.play import solver
from pcgrl.play.solver import FEWEST_MOVES, IS_COMPLETE, IS_WON, SOFT_LOCKS, STATE_COUNT, make_search
from pcgrl.play.state_graph import CAN_RETURN, CAN_WIN, IS_TARGET, NO_STATE, find_nearest, list_moves
from pcgrl.play.status import LOST, PLAYING, WON
from pcgrl.runtime.jit import entry_point, kernel
from pcgrl.runtime.kernel_cache import imported_by
from tests.moves.test_limits import Enough, after_polls

pytestmark = pytest.mark.slow

DRAIN = 3
# Each move pours one jug into another, or down the drain.
POURS = [*permutations(range(3), 2), (1, DRAIN), (2, DRAIN)]


class Jugs(NamedTuple):
    """The first jug starts full. It wins to leave `wanted` in it, and loses to have `forbidden` in the last."""

    sizes: np.ndarray
    wanted: int
    forbidden: int
    deepest: int = 1000
    """A step beyond this depth says that the machine is out of memory."""
    pours: np.ndarray = np.array(POURS)


@kernel
def pour(jugs, state, move, depth):
    source, sink = jugs.pours[move, 0], jugs.pours[move, 1]
    amount = state >> 8 * source & 255
    if sink != DRAIN:
        amount = min(amount, jugs.sizes[sink] - (state >> 8 * sink & 255))
        state += amount << 8 * sink
    state -= amount << 8 * source
    if depth > jugs.deepest:
        return solver.OUT_OF_MEMORY, state
    if state >> 16 == jugs.forbidden:
        return LOST, state
    return WON if state & 255 == jugs.wanted else PLAYING, state


@entry_point
def solve_jugs(search, jugs, start_status) -> None:
    solver.solve(search, pour, jugs, jugs.sizes[0], start_status)


def solved(jugs, budget=100_000, is_exhaustive=False, search=None):
    search = search or make_search(len(POURS), budget, is_exhaustive)
    solve_jugs(search, jugs, PLAYING)
    return search


def plain_step(jugs, amounts, move):
    (source, sink), amounts = POURS[move], [*amounts, 0]
    while amounts[source] and (sink == DRAIN or amounts[sink] < jugs.sizes[sink]):
        amounts[source], amounts[sink] = amounts[source] - 1, amounts[sink] + 1
    return "lost" if amounts[2] == jugs.forbidden else "won" if amounts[0] == jugs.wanted else tuple(amounts[:3])


def plain_search(jugs, start, order):
    """The first of the shortest ways to each state, "won" and "lost", and what each state leads to."""
    ways, leads_to, queue = {start: []}, {}, [start]
    for state in queue:
        leads_to[state] = [plain_step(jugs, state, move) for move in order]
        for move, after in zip(order, leads_to[state], strict=True):
            if after not in ways:
                ways[after] = [*ways[state], move]
                if after not in ("won", "lost"):
                    queue.append(after)
    return ways, leads_to


def leading_to(end, leads_to):
    found = {end}
    while more := {state for state, nexts in leads_to.items() if state not in found and found.intersection(nexts)}:
        found |= more
    return found


def amounts_of(search):
    return [(state & 255, state >> 8 & 255, state >> 16) for state in search.states[: search.results[STATE_COUNT]]]


def test_random_jugs_agree_with_a_plain_search():
    rng, seen = np.random.default_rng(0), set()
    # They serve every puzzle, so nothing may be left over from the one before.
    first_win, exhaustive = (make_search(len(POURS), 100_000, is_exhaustive) for is_exhaustive in (False, True))
    for _ in range(60):
        sizes = np.sort(rng.integers(2, 30, 3))[::-1].copy()
        jugs = Jugs(sizes, int(rng.integers(sizes[0])), int(rng.integers(1, 20)))
        start, order = (sizes[0], 0, 0), rng.permutation(len(POURS)).tolist()
        ways, leads_to = plain_search(jugs, start, order)
        for search in (first_win, exhaustive):
            search.move_order[:] = order
            results = solved(jugs, search=search).results
            assert results[IS_WON] == ("won" in ways), jugs
            assert search.solution[: results[FEWEST_MOVES]].tolist() == ways.get("won", [])
            assert results[IS_COMPLETE] == (search is exhaustive or "won" not in ways)
            assert amounts_of(search) == list(leads_to)[: None if results[IS_COMPLETE] else results[STATE_COUNT]]

        winners, returners = leading_to("won", leads_to), leading_to(start, leads_to)
        flags = [CAN_WIN * (state in winners) + CAN_RETURN * (state in returners) for state in leads_to]
        assert exhaustive.graph.flags[: len(flags)].tolist() == flags
        assert exhaustive.results[SOFT_LOCKS] == len(leads_to.keys() - winners)
        for number, state in list(enumerate(leads_to))[::10]:
            exhaustive.graph.flags[number] |= IS_TARGET
            nearest = find_nearest(exhaustive.graph, len(flags), 0, exhaustive.poll)
            exhaustive.graph.flags[number] ^= IS_TARGET
            assert nearest == (number if state in returners else NO_STATE)
            assert nearest == NO_STATE or list_moves(exhaustive.graph, 0, nearest) == len(ways[state])
        seen |= {("won", "won" in ways), ("large", len(leads_to) > solver.FIRST_SLOTS)}
    assert len(seen) == 4


def test_the_classic_puzzle_takes_seven_pours():
    assert solved(Jugs(np.array([8, 5, 3]), 4, -1)).results[FEWEST_MOVES] == 7


# No amount is wanted, so a search goes through all of its thousands of states.
ENDLESS = Jugs(np.array([250, 101, 67]), -1, -1)


def test_a_game_that_is_over_at_its_start_has_no_states():
    for status in (WON, LOST):
        search = solved(ENDLESS)
        solve_jugs(search, ENDLESS, status)
        assert search.results[[IS_WON, FEWEST_MOVES, IS_COMPLETE, STATE_COUNT]].tolist() == [status == WON, 0, 1, 0]


@pytest.mark.parametrize("is_exhaustive", [False, True])
def test_a_search_gives_up_at_each_of_its_limits(is_exhaustive):
    search = solved(ENDLESS, is_exhaustive=is_exhaustive)
    count = int(search.results[STATE_COUNT])
    assert search.results[IS_COMPLETE] and solved(ENDLESS, count, is_exhaustive).results[IS_COMPLETE]
    assert not solved(ENDLESS, count - 1, is_exhaustive).results[IS_COMPLETE]
    assert not solved(ENDLESS._replace(deepest=5), search=search).results[IS_COMPLETE]
    search.machine_bytes[0] = solver.MOST_BYTES // 2
    assert solved(ENDLESS, search=search).results[IS_COMPLETE]
    search.sharers[0] = 2
    assert not solved(ENDLESS, search=search).results[IS_COMPLETE]


def test_a_search_can_be_interrupted():
    search = make_search(len(POURS), 100_000, False, step_work=1 << 20)
    with pytest.raises(Enough), after_polls(1):
        solved(ENDLESS, search=search)
    assert solved(ENDLESS, search=search).results.tolist() == solved(ENDLESS).results.tolist()


def test_the_solver_imports_no_machine():
    ours = {module for module in imported_by(solver.__name__) if module.startswith(("pcgrl.play", "pcgrl.metrics"))}
    assert ours == {f"pcgrl.play.{name}" for name in ("solver", "frontier", "state_graph", "status")}
