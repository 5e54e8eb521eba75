"""Counting a level's really different solutions, in the graph of a search that was cut off after some moves.

A solution is known by its set of interactions, so their order and the walking between them make no difference. It
does not count if it only adds interactions to another that is no longer. The sets are found as a label-setting
algorithm finds Pareto-optimal paths: in the order of their moves, dropping each that an earlier one dominates.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.grid.bitboard import clear, copy, flip, has
from pcgrl.play.replay import INTERACTION, Replay
from pcgrl.play.solver import EXPANDED, STATE_COUNT, StateSearch
from pcgrl.play.state_graph import LOOKUP_WORK, WINS
from pcgrl.play.survey import NEVER
from pcgrl.runtime.bound_calls import call_for_status
from pcgrl.runtime.jit import int64, kernel
from pcgrl.runtime.polling import count_work

GAVE_UP = -1
# It gives up past so many different interactions, sets in all, or sets that lead to one state.
MOST_INTERACTIONS, MOST_SETS, MOST_SETS_PER_STATE = 512, 500_000, 1000
_UNSEEN, _WALKS, _NONE = -2, -1, -1
# The columns of `Paths.ends`.
_STATE, _MOVES, _EARLIER = range(3)


class Paths(NamedTuple):
    """The memory of the count. Where it is by state, one more entry stands for having won."""

    moves_to_win: np.ndarray
    last_path: np.ndarray
    """By state: the last path that ends there. Each links to an earlier one."""
    edge_bits: np.ndarray
    """(states, moves): each edge's interaction as its index in `interactions`, or _WALKS or _UNSEEN."""
    interactions: np.ndarray
    """Their hashes, and then zeros."""
    ends: np.ndarray
    sets: np.ndarray
    """With `ends`, by path: a bitboard of its interactions."""


def make_paths(search: StateSearch) -> Paths:
    states, moves = search.graph.successors.shape
    paths = min(states, MOST_SETS) + 1
    return Paths(
        moves_to_win=np.zeros(states + 1, np.int32),
        last_path=np.zeros(states + 1, np.int32),
        edge_bits=np.zeros((states, moves), np.int16),
        interactions=np.zeros(MOST_INTERACTIONS, np.int64),
        ends=np.zeros((paths, 3), np.int32),
        sets=np.zeros((paths, MOST_INTERACTIONS // 64), np.uint64),
    )


@kernel
def _find_moves_to_win(search: StateSearch, paths: Paths, slack: int) -> None:
    """Right along every solution within the slack. Each of its moves that leads no deeper takes one more sweep."""
    won, to_win = search.results[STATE_COUNT], paths.moves_to_win
    for state in range(won + 1):
        to_win[state], paths.last_path[state] = 0 if state == won else NEVER, _NONE
    for _ in range(slack + 1):
        for state in range(search.results[EXPANDED] - 1, -1, -1):
            count_work(search.poll, len(search.move_order) * LOOKUP_WORK)
            for move in search.move_order:
                after, paths.edge_bits[state, move] = search.graph.successors[state, move], _UNSEEN
                if after >= 0 or after == WINS:
                    to_win[state] = min(to_win[state], 1 + to_win[won if after == WINS else after])


@kernel
def _bit_of(replay: Replay, paths: Paths, state: int, move: int) -> int:
    """MOST_INTERACTIONS if there is no room for another."""
    if paths.edge_bits[state, move] == _UNSEEN:
        call_for_status(replay.go_to, (state,))
        call_for_status(replay.play, (move,))
        interaction, known, bit = replay.turn[INTERACTION], paths.interactions, 0
        while bit < len(known) and known[bit] and known[bit] != interaction:
            bit += 1
        if bit < len(known):
            known[bit] = known[bit] or interaction
        paths.edge_bits[state, move] = bit if interaction else _WALKS
    return int64(paths.edge_bits[state, move])


@kernel
def _is_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    for word in range(len(inner)):  # noqa: SIM110 (a kernel has no generators)
        if inner[word] & ~outer[word]:
            return False
    return True


@kernel
def _count_rivals(paths: Paths, path: int, poll: np.ndarray) -> int:
    """The other paths to its state, or _NONE if one of them dominates it."""
    other, rivals = int64(paths.last_path[paths.ends[path, _STATE]]), 0
    while other != _NONE:
        is_rival = other != path and paths.ends[other, _MOVES] <= paths.ends[path, _MOVES]
        if is_rival and _is_within(paths.sets[other], paths.sets[path]):
            return _NONE
        other, rivals = int64(paths.ends[other, _EARLIER]), rivals + 1
        count_work(poll, LOOKUP_WORK)
    return rivals


@kernel
def count_solutions(search: StateSearch, replay: Replay, paths: Paths, slack: int) -> int:
    """The search is exhaustive, and was cut off at `slack` moves more than the fewest. It may return GAVE_UP."""
    won, ends, sets, path, count = search.results[STATE_COUNT], paths.ends, paths.sets, 0, 1
    _find_moves_to_win(search, paths, slack)
    clear(paths.interactions)
    clear(sets[0])
    ends[0, _STATE], ends[0, _MOVES], ends[0, _EARLIER], paths.last_path[0] = 0, 0, _NONE, 0
    while path < count:
        state, moves = int64(ends[path, _STATE]), ends[path, _MOVES] + 1
        for move in search.move_order if state != won else search.move_order[:0]:
            after = won if search.graph.successors[state, move] == WINS else search.graph.successors[state, move]
            if after < 0 or moves + paths.moves_to_win[after] > search.most_moves[0]:
                continue
            bit = _bit_of(replay, paths, state, move)
            if bit == MOST_INTERACTIONS or count == len(ends):
                return GAVE_UP
            copy(sets[path], sets[count])
            if bit != _WALKS and not has(sets[count], bit):
                flip(sets[count], bit)
            ends[count, _STATE], ends[count, _MOVES], ends[count, _EARLIER] = after, moves, paths.last_path[after]
            rivals = _count_rivals(paths, count, search.poll)
            if rivals >= MOST_SETS_PER_STATE:
                return GAVE_UP
            if rivals != _NONE:
                paths.last_path[after], count = count, count + 1
        path += 1
    # A path may be dominated by a later one of the same length.
    path, solutions = int64(paths.last_path[won]), 0
    while path != _NONE:
        path, solutions = int64(ends[path, _EARLIER]), solutions + (_count_rivals(paths, path, search.poll) != _NONE)
    return solutions
