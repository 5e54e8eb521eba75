"""The moves between the states that an exhaustive search has found, and what follows from them.

States are known here by their numbers, and the start's is 0. An *edge* is one move from one state, and is numbered
state x moves + move.
"""

from typing import NamedTuple

import numpy as np

from pcgrl.runtime.jit import entry_point, int64, kernel
from pcgrl.runtime.polling import count_work

NO_STATE, WINS = -1, -2
# A state's flags: some moves win from it; some moves lead from it back to the start.
CAN_WIN, CAN_RETURN = 1, 2
# A further flag, which the caller of `find_nearest` sets.
IS_TARGET = 4
# The work of one look into a large table, for `count_work`.
LOOKUP_WORK = 32


class StateGraph(NamedTuple):
    successors: np.ndarray
    """(states, moves): the next state, or WINS, or NO_STATE if the move loses or changes nothing."""
    flags: np.ndarray
    first_edge_into: np.ndarray
    next_edge_into: np.ndarray
    """With `first_edge_into`: for each state, a linked list of the edges that lead to it."""
    queue: np.ndarray


def make_graph(states: int, moves: int) -> StateGraph:
    return StateGraph(
        successors=np.zeros((states, moves), np.int32),
        flags=np.zeros(states, np.uint8),
        first_edge_into=np.zeros(states, np.int32),
        next_edge_into=np.zeros(states * moves, np.int32),
        queue=np.zeros(states, np.int32),
    )


@kernel
def _spread_backward(graph: StateGraph, flag: int, queued: int, poll: np.ndarray) -> None:
    """Give the flag to every state that leads to one of those in the queue."""
    moves = graph.successors.shape[1]
    while queued:
        queued -= 1
        edge = int64(graph.first_edge_into[graph.queue[queued]])
        while edge != NO_STATE:
            if not graph.flags[edge // moves] & flag:
                graph.flags[edge // moves] |= flag
                graph.queue[queued], queued = edge // moves, queued + 1
            edge = int64(graph.next_edge_into[edge])
            count_work(poll, LOOKUP_WORK)


@kernel
def flag_states(graph: StateGraph, count: int, poll: np.ndarray) -> int:
    """Work out the flags of a graph of `count` states. Returns how many of them cannot be won."""
    moves, queued = graph.successors.shape[1], 0
    for state in range(count):
        graph.first_edge_into[state], graph.flags[state] = NO_STATE, 0
    for state in range(count):
        count_work(poll, moves * LOOKUP_WORK)
        for move in range(moves):
            after = graph.successors[state, move]
            if after >= 0:
                graph.next_edge_into[state * moves + move] = graph.first_edge_into[after]
                graph.first_edge_into[after] = state * moves + move
            elif after == WINS and not graph.flags[state]:
                graph.flags[state], graph.queue[queued], queued = CAN_WIN, state, queued + 1
    _spread_backward(graph, CAN_WIN, queued, poll)
    graph.queue[0] = 0
    graph.flags[0] |= CAN_RETURN
    _spread_backward(graph, CAN_RETURN, 1, poll)
    unwinnable = 0
    for state in range(count):
        unwinnable += not graph.flags[state] & CAN_WIN
    return unwinnable


@entry_point
def find_nearest(graph: StateGraph, count: int, start: int, poll: np.ndarray) -> int:
    """The IS_TARGET state that takes the fewest moves from `start`, by way of CAN_RETURN states, or else NO_STATE.

    `first_edge_into` is left with the edge that led to each state, for `list_moves`.
    """
    came_by, queue, moves = graph.first_edge_into, graph.queue, graph.successors.shape[1]
    for state in range(count):
        came_by[state] = NO_STATE
    count_work(poll, count)
    queue[0], head, tail = start, 0, 1
    while head < tail:
        state, head = int64(queue[head]), head + 1
        if graph.flags[state] & IS_TARGET:
            return state
        count_work(poll, moves * LOOKUP_WORK)
        for move in range(moves):
            after = graph.successors[state, move]
            if after >= 0 and after != start and came_by[after] == NO_STATE and graph.flags[after] & CAN_RETURN:
                came_by[after], queue[tail], tail = state * moves + move, after, tail + 1
    return NO_STATE


@entry_point
def list_moves(graph: StateGraph, start: int, end: int) -> int:
    """After `find_nearest`: put the moves that lead to `end` into the queue, the last one first. Returns how many."""
    count, state = 0, end
    while state != start:
        state, graph.queue[count] = divmod(int64(graph.first_edge_into[state]), graph.successors.shape[1])
        count += 1
    return count
